import { IS_HELD } from './capture/lease';
import type { Capture, CaptureSession } from './capture/model';
import { controlTable } from './capture/names';
import { stampBacklog } from './capture/stamp';
import type { Phase } from '../../pipeline/position';
import type { SqlRow, SqlValue } from '../../driver/session';
import type { CopyProgress } from './partitions';
import type { Settings } from './settings';

/** A place in the log: everything up to and including this row has been delivered. */
export interface LogCursor {
	batch: number;
	seq: number;
}

/** How far one subscriber has come with one table. */
export interface Progress extends LogCursor {
	epoch: string;
	generation: number;
	/** `stopped` waits for a Reset. `released` is all that is left of a subscription that has ended. */
	phase: Phase | 'stopped' | 'released';
	/** Why it is stopped or released. */
	reason: string | null;
	/** The capture's counts that the subscriber has dealt with. */
	shape: number;
	gaps: number;
	/** Of the node's settings. Null after a Reset, which accepts whatever they are. */
	fingerprint: string | null;
	/** Times in a row that the purge overtook it. */
	overruns: number;
	copy: CopyProgress | null;
}

export interface SubscriptionId {
	key: string;
	captureId: string;
}

export interface Subscription extends SubscriptionId, Progress {
	/** Rises whenever a reader or an administrator takes the row over, which shuts out the one before. */
	revision: number;
	workflowName: string;
	retentionSeconds: number;
	expirySeconds: number;
	/** Whether its node may drop the capture's objects. */
	mayDrop: boolean;
	/** Whether a reader holds the key now. */
	running: boolean;
	idleSeconds: number;
}

type Terms = Pick<Subscription, 'workflowName' | 'retentionSeconds' | 'expirySeconds' | 'mayDrop'>;
type Stored = Progress & Terms;

const COLUMNS: Record<keyof Stored, string> = {
	workflowName: 'WORKFLOW',
	retentionSeconds: 'RETENTION_SECONDS',
	expirySeconds: 'EXPIRY_SECONDS',
	mayDrop: 'MAY_DROP',
	epoch: 'EPOCH',
	generation: 'GENERATION',
	phase: 'PHASE',
	reason: 'REASON',
	batch: 'BATCH',
	seq: 'SEQ',
	shape: 'SHAPE',
	gaps: 'GAPS',
	fingerprint: 'FINGERPRINT',
	overruns: 'OVERRUNS',
	copy: 'COPY_PROGRESS',
};
const FIELDS = Object.keys(COLUMNS) as Array<keyof Stored>;

export const termsOf = (settings: Settings): Terms => ({
	workflowName: settings.workflowName.slice(0, 250),
	retentionSeconds: settings.retentionSeconds,
	expirySeconds: settings.expirySeconds,
	mayDrop: settings.createTriggers,
});

export const isLive = ({ phase }: Progress): boolean => phase !== 'released';

/** A time in milliseconds, so that it rises even when nothing is left of the last subscription. */
export const nextGeneration = (last = 0): number => Math.max(last + 1, Date.now());

/** The start of a new generation: a first activation, a reload and a Reset all begin here. */
export async function freshStart(
	db: CaptureSession,
	capture: Capture,
	{ copy, after }: { copy: boolean; after?: number },
): Promise<Omit<Progress, 'fingerprint' | 'overruns'>> {
	// Rows logged before a gap must be behind the cursor, or they could bring back a deleted row.
	const head = await stampBacklog(db, capture.id);
	return {
		epoch: capture.epoch,
		generation: nextGeneration(after),
		phase: copy ? 'copyStart' : 'changes',
		reason: null,
		batch: head + 1,
		seq: 0,
		shape: capture.shape,
		gaps: capture.gaps,
		copy: null,
	};
}

function encode(fields: Partial<Stored>): { columns: string[]; values: SqlRow } {
	const given = FIELDS.filter((field) => fields[field] !== undefined);
	const stored = { ...fields, copy: fields.copy && JSON.stringify(fields.copy) };
	return {
		columns: given.map((field) => `"${COLUMNS[field]}"`),
		values: given.map((field) => stored[field] as SqlValue),
	};
}

function decode([key, captureId, revision, running, idleSeconds, ...row]: SqlRow): Subscription {
	const fields = Object.fromEntries(FIELDS.map((field, index) => [field, row[index]]));
	const copy: unknown = fields.copy === null ? null : JSON.parse(fields.copy as string);
	const own = { key, captureId, revision, running: running === 1, idleSeconds };
	return { ...fields, ...own, copy } as Subscription;
}

