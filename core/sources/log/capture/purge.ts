import { HanaCode, hasCode, retryRolledBack } from '../../../driver/error';
import { literal } from '../../../sql/identifier';
import type { CaptureSession } from './model';
import { controlTable, logTable } from './names';
import { stampBacklog } from './stamp';

export const DEFAULT_RETENTION_SECONDS = 168 * 3600;
/** How long past the retention a full copy keeps the changes that it will need. */
const COPY_GRACE_SECONDS = 168 * 3600;
const ROWS_PER_TRANSACTION = 500_000;

export type PurgeRule =
	{ keep: 'retention' } | { keep: 'undelivered' } | { keep: 'seconds'; seconds: number };

const subscribersOf = (schema: string, idSql: string): string =>
	`FROM ${controlTable(schema, 'SUBSCRIPTIONS')} WHERE "CAPTURE_ID" = ${idSql} AND "PHASE" <> 'released'`;

/** Sets the variable v_keep to a capture's retention in seconds. */
export const retentionSql = (schema: string, idSql: string): string =>
	`SELECT COALESCE(MAX("RETENTION_SECONDS"), ${DEFAULT_RETENTION_SECONDS}) INTO v_keep ${subscribersOf(schema, idSql)}`;

/**
 * Deletes old batches and raises PURGED_THROUGH in one transaction, by which readers notice an overrun.
 * A transaction that goes on in a later batch keeps all its rows for now: readers look among them
 * for the other keys that a statement wrote. The capture's row is locked last, so stamping goes on.
 */
export function purgeSql(schema: string, id: string, rule: PurgeRule, maxRows?: number): string {
	const log = logTable(schema, id);
	const subscribers = subscribersOf(schema, literal(id));
	const keep =
		rule.keep === 'retention'
			? retentionSql(schema, literal(id))
			: `v_keep = ${rule.keep === 'seconds' ? rule.seconds : 0}`;
	const older = (seconds: string): string =>
		`"STAMPED_AT" <= ADD_SECONDS(CURRENT_UTCTIMESTAMP, 0 - ${seconds})`;
	const byAge = rule.keep !== 'undelivered';
	const copying = byAge ? ` AND "PHASE" IN ('copyStart', 'snapshot', 'copyEnd')` : '';
	const overdue = byAge ? ` OR ${older(`:v_keep - ${COPY_GRACE_SECONDS}`)}` : '';
	return `DO BEGIN SEQUENTIAL EXECUTION
  DECLARE v_keep BIGINT;
  DECLARE v_needed BIGINT;
  DECLARE v_through BIGINT;
  DECLARE v_rows BIGINT = 0;
  ${keep};
  SELECT MIN("BATCH") INTO v_needed ${subscribers}${copying};
  SELECT MAX("BATCH") INTO v_through FROM (
    SELECT "BATCH" FROM ${log} WHERE "BATCH" > 0 AND ${older(':v_keep')}
    AND (:v_needed IS NULL OR "BATCH" < :v_needed${overdue})${maxRows ? ` ORDER BY "BATCH" LIMIT ${maxRows}` : ''}) AS "DUE";
  IF :v_through > 0 THEN
    SELECT COUNT(*) INTO v_rows ${due(log)};
    DELETE ${due(log)};
    UPDATE ${controlTable(schema, 'CAPTURES')} SET "PURGED_THROUGH" = GREATEST("PURGED_THROUGH", :v_through) WHERE "ID" = ${literal(id)};
  END IF;
  SELECT :v_rows AS "PURGED_ROWS", :v_through AS "THROUGH_BATCH" FROM "SYS"."DUMMY";
END`;
}

const due = (log: string): string => `FROM ${log} WHERE "BATCH" BETWEEN 1 AND :v_through
    AND "TX" NOT IN (SELECT "TX" FROM ${log} WHERE "BATCH" > :v_through OR "BATCH" = 0)`;

/** Returns the number of rows deleted, which is 0 while a capture has no log. */
export async function purge(db: CaptureSession, id: string, rule: PurgeRule): Promise<number> {
	// Rows age from their stamping, which nobody else does for a paused workflow.
	return await stampBacklog(db, id)
		.then(async () => await deleteDue(db, id, rule))
		.catch((error: unknown) => {
			if (!hasCode(error, HanaCode.invalidTable)) throw error;
			return 0;
		});
}

async function deleteDue(
	{ session, schema }: CaptureSession,
	id: string,
	rule: PurgeRule,
): Promise<number> {
	const deleteSome = async (maxRows?: number): Promise<number[]> => {
		const sql = purgeSql(schema, id, rule, maxRows);
		const { resultSets } = await retryRolledBack(async () => await session.execute(sql));
		return resultSets[0].rows[0].map(Number);
	};
	for (let total = 0; ;) {
		const [rows, through] = await deleteSome(ROWS_PER_TRANSACTION);
		// A source transaction with more rows than the limit goes only as a whole.
		const [deleted] = rows === 0 && through > 0 ? await deleteSome() : [rows];
		if (deleted === 0) return total;
		total += deleted;
	}
}
