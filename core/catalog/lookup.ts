import type { Session, SqlValue } from '../driver/session';
import { InputError } from '../errors';
import { bareName, matchName } from '../sql/identifier';
import { keyIn } from '../sql/keyIn';
import { catalogType } from '../sql/type';
import { currentSchema, findSchema, resolveSchema } from './schema';
import type { Table, TableColumn, TableName } from './table';

const SIMILAR_SQL = `SELECT TABLE_NAME FROM SYS.TABLES WHERE SCHEMA_NAME = ? AND UPPER(TABLE_NAME) = UPPER(?)
	UNION ALL SELECT VIEW_NAME FROM SYS.VIEWS WHERE SCHEMA_NAME = ? AND UPPER(VIEW_NAME) = UPPER(?)`;
const SYNONYM_SQL = `SELECT SYNONYM_NAME, OBJECT_SCHEMA, OBJECT_NAME, OBJECT_DATABASE FROM SYS.SYNONYMS
	WHERE SCHEMA_NAME = ? AND UPPER(SYNONYM_NAME) = UPPER(?)`;

/**
 * The tables or views that typed names mean: exactly first, then without regard to case.
 * An empty schema is the current one. A synonym gives the object that it stands for.
 */
export async function findTables(
	session: Session,
	schema: string | undefined,
	names: string[],
): Promise<Array<Table | undefined>> {
	const typedSchema = schema?.trim() ? schema : await currentSchema(session);
	// Exact names use the catalog's indexes, which counts among the 100,000 tables of an ERP.
	const exact = await readTables(session, typedSchema, names);
	const tables = names.map((name) => exact.get(name));
	const exactSchema = tables.includes(undefined) && (await findSchema(session, typedSchema));
	if (!exactSchema) return tables;
	for (const [at, name] of names.entries()) {
		const found = !tables[at] && (await similarName(session, exactSchema, name));
		if (found) tables[at] = (await readTables(session, found.schema, [found.name])).get(found.name);
	}
	return tables;
}

export const findTable = async (
	session: Session,
	schema: string | undefined,
	name: string,
): Promise<Table | undefined> => (await findTables(session, schema, [name]))[0];

export async function requireTable(
	session: Session,
	schema: string | undefined,
	name: string,
): Promise<Table> {
	if (name.trim() === '') throw new InputError('No table is chosen', 'Pick one or type its name.');
	const table = await findTable(session, schema, name);
	if (table) return table;
	throw new InputError(
		`The table or view "${name}" was not found in the schema "${await resolveSchema(session, schema)}"`,
		'Check both names. HANA hides what the user has no privilege on.',
	);
}

export function requireColumn(table: Table, typed: string): TableColumn {
	const names = table.columns.map(({ name }) => name);
	const name = matchName(typed, names);
	if (name !== undefined) return table.columns[names.indexOf(name)];
	throw new InputError(
		`"${table.name}" has no column "${typed}"`,
		`Its columns are ${names.slice(0, 40).join(', ')}${names.length > 40 ? ' and more' : ''}.`,
	);
}

async function similarName(
	session: Session,
	schema: string,
	typed: string,
): Promise<TableName | undefined> {
	const search = [schema, bareName(typed)];
	const objects = await session.query(SIMILAR_SQL, [...search, ...search]);
	const synonyms = (await session.query(SYNONYM_SQL, search)).rows as string[][];
	const names = [...objects.rows, ...synonyms].map(([name]) => name as string);
	const name = matchName(typed, names);
	if (name === undefined) return undefined;
	const synonym = synonyms.find((row) => row[0] === name);
	return synonym ? await targetOf(session, synonym) : { schema, name };
}

/** This database may hold another table of the same schema and name. */
async function targetOf(
	session: Session,
	[synonym, schema, name, database]: string[],
): Promise<TableName> {
	const own = async (): Promise<SqlValue> =>
		(await session.query('SELECT DATABASE_NAME FROM SYS.M_DATABASE')).rows[0][0];
	if (!database || database === (await own())) return { schema, name };
	throw new InputError(
		`The synonym "${synonym}" stands for "${schema}"."${name}" in another database, ${database}`,
		'Use a credential for that database, or name the synonym in SQL of your own.',
	);
}

/** Those of the exact names that exist. */
async function readTables(
	session: Session,
	schema: string,
	names: string[],
): Promise<Map<string, Table>> {
	const tables = new Map<string, Table>();
	for (const kind of ['table', 'view'] as const) {
		const prefix = kind.toUpperCase();
		const unknown = [...new Set(names)].flatMap((name) => (tables.has(name) ? [] : [[name]]));
		for (const { sql, values } of keyIn([`${prefix}_NAME`], unknown)) {
			const among = `SCHEMA_NAME = ? AND ${sql}`;
			// All fields, since to name one that an older HANA lacks, such as IS_HIDDEN, would fail for every table.
			const { columns: fields, rows } = await session.query(
				`SELECT * FROM SYS.${prefix}_COLUMNS WHERE ${among} ORDER BY POSITION`,
				[schema, ...values],
			);
			for (const row of rows) {
				const facts = Object.fromEntries(fields.map((field, at) => [field.name, row[at]]));
				const name = facts[`${prefix}_NAME`] as string;
				const table = tables.get(name) ?? { schema, name, kind, columns: [], primaryKey: [] };
				tables.set(name, table);
				if (facts.IS_HIDDEN !== 'TRUE') table.columns.push(toColumn(facts));
			}
			if (kind === 'view' || rows.length === 0) continue;
			const keys = await session.query(
				`SELECT TABLE_NAME, COLUMN_NAME FROM SYS.CONSTRAINTS
				WHERE ${among} AND IS_PRIMARY_KEY = 'TRUE' ORDER BY POSITION`,
				[schema, ...values],
			);
			for (const [name, column] of keys.rows as string[][])
				tables.get(name)?.primaryKey.push(column);
		}
	}
	return tables;
}

function toColumn(row: Record<string, SqlValue>): TableColumn {
	const { LENGTH: length, SCALE: scale, GENERATION_TYPE: generation } = row;
	const column: TableColumn = {
		name: row.COLUMN_NAME as string,
		type: catalogType(
			row.DATA_TYPE_NAME as string,
			length as number | null,
			scale as number | null,
		),
		nullable: row.IS_NULLABLE === 'TRUE',
	};
	if (row.DEFAULT_VALUE !== null) column.defaultValue = String(row.DEFAULT_VALUE);
	if (generation) column.generated = String(generation).startsWith('BY ') ? 'byDefault' : 'always';
	if (row.COMMENTS) column.comment = String(row.COMMENTS);
	if (row.IS_MASKED === 'TRUE') column.masked = true;
	return column;
}
