import { findTable } from '../../../catalog/lookup';
import { resolveSchema } from '../../../catalog/schema';
import type { TableColumn } from '../../../catalog/table';
import { HanaCode, hasCode } from '../../../driver/error';
import type { Session, SqlRow } from '../../../driver/session';
import { Failure, InputError, messageOf } from '../../../errors';
import { retry } from '../../../retry';
import { sendRows } from '../../../write/bulk';
import type { Action } from '../../../write/statement';
import {
	UNIQUE_INDEX_HINT,
	type KeyedReader,
	type SqlTarget,
	type TargetColumn,
	type TargetTable,
} from '../target';
import { columnType, hanaDialect } from './dialect';
import { HanaReader } from './reader';

const ROWS_PER_BATCH = 5000;

/** HANA has no IF NOT EXISTS: whoever loses a race reads the catalog again. */
const DDL_RACE = {
	retries: 5,
	delayMs: 20,
	when: (error: unknown) =>
		hasCode(error, HanaCode.duplicateTable, HanaCode.duplicateColumn, HanaCode.invalidTable),
};

const inCatalog = ({ name, type }: TargetColumn): TableColumn => ({
	name,
	type: type.like,
	nullable: true,
});

function explain(error: unknown): never {
	if (!hasCode(error, HanaCode.uniqueViolated)) throw error;
	throw new Failure(messageOf(error), { hint: UNIQUE_INDEX_HINT, cause: error });
}

export class HanaTarget implements SqlTarget {
	readonly dialect = hanaDialect;

	private constructor(
		private readonly session: Session,
		readonly schema: string,
	) {}

	static async open(session: Session, typedSchema: string): Promise<HanaTarget> {
		return new HanaTarget(session, await resolveSchema(session, typedSchema));
	}

	async findTable(typed: string): Promise<TargetTable | undefined> {
		const table = await findTable(this.session, this.schema, typed);
		if (!table) return undefined;
		if (table.kind !== 'table' || table.schema !== this.schema) {
			throw new InputError(
				`${typed} in ${this.schema} is a view or a synonym, and the target must be a table`,
				'Choose another Target Schema, or another name under Table Renames.',
			);
		}
		const columns = table.columns.map(({ name, type, comment }) => ({
			name,
			type: columnType(type),
			comment,
		}));
		const key = table.primaryKey.flatMap((name) => columns.filter((it) => it.name === name));
		return { name: table.name, columns, key };
	}

	async commentOf({ name }: TargetTable): Promise<string | null> {
		const sql = 'SELECT COMMENTS FROM SYS.TABLES WHERE SCHEMA_NAME = ? AND TABLE_NAME = ?';
		const rows = await this.query(sql, [this.schema, name]);
		return (rows[0]?.[0] as string | undefined) ?? null;
	}

	async tablesStartingWith(prefix: string): Promise<string[]> {
		const sql = 'SELECT TABLE_NAME FROM SYS.TABLES WHERE SCHEMA_NAME = ? AND TABLE_NAME LIKE ?';
		const rows = await this.query(sql, [this.schema, `${prefix}%`]);
		// An underscore in the prefix matches any character.
		return rows.map(([name]) => String(name)).filter((name) => name.startsWith(prefix));
	}

	async define(plan: () => Promise<string[]>): Promise<void> {
		await retry(async () => {
			for (const statement of await plan()) await this.execute(statement);
		}, DDL_RACE);
	}

	async transaction<T>(work: () => Promise<T>): Promise<T> {
		return await this.session.transaction(work);
	}

	async query(sql: string, values?: SqlRow): Promise<SqlRow[]> {
		return (await this.session.query(sql, values)).rows;
	}

	async execute(sql: string, values?: SqlRow): Promise<number> {
		return (await this.session.execute(sql, values)).rowsAffected;
	}

	reader({ name, key }: TargetTable, columns: TargetColumn[], condition?: string): KeyedReader {
		const table = { schema: this.schema, name };
		return new HanaReader(this.session, table, key.map(inCatalog), columns.map(inCatalog), [
			condition,
		]);
	}

	async upsert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		await this.send('upsert', table, columns, rows);
	}

	async insert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		await this.send('insert', table, columns, rows);
	}

	async update(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		await this.send('update', table, columns, rows);
	}

	async delete(table: TargetTable, keys: SqlRow[]): Promise<void> {
		await this.send('delete', table, [], keys);
	}

	private async send(
		action: Action,
		{ name, columns, key }: TargetTable,
		given: TargetColumn[],
		rows: SqlRow[],
	): Promise<void> {
		const keys = key.map((column) => column.name);
		const table = { schema: this.schema, name, kind: 'table' as const, primaryKey: keys };
		const target = {
			table: { ...table, columns: columns.map(inCatalog) },
			columns: [...key, ...given].map(inCatalog),
			keys,
		};
		for (let start = 0; start < rows.length; start += ROWS_PER_BATCH) {
			await sendRows(this.session, action, target, rows.slice(start, start + ROWS_PER_BATCH)).catch(
				explain,
			);
		}
	}
}
