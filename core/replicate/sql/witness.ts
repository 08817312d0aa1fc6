import { isLob } from '../../values/family';
import type { JsonRow } from '../../values/json';
import { tableSql } from './ddl';
import type { Layout } from './layout';
import { digestOf } from './ledger';
import { encodeKey } from './mirror';
import type { SqlTarget } from './target';

export const WITNESS_KEYS = 8;

/**
 * The last few keys that were written, and how their rows were left. A table that has been emptied
 * or restored without its ledger contradicts them, at the cost of one lookup on any database.
 */
export interface LastWrites {
	keys: JsonRow[];
	/** Null for a key without a row. */
	digests: Array<string | null>;
	/** Of the columns' names and types. Digests compare only while it is the same. */
	columns: string;
	hasRows: boolean;
}

export async function observe(
	target: SqlTarget,
	layout: Layout,
	keys: JsonRow[],
): Promise<LastWrites> {
	const { table, current } = layout;
	const fields = layout.values.filter(({ type }) => !isLob(type));
	const columns = fields.map(({ column }) => column);
	const rows = await target
		.reader(table, columns, current)
		.lookup(keys.map((key) => encodeKey(layout, key)));
	const digests = rows.map((row) =>
		row ? digestOf(fields.map(({ decode }, at) => decode(row[table.key.length + at]))) : null,
	);
	return {
		keys,
		digests,
		columns: digestOf(columns.map(({ name, type }) => [name, type.like])),
		hasRows: digests.some(Boolean) || (await hasRow(target, layout)),
	};
}

export async function hasRow(
	target: SqlTarget,
	{ table }: Pick<Layout, 'table'>,
	where = '',
): Promise<boolean> {
	const sql = `SELECT 1 FROM ${tableSql(target, table.name)}${where} LIMIT 1`;
	return (await target.query(sql)).length > 0;
}

/** One row among several that someone has edited is a case for Repair, not for a new copy. */
export async function isIntact(
	target: SqlTarget,
	layout: Layout,
	then?: LastWrites,
): Promise<boolean> {
	if (!then) return true;
	const now = await observe(target, layout, then.keys);
	const differing = then.digests.filter((digest, at) =>
		now.columns === then.columns ? digest !== now.digests[at] : !digest !== !now.digests[at],
	).length;
	return (now.hasRows || !then.hasRows) && (differing === 0 || differing < then.keys.length / 2);
}
