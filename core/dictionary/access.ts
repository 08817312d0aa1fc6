import type { TableName } from '../catalog/table';
import { HanaCode, hasCode } from '../driver/error';
import type { ResultSet, Session, SqlRow } from '../driver/session';
import { Failure } from '../errors';
import { qualify, quote } from '../sql/identifier';

const DICTIONARY_TABLES = ['DD03L', 'DD01L', 'TCURX', 'DD02T', 'DD03T', 'DD04T'];

const UNREADABLE = [HanaCode.invalidTable, HanaCode.invalidColumn, HanaCode.insufficientPrivilege];

/** A query on the dictionary tables of a schema. Undefined if one is absent or not granted. */
export async function queryDictionary(
	session: Session,
	schema: string,
	sql: (from: (name: string) => string) => string,
	values: SqlRow = [],
): Promise<ResultSet | undefined> {
	const from = (name: string): string => qualify({ schema, name });
	return await session.query(sql(from), values).catch((error: unknown) => {
		if (hasCode(error, ...UNREADABLE)) return undefined;
		throw error;
	});
}

/** Whether the table has a dictionary beside it, even one that this user may not read. */
export async function isInAbapSchema(session: Session, { schema }: TableName): Promise<boolean> {
	return await session.query(`SELECT 1 FROM ${qualify({ schema, name: 'DD03L' })} LIMIT 1`).then(
		() => true,
		(error: unknown) => !hasCode(error, HanaCode.invalidTable),
	);
}

/** Fails with the statements that give this user the table that SAP Values lacks. */
export async function refuseUnreadable(
	session: Session,
	schema: string,
	name: string,
): Promise<never> {
	const [[user]] = (await session.query('SELECT CURRENT_USER FROM SYS.DUMMY')).rows;
	const grants = (DICTIONARY_TABLES.includes(name) ? DICTIONARY_TABLES : [name]).map(
		(name) => `GRANT SELECT ON ${qualify({ schema, name })} TO ${quote(user as string)};`,
	);
	throw new Failure(
		`SAP Values needs the table ${schema}.${name}, which does not exist or may not be read`,
		{ hint: `If this is the schema of an ABAP system, have its owner run: ${grants.join(' ')}` },
	);
}
