import type { TableName } from '../catalog/table';
import type { Session, SqlRow } from '../driver/session';
import { quote } from '../sql/identifier';
import { keyIn } from '../sql/keyIn';
import { queryDictionary, refuseUnreadable } from './access';

export const tupleId = (values: SqlRow): string => JSON.stringify(values);

/** The `wanted` columns of the rows whose key is one of `tuples`, by the key's tupleId. */
export async function rowsByKey(
	session: Session,
	table: TableName,
	{ key, wanted }: { key: string[]; wanted: string[] },
	tuples: SqlRow[],
): Promise<Map<string, SqlRow>> {
	const distinct = [...new Map(tuples.map((tuple) => [tupleId(tuple), tuple])).values()];
	const found = new Map<string, SqlRow>();
	for (const { sql, values } of keyIn(key.map(quote), distinct)) {
		const { rows } =
			(await queryDictionary(
				session,
				table.schema,
				(from) => `SELECT ${[...key, ...wanted].map(quote)} FROM ${from(table.name)} WHERE ${sql}`,
				values,
			)) ?? (await refuseUnreadable(session, table.schema, table.name));
		for (const row of rows) found.set(tupleId(row.slice(0, key.length)), row.slice(key.length));
	}
	return found;
}
