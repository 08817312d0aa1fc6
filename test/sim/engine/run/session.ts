import type { EngineSession, Prepared, SessionOptions, SqlError } from '../../contract';
import { temporarySchema } from '../catalog/model';
import type { Connection } from '../catalog/systemView';
import { now } from '../ddl/change';
import { asSqlError, fail, hanaError } from '../errors';
import type { Environment } from '../translate/scope';
import { Backend } from './backend';
import type { Database } from './database';
import { dropTemporaryTables } from './define';
import { Queue } from './link';
import { Plans, PreparedStatement } from './statement';

/** What PostgreSQL says to SQL that was translated for a table since dropped or altered. */
const STALE = [259, 260, 266];

export class Session implements EngineSession {
	readonly statements = new Set<PreparedStatement>();
	readonly plans = new Plans(this);
	/** The names of the transaction's savepoints, oldest first. */
	savepoints: string[] = [];
	schema: string;
	/** The SQL that is being executed. */
	statement?: string;
	private readonly started = now();
	private readonly turns = new Queue();
	private calls = 0;
	private lastCallEnded = Date.now();
	private closing?: Promise<void>;

	private constructor(
		readonly database: Database,
		readonly connectionId: number,
		readonly options: SessionOptions,
		readonly backend: Backend,
	) {
		this.schema = options.user;
	}

	static async open(database: Database, connectionId: number, options: SessionOptions) {
		return new Session(
			database,
			connectionId,
			options,
			await Backend.open(database, connectionId, options.user),
		);
	}

	get writing(): boolean {
		return this.backend.writing;
	}

	get environment(): Environment {
		const { connectionId, schema } = this;
		return { catalog: this.database.catalog, user: this.options.user, schema, connectionId };
	}

	describe(): Connection {
		const { connectionId, schema, started, statement, statements } = this;
		const { variables, writing, processId } = this.backend;
		return {
			connectionId,
			user: this.options.user,
			schema,
			started,
			running: this.calls > 0,
			idleMs: this.calls > 0 ? 0 : Date.now() - this.lastCallEnded,
			writing,
			processId,
			variables,
			statement,
			statements,
		};
	}

	/** One request of the client: the unit that can be cancelled. */
	call<T>(work: () => Promise<T>): Promise<T> {
		if (this.closing) return Promise.reject(hanaError(139));
		if (this.calls++ === 0) this.backend.resume();
		return this.turns
			.add(() => work().finally(() => this.backend.tidy()))
			.finally(() => {
				this.calls--;
				this.lastCallEnded = Date.now();
			});
	}

	/** The call that executes a statement. Under autocommit it is a transaction. */
	transact<T>(sql: string, autocommit: boolean, work: () => Promise<T>): Promise<T> {
		return this.call(async () => {
			this.statement = sql;
			const result = await work()
				.catch(async (error: unknown) => {
					if (autocommit && this.writing) await this.backend.rollback();
					throw error;
				})
				.finally(() => (this.statement = undefined));
			if (autocommit) await this.backend.commit();
			return result;
		});
	}

	/** Repeats work that another session's DDL overtook between its translation and its run. */
	async afresh<T>(work: () => Promise<T>): Promise<T> {
		const { catalog } = this.database;
		return work().catch(async (error: unknown) => {
			if (!STALE.includes(asSqlError(error).code)) throw error;
			const current = await this.database.ddlTurns.add(async () => this.database.catalog);
			if (current === catalog) throw error;
			return this.afresh(work);
		});
	}

	requireWritable(): void {
		if (!this.backend.settings.readOnly) return;
		fail(
			7,
			`cannot change this transaction's access mode from read-only to update directly: please use "SET TRANSACTION READ WRITE" statement first`,
		);
	}

	/** Lets another session's DDL past this one's open cursors, by reading them ahead. */
	makeWay(tables: number[]): void {
		if (this.calls > 0 || !this.backend.onlyReads(tables)) return;
		// On failure the cursor is gone, and its next fetch says so.
		this.call(() => this.backend.commitNow()).catch(() => undefined);
	}

	async setVariables(variables: Map<string, string | null>): Promise<void> {
		for (const [name, value] of variables) {
			if (value === null) this.backend.variables.delete(name);
			else this.backend.variables.set(name, value);
		}
	}

	async prepare(sql: string): Promise<Prepared> {
		const statement = new PreparedStatement(this, sql);
		this.statements.add(statement);
		return statement;
	}

	commit(): Promise<void> {
		return this.call(() => this.backend.commit());
	}

	rollback(): Promise<void> {
		return this.call(() => this.backend.rollback());
	}

	async cancel(reason: SqlError): Promise<void> {
		if (this.calls > 0) await this.backend.interrupt(reason);
	}

	close(): Promise<void> {
		return (this.closing ??= this.finish());
	}

	private async finish(): Promise<void> {
		try {
			await this.cancel(hanaError(139));
			await this.turns.add(() => this.backend.rollback());
			await dropTemporaryTables(this.database, temporarySchema(this.connectionId));
		} finally {
			this.database.sessions.delete(this.connectionId);
			await this.backend.close();
		}
	}
}
