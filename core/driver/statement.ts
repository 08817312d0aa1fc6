import type { Prepared, Reply, Rows } from './adapter';
import { binder, isLarge } from './binding';
import type { Allowance } from './line';
import type { BatchOutcome, Cursor, Outcome, Parameter, RowGate } from './session';
import type { SqlRow, Statement } from './session';

const FETCH_SIZE = 2048;

/** What a statement needs from its session. */
export interface StatementHost {
	readonly inTransaction: boolean;
	allowance(): Allowance;
	call<T>(work: () => Promise<T>, how?: { changes?: boolean; allowance?: Allowance }): Promise<T>;
	tidy(work: () => Promise<unknown>): Promise<unknown>;
	transaction<T>(work: () => Promise<T>): Promise<T>;
	/** The server-side statement for this text, prepared now if need be. Only within `call`. */
	prepared(sql: string): Promise<Prepared>;
	/** Reads all of a reply. Only within `call`. */
	outcomeOf(reply: Reply, gate?: RowGate): Promise<Outcome>;
	/** Keeps the statement from being evicted, until the returned function is called. */
	pin(sql: string): () => void;
	drop(sql: string): Promise<void>;
}

export async function readAll(reply: Reply, gate?: RowGate): Promise<Outcome> {
	const { rowsAffected, outValues, nextResult } = reply;
	const resultSets = [];
	for (let result = await nextResult(); result; result = await nextResult()) {
		const rows: SqlRow[] = [];
		const admits = gate?.(result.columns);
		for (let chunk; (chunk = await result.next(FETCH_SIZE));) {
			const end = admits ? chunk.findIndex((row) => !admits(row)) : -1;
			rows.push(...(end < 0 ? chunk : chunk.slice(0, end)));
			if (end < 0) continue;
			await result.close();
			break;
		}
		resultSets.push({ columns: result.columns, rows });
	}
	return { rowsAffected, outValues, resultSets };
}

/** Names its server-side statement by text, so it still works after that was evicted. */
export class CachedStatement implements Statement {
	readonly parameters: Parameter[];
	private readonly bind: (values: SqlRow) => SqlRow;
	private readonly changes: boolean;

	constructor(
		private readonly host: StatementHost,
		private readonly sql: string,
		{ parameters, isQuery }: Prepared,
	) {
		this.parameters = parameters;
		this.bind = binder(parameters);
		this.changes = !isQuery;
	}

	async open(values: SqlRow, { fetchSize = FETCH_SIZE } = {}): Promise<Cursor> {
		const allowance = this.host.allowance();
		const unpin = this.host.pin(this.sql);
		const first = async (): Promise<Rows | undefined> =>
			await (await this.run(values)).nextResult();
		const rows = await this.host
			.call(first, { changes: this.changes, allowance })
			.catch((error: unknown) => {
				unpin();
				throw error;
			});
		const chunks = this.read(rows, { fetchSize, allowance, unpin });
		return { columns: rows?.columns ?? [], [Symbol.asyncIterator]: () => chunks };
	}

	async execute(values: SqlRow, gate?: RowGate): Promise<Outcome> {
		const { host, changes } = this;
		// HANA refuses to stream a LOB under autocommit (error 596).
		if (changes && !host.inTransaction && isLarge(values)) {
			return await host.transaction(async () => await this.execute(values, gate));
		}
		const read = async (): Promise<Outcome> => await host.outcomeOf(await this.run(values), gate);
		return await host.call(read, { changes });
	}

	async executeBatch(rows: SqlRow[]): Promise<BatchOutcome> {
		if (!this.host.inTransaction) throw new Error('A batch must run inside a transaction');
		const bound = rows.map(this.bind);
		return await this.host.call(async () => {
			const prepared = await this.host.prepared(this.sql);
			const perRow: BatchOutcome['perRow'] = [];
			for (let start = 0; start < bound.length; start += prepared.batchLimit) {
				const counts = await prepared.executeBatch(bound.slice(start, start + prepared.batchLimit));
				for (const count of counts) perRow.push(count < 0 ? null : count);
			}
			return { rowsAffected: perRow.reduce<number>((sum, count) => sum + (count ?? 0), 0), perRow };
		});
	}

	async drop(): Promise<void> {
		await this.host.drop(this.sql);
	}

	private async run(values: SqlRow): Promise<Reply> {
		const bound = this.bind(values);
		return await (await this.host.prepared(this.sql)).execute(bound);
	}

	private async *read(
		rows: Rows | undefined,
		{ fetchSize, allowance, unpin }: { fetchSize: number; allowance: Allowance; unpin(): void },
	): AsyncGenerator<SqlRow[]> {
		let open = rows;
		try {
			while (open) {
				const source = open;
				const chunk = await this.host.call(async () => await source.next(fetchSize), { allowance });
				if (!chunk) open = undefined;
				else if (chunk.length > 0) yield chunk;
			}
		} finally {
			if (open) await this.host.tidy(async () => await rows?.close());
			unpin();
		}
	}
}
