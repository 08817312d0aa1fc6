import type { SqlRow } from '../../../driver/session';
import { Failure } from '../../../errors';
import { bareName, matchName, quote } from '../../../sql/identifier';
import { checkName, tableSql } from '../ddl';
import { DDL_LOCK_WAIT_MS } from '../server';
import type { KeyedReader, SqlTarget, TargetColumn, TargetTable } from '../target';
import type { PostgresConnection } from './connection';
import { postgresDialect } from './dialect';
import { BulkStatements, byColumn } from './statements';
import { typeInCatalog } from './types';

const ROWS_PER_STATEMENT = 5000;
/** From here on it pays to ask whether all keys are new: COPY takes under half an upsert's time. */
const MANY_ROWS = 500;

const TABLES = `pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace
	AND s.nspname = $1 AND c.relkind IN ('r', 'p')`;

const COLUMNS = `SELECT c.relname, a.attname,
	CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END,
	(a.attnotnull OR t.typnotnull) AND NOT a.atthasdef AND a.attidentity = '',
	array_position(k.conkey, a.attnum), col_description(c.oid, a.attnum),
	c.relrowsecurity OR c.relhasrules
	FROM ${TABLES} AND (c.relname = $2 OR lower(c.relname::text COLLATE "default") = lower($2))
	JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	JOIN pg_type t ON t.oid = a.atttypid
	LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
	ORDER BY a.attnum`;

export class PostgresTarget implements SqlTarget {
	readonly dialect = postgresDialect;
	/** COPY is refused under row security, and passes over rules. */
	private readonly notCopied = new Set<string>();

	private constructor(
		private readonly connection: PostgresConnection,
		readonly schema: string,
	) {}

	/** A schema that does not exist yet is created along with the first table. */
	static async open(connection: PostgresConnection, typedSchema: string): Promise<PostgresTarget> {
		const { rows } = await connection.query(
			`SELECT nspname FROM pg_namespace WHERE CASE $1 WHEN '' THEN nspname = current_schema()
			ELSE lower(nspname::text COLLATE "default") = lower($1) END`,
			[typedSchema],
		);
		const names = rows.map(([name]) => String(name));
		const schema = typedSchema
			? (matchName(typedSchema, names) ?? bareName(typedSchema))
			: names[0];
		if (!schema) {
			throw new Failure('The PostgreSQL user has no default schema', {
				hint: 'Set Target Schema.',
			});
		}
		const target = new PostgresTarget(connection, schema);
		checkName(target, schema, 'Target Schema');
		return target;
	}

	async findTable(typed: string): Promise<TargetTable | undefined> {
		const found = await this.query(COLUMNS, [this.schema, typed]);
		const name = matchName(typed, [...new Set(found.map(([table]) => String(table)))]);
		if (name === undefined) return undefined;
		const table: TargetTable = { name, columns: [], key: [] };
		for (const [, column, type, required, inKey, comment, guarded] of found.filter(
			([it]) => it === name,
		)) {
			if (guarded === 't') this.notCopied.add(name);
			const entry = {
				name: String(column),
				type: typeInCatalog(String(type)),
				required: required === 't',
				comment: (comment as string | null) ?? undefined,
			};
			table.columns.push(entry);
			if (inKey !== null) table.key[Number(inKey) - 1] = entry;
		}
		return table;
	}

	async commentOf({ name }: TargetTable): Promise<string | null> {
		const sql = `SELECT obj_description(c.oid, 'pg_class') FROM ${TABLES} AND c.relname = $2`;
		const rows = await this.query(sql, [this.schema, name]);
		return (rows[0]?.[0] as string | undefined) ?? null;
	}

	async tablesStartingWith(prefix: string): Promise<string[]> {
		const sql = `SELECT c.relname FROM ${TABLES} AND starts_with(c.relname, $2)`;
		return (await this.query(sql, [this.schema, prefix])).map(([name]) => String(name));
	}

	async define(plan: () => Promise<string[]>): Promise<void> {
		if ((await plan()).length === 0) return;
		await this.transaction(async () => {
			// Even IF NOT EXISTS fails when two sessions create one table at the same moment.
			await this.query('SELECT pg_advisory_xact_lock(hashtext($1))', [
				`n8n_replicate ${this.schema}`,
			]);
			await this.query(`SET LOCAL lock_timeout = ${DDL_LOCK_WAIT_MS}`);
			const known = await this.query('SELECT FROM pg_namespace WHERE nspname = $1', [this.schema]);
			if (known.length === 0) await this.execute(`CREATE SCHEMA ${quote(this.schema)}`);
			for (const statement of await plan()) await this.execute(statement);
		});
	}

	async transaction<T>(work: () => Promise<T>): Promise<T> {
		return await this.connection.transaction(work);
	}

	async query(sql: string, values?: SqlRow): Promise<SqlRow[]> {
		return (await this.connection.query(sql, values)).rows;
	}

	async execute(sql: string, values?: SqlRow): Promise<number> {
		return (await this.connection.query(sql, values)).rowCount ?? 0;
	}

	reader(table: TargetTable, columns: TargetColumn[], condition?: string): KeyedReader {
		const statements = this.statements(table, columns);
		return {
			scan: async (after, limit) =>
				await this.query(statements.scan(after !== undefined, limit, condition), after),
			lookup: async (keys) => {
				const found = new Array<SqlRow | undefined>(keys.length).fill(undefined);
				if (keys.length === 0) return found;
				const sql = statements.lookup(condition, keys.length >= MANY_ROWS);
				const { rows } = await this.connection.query(sql, byColumn(keys));
				for (const [number, ...row] of rows) found[Number(number) - 1] = row;
				return found;
			},
		};
	}

	async upsert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		const statements = this.statements(table, columns);
		const given = [...table.key, ...columns];
		if (this.copies(table, rows) && !(await this.hasRowsInRange(table, rows))) {
			await this.connection.copy(statements.copy(), rows);
		} else if (table.columns.some((column) => column.required && !given.includes(column))) {
			// ON CONFLICT checks NOT NULL before it looks whether the row exists.
			if (columns.length > 0) await this.bulk(statements.update(), rows);
			await this.bulk(statements.insertMissing(), rows);
		} else {
			await this.bulk(statements.upsert(), rows);
		}
	}

	async insert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		const statements = this.statements(table, columns);
		if (this.copies(table, rows)) await this.connection.copy(statements.copy(), rows);
		else await this.bulk(statements.insert(), rows);
	}

	async update(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		await this.bulk(this.statements(table, columns).update(), rows);
	}

	async delete(table: TargetTable, keys: SqlRow[]): Promise<void> {
		await this.bulk(this.statements(table).delete(), keys);
	}

	private copies({ name }: TargetTable, rows: SqlRow[]): boolean {
		return rows.length >= MANY_ROWS && !this.notCopied.has(name);
	}

	private async hasRowsInRange(table: TargetTable, rows: SqlRow[]): Promise<boolean> {
		const sql = `SELECT WHERE ${this.statements(table).hasRowsInRange()}`;
		return (await this.connection.query(sql, byColumn(rows, table.key.length))).rows.length > 0;
	}

	private statements(table: TargetTable, columns?: TargetColumn[]): BulkStatements {
		return new BulkStatements(tableSql(this, table.name), table, columns);
	}

	private async bulk(sql: string, rows: SqlRow[]): Promise<void> {
		for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
			await this.connection.query(sql, byColumn(rows.slice(start, start + ROWS_PER_STATEMENT)));
		}
	}
}
