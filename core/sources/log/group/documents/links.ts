import type { Session, SqlRow } from '../../../../driver/session';
import { columnList, qualify, quote } from '../../../../sql/identifier';
import { imageColumn } from '../../capture/ddl';
import type { ShapeColumn } from '../../capture/model';
import type { LogPlace } from '../../subscriptions';
import { beyond, joined } from '../conditions';
import { hasKey, MAX_DOCUMENTS } from './reader';
import { type Branch, identifier } from './tree';

/** The part of a table's log that has not been delivered. */
export interface Backlog {
	/** The log's name in SQL. */
	log: string;
	columns: ShapeColumn[];
	from: LogPlace;
}

/** A row's link to its parent. `until` is when a row that is gone last had it, as text that sorts. */
export interface Link {
	values: SqlRow;
	until?: string;
}

/** By the rows' identities: from the table, or from the log for a row that has left it since. */
export async function readLinks(
	session: Session,
	{ selection: { table, key }, link }: Branch,
	keys: SqlRow[],
	{ log, columns, from }: Backlog,
): Promise<Map<string, Link>> {
	const identify = identifier(key);
	const links = new Map<string, Link>();
	const note = (row: SqlRow, until?: string): unknown =>
		links.set(identify(row.slice(0, key.length)), { values: row.slice(key.length), until });
	const names = key.map(({ name }) => quote(name));
	const images = [...key, ...link].map(({ name }) =>
		imageColumn('O', columns.find((one) => one.name === name) as ShapeColumn),
	);
	for (let start = 0; start < keys.length; start += MAX_DOCUMENTS) {
		const some = keys.slice(start, start + MAX_DOCUMENTS);
		const wanted = hasKey(names, some);
		const present = await session.query(
			`SELECT ${columnList([...key, ...link])} FROM ${qualify(table)} WHERE ${wanted.sql}`,
			wanted.values,
		);
		for (const row of present.rows) note(row);
		const gone = some.filter((one) => !links.has(identify(one)));
		if (gone.length === 0) continue;
		const { sql, values } = joined('AND', beyond(from), hasKey(images.slice(0, key.length), gone));
		const logged = await session.query(
			`SELECT MAX("FIRED_AT"), ${images} FROM ${log} WHERE ${sql} GROUP BY ${[...new Set(images)]} ORDER BY 1`,
			values,
		);
		for (const [until, ...row] of logged.rows) note(row, until as string);
	}
	return links;
}
