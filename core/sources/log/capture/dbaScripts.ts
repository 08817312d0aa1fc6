import { findSchema } from '../../../catalog/schema';
import type { TableName } from '../../../catalog/table';
import { quote } from '../../../sql/identifier';
import { controlSql } from './control';
import type { Intent } from './desire';
import { type Actual, inspect } from './inspect';
import type { Capture, CaptureSession } from './model';
import { captureId, EVENTS, triggerName } from './names';
import { grantSql, MAINTAIN_SCHEMA, type Need, needs } from './privileges';
import { purgeSql } from './purge';
import { withBriefLocks } from './script';
import { stampSql } from './stamp';
import { readCapture } from './store';
import { assess, sqlOf } from './survey';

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
	];
	const install = [...control];
	const purge: string[] = [];
	const removal: string[] = [];
	for (const { tableName, intent } of installations) {
		const id = captureId(tableName);
		const stored = control.length === 0 ? await readCapture(db, id) : undefined;
		const found = assess(schema, await inspect(db, tableName, stored), intent);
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
		install: withBriefLocks(install),
		purge,
		removal: withBriefLocks(removal),
	};
}

function onceInstalled(capture: Capture, actual: Actual): Actual {
	const triggers = EVENTS.map((event) => ({
		name: triggerName(capture.id, event, capture.shape),
		onTable: true,
		valid: true,
		enabled: true,
	}));
	const stored: Capture = { ...capture, state: 'active' };
	return { ...actual, stored, triggers, logColumns: ['SEQ'], hasSequence: true };
}
