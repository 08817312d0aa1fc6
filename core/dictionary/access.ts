import { HanaCode, hasCode } from '../driver/error';
import type { Session, SqlRow } from '../driver/session';
import { qualify } from '../sql/identifier';

/** The rows of a query on a schema's dictionary tables. Undefined if one is absent or not granted. */
export async function queryDictionary(
	session: Session,
	schema: string,
	sql: (from: (name: string) => string) => string,
	values: SqlRow = [],
): Promise<SqlRow[] | undefined> {
	const from = (name: string): string => qualify({ schema, name });
	return await session.query(sql(from), values).then(
		({ rows }) => rows,
		(error: unknown) => {
			if (hasCode(error, HanaCode.invalidTable, HanaCode.insufficientPrivilege)) return undefined;
			throw error;
		},
	);
}
