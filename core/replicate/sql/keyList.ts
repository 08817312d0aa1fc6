import type { SqlRow } from '../../driver/session';
import { createStatements, tableSql } from './ddl';
import type { SqlTarget, TargetColumn, TargetTable } from './target';

/**
 * A table of Replicate's own with a note for some keys of a target table. The keys are typed like
 * the target's, so the database decides which are equal.
 */
export class KeyList {
	private constructor(
		private readonly target: SqlTarget,
		private readonly list: TargetTable,
	) {}

	static async find(target: SqlTarget, name: string): Promise<KeyList | undefined> {
		const list = await target.findTable(name);
		return list && new KeyList(target, list);
	}

	/** Keeps a list's types in step with the key's. It creates the list only if `comment` is given. */
	static async define(
		target: SqlTarget,
		name: string,
		key: TargetColumn[],
		comment?: string,
	): Promise<void> {
		const { ownName, typeFor, retypeSql } = target.dialect;
		const keys = key.map(({ type }, index) => ({ name: ownName(`k${index + 1}`), type }));
		const note = { name: ownName('note'), type: typeFor({ name: 'NVARCHAR', length: 500 }, false) };
		await target.define(async () => {
			const list = await target.findTable(name);
			if (!list) {
				const wanted = { name, columns: [...keys, note], key: keys };
				return comment ? createStatements(target, wanted, comment) : [];
			}
			return keys
				.filter((column, index) => column.type.sql !== list.key[index]?.type.sql)
				.map((column) => retypeSql(tableSql(target, name), column));
		});
	}

	/** For each key its note, or the empty text. */
	async notesOf(keys: SqlRow[]): Promise<string[]> {
		const rows = await this.target.reader(this.list, this.list.columns.slice(-1)).lookup(keys);
		return rows.map((row) => String(row?.at(-1) ?? ''));
	}

	/** Each row is a key and its note. */
	async note(rows: SqlRow[]): Promise<void> {
		await this.target.upsert(this.list, this.list.columns.slice(-1), rows);
	}

	/** Like `note`, for keys that have none yet. */
	async add(rows: SqlRow[]): Promise<void> {
		await this.target.insert(this.list, this.list.columns.slice(-1), rows);
	}

	/** Removes all keys, or those whose first column passes a test such as `>= 5`. */
	async clear(keyTest?: string): Promise<void> {
		const { target, list } = this;
		const where = keyTest ? ` WHERE ${target.dialect.quote(list.key[0].name)} ${keyTest}` : '';
		await target.execute(`DELETE FROM ${tableSql(target, list.name)}${where}`);
	}

	/** True for the rows of `table` that are listed, and whose note passes a test such as `= 'a'`. */
	listsSql(table: TargetTable, noteTest?: string): string {
		const { quote } = this.target.dialect;
		const [outer, inner] = [table, this.list].map(({ name }) => tableSql(this.target, name));
		const names = this.list.columns.map(({ name }) => `${inner}.${quote(name)}`);
		const tests = table.key.map(({ name }, at) => `${names[at]} = ${outer}.${quote(name)}`);
		if (noteTest) tests.push(`${names.at(-1)} ${noteTest}`);
		return `EXISTS (SELECT 1 FROM ${inner} WHERE ${tests.join(' AND ')})`;
	}
}
