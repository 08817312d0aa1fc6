import { fullName } from '../../catalog/table';
import type { Session, SqlRow } from '../../driver/session';
import { InputError } from '../../errors';
import type { CopyPlan } from '../../pipeline/source';
import { whereAll } from '../../sql/condition';
import { columnList } from '../../sql/identifier';
import { afterKey } from '../../sql/keyset';
import { emptyDateOf } from '../../values/moment';
import type { Selection } from './selection';
import type { TableSettings } from './settings';

/** Key values as the driver gives them, in a form that JSON keeps. */
export type StoredKey = Array<string | number | boolean | { base64: string }>;

/** One part of a full copy. It is stored whole, so editing the node cannot move it under a running copy. */
export interface TablePart {
	condition?: string;
	/** The last key delivered or, at first, the end of the range before. */
	after?: StoredKey;
	upTo?: StoredKey;
}

/** The drivers read the empty date as null. A key holds no real NULL: that is checked before a copy. */
export function storeKey(
	{ table, key }: Pick<Selection, 'table' | 'key'>,
	values: SqlRow,
): StoredKey {
	return values.map((read, index) => {
		const value = read ?? emptyDateOf(key[index].type) ?? null;
		if (value !== null)
			return Buffer.isBuffer(value) ? { base64: value.toString('base64') } : value;
		throw new InputError(
			`A key column of ${fullName(table)} holds NULL, so the copy cannot page by it`,
			'Choose Key Columns that are never NULL.',
		);
	});
}

export const keyToBind = (stored: StoredKey): SqlRow =>
	stored.map((one) => (typeof one === 'object' ? Buffer.from(one.base64, 'base64') : one));

/** The rows that a partition has yet to deliver, in key order, as the end of a SELECT. */
export function remainingRows(
	{ from: table, key, condition }: Selection,
	partition: TablePart,
): { sql: string; values: SqlRow } {
	const [from, beyond] = [partition.after, partition.upTo].map(
		(stored) =>
			stored &&
			afterKey(
				key.map(({ name }) => name),
				keyToBind(stored),
			),
	);
	const where = whereAll([
		condition,
		partition.condition,
		from?.sql,
		beyond && `NOT ${beyond.sql}`,
	]);
	return {
		sql: `FROM ${table}${where} ORDER BY ${columnList(key)}`,
		values: [...(from?.values ?? []), ...(beyond?.values ?? [])],
	};
}

export async function planCopy(
	session: Session,
	selection: Selection,
	{ partitions, keyRanges }: TableSettings,
): Promise<CopyPlan<TablePart>> {
	const { rows } = await session.query(
		`SELECT COUNT(*) FROM ${selection.from}${whereAll([selection.condition])}`,
	);
	const total = Number(rows[0][0]);
	const parts =
		partitions.length > 0
			? byCondition(partitions)
			: await byKey(session, selection, Math.min(keyRanges, total), total);
	return { total, parts };
}

/** A row belongs to the first condition that is true of it, or to the remainder. NULL is not true. */
function byCondition(conditions: string[]): Array<{ condition: string }> {
	const noneOf = (earlier: string[]): string[] =>
		earlier.length > 0 ? [`CASE WHEN ${earlier.join(' OR ')} THEN 1 ELSE 0 END = 0`] : [];
	return [...conditions.map((condition) => [condition]), []].map((own, index) => ({
		condition: [...own, ...noneOf(conditions.slice(0, index))].join(' AND '),
	}));
}

/** Ranges of the whole key: its first column alone is often the SAP client, the same in every row. */
async function byKey(
	session: Session,
	selection: Selection,
	count: number,
	total: number,
): Promise<TablePart[]> {
	const ends: StoredKey[] = [];
	while (ends.length < count - 1) {
		const { sql, values } = remainingRows(selection, { after: ends.at(-1) });
		const { rows } = await session.query(
			`SELECT ${columnList(selection.key)} ${sql} LIMIT 1 OFFSET ${Math.floor(total / count) - 1}`,
			values,
		);
		if (rows.length === 0) break;
		ends.push(storeKey(selection, rows[0]));
	}
	return [...ends, undefined].map((upTo, index) => ({ after: ends[index - 1], upTo }));
}