export async function readSubscriptions(
	{ session, schema }: CaptureSession,
	{ key, captureId }: Partial<SubscriptionId> = {},
): Promise<Subscription[]> {
	const filters = Object.entries({ CHECKPOINT_KEY: key, CAPTURE_ID: captureId }).filter(
		(filter): filter is [string, string] => filter[1] !== undefined,
	);
	const { rows } = await session.query(
		`SELECT "CHECKPOINT_KEY", "CAPTURE_ID", "REVISION", CASE WHEN ${IS_HELD} THEN 1 ELSE 0 END,
			SECONDS_BETWEEN(GREATEST("SEEN_AT", COALESCE("RENEWED_AT", "SEEN_AT")), CURRENT_UTCTIMESTAMP),
			${FIELDS.map((field) => `"${COLUMNS[field]}"`).join(', ')}
		FROM ${controlTable(schema, 'SUBSCRIPTIONS')}
		LEFT JOIN ${controlTable(schema, 'LEASES')} ON "KIND" = 'reader' AND "NAME" = "CHECKPOINT_KEY"
		WHERE 1 = 1${filters.map(([column]) => ` AND "${column}" = ?`).join('')} ORDER BY "CHECKPOINT_KEY"`,
		filters.map(([, value]) => value),
	);
	return rows.map(decode);
}

export async function insertSubscription(
	{ session, schema }: CaptureSession,
	{ key, captureId }: SubscriptionId,
	fields: Stored,
): Promise<void> {
	const { columns, values } = encode(fields);
	await session.execute(
		`INSERT INTO ${controlTable(schema, 'SUBSCRIPTIONS')} ("CHECKPOINT_KEY", "CAPTURE_ID", "REVISION", "SEEN_AT", ${columns.join(', ')})
		VALUES (?, ?, 1, CURRENT_UTCTIMESTAMP, ${columns.map(() => '?').join(', ')})`,
		[key, captureId, ...values],
	);
}

/** Who may write. With a `revision` the row stays with its writer; without, the write takes it over. */
export interface Guard {
	holder?: string;
	revision?: number;
}

/** False when the row is gone, the guard does not hold, or the cursor is beyond the log's end. */
export async function updateSubscription(
	{ session, schema }: CaptureSession,
	{ key, captureId }: SubscriptionId,
	fields: Partial<Stored>,
	{ holder, revision }: Guard = {},
): Promise<boolean> {
	const { columns, values } = encode(fields);
	const changes = columns.map((column) => `${column} = ?`);
	const conditions = ['"CHECKPOINT_KEY" = ?', '"CAPTURE_ID" = ?'];
	values.push(key, captureId);
	if (revision === undefined) {
		changes.push('"REVISION" = "REVISION" + 1', '"SEEN_AT" = CURRENT_UTCTIMESTAMP');
	} else {
		conditions.push('"REVISION" = ?');
		values.push(revision);
	}
	if (holder !== undefined) {
		conditions.push(
			`EXISTS (SELECT 1 FROM ${controlTable(schema, 'LEASES')} WHERE "KIND" = 'reader' AND "NAME" = ? AND "HOLDER" = ?)`,
		);
		values.push(key, holder);
	}
	// A run can outlast a restore of the database. Its cursor would pass over the batches to come.
	if (revision !== undefined && fields.batch !== undefined) {
		conditions.push(
			`EXISTS (SELECT 1 FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ? AND "LAST_BATCH" >= ?)`,
		);
		values.push(captureId, fields.seq ? fields.batch : fields.batch - 1);
	}
	const { rowsAffected } = await session.execute(
		`UPDATE ${controlTable(schema, 'SUBSCRIPTIONS')} SET ${changes.join(', ')} WHERE ${conditions.join(' AND ')}`,
		values,
	);
	return rowsAffected > 0;
}

export async function deleteSubscription(
	{ session, schema }: CaptureSession,
	{ key, captureId }: SubscriptionId,
): Promise<void> {
	await session.execute(
		`DELETE FROM ${controlTable(schema, 'SUBSCRIPTIONS')} WHERE "CHECKPOINT_KEY" = ? AND "CAPTURE_ID" = ?`,
		[key, captureId],
	);
}
