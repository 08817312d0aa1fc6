import { findTables } from '../../catalog/lookup';
import { askFor, missingGrants, type Need } from '../../catalog/privileges';
import { findSchema, isSystemSchema } from '../../catalog/schema';
import { fullName, type Table, type TableColumn, type TableName } from '../../catalog/table';
import type { Session } from '../../driver/session';
import { InputError } from '../../errors';
import { bareName, foldName } from '../../sql/identifier';
import { familyOf } from '../../values/family';

const PLAIN_TEXT_AND_BYTES = /^(?:N?(?:VAR)?CHAR|SHORTTEXT|ALPHANUM|(?:VAR)?BINARY|N?CLOB|BLOB)$/;

/** _SYS_BIC holds calculation views, which can be read but not captured. */
export function refuseSystemSchema(typed: string, forCapture = true): void {
	const name = foldName(bareName(typed));
	if (!isSystemSchema(name) && name !== 'PUBLIC' && !(forCapture && name.startsWith('_SYS_')))
		return;
	throw new InputError(
		`"${bareName(typed)}" is a system schema, and change capture keeps out of those`,
		'Choose a schema with application tables.',
	);
}

/** For what the catalog does not show. A plain word in lower case means what it does in SQL. */
export const assumedName = (typed: string): string =>
	/^[a-z_][a-z0-9_#$]*$/.test(typed.trim()) ? foldName(typed) : bareName(typed);

export function notFound(what: string, grants: string[], hint: string): InputError {
	const otherwise = grants.length > 0 ? `, or the user may not see it. ${askFor(grants)}` : '';
	return new InputError(`${what} was not found${otherwise}`, hint);
}

/** HANA hides a table from a user with no privilege on it, so a miss names every GRANT that is `wanted`. */
export async function requireVisible(
	session: Session,
	schema: string,
	names: string[],
	wanted: (tableNames: TableName[]) => Need[],
	forCapture = true,
): Promise<Table[]> {
	refuseSystemSchema(schema, forCapture);
	const found = await findTables(session, schema, names);
	const tables = found.filter((table) => table !== undefined);
	const unseen = names.filter((_, at) => !found[at]);
	// A synonym, or the credential's schema, may lead into one.
	for (const table of tables) refuseSystemSchema(table.schema, forCapture);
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
	{ forCapture } = { forCapture: true },
): Promise<Table> {
	const wanted = ([tableName]: TableName[]): Need[] => [{ ...tableName, privileges: ['SELECT'] }];
	return (await requireVisible(session, schema, [name], wanted, forCapture))[0];
}

/** Only the types that a trigger can copy, so that a table has the same columns however it is followed. */
export const isDelivered = ({ type }: TableColumn): boolean =>
	PLAIN_TEXT_AND_BYTES.test(type.name) || !['text', 'binary', 'spatial'].includes(familyOf(type));

export const leftOutColumns = (table: Table): string[] =>
	table.columns
		.filter((column) => !isDelivered(column))
		.map(({ name, type }) => `${name} (${type.name})`);
