import { retryRolledBack } from '../../../driver/error';
import { literal } from '../../../sql/identifier';
import type { CaptureSession } from './model';
import { controlTable, logTable } from './names';

/** Sequence numbers per batch. It bounds the stamping transaction and the rows sorted for a page. */
const BATCH_SPAN = 10_000;

/**
 * Gives committed log rows the next batch number. The first UPDATE locks the capture's row until the
 * block commits, so batch n is complete before n + 1 begins, and a visible batch never gains rows.
 * One block is one call and one transaction: a client that dies cannot keep the lock.
 */
export function stampSql(schema: string, id: string, { all = false } = {}): string {
	const [captures, log] = [controlTable(schema, 'CAPTURES'), logTable(schema, id)];
	return `DO BEGIN SEQUENTIAL EXECUTION
  DECLARE v_batch BIGINT;
  DECLARE v_rows BIGINT;
  DECLARE v_first BIGINT;
  DECLARE v_last BIGINT;
  UPDATE ${captures} SET "LAST_BATCH" = "LAST_BATCH" + 1 WHERE "ID" = ${literal(id)};
  SELECT MAX("LAST_BATCH") INTO v_batch FROM ${captures} WHERE "ID" = ${literal(id)};
  SELECT COUNT(*), MIN("SEQ"), MAX("SEQ") INTO v_rows, v_first, v_last FROM ${log} WHERE "BATCH" = 0;
  UPDATE ${log} SET "BATCH" = :v_batch, "STAMPED_AT" = CURRENT_UTCTIMESTAMP
  WHERE "BATCH" = 0${all ? '' : ` AND "SEQ" < :v_first + ${BATCH_SPAN}`};
  SELECT :v_batch AS "BATCH", :v_first AS "FIRST_SEQ", :v_last AS "LAST_SEQ" FROM "SYS"."DUMMY";
END`;
}

interface Stamped {
	batch: number;
	/** No committed row below this sequence number is left unstamped. */
	below: number;
	/** The greatest sequence number that was waiting. */
	last: number;
}

export async function stamp({ session, schema }: CaptureSession, id: string): Promise<Stamped> {
	const { resultSets } = await session.execute(stampSql(schema, id));
	const [batch, first, last] = resultSets[0].rows[0].map(Number);
	return { batch, below: first + BATCH_SPAN, last };
}

/** Stamps all that was committed before the call, and returns the last batch. */
export async function stampBacklog(db: CaptureSession, id: string): Promise<number> {
	const once = async (): Promise<Stamped> => await retryRolledBack(async () => await stamp(db, id));
	let stamped = await once();
	const goal = stamped.last;
	while (stamped.below <= Math.min(goal, stamped.last)) stamped = await once();
	return stamped.batch;
}
