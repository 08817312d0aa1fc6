import type { SqlRow } from '../../../driver/session';
import { whereAll } from '../../../sql/condition';
import { columnList } from '../../../sql/identifier';
import {
	noLosses,
	type Dialect,
	type KeyedReader,
	type TargetColumn,
	type TargetTable,
} from '../target';
import type { MySqlConnection } from './connection';
import { literalFor, quote, tupleOf } from './literal';

/** Larger statements are no faster, and take the server's memory. */
const STATEMENT_BYTES = 2 ** 20;
/** For a longer list of keys, both servers may read the whole table instead of using its index. */
const LISTED_KEYS = 500;

/** MySQL prints a float with six digits and a double with all. mysql2 refuses some column names. */
const selected = ({ name, type }: TargetColumn, at: number): string =>
	`${quote(name)}${type.like.name === 'REAL' ? ' + 0e0' : ''} AS n8n_replicate_${at}`;

/** Reads and writes some columns of one table, in statements that fit the server's packets. */
export class TableRows implements KeyedReader {
	private readonly all: TargetColumn[];

	constructor(
		private readonly connection: MySqlConnection,
		private readonly dialect: Dialect,
		private readonly table: TargetTable & { sql: string },
		columns: TargetColumn[],
		private readonly condition?: string,
	) {
		this.all = [...table.key, ...columns];
	}

	async scan(after: SqlRow | undefined, limit: number): Promise<SqlRow[]> {
		const { key } = this.table;
		// Spelled out, since MySQL uses no index for a comparison of rows.
		const rest = after?.slice(0, key.length).reduceRight<string>((later, value, at) => {
			const [name, bound] = [quote(key[at].name), literalFor(key[at])(value)];
			return `(${name} > ${bound}${later && ` OR ${name} = ${bound} AND ${later}`})`;
		}, '');
		const sql = `${this.select(rest)} ORDER BY ${columnList(key, quote)} LIMIT ${limit}`;
		return (await this.connection.query(sql)).rows;
	}

	async lookup(keys: SqlRow[]): Promise<Array<SqlRow | undefined>> {
		// The server gives a key back in its own spelling, such as a decimal padded with zeros.
		const codecs = this.table.key.map((column) => this.dialect.codec(column, true, noLosses()));
		const identity = (row: SqlRow) => JSON.stringify(codecs.map((it, at) => it.decode(row[at])));
		const head = `${this.select()} ${this.condition ? 'AND' : 'WHERE'} ${this.keyIn}`;
		const rows = await this.send(head, tupleOf(this.table.key), keys, ')', LISTED_KEYS);
		const found = new Map(rows.map((row) => [identity(row), row]));
		return keys.map((key) => (found.size > 0 ? found.get(identity(key)) : undefined));
	}

	async delete(keys: SqlRow[]): Promise<void> {
		const tuple = tupleOf(this.table.key);
		const head = `DELETE FROM ${this.table.sql} WHERE ${this.keyIn}`;
		// For a list of one compound key MariaDB reads the whole table, so the first is always listed.
		if (keys.length > 0)
			await this.send(`${head}${tuple(keys[0])},`, tuple, keys, ')', LISTED_KEYS);
	}

	/** With `updated`, a row whose key is there already gets those columns. */
	async insert(rows: SqlRow[], updated?: TargetColumn[]): Promise<void> {
		const head = `INSERT INTO ${this.table.sql} (${columnList(this.all, quote)}) VALUES `;
		const tail = updated ? this.onDuplicate(updated) : '';
		await this.send(head, tupleOf(this.all), rows, tail);
	}

	private onDuplicate(updated: TargetColumn[]): string {
		const { isMariaDb } = this.connection.line;
		const set = (updated.length > 0 ? updated : this.table.key).map(({ name }) => {
			const given = isMariaDb ? `VALUES(${quote(name)})` : `n8n_replicate_row.${quote(name)}`;
			return `${quote(name)} = ${given}`;
		});
		return `${isMariaDb ? '' : ' AS n8n_replicate_row'} ON DUPLICATE KEY UPDATE ${set.join(', ')}`;
	}

	/** Without its list and closing bracket. */
	private get keyIn(): string {
		return `(${columnList(this.table.key, quote)}) IN (`;
	}

	private select(condition?: string): string {
		const where = whereAll([this.condition, condition]);
		return `SELECT ${this.all.map(selected).join(', ')} FROM ${this.table.sql}${where}`;
	}

	/** Runs the statement as often as it takes to list all rows between its head and tail. */
	private async send(
		head: string,
		tuple: (row: SqlRow) => string,
		rows: SqlRow[],
		tail: string,
		maxRows = Infinity,
	): Promise<SqlRow[]> {
		const { connection } = this;
		const room =
			Math.min(STATEMENT_BYTES, connection.maxStatementBytes) - Buffer.byteLength(head + tail);
		const answers: SqlRow[][] = [];
		let [list, bytes] = [[] as string[], 0];
		const flush = async () => {
			if (list.length > 0) answers.push((await connection.query(head + list.join() + tail)).rows);
			[list, bytes] = [[], 0];
		};
		for (const row of rows) {
			const text = tuple(row);
			const size = Buffer.byteLength(text) + 1;
			if (bytes + size > room || list.length === maxRows) await flush();
			list.push(text);
			bytes += size;
		}
		await flush();
		return answers.flat();
	}
}
