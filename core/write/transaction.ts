import { HanaCode, hasCode } from '../driver/error';
import type { Session } from '../driver/session';
import { qualify } from '../sql/identifier';
import { BulkWriter } from './bulk';
import type { CheckedRow } from './check';
import { isDuplicate, isRowRefusal, Refusals } from './refusal';
import type { WriteRequest } from './request';
import type { RowError, SourceRow } from './row';
import type { Action, Cells, Target } from './statement';

/** What one transaction did. */
export interface Tally {
	/** How many rows it was given, and the last of them. */
	rows: number;
	last?: SourceRow;
	affected: number;
	/** The rows that a replace removed. */
	deleted: number;
	setAside: RowError[];
}

/** The rows of one transaction, from their start on each call. */
export type Batches = () => AsyncIterable<CheckedRow[]> | Iterable<CheckedRow[]>;

function actionOf({ operation }: WriteRequest, { keys }: Target): Action {
	if (operation === 'replace') return 'insert';
	return operation === 'insert' && keys.length > 0 ? 'insertNew' : operation;
}

const cellsOf = (rows: CheckedRow[]) => rows.map(({ cells }) => cells);

/** Writes rows in one transaction. When HANA refuses one, it finds out which. */
export class RowTransaction {
	private readonly writer: BulkWriter;
	private readonly refusals: Refusals;
	/** The tally of the attempt that last reached its COMMIT. */
	offered?: Tally;

	constructor(
		private readonly request: WriteRequest,
		private readonly target: Target,
		sparsest: Cells,
	) {
		this.writer = new BulkWriter(actionOf(request, target), target, [sparsest]);
		this.refusals = new Refusals(target.table, request.operation);
	}

	/** Throws a RowError for a refused row that is neither skipped nor set aside. */
	async commit(session: Session, batches: Batches): Promise<Tally> {
		return await this.attempt(session, batches, false).catch(async (refusal: unknown) => {
			if (!isRowRefusal(refusal)) throw refusal;
			return await this.attempt(session, batches, true).catch((error: unknown) => {
				// Early revisions of HANA 2.0 have no savepoints, and then the batch is all that is known.
				throw hasCode(error, HanaCode.syntax, HanaCode.notSupported) ? refusal : error;
			});
		});
	}

	private async attempt(session: Session, batches: Batches, sifting: boolean): Promise<Tally> {
		return await session.transaction(async () => {
			const deleted = this.request.operation === 'replace' ? await this.clear(session, batches) : 0;
			const tally: Tally = { rows: 0, affected: 0, deleted, setAside: [] };
			for await (const batch of batches()) {
				tally.rows += batch.length;
				tally.last = batch[batch.length - 1].source;
				if (sifting) await this.sift(session, batch, tally);
				else tally.affected += await this.writer.send(session, cellsOf(batch));
			}
			return (this.offered = tally);
		});
	}

	/** The drivers do not say which row of a batch failed, so a refused batch is halved until it shows. */
	private async sift(session: Session, rows: CheckedRow[], tally: Tally): Promise<void> {
		await session.execute('SAVEPOINT SIFTING');
		const outcome = await this.writer.send(session, cellsOf(rows)).catch((error: unknown) => {
			if (isRowRefusal(error)) return error;
			throw error;
		});
		if (typeof outcome === 'number') {
			tally.affected += outcome;
			return;
		}
		await session.execute('ROLLBACK TO SAVEPOINT SIFTING');
		if (rows.length > 1) {
			const half = Math.ceil(rows.length / 2);
			await this.sift(session, rows.slice(0, half), tally);
			await this.sift(session, rows.slice(half), tally);
		} else if (!(this.request.skipDuplicates && isDuplicate(outcome))) {
			const refused = await this.refusals.explain(session, rows[0].source, outcome);
			if (this.request.transactions !== 'setAside') throw refused;
			tally.setAside.push(refused);
		}
	}

	/** DELETE and not TRUNCATE, which would commit. Readers see the old rows until the new ones are in. */
	private async clear(session: Session, batches: Batches): Promise<number> {
		const { table, columns, keys } = this.target;
		// Without the lock, two replaces would each miss the other's uncommitted rows and keep both sets.
		if (table.kind === 'table') {
			await session.execute(`LOCK TABLE ${qualify(table)} IN EXCLUSIVE MODE`);
		}
		if (keys.length === 0) {
			return (await session.execute(`DELETE FROM ${qualify(table)}`)).rowsAffected;
		}
		const places = keys.map((key) => columns.findIndex(({ name }) => name === key));
		const deleter = new BulkWriter('delete', this.target, []);
		const scopes = new Map<string, Cells>();
		let deleted = 0;
		for await (const batch of batches()) {
			for (const { cells } of batch)
				scopes.set(JSON.stringify(places.map((at) => cells[at])), cells);
			if (scopes.size < this.request.batchSize) continue;
			deleted += await deleter.send(session, [...scopes.values()]);
			scopes.clear();
		}
		return deleted + (await deleter.send(session, [...scopes.values()]));
	}
}
