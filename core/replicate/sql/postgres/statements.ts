import type { SqlRow, SqlValue } from '../../../driver/session';
import { whereAll } from '../../../sql/condition';
import { columnList, quote } from '../../../sql/identifier';
import type { TargetColumn, TargetTable } from '../target';
import { castOf } from './types';

/**
 * Bulk statements for one table. Each takes one text array per column, the key's first, so its size
 * does not depend on the number of rows and no limit on parameters applies.
 */
export class BulkStatements {
	private readonly all: TargetColumn[];

	constructor(
		private readonly sql: string,
		private readonly table: TargetTable,
		private readonly columns: TargetColumn[] = [],
	) {
		this.all = [...table.key, ...columns];
	}

	upsert(): string {
		const set = this.columns.map(({ name }) => `${quote(name)} = excluded.${quote(name)}`);
		const action = set.length > 0 ? `UPDATE SET ${set.join(', ')}` : 'NOTHING';
		return `${this.insert()} ON CONFLICT (${columnList(this.table.key)}) DO ${action}`;
	}

	insertMissing(): string {
		return `${this.insert()} WHERE NOT EXISTS (SELECT FROM ${this.sql} t WHERE ${this.sameKey()})`;
	}

	update(): string {
		const set = this.columns.map((column) => `${quote(column.name)} = ${this.value(column)}`);
		return `UPDATE ${this.sql} t SET ${set.join(', ')} FROM ${rowsOf(this.all)} WHERE ${this.sameKey()}`;
	}

	delete(): string {
		return `DELETE FROM ${this.sql} t USING ${rowsOf(this.table.key)} WHERE ${this.sameKey()}`;
	}

	/**
	 * Gives each key's number, from 1, before its row. OFFSET 0 keeps this an index lookup per key:
	 * a table that a copy is filling has no statistics yet, and would be scanned for every page.
	 */
	lookup(condition: string | undefined, triesRange: boolean): string {
		const rows = `SELECT ${columnList(this.all)} FROM ${this.sql}${whereAll([condition])}`;
		const row = `SELECT t.* FROM (${rows}) t WHERE ${this.sameKey()} OFFSET 0`;
		const where = triesRange ? ` WHERE ${this.hasRowsInRange()}` : '';
		return `SELECT v.n, r.* FROM ${rowsOf(this.table.key, true)}, LATERAL (${row}) r${where}`;
	}

	/**
	 * Whether any row lies between the least and the greatest key, which takes one index lookup. The
	 * UNION makes the keys sort in the collations of the table's columns.
	 */
	hasRowsInRange(): string {
		const { key } = this.table;
		const names = columnList(key);
		const keys = `SELECT ${names} FROM ${this.sql} WHERE false
			UNION ALL SELECT ${key.map((column) => this.value(column)).join(', ')} FROM ${rowsOf(key)}`;
		const end = (order: string) =>
			`(SELECT * FROM k ORDER BY ${key.map((_, at) => `${at + 1} ${order}`).join(', ')} LIMIT 1)`;
		const first = `SELECT ${names} FROM ${this.sql} WHERE (${names}) >= ${end('ASC')} ORDER BY ${names} LIMIT 1`;
		return `EXISTS (WITH k AS (${keys}) SELECT FROM (${first}) f WHERE (${names}) <= ${end('DESC')})`;
	}

	copy(): string {
		return `COPY ${this.sql} (${columnList(this.all)}) FROM STDIN`;
	}

	/** Takes single values, those of the key to go on from, if `resume` is set. */
	scan(resume: boolean, limit: number, condition?: string): string {
		const key = columnList(this.table.key);
		const marks = this.table.key.map(({ type }, index) => `$${index + 1}::${castOf(type)}`);
		const where = whereAll([condition, resume ? `(${key}) > (${marks.join(', ')})` : undefined]);
		return `SELECT ${columnList(this.all)} FROM ${this.sql}${where} ORDER BY ${key} LIMIT ${limit}`;
	}

	insert(): string {
		const values = this.all.map((column) => this.value(column)).join(', ');
		return `INSERT INTO ${this.sql} (${columnList(this.all)}) OVERRIDING SYSTEM VALUE SELECT ${values} FROM ${rowsOf(this.all)}`;
	}

	private value(column: TargetColumn): string {
		return `v.c${this.all.indexOf(column)}::${castOf(column.type)}`;
	}

	private sameKey(): string {
		return this.table.key.map((it) => `t.${quote(it.name)} = ${this.value(it)}`).join(' AND ');
	}
}

function rowsOf(columns: TargetColumn[], numbered = false): string {
	const arrays = columns.map((_, index) => `$${index + 1}::text[]`).join(', ');
	const names = columns.map((_, index) => `c${index}`).join(', ');
	return numbered
		? `unnest(${arrays}) WITH ORDINALITY v (${names}, n)`
		: `unnest(${arrays}) v (${names})`;
}

const NEEDS_ESCAPE = /["\\]/;

function elementOf(value: SqlValue): string {
	if (typeof value === 'string') {
		return `"${NEEDS_ESCAPE.test(value) ? value.replace(/["\\]/g, '\\$&') : value}"`;
	}
	return Buffer.isBuffer(value) ? `"\\\\x${value.toString('hex')}"` : String(value);
}

/** The parameters for rows. pg's own writing of arrays takes longer than the server takes for them. */
export const byColumn = (rows: SqlRow[], width = rows[0].length): string[] =>
	rows[0].slice(0, width).map((_, at) => `{${rows.map((row) => elementOf(row[at])).join(',')}}`);
