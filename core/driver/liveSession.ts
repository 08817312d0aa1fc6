import type { Prepared, Reply } from './adapter';
import { connectionLost, stopped } from './error';
import type { Allowance, Line } from './line';
import { endsTransaction } from './refusal';
import type { DedicatedSession, Outcome, ResultSet, SessionOptions } from './session';
import type { RowGate, SqlRow, Statement } from './session';
import { CachedStatement, readAll, type StatementHost } from './statement';
import { StatementCache } from './statementCache';

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

/** One use of a connection: its statements, its transaction and its limits. */
export class LiveSession implements DedicatedSession, StatementHost {
	private readonly cache: StatementCache;
	private readonly statements = new WeakMap<Prepared, Statement>();
	private open?: { undoneBy?: unknown };
	private callsUnderWay = 0;
	private ended = false;

	constructor(
		private readonly line: Line,
		private readonly options: SessionOptions,
	) {
		this.cache = new StatementCache(line.connection);
	}

	get alive(): boolean {
		return !this.ended && this.line.connection.alive;
	}

	get inTransaction(): boolean {
		return this.open !== undefined;
	}

	async prepare(sql: string): Promise<Statement> {
		const prepared = await this.call(async () => await this.cache.get(sql));
		const statement = this.statements.get(prepared) ?? new CachedStatement(this, sql, prepared);
		this.statements.set(prepared, statement);
		return statement;
	}

	async query(sql: string, values: SqlRow = []): Promise<ResultSet> {
		const { resultSets } = await this.run(sql, values, false);
		return resultSets[0] ?? { columns: [], rows: [] };
	}

	async execute(sql: string, values: SqlRow = []): Promise<Outcome> {
		return await this.run(sql, values, true);
	}

	async transaction<T>(work: () => Promise<T>): Promise<T> {
		// By now the connection may be someone else's.
		if (this.ended) throw connectionLost();
		if (this.open) throw new Error('This session is already in a transaction');
		const { connection } = this.line;
		let committed = false;
		this.open = {};
		connection.setAutoCommit(false);
		try {
			const result = await work();
			await this.commit();
			committed = true;
			return result;
		} finally {
			// What could not be rolled back must not be committed by the next statement.
			if (!committed && !(await this.tidy(async () => await connection.rollback()))) {
				connection.destroy();
			}
			if (connection.alive) connection.setAutoCommit(true);
			this.open = undefined;
		}
	}

	/** Losing the connection here leaves nothing in doubt. */
	async setTransaction(setting: string): Promise<void> {
		await this.call(async () => await this.line.connection.command(`SET TRANSACTION ${setting}`));
	}

	async close(): Promise<void> {
		this.ended = true;
		await this.line.close();
	}

	/** Ends this use, and says whether the connection is as it was before. */
	async release(): Promise<boolean> {
		this.ended = true;
		if (this.open || this.callsUnderWay > 0 || this.line.cancelled) return false;
		if (!this.cache.isEmpty) await this.line.tidy(async () => await this.cache.clear());
		return this.cache.isEmpty && this.line.connection.alive;
	}

	allowance(): Allowance {
		return { limitMs: this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS, usedMs: 0 };
	}

	async call<T>(
		work: () => Promise<T>,
		{ changes = false, allowance = this.allowance() } = {},
	): Promise<T> {
		if (this.ended) throw connectionLost();
		const { open } = this;
		const { signal, readOnly } = this.options;
		const commits = changes && !open && !readOnly;
		this.callsUnderWay++;
		return await this.line
			.call(work, { allowance, signal, commits })
			.catch((error: unknown) => {
				if (open && endsTransaction(error)) open.undoneBy ??= error;
				throw error;
			})
			.finally(() => this.callsUnderWay--);
	}

	async tidy(work: () => Promise<unknown>): Promise<boolean> {
		return !this.ended && (await this.line.tidy(work));
	}

	async prepared(sql: string): Promise<Prepared> {
		return await this.cache.get(sql);
	}

	async outcomeOf(reply: Reply, gate?: RowGate): Promise<Outcome> {
		// Values are encoded by the types seen at prepare time, which DDL can change.
		if (reply.redefines) await this.cache.clear();
		return await readAll(reply, gate);
	}

	pin(sql: string): () => void {
		return this.cache.pin(sql);
	}

	async drop(sql: string): Promise<void> {
		await this.tidy(async () => await this.cache.drop(sql));
	}

	private async run(sql: string, values: SqlRow, changes: boolean): Promise<Outcome> {
		if (values.length > 0) return await (await this.prepare(sql)).execute(values);
		const direct = async (): Promise<Outcome> => {
			const reply = this.line.connection.direct?.(sql) ?? (await this.prepared(sql)).execute([]);
			return await this.outcomeOf(await reply);
		};
		return await this.call(direct, { changes });
	}

	private async commit(): Promise<void> {
		// Work that swallowed such an error would otherwise commit only what came after it.
		if (this.open?.undoneBy) throw this.open.undoneBy;
		if (this.ended) throw connectionLost();
		if (this.options.signal?.aborted) throw stopped();
		// No signal: to interrupt a commit would only make its outcome unknown.
		const limits = { allowance: this.allowance(), commits: true };
		await this.line.call(async () => await this.line.connection.commit(), limits);
	}
}
