import Decimal from 'decimal.js';

import type { ResultColumn, Session, SqlRow, SqlValue } from '../../driver/session';
import { whereAll } from '../../sql/condition';
import { columnList, quote } from '../../sql/identifier';
import { keyIn } from '../../sql/keyIn';
import { afterKey } from '../../sql/keyset';
import { familyOf, isLob } from '../../values/family';
import { hanaHash, HASHED_LOB_LENGTH, hashField } from '../table/checksum';
import { type PageLimits, readPage, sizeOf } from '../table/pages';
import { keyToBind, type StoredKey, storeKey } from '../table/partitions';
import type { Selection } from '../table/selection';
import { timeOf } from './scale';
import { type SpanDigest, DIGEST_BYTES, type Listed } from './spans';
import type { Writers } from './window';

const TIME = 'N8N$TIME';
const NOW_SQL = 'CURRENT_UTCTIMESTAMP';
const LISTING: PageLimits = { rows: 50_000, bytes: 8 * 2 ** 20 };
const DIGEST_TYPE = { name: 'NVARCHAR', length: DIGEST_BYTES * 2 };

/** Rows in the order of cursor and key. */
export interface Range {
	/** The least value of the first cursor column. Without it, any that is not NULL. */
	from?: string;
	after?: StoredKey;
	upTo?: StoredKey;
}

function fieldOf({ name, type }: ResultColumn): string {
	const column = quote(name);
	const field = hashField(hanaHash.text(column, type));
	if (!isLob(type)) return field;
	return `CASE WHEN LENGTH(${column}) > ${HASHED_LOB_LENGTH} THEN '~' || TO_NVARCHAR(LENGTH(${column})) ELSE ${field} END`;
}

/** NULL cannot be paged by. */
function timeSql({ name, type }: ResultColumn): string {
	const midnight = { time: "TO_TIME('00:00:00')", integer: '0' }[familyOf(type) as string];
	return `COALESCE(${quote(name)}, ${midnight ?? "'000000'"}) AS ${quote(TIME)}`;
}

export async function hanaTime(session: Session): Promise<number> {
	return timeOf((await session.query(`SELECT ${NOW_SQL} FROM SYS.DUMMY`)).rows[0][0])!;
}

/** Without CATALOG READ, HANA shows only the user's own. */
export async function openWriters(session: Session): Promise<Writers> {
	const { rows } = await session.query(
		'SELECT MIN(UPDATE_TRANSACTION_ID), MAX(UPDATE_TRANSACTION_ID) FROM SYS.M_TRANSACTIONS WHERE UPDATE_TRANSACTION_ID > 0',
	);
	const [[oldest, newest]] = rows;
	return oldest === null ? undefined : { oldest: String(oldest), newest: String(newest) };
}

/** The statements that read one table by its cursor. */
export class CursorQueries {
	/** The columns of a row's place. */
	readonly order: ResultColumn[];
	private readonly from: string;
	private readonly digest: string;

	constructor(
		readonly selection: Selection,
		readonly cursor: ResultColumn[],
	) {
		const [first, time] = cursor;
		const { key, fetched, from, condition } = selection;
		const columns = [...new Set([...fetched, ...cursor])];
		const times = time ? [{ name: TIME, type: time.type }] : [];
		this.order = [...new Set([first, ...times, ...key])];
		const items = [columnList(columns), ...(time ? [timeSql(time)] : [])];
		this.from = `(SELECT ${items.join(', ')} FROM ${from}${whereAll([condition])}) AS "T"`;
		this.digest = `SUBSTRING(${hanaHash.digest(columns.map(fieldOf))}, 1, ${DIGEST_BYTES * 2})`;
	}

	/** The greatest values of the first cursor column, from the top down. */
	async greatest(
		session: Session,
		count: number,
		from?: string,
		upTo?: string,
	): Promise<SqlValue[]> {
		const first = quote(this.order[0].name);
		const { sql, values } = this.rowsIn({ from });
		const { rows } = await session.query(
			`SELECT ${first} ${sql}${upTo ? ` AND ${first} <= ?` : ''} ORDER BY ${first} DESC LIMIT ${count}`,
			upTo ? [...values, upTo] : values,
		);
		return rows.flat();
	}

