import { fullName } from '../../catalog/table';
import type { Feed } from '../../pipeline/feed';
import { readPage, type RowPage } from './pageReader';
import {
	copiedRows,
	type CopyProgress,
	type Partition,
	planCopy,
	remainingRows,
	storeKey,
} from './partitions';
import { markerEvent, snapshotEvents, type Stream } from './rowEvents';
import type { Context } from './runtime';
import {
	checkKey,
	descriptionOf,
	columnList,
	keyValues,
	requireKey,
	type Selection,
} from './selection';
import type { TableSettings } from './settings';
import type { Progress } from './store';

const LOG_EVERY_MS = 10_000;

export type CopyState = Pick<Progress, 'generation' | 'phase' | 'copy'>;

export interface CopyJob {
	selection: Selection;
	table: TableSettings;
	/** In HANA, or in memory for a trigger that stores nothing. */
	checkpoint: { readonly state: CopyState; save(fields: Partial<CopyState>): Promise<void> };
	/** Ends the copy early, once the runs under way are through. */
	isOutdated(): boolean;
}

/** The snapshot source: copyStart, every partition by key, copyEnd. It resumes from its checkpoint. */
export class FullCopy {
	private readonly stream: Stream;
	private failed = false;
	private loggedAt = Date.now();

	constructor(
		private readonly context: Context,
		private readonly job: CopyJob,
		private readonly signal: AbortSignal,
	) {
		const { generation } = job.checkpoint.state;
		this.stream = {
			table: job.selection.tableName,
			source: context.settings.key,
			description: descriptionOf(job.selection, context.settings),
			generation,
		};
	}

	async run(): Promise<void> {
		const { checkpoint } = this.job;
		if (checkpoint.state.phase === 'copyStart') await this.start();
		if (checkpoint.state.phase === 'snapshot' && this.goesOn()) await this.copyPartitions();
		if (checkpoint.state.phase === 'copyEnd' && this.goesOn()) {
			await this.mark('copyEnd', { phase: 'changes' });
		}
	}

	private goesOn(): boolean {
		return !this.failed && !this.signal.aborted && !this.job.isOutdated();
	}

	private async start(): Promise<void> {
		const { selection, table } = this.job;
		requireKey(selection);
		const copy = await this.context.copiers.use(async (session) => {
			await checkKey(session, selection);
			return await planCopy(session, selection, table);
		});
		this.log(`starts: ${copy.total} rows in ${copy.partitions.length} partition(s)`);
		await this.mark('copyStart', { phase: 'snapshot', copy });
	}

	private async mark(op: 'copyStart' | 'copyEnd', next: Partial<CopyState>): Promise<void> {
		const page = {
			events: [markerEvent(this.stream, op)],
			acknowledge: async () => await this.job.checkpoint.save(next),
		};
		const feed = async function* (): Feed {
			yield page;
		};
		await this.context.delivery.deliver(feed(), this.signal);
	}

	private async copyPartitions(): Promise<void> {
		const { delivery, settings } = this.context;
		const copy = structuredClone(this.job.checkpoint.state.copy) as CopyProgress;
		const waiting = [...copy.partitions.keys()].filter((index) => !copy.partitions[index].done);
		const work = async (): Promise<void> => {
			for (let index = waiting.shift(); index !== undefined; index = waiting.shift()) {
				await delivery.deliver(this.feed(copy, index), this.signal).catch((error: unknown) => {
					this.failed = true;
					throw error;
				});
			}
		};
		// All end before a failure is passed on, or the next attempt would run beside them.
		const results = await Promise.allSettled(
			Array.from({ length: settings.copyConcurrency }, work),
		);
		for (const result of results) if (result.status === 'rejected') throw result.reason;
		if (!copy.partitions.every(({ done }) => done)) return;
		await this.job.checkpoint.save({ phase: 'copyEnd' });
		this.log(`is complete: ${copiedRows(copy)} rows`);
	}

	private async *feed(copy: CopyProgress, index: number): Feed {
		const { selection } = this.job;
		const { values, delivery } = this.context.settings;
		let ahead = copy.partitions[index];
		while (!ahead.done && this.goesOn()) {
			const { rows, following } = await this.read(ahead);
			const place = { partition: index, before: ahead.rows };
			const events = snapshotEvents(this.stream, selection, { rows, ...place }, values);
			let start = 0;
			do {
				const end = delivery.runPerChange ? Math.min(start + 1, rows.length) : rows.length;
				const reached: Partition = {
					...ahead,
					after: end > 0 ? storeKey(selection, keyValues(selection, rows[end - 1])) : ahead.after,
					rows: place.before + end,
					done: end === rows.length && !following,
				};
				const acknowledge = async (): Promise<void> => await this.save(copy, index, reached);
				yield { events: events.slice(start, end), acknowledge };
				[ahead, start] = [reached, end];
			} while (start < rows.length);
		}
	}

	private async save(copy: CopyProgress, index: number, reached: Partition): Promise<void> {
		copy.partitions[index] = reached;
		await this.job.checkpoint.save({ copy });
		if (Date.now() - this.loggedAt < LOG_EVERY_MS) return;
		this.log(`has delivered ${copiedRows(copy)} of about ${copy.total} rows`);
	}

	private async read(partition: Partition): Promise<RowPage> {
		const { copiers, settings, throttle } = this.context;
		const { selection } = this.job;
		const { sql, values } = remainingRows(selection, partition);
		const query = {
			sql: `SELECT ${columnList(selection.columns)} ${sql}`,
			values,
			types: selection.columns.map(({ type }) => type),
		};
		const rows = await throttle.take(settings.pageSize, this.signal);
		this.signal.throwIfAborted();
		return await copiers.use(
			async (session) => await readPage(session, query, { rows, bytes: settings.pageBytes }),
		);
	}

	private log(news: string): void {
		this.loggedAt = Date.now();
		this.context.workflow.log('info', `The full copy of ${fullName(this.stream.table)} ${news}`);
	}
}
