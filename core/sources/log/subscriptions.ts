import type { SqlRow, SqlValue } from '../../driver/session';
import { rising } from '../../pipeline/position';
import type { Checkpoint } from '../../pipeline/store';
import type { TablePart } from '../table/partitions';
import type { TriggerSettings } from '../table/settings';
import { IS_HELD } from './capture/lease';
import type { Capture, CaptureSession } from './capture/model';
import { controlTable } from './capture/names';
import { stampBacklog } from './capture/stamp';
import type { Condition } from './group/conditions';
import type { Membership } from './group/membership';

/** A place in the log: everything up to and including this row has been delivered. */
export interface LogPlace {
	batch: number;
	seq: number;
	/** Narrows a read from here to some of the rows. It is never stored. */
	only?: Condition;
}

export interface LogCursor extends LogPlace {
	epoch: string;
	/** The capture's counts that the subscriber has dealt with. */
	shape: number;
	gaps: number;
}

export type LogCheckpoint = Checkpoint<LogCursor, TablePart> & { group?: Membership };

export interface SubscriptionId {
	key: string;
	captureId: string;
}

/** What a subscriber asks of the capture. */
interface Terms {
	workflowName: string;
	retentionSeconds: number;
	expirySeconds: number;
	/** Whether its node may drop the capture's objects. */
	mayDrop: boolean;
}

export interface Subscription extends SubscriptionId, Terms {
	checkpoint: LogCheckpoint;
	/** False for what is left of one that has ended. Its checkpoint's `reason` says why. */
	isLive: boolean;
	/** Rises whenever a reader or an administrator takes the row over, which shuts out the one before. */
	revision: number;
	/** Whether a reader holds the key now. */
	running: boolean;
	idleSeconds: number;
}

export const termsOf = (settings: TriggerSettings): Terms => ({
	workflowName: settings.workflowName.slice(0, 250),
	retentionSeconds: settings.retentionSeconds,
	expirySeconds: settings.expirySeconds,
	mayDrop: settings.createTriggers,
});

/** Rows logged before a gap must be behind the cursor, or they could bring back a deleted row. */
export async function headOf(db: CaptureSession, capture: Capture): Promise<LogCursor> {
	const { id, epoch, shape, gaps } = capture;
	return { epoch, shape, gaps, batch: (await stampBacklog(db, id)) + 1, seq: 0 };
}

/** For a first activation and a Reset, which write the checkpoint without being its reader. */
export const beginning = (
	cursor: LogCursor,
	copy: boolean,
	last?: Subscription,
): LogCheckpoint => ({
	generation: rising(last?.checkpoint.generation),
	phase: copy ? 'copyStart' : 'changes',
	reason: null,
	cursor,
	selection: null,
	setbacks: 0,
	copy: null,
	delivered: {},
	health: { ...last?.checkpoint.health, failing: false },
});

/** The parts of a row that one write sets. `releasedFor` ends the subscription. */
interface Edit {
	checkpoint?: LogCheckpoint;
	terms?: Terms;
	releasedFor?: string;
}

/** COPY_PROGRESS holds all that has no column: a user who only reads a DBA's capture cannot add one. */
function encode({ checkpoint: state, terms, releasedFor }: Edit): Record<string, SqlValue> {
	return {
		...(state && {
			BATCH: state.cursor.batch,
			SEQ: state.cursor.seq,
			EPOCH: state.cursor.epoch,
			SHAPE: state.cursor.shape,
			GAPS: state.cursor.gaps,
			GENERATION: state.generation,
			PHASE: state.phase,
			REASON: state.reason,
			FINGERPRINT: state.selection,
			OVERRUNS: state.setbacks,
			COPY_PROGRESS: JSON.stringify({
				copy: state.copy,
				delivered: state.delivered,
				health: state.health,
				group: state.group,
			}),
		}),
		...(terms && {
			WORKFLOW: terms.workflowName,
			RETENTION_SECONDS: terms.retentionSeconds,
			EXPIRY_SECONDS: terms.expirySeconds,
			MAY_DROP: terms.mayDrop,
		}),
		// A partition's bounds are row values, which must not outlive the subscription.
		...(releasedFor !== undefined && {
			PHASE: 'released',
			REASON: releasedFor,
			COPY_PROGRESS: null,
		}),
	};
}

