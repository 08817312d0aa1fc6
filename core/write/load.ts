import { retryRolledBack } from '../driver/error';
import type { Session } from '../driver/session';
import { delayAfter, retry } from '../retry';
import type { CheckedRow, CheckedRows } from './check';
import { isKind, RECONNECT } from './reconnect';
import type { SessionLender } from './reconnect';
import type { WriteRequest } from './request';
import { inputOrder } from './row';
import type { RowError, SourceRow } from './row';
import type { Target } from './statement';
import { RowTransaction } from './transaction';
import type { Batches, Tally } from './transaction';

/** What is committed. A load that is given an earlier load's progress goes on from there. */
export interface Committed {
	/** Rows of committed transactions, whether or not they changed the table. */
	written: number;
	/** Every row up to this one, in the order of the input, is written or was refused. */
	last?: SourceRow;
	affected: number;
	deleted: number;
	/** The rows that HANA refused, and that were set aside. */
	setAside: RowError[];
}

/** What ended a write early. */
export interface Interruption {
	error: unknown;
	/** The batch whose transaction it hit. Absent when it hit all rows. */
	rows?: SourceRow[];
	outcomeUnknown?: boolean;
}

/** Whether the table ends up the same when a transaction that did commit is sent again. */
export function isRepeatable({ operation }: WriteRequest, { columns }: Target): boolean {
	const drawsKeys = operation === 'upsert' && columns.some((c) => c.generated === 'always');
	return operation !== 'insert' && !drawsKeys;
}

/** Sends checked rows one transaction after another, and records how far it came. */
export class Load {
	private readonly transaction: RowTransaction;
	private readonly repeatable: boolean;
	/** How often the current transaction has lost its connection. */
	private cuts = 0;
	/** The tally of the current transaction, while it is unknown whether that was committed. */
	private inDoubt?: Tally;

	constructor(
		private readonly request: WriteRequest,
		target: Target,
		private readonly rows: CheckedRows,
		private readonly progress: Committed,
	) {
		this.transaction = new RowTransaction(request, target, rows.sparsest);
		this.repeatable = isRepeatable(request, target);
	}

	/** One session serves all transactions, and each of them has its own count of reconnections. */
	async run(connection: SessionLender): Promise<Interruption | undefined> {
		const { signal } = connection;
		const isSingle = this.request.transactions === 'single';
		const batches = this.batches();
		let batch: CheckedRow[] | undefined;
		const nextBatch = async () => (batch ??= (await batches.next()).value);
		const work = async (session: Session): Promise<void> => {
			for (let rows = batch; rows; rows = isSingle ? undefined : await nextBatch()) {
				await this.commit(session, () => (isSingle ? this.batches() : [rows]), signal);
				batch = undefined;
			}
		};
		try {
			// Even a replace has nothing to do once its rows are in.
			if (await nextBatch()) await this.persist(connection, work);
			return undefined;
		} catch (error) {
			const rows = isSingle ? undefined : batch?.map(({ source }) => source);
			return { error, rows, outcomeUnknown: this.inDoubt !== undefined };
		} finally {
			await batches.return(undefined);
		}
	}

	private async persist(connection: SessionLender, work: (session: Session) => Promise<void>) {
		const mayResend = (error: unknown): boolean =>
			isKind(error, 'connectionLost') || (this.repeatable && isKind(error, 'outcomeUnknown'));
		await retry(async () => await connection.withSession(work), {
			// The limit is for each transaction, so the counting is done here.
			retries: Infinity,
			when: (error) => mayResend(error) && ++this.cuts <= RECONNECT.retries,
			delayMs: RECONNECT.delayMs,
			maxDelayMs: delayAfter(RECONNECT.retries, RECONNECT),
			signal: connection.signal,
		});
	}

	/** The rows that are not committed yet. */
	private async *batches(): AsyncGenerator<CheckedRow[], undefined> {
		const { last } = this.progress;
		let batch: CheckedRow[] = [];
		for await (const rows of this.rows.good()) {
			for (const row of rows) {
				if (last && inputOrder(row.source, last) <= 0) continue;
				if (batch.push(row) < this.request.batchSize) continue;
				yield batch;
				batch = [];
			}
		}
		if (batch.length > 0) yield batch;
	}

	private async commit(session: Session, batches: Batches, signal?: AbortSignal): Promise<void> {
		const { progress, transaction } = this;
		const commit = async (): Promise<Tally> => await transaction.commit(session, batches);
		const tally = await retryRolledBack(commit, signal).catch((error: unknown) => {
			if (isKind(error, 'outcomeUnknown')) this.inDoubt ??= transaction.offered;
			throw error;
		});
		// A repeated delete finds nothing if the COMMIT in doubt went through.
		progress.affected += Math.max(tally.affected, this.inDoubt?.affected ?? 0);
		progress.deleted += (this.inDoubt ?? tally).deleted;
		progress.written += tally.rows - tally.setAside.length;
		progress.last = tally.last;
		progress.setAside.push(...tally.setAside);
		this.inDoubt = undefined;
		this.cuts = 0;
	}
}
