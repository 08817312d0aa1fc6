import type { TableName } from '../../catalog/table';
import { COLUMNS_HASH_SQL } from './capture/facts';
import type { CaptureSession } from './capture/model';
import { controlTable } from './capture/names';

/** The part of a capture's row that moves with the log. */
export interface LogBounds {
	epoch: string;
	revision: number;
	shape: number;
	lastBatch: number;
	purgedThrough: number;
	/** Of the table's columns in the catalog, where they were asked for. */
	columnsHash: string | null;
}

/** Changes with every write of a capture's state, and with a new installation. */
export const versionOf = ({ epoch, revision }: Pick<LogBounds, 'epoch' | 'revision'>): string =>
	`${epoch}/${revision}`;

export async function readLogBounds(
	{ session, schema }: CaptureSession,
	id: string,
	table?: TableName,
): Promise<LogBounds | undefined> {
	const { rows } = await session.query(
		`SELECT "EPOCH", "REVISION", "SHAPE", "LAST_BATCH", "PURGED_THROUGH", ${table ? `(${COLUMNS_HASH_SQL})` : 'NULL'} FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ?`,
		table ? [table.schema, table.name, id] : [id],
	);
	if (rows.length === 0) return undefined;
	const [epoch, revision, shape, lastBatch, purgedThrough, columnsHash] = rows[0];
	return { epoch, revision, shape, lastBatch, purgedThrough, columnsHash } as LogBounds;
}
