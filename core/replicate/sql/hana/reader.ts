import type { TableName } from '../../../catalog/table';
import type { ResultColumn, Session, SqlRow } from '../../../driver/session';
import { whereAll } from '../../../sql/condition';
import { columnList, qualify } from '../../../sql/identifier';
import { afterKey } from '../../../sql/keyset';
import { valueReader } from '../../../values/read';
import type { KeyedReader } from '../target';

/** Every lookup has one of these numbers of keys, so that two prepared statements serve them all. */
const [FEW_KEYS, MANY_KEYS] = [8, 250];

/** Reads the rows of a HANA table that meet the conditions: the source's, or a HANA target's. */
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
		const size = keys.length > FEW_KEYS ? MANY_KEYS : FEW_KEYS;
		const tuple = (items: string) => (this.key.length > 1 ? `(${items})` : items);
		const marks = tuple(this.key.map(() => '?').join(', '));
		const list = new Array<string>(size).fill(marks).join(', ');
		const sql = `${tuple(columnList(this.key))} IN (${list})`;
		// HANA gives a key back in its own spelling, such as a decimal padded with zeros.
		const readers = this.key.map(({ type }) => valueReader(type));
		const identity = (row: SqlRow) => JSON.stringify(readers.map((read, at) => read(row[at])));
		const found = new Map<string, SqlRow>();
		for (let start = 0; start < keys.length; start += size) {
			const padded = Array.from({ length: size }, (_, at) => keys[start + at] ?? keys[start]);
			for (const row of await this.select({ sql, values: padded.flat() })) {
				found.set(identity(row), row);
			}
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