const READ = `"CHECKPOINT_KEY", "CAPTURE_ID", "REVISION", CASE WHEN ${IS_HELD} THEN 1 ELSE 0 END,
	SECONDS_BETWEEN(GREATEST("SEEN_AT", COALESCE("RENEWED_AT", "SEEN_AT")), CURRENT_UTCTIMESTAMP),
	"WORKFLOW", "RETENTION_SECONDS", "EXPIRY_SECONDS", "MAY_DROP",
	"BATCH", "SEQ", "EPOCH", "SHAPE", "GAPS", "GENERATION", "PHASE", "REASON", "FINGERPRINT", "OVERRUNS", "COPY_PROGRESS"`;

function decode([key, captureId, revision, running, idleSeconds, ...row]: SqlRow): Subscription {
	const [workflowName, retentionSeconds, expirySeconds, mayDrop, ...state] = row;
	const [batch, seq, epoch, shape, gaps, generation, phase, reason, selection, setbacks, json] =
		state;
	const stored = JSON.parse((json ?? '{}') as string) as object;
	// Format 1 held the copy's progress alone.
	const rest = {
		copy: null,
		delivered: {},
		health: {},
		...('partitions' in stored ? { copy: stored } : stored),
	};
	const cursor = { batch, seq, epoch, shape, gaps };
	return {
		...{
			key,
			captureId,
			revision,
			idleSeconds,
			running: running === 1,
			isLive: phase !== 'released',
		},
		...{ workflowName, retentionSeconds, expirySeconds, mayDrop },
		checkpoint: { generation, phase, reason, cursor, selection, setbacks, ...rest },
	} as Subscription;
}

export async function readSubscriptions(
	{ session, schema }: CaptureSession,
	{ key, captureId }: Partial<SubscriptionId> = {},
): Promise<Subscription[]> {
	const filters = Object.entries({ CHECKPOINT_KEY: key, CAPTURE_ID: captureId }).filter(
		(filter): filter is [string, string] => filter[1] !== undefined,
	);
	const { rows } = await session.query(
		`SELECT ${READ} FROM ${controlTable(schema, 'SUBSCRIPTIONS')}
		LEFT JOIN ${controlTable(schema, 'LEASES')} ON "KIND" = 'reader' AND "NAME" = "CHECKPOINT_KEY"
		WHERE 1 = 1${filters.map(([column]) => ` AND "${column}" = ?`).join('')} ORDER BY "CHECKPOINT_KEY"`,
		filters.map(([, value]) => value),
	);
	return rows.map(decode);
}

export async function liveSubscriptions(
	db: CaptureSession,
	id: Partial<SubscriptionId>,
): Promise<Subscription[]> {
	return (await readSubscriptions(db, id)).filter(({ isLive }) => isLive);
}

export async function insertSubscription(
	{ session, schema }: CaptureSession,
	{ key, captureId }: SubscriptionId,
	edit: Required<Omit<Edit, 'releasedFor'>>,
): Promise<void> {
	const fields = encode(edit);
	const columns = Object.keys(fields).map((column) => `"${column}"`);
	await session.execute(
		`INSERT INTO ${controlTable(schema, 'SUBSCRIPTIONS')} ("CHECKPOINT_KEY", "CAPTURE_ID", "REVISION", "SEEN_AT", ${columns.join(', ')})
		VALUES (?, ?, 1, CURRENT_UTCTIMESTAMP, ${columns.map(() => '?').join(', ')})`,
		[key, captureId, ...Object.values(fields)],
	);
}

/** Who may write. With a `revision` the row stays with its writer; without, the write takes it over. */
interface WriteGuard {
	holder?: string;
	revision?: number;
}

/** False when the row is gone, the guard does not hold, or the cursor is beyond the log's end. */
export async function updateSubscription(
	{ session, schema }: CaptureSession,
	{ key, captureId }: SubscriptionId,
	edit: Edit,
	{ holder, revision }: WriteGuard = {},
): Promise<boolean> {
	const fields = encode(edit);
	const changes = Object.keys(fields).map((column) => `"${column}" = ?`);
	const conditions = ['"CHECKPOINT_KEY" = ?', '"CAPTURE_ID" = ?'];
	const values = [...Object.values(fields), key, captureId];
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
	if (revision !== undefined && edit.checkpoint) {
		const { batch, seq } = edit.checkpoint.cursor;
		conditions.push(
			`EXISTS (SELECT 1 FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ? AND "LAST_BATCH" >= ?)`,
		);
		values.push(captureId, seq ? batch : batch - 1);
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
