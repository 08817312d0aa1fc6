import type { SqlRow } from '../../../driver/session';
import { literal } from '../../../sql/identifier';
import { hasControlTables } from './control';
import type { Capture, CaptureSession } from './model';
import { controlTable } from './names';

const FIELDS = `"ID", "SOURCE_SCHEMA", "SOURCE_TABLE", "EPOCH", "STATE", "REVISION", "SHAPE", "GAPS", "DEFINITION"`;

function toCapture(row: SqlRow): Capture {
	const [id, schema, name, epoch, state, revision, shape, gaps, json] = row;
	const definition: unknown = JSON.parse(json as string);
	return {
		id,
		tableName: { schema, name },
		epoch,
		state,
		revision,
		shape,
		gaps,
		definition,
	} as Capture;
}

/** None before the first installation. Refuses a newer format. */
export async function readCaptures(db: CaptureSession): Promise<Capture[]> {
	const { session, schema } = db;
	if (!(await hasControlTables(db))) return [];
	const { rows } = await session.query(
		`SELECT ${FIELDS} FROM ${controlTable(schema, 'CAPTURES')} ORDER BY "SOURCE_SCHEMA", "SOURCE_TABLE"`,
	);
	return rows.map(toCapture);
}

export async function readCapture(
	{ session, schema }: CaptureSession,
	id: string,
): Promise<Capture | undefined> {
	const { rows } = await session.query(
		`SELECT ${FIELDS} FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ?`,
		[id],
	);
	return rows.map(toCapture)[0];
}

export async function subscriberKeys(
	{ session, schema }: CaptureSession,
	id: string,
): Promise<string[]> {
	const { rows } = await session.query(
		`SELECT "CHECKPOINT_KEY" FROM ${controlTable(schema, 'SUBSCRIPTIONS')} WHERE "CAPTURE_ID" = ? AND "PHASE" <> 'released'`,
		[id],
	);
	return rows.flat() as string[];
}

/**
 * Without binds, so that a DBA can run it too. It changes nothing unless the stored revision is the
 * one before, except for a removal, whose script must still work after later writes.
 */
export function saveSql(schema: string, capture: Capture): string {
	const { id, tableName, epoch, state, revision, shape, gaps } = capture;
	const table = controlTable(schema, 'CAPTURES');
	const definition = literal(JSON.stringify(capture.definition));
	if (state === 'removing') {
		return `UPDATE ${table} SET "STATE" = 'removing', "REVISION" = "REVISION" + 1 WHERE "ID" = ${literal(id)}`;
	}
	if (revision === 1) {
		const texts = [id, tableName.schema, tableName.name, epoch, state].map(literal).join(', ');
		return `INSERT INTO ${table} (${FIELDS}, "LAST_BATCH", "PURGED_THROUGH")
VALUES (${texts}, 1, ${shape}, ${gaps}, ${definition}, 0, 0)`;
	}
	return `UPDATE ${table} SET "STATE" = '${state}', "REVISION" = ${revision}, "SHAPE" = ${shape}, "GAPS" = ${gaps}, "DEFINITION" = ${definition}
WHERE "ID" = ${literal(id)} AND "EPOCH" = ${literal(epoch)} AND "REVISION" = ${revision - 1}`;
}

/** The subscriptions stay behind as `released`, so that a paused workflow learns what it missed. */
export function forgetSql(schema: string, { id }: Capture): string[] {
	return [
		`UPDATE ${controlTable(schema, 'SUBSCRIPTIONS')} SET "PHASE" = 'released', "REASON" = 'its capture was removed', "REVISION" = "REVISION" + 1
WHERE "CAPTURE_ID" = ${literal(id)} AND "PHASE" <> 'released'`,
		`DELETE FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ${literal(id)}`,
	];
}
