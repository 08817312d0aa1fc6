import type { TableName } from '../catalog/table';
import type { Session, SqlRow } from '../driver/session';
import { quote } from '../sql/identifier';
import { queryDictionary, refuseUnreadable } from './access';

const MAX_TUPLES = 512;

export const tupleId = (values: SqlRow): string => JSON.stringify(values);

/** The `wanted` columns of the rows whose key is one of `tuples`, by the key's tupleId. */
export async function rowsByKey(
	session: Session,
	table: TableName,
	{ key, wanted }: { key: string[]; wanted: string[] },
	tuples: SqlRow[],
): Promise<Map<string, SqlRow>> {
	const distinct = [...new Map(tuples.map((tuple) => [tupleId(tuple), tuple])).values()];
	const bracket = (parts: string[]): string => (parts.length > 1 ? `(${parts})` : parts[0]);
	const found = new Map<string, SqlRow>();
	for (let start = 0; start < distinct.length; start += MAX_TUPLES) {
		const batch = distinct.slice(start, start + MAX_TUPLES);
		// Few sizes make few statements for HANA to plan.
		const size = 8 ** Math.ceil(Math.log2(batch.length) / 3);
		const padded = Array.from({ length: size }, (_, at) => batch[at] ?? batch[0]);
		const marks = padded.map((tuple) => bracket(tuple.map(() => '?')));
		const { rows } =
			(await queryDictionary(
				session,
				table.schema,
				(from) => `SELECT ${[...key, ...wanted].map(quote)} FROM ${from(table.name)}
				WHERE ${bracket(key.map(quote))} IN (${marks})`,
				padded.flat(),
			)) ?? (await refuseUnreadable(session, table.schema, table.name));
		for (const row of rows) found.set(tupleId(row.slice(0, key.length)), row.slice(key.length));
	}
	return found;
}
