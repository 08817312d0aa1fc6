import type { CaptureSession } from './capture/model';
import { controlTable } from './capture/names';

/** The part of a capture's row that moves with the log. */
export interface LogBounds {
	epoch: string;
	revision: number;
	shape: number;
	lastBatch: number;
	purgedThrough: number;
}

/** Changes with every write of a capture's state, and with a new installation. */
export const versionOf = ({ epoch, revision }: Pick<LogBounds, 'epoch' | 'revision'>): string =>
	`${epoch}/${revision}`;

export async function readLogBounds(
	{ session, schema }: CaptureSession,
	id: string,
): Promise<LogBounds | undefined> {
	const { rows } = await session.query(
		`SELECT "EPOCH", "REVISION", "SHAPE", "LAST_BATCH", "PURGED_THROUGH" FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ?`,
		[id],
	);
	if (rows.length === 0) return undefined;
	const [epoch, revision, shape, lastBatch, purgedThrough] = rows[0];
	return { epoch, revision, shape, lastBatch, purgedThrough } as LogBounds;
}
