import type { SqlRow } from '../../../driver/session';
import { Failure, messageOf } from '../../../errors';
import { bareName, matchName } from '../../../sql/identifier';
import { checkName, tableSql } from '../ddl';
import { digestOf } from '../ledger';
import { DDL_LOCK_WAIT_MS, WAITING_HINT } from '../server';
import type { Dialect, SqlTarget, TargetColumn, TargetTable } from '../target';
import { Catalog } from './catalog';
import type { MySqlConnection } from './connection';
import { mySqlDialect } from './dialect';
import { codeOf, ROW_TOO_LARGE } from './error';
import { bind, literal, quote } from './literal';
import { TableRows } from './rows';

const NOT_PRIVILEGED = 1227;
const TURN_WAIT_SECONDS = 600;

const schemasLike = async (connection: MySqlConnection, name: string): Promise<string[]> =>
	(
		await connection.query(
			`SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE LOWER(SCHEMA_NAME) = LOWER(${literal(name)})`,
		)
	).rows.map(String);

/** A schema is what MySQL calls a database. */
export class MySqlTarget implements SqlTarget {
	readonly dialect: Dialect;
	private readonly catalog: Catalog;

	private constructor(
		private readonly connection: MySqlConnection,
		readonly schema: string,
	) {
		this.dialect = mySqlDialect(connection.line.isMariaDb);
		this.catalog = new Catalog(connection, schema);
	}

	/** A schema that does not exist yet is created along with the first table. */
	static async open(connection: MySqlConnection, typedSchema: string): Promise<MySqlTarget> {
		const bare = bareName(typedSchema);
		const schema = matchName(typedSchema, await schemasLike(connection, bare)) ?? bare;
		const target = new MySqlTarget(connection, schema);
		checkName(target, schema, 'Target Schema');
		return target;
	}

	async findTable(name: string): Promise<TargetTable | undefined> {
		return await this.catalog.find(name);
	}

	async commentOf({ name }: TargetTable): Promise<string | null> {
		const [row] = await this.catalog.tables(', TABLE_COMMENT', `TABLE_NAME = ${literal(name)}`);
		return row?.[1] || null;
	}

	async tablesStartingWith(prefix: string): Promise<string[]> {
		const rows = await this.catalog.tables('', `TABLE_NAME LIKE ${literal(`${prefix}%`)}`);
		return rows.map(([name]) => name).filter((name) => name.startsWith(prefix));
	}

	/** Each statement commits, and the next plan goes on from wherever this one stopped. */
	async define(plan: () => Promise<string[]>): Promise<void> {
		if ((await plan()).length === 0) return;
		const lock = literal(`n8n_replicate_${digestOf(this.schema)}`);
		const [[granted]] = await this.query(`SELECT GET_LOCK(${lock}, ${TURN_WAIT_SECONDS})`);
		if (granted !== '1') {
			throw new Failure(`Another execution is still changing tables in ${this.schema}`, {
				hint: WAITING_HINT,
			});
		}
		await this.connection
			.under({ lock_wait_timeout: DDL_LOCK_WAIT_MS / 1000 }, async () => {
				const known = await schemasLike(this.connection, this.schema);
				if (known.length === 0) await this.execute(`CREATE DATABASE ${quote(this.schema)}`);
				for (const statement of await plan()) await this.alter(statement);
			})
			.finally(async () => await this.query(`DO RELEASE_LOCK(${lock})`));
	}

	async transaction<T>(work: () => Promise<T>): Promise<T> {
		return await this.connection.transaction(work);
	}

	async query(sql: string, values?: SqlRow): Promise<SqlRow[]> {
		return (await this.connection.query(bind(sql, values))).rows;
	}

	async execute(sql: string, values?: SqlRow): Promise<number> {
		return (await this.connection.query(bind(sql, values))).rowsAffected;
	}

	reader(table: TargetTable, columns: TargetColumn[], condition?: string): TableRows {
		const named = { ...table, sql: tableSql(this, table.name) };
		return new TableRows(this.connection, this.dialect, named, columns, condition);
	}

	async upsert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		// Under a further unique index, ON DUPLICATE KEY would write a new row over some other one.
		if (this.catalog.withUniqueIndex.has(table.name) || lacking(table, columns).length > 0) {
			await this.insert(table, columns, await this.updateExisting(table, columns, rows));
		} else await this.reader(table, columns).insert(rows, columns);
	}

	async insert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		await this.reader(table, columns).insert(rows);
	}

	async update(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void> {
		await this.updateExisting(table, columns, rows);
	}

	async delete(table: TargetTable, keys: SqlRow[]): Promise<void> {
		await this.reader(table, []).delete(keys);
	}

	/** Gives the other rows. An INSERT must bring all required columns, even to update a row. */
	private async updateExisting(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]) {
		const required = lacking(table, columns);
		const found = await this.reader(table, required).lookup(rows);
		const whole = rows.flatMap((row, at) =>
			found[at] ? [row.concat(found[at].slice(table.key.length))] : [],
		);
		await this.reader(table, [...columns, ...required]).insert(whole, columns);
		return rows.filter((_, at) => !found[at]);
	}

	/**
	 * InnoDB refuses a table whose rows would be too long if every character took four bytes, such as
	 * ACDOCA. Without that check it still refuses a row that really is too long.
	 */
	private async alter(statement: string): Promise<void> {
		const run = async () => await this.execute(statement);
		await run().catch(async (error: unknown) => {
			if (codeOf(error) !== ROW_TOO_LARGE) throw error;
			await this.connection.under({ innodb_strict_mode: 0 }, run).catch((failure: unknown) => {
				if (codeOf(failure) !== NOT_PRIVILEGED) throw failure;
				throw new Failure(messageOf(error), {
					hint: 'For a table this wide, Replicate turns innodb_strict_mode off in its own session. Run GRANT SESSION_VARIABLES_ADMIN ON *.* for the user, or leave columns out.',
				});
			});
		});
	}
}

const lacking = ({ columns, key }: TargetTable, given: TargetColumn[]): TargetColumn[] =>
	columns.filter((column) => column.required && !key.includes(column) && !given.includes(column));
