import type { TableName } from '../../../catalog/table';
import type { ResultColumn, Session, SqlRow } from '../../../driver/session';
import { whereAll } from '../../../sql/condition';
import { columnList, qualify, quote } from '../../../sql/identifier';
import { keyIn } from '../../../sql/keyIn';
import { afterKey } from '../../../sql/keyset';
import { valueReader } from '../../../values/read';
import type { KeyedReader } from '../target';

/** Reads the rows of a HANA table that meet the conditions. */
export class HanaReader implements KeyedReader {
	constructor(
		private readonly session: Session,
		private readonly table: TableName,
		private readonly key: ResultColumn[],
		private readonly columns: ResultColumn[],
		private readonly conditions: Array<string | undefined> = [],
	) {}

	async scan(after: SqlRow | undefined, limit: number): Promise<SqlRow[]> {
		const names = this.key.map(({ name }) => name);
		const order = ` ORDER BY ${columnList(this.key)} LIMIT ${limit}`;
		return await this.select(after && afterKey(names, after), order);
	}

	async lookup(keys: SqlRow[]): Promise<Array<SqlRow | undefined>> {
		const names = this.key.map(({ name }) => quote(name));
		// HANA gives a key back in its own spelling, such as a decimal padded with zeros.
		const readers = this.key.map(({ type }) => valueReader(type));
		const identity = (row: SqlRow) => JSON.stringify(readers.map((read, at) => read(row[at])));
		const found = new Map<string, SqlRow>();
		for (const listed of keyIn(names, keys)) {
			for (const row of await this.select(listed)) found.set(identity(row), row);
		}
		return keys.map((key) => found.get(identity(key)));
	}

	private async select(range?: { sql: string; values: SqlRow }, suffix = ''): Promise<SqlRow[]> {
		const columns = columnList([...this.key, ...this.columns]);
		const where = whereAll([...this.conditions, range?.sql]);
		const sql = `SELECT ${columns} FROM ${qualify(this.table)}${where}${suffix}`;
		return (await this.session.query(sql, range?.values)).rows;
	}
}
