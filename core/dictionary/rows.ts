import type { TableName } from '../catalog/table';
import type { Session, SqlRow } from '../driver/session';
import { quote } from '../sql/identifier';
import { keyIn } from '../sql/keyIn';
import { valueReader } from '../values/read';
import { queryDictionary, refuseUnreadable } from './access';

/** For each of some keys, the `wanted` columns of its row, if there is one. */
export async function rowsByKey(
	session: Session,
	table: TableName,
	{ key, wanted }: { key: string[]; wanted: string[] },
	keys: SqlRow[],
): Promise<Array<SqlRow | undefined>> {
	const distinct = [...new Map(keys.map((values) => [JSON.stringify(values), values])).values()];
	const found = new Map<string, SqlRow>();
	let readers: Array<ReturnType<typeof valueReader>> = [];
	// By value, since a log and its table can spell one decimal in two ways.
	const identify = (row: SqlRow): string =>
		JSON.stringify(readers.map((read, at) => read(row[at])));
	for (const { sql, values } of keyIn(key.map(quote), distinct)) {
		const { columns, rows } =
			(await queryDictionary(
				session,
				table.schema,
				(from) => `SELECT ${[...key, ...wanted].map(quote)} FROM ${from(table.name)} WHERE ${sql}`,
				values,
			)) ?? (await refuseUnreadable(session, table.schema, table.name));
		readers = key.map((_, at) => valueReader(columns[at].type));
		for (const row of rows) found.set(identify(row), row.slice(key.length));
	}
	return keys.map((values) => found.get(identify(values)));
}
