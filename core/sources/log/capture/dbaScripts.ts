import { grantSql, type Need } from '../../../catalog/privileges';
import { findSchema } from '../../../catalog/schema';
import type { TableName } from '../../../catalog/table';
import { quote } from '../../../sql/identifier';
import { controlSql, raiseFormatSql } from './control';
import type { Intent } from './desire';
import type { Actual } from './inspect';
import { jobRemovalSql, jobStatus } from './job';
import { createJobSql } from './jobSql';
import type { Capture, CaptureSession } from './model';
import { captureId, EVENTS, triggerName } from './names';
import { MAINTAIN_SCHEMA, needs } from './privileges';
import { purgeSql } from './purge';
import { withBriefLocks } from './script';
import { stampSql } from './stamp';
import { readCaptures } from './store';
import { assess, sqlOf, surveyOf } from './survey';

export interface Installation {
	tableName: TableName;
	intent: Intent;
}

/** Lists of statements that a DBA can run without n8n. */
export interface Scripts {
	/** For a user who creates, repairs and drops the objects. */
	grants: string[];
	/** For a user who only reads a capture that the DBA installs. */
	readerGrants: string[];
	/** Or repair: whatever leads from the present state to a working capture. */
	install: string[];
	purge: string[];
	removal: string[];
}

export async function writeScripts(
	db: CaptureSession,
	installations: Installation[],
	user: string,
): Promise<Scripts> {
	const { session, schema } = db;
	const control = await controlSql(db);
	const tableNames = installations.map(({ tableName }) => tableName);
	const isThere = (await findSchema(session, schema)) === schema;
	const grantsOf = (wanted: Need[]): string[] => [
		...(isThere ? [] : [`CREATE SCHEMA ${quote(schema)}`]),
		...wanted.filter((need) => need.schema !== user).map((need) => grantSql(need, user)),
		`GRANT CATALOG READ TO ${quote(user)}`,
	];
	const captures = control.length === 0 ? await readCaptures(db) : [];
	const install: string[] = [];
	const purge: string[] = [];
	const removal: string[] = [];
	for (const { tableName, intent } of installations) {
		const id = captureId(tableName);
		const stored = captures.find((capture) => capture.id === id);
		const found = await surveyOf(db, tableName, stored, intent);
		install.push(...sqlOf(found));
		// Rows age from their stamping, which nothing else does while n8n is down.
		purge.push(stampSql(schema, id, { all: true }), purgeSql(schema, id, { keep: 'retention' }));
		const present = stored ? found.actual : onceInstalled(found.desired as Capture, found.actual);
		removal.push(...sqlOf(assess(schema, present, { action: 'remove' })));
	}
	return {
		grants: grantsOf([
			...needs(schema, tableNames, tableNames),
			{ schema, privileges: MAINTAIN_SCHEMA },
		]),
		readerGrants: grantsOf(needs(schema, tableNames, [])),
		install: withBriefLocks(await withSchemaSql(db, control, install)),
		purge,
		removal: withBriefLocks([...removal, ...(await jobRemovalSql(db, tableNames.map(captureId)))]),
	};
}

/** Captures' statements, after what the control tables need and before the job, which HANA may refuse. */
export async function withSchemaSql(
	db: CaptureSession,
	control: string[],
	statements: string[],
): Promise<string[]> {
	const lacksJob = control.length > 0 || (await jobStatus(db)).state === 'missing';
	const raise = control.length === 0 && statements.length > 0 ? [raiseFormatSql(db.schema)] : [];
	return [...control, ...raise, ...statements, ...(lacksJob ? createJobSql(db.schema) : [])];
}

function onceInstalled(capture: Capture, actual: Actual): Actual {
	const triggers = EVENTS.map((event) => ({
		name: triggerName(capture.id, event, capture.shape),
		id: '',
		onTable: true,
		valid: true,
		enabled: true,
	}));
	const stored: Capture = { ...capture, state: 'active' };
	return { ...actual, stored, triggers, logColumns: ['SEQ'], hasSequence: true };
}