	/** With HANA's time, so that an idle poll needs nothing else. */
	async checksum(session: Session, range: Range): Promise<SpanDigest & { now: number }> {
		const { sql, values } = this.rowsIn(range);
		const { rows } = await session.query(
			`SELECT COUNT(*), SUM(${hanaHash.number(this.digest)}), ${NOW_SQL} ${sql}`,
			values,
		);
		const [[count, sum, now]] = rows;
		return {
			count: Number(count),
			sum: new Decimal(String(sum ?? 0)).toFixed(),
			now: timeOf(now)!,
		};
	}

	/** The first rows of a range, without their values. */
	async list(session: Session, range: Range): Promise<{ rows: Listed[]; hasMore: boolean }> {
		const { order, digest, selection } = this;
		const { sql, values } = this.rowsIn(range);
		const query = {
			sql: `SELECT ${columnList(order)}, ${digest} ${sql} ORDER BY ${columnList(order)}`,
			values,
			types: [...order.map(({ type }) => type), DIGEST_TYPE],
		};
		const { rows, following } = await readPage(session, query, LISTING);
		const placed = { table: selection.table, key: order };
		return {
			rows: rows.map((row) => ({ digest: row.pop() as string, place: storeKey(placed, row) })),
			hasMore: following !== undefined,
		};
	}

	/**
	 * The values of listed rows by their digest, for as many from the first on as fit into `bytes`.
	 * A row that has changed since it was listed is absent, and the next poll finds it.
	 */
	async fetch(
		session: Session,
		wanted: Listed[],
		bytes: number,
	): Promise<{ rows: Map<string, SqlRow>; reached: number }> {
		const { order, digest } = this;
		const { key, fetched } = this.selection;
		const places = key.map((column) => order.indexOf(column));
		const keys = wanted.map(({ place }) => keyToBind(places.map((index) => place[index])));
		const digests = [
			...keyIn(
				[digest],
				wanted.map((row) => [row.digest]),
			),
		];
		const types = [...fetched.map(({ type }) => type), DIGEST_TYPE];
		const rows = new Map<string, SqlRow>();
		for (const byKey of keyIn(
			key.map(({ name }) => quote(name)),
			keys,
		)) {
			const byDigest = digests.shift()!;
			const query = {
				sql: `SELECT ${columnList(fetched)}, ${digest} FROM ${this.from} WHERE ${byKey.sql} AND ${byDigest.sql} ORDER BY ${columnList(order)}`,
				values: [...byKey.values, ...byDigest.values],
				types,
			};
			const page = await readPage(session, query, { rows: byDigest.values.length, bytes });
			let isFull = page.following !== undefined;
			for (const row of page.rows) {
				bytes -= sizeOf(row);
				if (bytes < 0 && rows.size > 0) isFull = true;
				else rows.set(row.pop() as string, row);
			}
			if (isFull) return { rows, reached: wanted.findLastIndex((row) => rows.has(row.digest)) + 1 };
		}
		return { rows, reached: wanted.length };
	}

	private rowsIn({ from, after, upTo }: Range): { sql: string; values: SqlRow } {
		const names = this.order.map(({ name }) => name);
		const first = quote(names[0]);
		const bounds: Array<{ sql: string; values: SqlRow }> = [
			from === undefined
				? { sql: `${first} IS NOT NULL`, values: [] }
				: { sql: `${first} >= ?`, values: [from] },
		];
		if (after) bounds.push(afterKey(names, keyToBind(after)));
		if (upTo) {
			const { sql, values } = afterKey(names, keyToBind(upTo));
			bounds.push({ sql: `NOT ${sql}`, values });
		}
		return {
			sql: `FROM ${this.from}${whereAll(bounds.map(({ sql }) => sql))}`,
			values: bounds.flatMap(({ values }) => values),
		};
	}
}
