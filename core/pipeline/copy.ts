import { fullName } from '../catalog/table';
import type { Delivery } from './delivery';
import type { ChangeEvent } from './event';
import type { EventMaker } from './eventMaker';
import { type Page, pageOf } from './page';
import { withSignal } from './signals';
import type { DescribedTable, Source } from './source';
import { type Chain, type Checkpoint, copiedRows, type CopyProgress, type Progress } from './store';

const LOG_EVERY_MS = 10_000;

/** What a step of one source works with. */
export interface Stage<Cursor, Part extends object> {
	source: Source<Cursor, Part>;
	progress: Progress<Cursor, Part>;
	tables: DescribedTable[];
	events: EventMaker;
	delivery: Delivery;
	signal: AbortSignal;
	log(message: string): void;
	/** Saves the checkpoint after rows were delivered. */
	advance: Progress<Cursor, Part>['save'];
}

/** A full copy: copyStart, every partition, copyEnd. It resumes from the checkpoint. */
export class Copy<Cursor, Part extends object> {
	private loggedAt = Date.now();

	constructor(
		private readonly stage: Stage<Cursor, Part>,
		private readonly concurrency: number,
	) {}

	/** Returns early when the source has something new to observe. */
	async run(): Promise<void> {
		const { progress, signal } = this.stage;
		if (progress.state.phase === 'copyStart') await this.start();
		if (progress.state.phase === 'snapshot' && !signal.aborted) await this.copyPartitions();
		if (progress.state.phase === 'copyEnd' && !signal.aborted) await this.end();
	}

	private get copy(): CopyProgress<Part> {
		return this.stage.progress.state.copy as CopyProgress<Part>;
	}

	private async start(): Promise<void> {
		const { source, events } = this.stage;
		const { total, parts } = await source.planCopy();
		this.log(`starts: ${total ?? 'all'} rows in ${parts.length} partition(s)`);
		const copy = { total, partitions: parts.map((part) => ({ ...part, rows: 0, done: false })) };
		await this.mark((table) => events.marker(table, 'copyStart'), { phase: 'snapshot', copy });
	}

	private async end(): Promise<void> {
		const { events, progress } = this.stage;
		const marker = (table: DescribedTable): ChangeEvent => {
			const name = fullName(table);
			const ends = this.copy.partitions.flatMap(({ delivered }) => delivered?.[name] ?? []);
			const partitionEnds = ends.filter((end) => end !== progress.state.delivered[name]);
			return { ...events.marker(table, 'copyEnd'), partitionEnds };
		};
		await this.mark(marker, { phase: 'changes' });
	}

	/** A run for each table's marker, and one write for all. */
	private async mark(
		marker: (table: DescribedTable) => ChangeEvent,
		next: Partial<Checkpoint<Cursor, Part>>,
	): Promise<void> {
		const { tables, progress, delivery, signal } = this.stage;
		const delivered = { ...progress.state.delivered };
		async function* pages(): AsyncIterable<Page> {
			for (const table of tables) {
				const acknowledge = async (): Promise<void> => {
					if (table === tables.at(-1)) await progress.save(() => ({ ...next, delivered }));
				};
				yield { events: [marker(table)], resumable: true, acknowledge };
			}
		}
		await delivery.deliver(pages(), delivered, signal);
	}

	private async copyPartitions(): Promise<void> {
		const { progress, delivery } = this.stage;
		const { partitions } = this.copy;
		const waiting = [...partitions.keys()].filter((index) => !partitions[index].done);
		await withSignal(this.stage.signal, async (signal, stopOthers) => {
			const work = async (): Promise<void> => {
				for (let index; (index = waiting.shift()) !== undefined && !signal.aborted;) {
					const chain = { ...(partitions[index].delivered ?? progress.state.delivered) };
					await delivery.deliver(this.pages(index, chain, signal), chain, signal);
				}
			};
			// All end before a failure is passed on, or the next attempt would write beside them.
			const workers = Array.from({ length: this.concurrency }, work);
			await Promise.all(workers).finally(async () => {
				stopOthers();
				await Promise.allSettled(workers);
			});
		});
		if (!this.copy.partitions.every(({ done }) => done)) return;
		await progress.save(() => ({ phase: 'copyEnd' }));
		this.log(`is complete: ${copiedRows(this.copy)} rows`);
	}

	private async *pages(index: number, chain: Chain, signal: AbortSignal): AsyncIterable<Page> {
		const { source, events } = this.stage;
		const partition = this.copy.partitions[index];
		let read = partition.rows;
		for await (const batch of source.copy(partition, signal)) {
			const before = read;
			const { length } = batch.changes;
			read += length;
			yield pageOf(batch, events.snapshots(batch.changes, index, before), async (part, count) => {
				const done = batch.last === true && count === length;
				const reached = { ...part, rows: before + count, done, delivered: { ...chain } };
				const { advance, progress } = this.stage;
				const save = count > 0 ? advance : progress.save.bind(progress);
				await save(() => ({
					copy: { ...this.copy, partitions: this.copy.partitions.with(index, reached) },
				}));
				if (Date.now() - this.loggedAt < LOG_EVERY_MS) return;
				this.log(`has delivered ${copiedRows(this.copy)} of about ${this.copy.total} rows`);
			});
		}
	}

	private log(news: string): void {
		this.loggedAt = Date.now();
		this.stage.log(`The full copy of ${this.stage.source.name} ${news}`);
	}
}
