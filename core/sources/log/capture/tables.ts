import { findTable } from '../../../catalog/lookup';
import { isSystemSchema } from '../../../catalog/schema';
import { findSchema } from '../../../catalog/schema';
import { fullName, type Table, type TableName } from '../../../catalog/table';
import type { Session } from '../../../driver/session';
import { InputError } from '../../../errors';
import { bareName, foldName, matchName } from '../../../sql/identifier';
import { type Capture, type CaptureSession } from './model';
import { PREFIX } from './names';
import {
	askFor,
	CREATE_IN_SCHEMA,
	currentUser,
	missingGrants,
	type Need,
	needs,
} from './privileges';

function refuseSystemSchema(typed: string): void {
	const name = foldName(bareName(typed));
	if (!isSystemSchema(name) && name !== 'PUBLIC' && !name.startsWith('_SYS_')) return;
	throw new InputError(
		`"${bareName(typed)}" is a system schema, and change capture keeps out of those`,
		'Choose a schema with application tables.',
	);
}

/** For what the catalog does not show. A plain word in lower case means what it does in SQL. */
export const assumedName = (typed: string): string =>
	/^[a-z_][a-z0-9_#$]*$/.test(typed.trim()) ? foldName(typed) : bareName(typed);

function notFound(what: string, grants: string[], hint: string): InputError {
	const otherwise = grants.length > 0 ? `, or the user may not see it. ${askFor(grants)}` : '';
	return new InputError(`${what} was not found${otherwise}`, hint);
}

/** The user's own schema by default: the credential's may be the ERP's, which is no place for logs. */
export async function captureSchemaName(session: Session, typed: string): Promise<string> {
	if (typed.trim() === '') return await currentUser(session);
	refuseSystemSchema(typed);
	return (await findSchema(session, typed)) ?? assumedName(typed);
}

export async function openCaptureSchema(session: Session, typed: string): Promise<CaptureSession> {
	const schema = await captureSchemaName(session, typed);
	if ((await findSchema(session, schema)) === schema) return { session, schema };
	const need = { schema, privileges: CREATE_IN_SCHEMA };
	const hint =
		"If it does not exist yet, CDC Admin's Generate Script writes the statement that creates it.";
	throw notFound(`The capture schema "${schema}"`, await missingGrants(session, [need]), hint);
}

/** HANA hides a table from a user with no privilege on it, so a miss names every GRANT that is `wanted`. */
async function requireVisible(
	session: Session,
	schema: string,
	names: string[],
	wanted: (tableNames: TableName[]) => Need[],
): Promise<Table[]> {
	refuseSystemSchema(schema);
	const tables: Table[] = [];
	const unseen: string[] = [];
	for (const name of names) {
		const table = await findTable(session, schema, name);
		if (table) tables.push(table);
		else unseen.push(name);
	}
	// A synonym, or the credential's schema, may lead into one.
	for (const table of tables) refuseSystemSchema(table.schema);
	if (unseen.length === 0) return tables;
	const exact = (await findSchema(session, schema)) ?? assumedName(schema);
	const missing = unseen.map((name) => ({ schema: exact, name: assumedName(name) }));
	const grants = await missingGrants(session, wanted([...tables, ...missing]));
	throw notFound(
		`The table ${missing.map(fullName).join(' or ')}`,
		grants,
		'Check the schema and table names.',
	);
}

export async function requireReadable(
	session: Session,
	schema: string,
	name: string,
): Promise<Table> {
	const wanted = ([tableName]: TableName[]): Need[] => [{ ...tableName, privileges: ['SELECT'] }];
	return (await requireVisible(session, schema, [name], wanted))[0];
}

/** Tables that are about to get a capture. */
export async function requireCapturable(
	operator: CaptureSession & { runsDdl: boolean },
	schema: string,
	names: string[],
): Promise<Table[]> {
	const wanted = (tableNames: TableName[]): Need[] =>
		needs(operator.schema, tableNames, operator.runsDdl ? tableNames : []);
	return await requireVisible(operator.session, schema, names, wanted);
}

export function refuseUncapturable(table: Table): void {
	if (table.kind === 'view') {
		throw new InputError(
			`${fullName(table)} is a view, which has no changes of its own to capture`,
			'Follow its tables, or choose the run mode "Full Copy on Every Run".',
		);
	}
	if (table.name.startsWith(PREFIX)) {
		throw new InputError(`${fullName(table)} is part of the change capture and cannot be captured`);
	}
}

/** The capture that typed names mean, whether or not its table still exists. */
export async function findCapture(
	session: Session,
	captures: Capture[],
	schema: string,
	name: string,
): Promise<Capture | undefined> {
	if (captures.length === 0) return undefined;
	const table = await findTable(session, schema, name);
	const schemas = captures.map(({ tableName }) => tableName.schema);
	const exactSchema =
		table?.schema ?? (await findSchema(session, schema)) ?? matchName(schema, schemas);
	const nearby = captures.filter(({ tableName }) => tableName.schema === exactSchema);
	const names = nearby.map(({ tableName }) => tableName.name);
	const exactName = table?.name ?? matchName(name, names);
	return nearby.find(({ tableName }) => tableName.name === exactName);
}
