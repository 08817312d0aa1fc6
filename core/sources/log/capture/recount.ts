import { HanaCode, hasCode } from '../../../driver/error';
import { qualify } from '../../../sql/identifier';
import { type Capture, type CaptureSession, type RowCount, triggerShape } from './model';
import { controlTable, logTable } from './names';

const HOUR_MS = 3_600_000;

export interface Recount {
	rowCount: RowCount;
	/** Whether the log explains the difference from the stored count. Undefined when it cannot tell. */
	addsUp?: boolean;
}

/**
 * Counts a table's rows and its log's inserts and deletes in one snapshot. That finds what the
 * catalog does not show: a truncated row table, or a partition that was dropped and added again.
 */
export async function recount(
	{ session, schema }: CaptureSession,
	capture: Capture,
): Promise<Recount | undefined> {
	const earlier = capture.definition.marks?.rowCount;
	const growth = (batches: string): string =>
		`(SELECT COALESCE(SUM(CASE "OP" WHEN 'I' THEN 1 WHEN 'D' THEN -1 ELSE 0 END), 0)
		FROM ${logTable(schema, capture.id)} WHERE "SHAPE" = ${triggerShape(capture)} AND ${batches})`;
	const result = await session
		.query(
			`SELECT "LAST_BATCH", "PURGED_THROUGH",
				(SELECT COUNT(*) FROM ${qualify(capture.tableName)}) - ${growth('"BATCH" = 0')}, ${growth('"BATCH" > ?')}
			FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ?`,
			[earlier?.batch ?? Number.MAX_SAFE_INTEGER, capture.id],
		)
		.catch((error: unknown) => {
			// A repair must not wait for a log that is gone, or for a table that cannot be read.
			if (!hasCode(error, HanaCode.invalidTable, HanaCode.insufficientPrivilege)) throw error;
		});
	if (!result?.rows.length) return undefined;
	const [batch, purgedThrough, rows, grown] = result.rows[0].map(Number);
	const rowCount = { batch, rows, hour: Math.floor(Date.now() / HOUR_MS) };
	const canTell = earlier && purgedThrough <= earlier.batch;
	return { rowCount, addsUp: canTell ? earlier.rows + grown === rows : undefined };
}
