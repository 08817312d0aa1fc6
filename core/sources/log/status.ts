import { type Capture, pendingIncident, shapeOf, type CaptureSession } from './capture/model';
import { logName, logTable, sequenceName } from './capture/names';
import { ddlScript } from './capture/script';
import { readLogBounds } from './capture/store';
import { sqlOf, type Survey, survey } from './capture/survey';
import type { JsonRow } from '../../values/json';
import { valueReader } from '../../values/read';
import { copiedRows } from './partitions';
import { isLive, readSubscriptions, type Subscription } from './store';

/** A subscription that nothing has read for this long, or for its retention, counts as abandoned. */
const ABANDONED_SECONDS = 24 * 3600;
const STATES = {
	copyStart: 'copying',
	snapshot: 'copying',
	copyEnd: 'copying',
	changes: 'streaming',
	stopped: 'stopped',
	released: 'released',
};
const readTime = valueReader({ name: 'TIMESTAMP' });

/** A capture and its subscribers, as docs/cdc-admin.md describes them. It only reads. */
export async function statusOf(db: CaptureSession, capture: Capture): Promise<JsonRow> {
	const { id, state, definition } = capture;
	const found = await survey(db, capture.tableName, { action: 'keep' });
	const { actual } = found;
	const hasLog = actual.logColumns.length > 0;
	const purgedThrough = (await readLogBounds(db, id))?.purgedThrough ?? 0;
	const subscribers: JsonRow[] = [];
	for (const one of (await readSubscriptions(db, { captureId: id })).filter(isLive)) {
		const gap = capture.gaps > one.gaps || purgedThrough >= one.batch;
		subscribers.push({ ...subscriber(one), gap, ...(hasLog && (await lag(db, one))) });
	}
	const problems = problemsOf(capture, found);
	return {
		state,
		valid: state === 'active' && problems.length === 0,
		problems,
		repairSql: ddlScript(sqlOf(found)) || null,
		objects: {
			log: hasLog ? logName(id) : null,
			sequence: actual.hasSequence ? sequenceName(id) : null,
			triggers: actual.triggers.map(({ name, valid, enabled }) => ({ name, valid, enabled })),
		},
		columns: shapeOf(capture).columns.map(({ name }) => name),
		excludedColumns: definition.excluded,
		leftOutColumns: definition.leftOut,
		sequenceCache: definition.sequenceCache,
		log: hasLog ? await logSize(db, id) : null,
		subscribers,
	};
}

function problemsOf(stored: Capture, { actual, desired = stored, steps }: Survey): string[] {
	const problems = desired.definition.incidents
		.filter(({ shape, gaps }) => shape > stored.shape || gaps > stored.gaps)
		.map(({ text }) => text);
	if (!actual.table) problems.push('the table was not found');
	if (problems.length === 0 && steps.some(({ kind }) => kind === 'ddl')) {
		problems.push(pendingIncident(stored) ?? 'objects have yet to be created or dropped');
	}
	return problems;
}

async function logSize({ session, schema }: CaptureSession, id: string): Promise<JsonRow> {
	const { rows } = await session.query(
		`SELECT COUNT(*), MIN("FIRED_AT"),
			(SELECT SUM("TABLE_SIZE") FROM "SYS"."M_TABLES" WHERE "SCHEMA_NAME" = ? AND "TABLE_NAME" = ?)
		FROM ${logTable(schema, id)}`,
		[schema, logName(id)],
	);
	const [count, oldest, bytes] = rows[0];
	return {
		rows: Number(count),
		bytes: bytes === null ? null : Number(bytes),
		oldestChange: readTime(oldest),
	};
}

function subscriber(subscription: Subscription): JsonRow {
	const { running, idleSeconds, retentionSeconds, expirySeconds, copy } = subscription;
	return {
		checkpointKey: subscription.key,
		workflow: subscription.workflowName,
		state: STATES[subscription.phase],
		reason: subscription.reason,
		running,
		idleSeconds: running ? 0 : idleSeconds,
		abandoned: !running && idleSeconds >= Math.min(ABANDONED_SECONDS, retentionSeconds),
		expiresInSeconds: running ? null : Math.max(expirySeconds - idleSeconds, 0),
		retentionSeconds,
		copy: copy && {
			rows: copiedRows(copy),
			totalRows: copy.total,
			partitions: copy.partitions.length,
			partitionsDone: copy.partitions.filter(({ done }) => done).length,
		},
	};
}

async function lag(
	{ session, schema }: CaptureSession,
	subscription: Subscription,
): Promise<JsonRow> {
	const { captureId, batch, seq } = subscription;
	const { rows } = await session.query(
		`SELECT COUNT(*), SECONDS_BETWEEN(MIN("FIRED_AT"), CURRENT_UTCTIMESTAMP) FROM ${logTable(schema, captureId)}
		WHERE "BATCH" = 0 OR "BATCH" > ? OR ("BATCH" = ? AND "SEQ" > ?)`,
		[batch, batch, seq],
	);
	return { pendingChanges: Number(rows[0][0]), lagSeconds: Number(rows[0][1]) };
}
