import type { JsonRow } from '../../values/json';
import { valueReader } from '../../values/read';
import { readLogBounds } from './bounds';
import { jobStatus } from './capture/job';
import {
	type Capture,
	type CaptureSession,
	loggedColumns,
	pendingIncident,
	shapeOf,
} from './capture/model';
import { logName, logTable, sequenceName } from './capture/names';
import { ddlScript } from './capture/script';
import { sqlOf, type CaptureSurvey, survey } from './capture/survey';
import { type Backlog, subscriberStatus, tableHealth } from './subscriberStatus';
import { liveSubscriptions, type Subscription } from './subscriptions';

export const DEFAULT_MAX_LAG_SECONDS = 300;
const readTime = valueReader({ name: 'TIMESTAMP' });

/** A capture and its subscribers, as docs/cdc-admin.md describes them. It only reads. */
export async function statusOf(
	db: CaptureSession,
	capture: Capture,
	maxLagSeconds = DEFAULT_MAX_LAG_SECONDS,
): Promise<JsonRow> {
	const { id, state, definition } = capture;
	const found = await survey(db, capture.tableName, { action: 'keep' });
	const { actual } = found;
	const hasLog = actual.logColumns.length > 0;
	const purgedThrough = (await readLogBounds(db, id))?.purgedThrough ?? 0;
	const subscribers = [];
	for (const one of await liveSubscriptions(db, { captureId: id })) {
		const { gaps, batch } = one.checkpoint.cursor;
		const gap = capture.gaps > gaps || purgedThrough >= batch;
		subscribers.push(
			subscriberStatus(one, { gap, ...(hasLog && (await lag(db, one))) }, maxLagSeconds),
		);
	}
	const problems = problemsOf(capture, found);
	const trouble = problems.at(0) ?? (state === 'active' ? undefined : `it is ${state}`);
	return {
		...tableHealth(trouble && `The capture does not work: ${trouble}`, subscribers),
		state,
		valid: state === 'active' && problems.length === 0,
		problems,
		repairSql: ddlScript(sqlOf(found)) || null,
		objects: {
			log: hasLog ? logName(id) : null,
			sequence: actual.hasSequence ? sequenceName(id) : null,
			triggers: actual.triggers.map(({ name, valid, enabled }) => ({ name, valid, enabled })),
		},
		columns: loggedColumns(shapeOf(capture)).map(({ name }) => name),
		excludedColumns: definition.excluded,
		leftOutColumns: definition.leftOut,
		sequenceCache: definition.sequenceCache,
		log: hasLog ? await logSize(db, id) : null,
		job: await jobStatus(db),
		subscribers,
	};
}

function problemsOf(stored: Capture, { actual, desired = stored, steps }: CaptureSurvey): string[] {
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

async function lag(
	{ session, schema }: CaptureSession,
	subscription: Subscription,
): Promise<Omit<Backlog, 'gap'>> {
	const { captureId, checkpoint } = subscription;
	const { batch, seq } = checkpoint.cursor;
	const { rows } = await session.query(
		`SELECT COUNT(*), SECONDS_BETWEEN(MIN("FIRED_AT"), CURRENT_UTCTIMESTAMP) FROM ${logTable(schema, captureId)}
		WHERE "BATCH" = 0 OR "BATCH" > ? OR ("BATCH" = ? AND "SEQ" > ?)`,
		[batch, batch, seq],
	);
	return { pendingChanges: Number(rows[0][0]), lagSeconds: Number(rows[0][1]) };
}
