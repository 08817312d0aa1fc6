import { withSignal } from '../../../pipeline/signals';
import {
	type Batch,
	type CopyPlan,
	LookAgain,
	type Observed,
	type Source,
} from '../../../pipeline/source';
import { isLob } from '../../../values/family';
import type { TablePart } from '../../table/partitions';
import { type CaptureSession, loggedColumns, shapeOf } from '../capture/model';
import { logTable } from '../capture/names';
import { stampBacklog } from '../capture/stamp';
import type { Runtime } from '../runtime';
import { type LogSource, RESTORED } from '../source';
import type { LogStore } from '../store';
import type { LogCursor } from '../subscriptions';
import type { Watch } from '../watch';
import type { Witness } from '../witness';
import {
	byPlace,
	type GroupCheckpoint,
	type GroupCursor,
	type GroupPart,
	trackAt,
	withoutWindow,
} from './cursor';
import { chainOf } from './membership';
import { planOf } from './plan';
import { AtNewSchema, type GroupBatch, Runs } from './runs';
import { type Log, nextWindow } from './window';

const PAGES_PER_WINDOW = 20;
const MAX_WINDOW_ROWS = 50_000;
const NAMES_SHOWN = 3;

/** A table of a group, with all that would follow it by rows. */
export interface Member {
	source: LogSource;
	store: LogStore;
	watch: Watch;
	witness: Witness;
}

/** Tables whose changes are delivered in whole transactions. docs/internals/transactions.md explains how. */
export class GroupSource implements Source<GroupCursor, GroupPart> {
	readonly name: string;
	protected readonly sources: LogSource[];
	private readonly runs: Runs;
	private seen: Array<Observed<LogCursor>> = [];
	/** The tables that the copy under way is of. */
	private copied: number[] = [];

	constructor(
		protected readonly runtime: Runtime,
		private readonly members: Member[],
	) {
		this.sources = members.map(({ source }) => source);
		this.runs = new Runs(this.sources, runtime.settings);
		const names = this.sources.slice(0, NAMES_SHOWN).map(({ name }) => name);
		const more = members.length - names.length;
		this.name = names.join(', ') + (more > 0 ? ` and ${more} more` : '');
	}

	async observe(loaded: GroupCheckpoint | undefined): Promise<Observed<GroupCursor>> {
		const checkpoint = loaded as GroupCheckpoint;
		const { cursor, selection, phase } = checkpoint;
		const seen: typeof this.seen = [];
		for (const [at, source] of this.sources.entries()) {
			const delivered = chainOf(checkpoint, source.name);
			const { cursor: own, mark, window } = cursor.tracks[at];
			seen.push(await source.observe({ ...checkpoint, cursor: own, delivered }));
			// A restore can take the log back to between the cursor and the window's end.
			if ((window?.to ?? mark).batch > source.standing.lastBatch + 1) seen[at].loss ??= RESTORED;
		}
		this.seen = seen;
		const flagged = cursor.tracks.flatMap(({ copies }, at) => (copies ? this.copiedFor(at) : []));
		this.copied = [...seen.keys()].filter((at) => flagged.includes(at));
		const found = (kind: 'loss' | 'gap' | 'schemaChange'): string | undefined =>
			seen
				.flatMap((one, at) => (one[kind] ? `${one[kind]} (${this.sources[at].name})` : []))
				.join('; ') || undefined;
		const tracks = seen.map(({ loss, resumeAt }, at) =>
			loss
				? trackAt(resumeAt as LogCursor)
				: { ...cursor.tracks[at], cursor: resumeAt as LogCursor },
		);
		// After a Reset the engine accepts any selection, which must hide no edit to another table's.
		const known = selection === null ? cursor.digests : undefined;
		return {
			tables: seen.flatMap(({ tables }, at) =>
				phase === 'changes' || this.copied.includes(at) ? tables : [],
			),
			selection: seen.map((one, at) => known?.[at] ?? one.selection).join(),
			loss: found('loss'),
			gap: found('gap'),
			schemaChange: found('schemaChange'),
			overrun: seen.some(({ overrun }) => overrun),
			resumeAt: found('loss') ? withoutWindow(tracks) : { ...cursor, tracks },
			keepsChain: true,
		};
	}

	/** Only the tables that need it are copied. The changes of the others wait meanwhile. */
	async head(loaded: GroupCheckpoint | undefined, requested?: string): Promise<GroupCursor> {
		const { cursor, selection, phase } = loaded as GroupCheckpoint;
		const digests = selection?.split(',') ?? cursor.digests ?? [];
		const tracks = [];
		for (const [at, source] of this.sources.entries()) {
			const { loss, gap, schemaChange, selection: digest } = this.seen[at];
			const copies =
				(loss ?? gap ?? schemaChange) !== undefined ||
				(digests[at] ?? digest) !== digest ||
				source.name === requested ||
				(phase !== 'changes' && cursor.tracks[at].copies);
			tracks.push({ ...(copies ? trackAt(await source.head()) : cursor.tracks[at]), copies });
		}
		return withoutWindow(tracks);
	}

	async planCopy(): Promise<CopyPlan<GroupPart>> {
		const plan = { total: 0, parts: [] as GroupPart[] };
		for (const log of this.copied) {
			const { total = 0, parts } = await this.sources[log].planCopy();
			plan.total += total;
			plan.parts.push(...parts.map((part) => ({ ...part, log, total })));
		}
		return plan;
	}

	async *copy(part: GroupPart, signal: AbortSignal): AsyncIterable<Batch<GroupPart>> {
		// A table's reader hands back the part that it was given, with another key.
		const batches: AsyncIterable<Batch<TablePart>> = this.sources[part.log].copy(part, signal);
		yield* batches as AsyncIterable<Batch<GroupPart>>;
	}

	async *changes(from: GroupCursor): AsyncIterable<Batch<GroupCursor>> {
		for await (const batch of this.batchesOf(from, () => this.logs())) {
			yield batch;
			// A batch without a cursor would only be read again.
			if (batch.resumeAt && this.sources.some(({ standing }) => standing.isOutdated))
				throw new LookAgain();
		}
	}

	async *drain(from: GroupCursor): AsyncIterable<Batch<GroupCursor>> {
		const logs = this.logs();
		await this.runtime.readers.use(async (db) => {
			for (const [at, { watch }] of this.members.entries())
				logs[at].head = { batch: (await stampBacklog(db, watch.id)) + 1, seq: 0 };
		});
		yield* this.batchesOf(from, () => logs);
	}

	async wait(outer: AbortSignal): Promise<void> {
		await withSignal(outer, async (signal) => {
			await Promise.race(this.sources.map(async (source) => await source.wait(signal)));
		});
	}

	async waitAfter(error: unknown, failures: number, signal: AbortSignal): Promise<void> {
		await this.sources[0].waitAfter(error, failures, signal);
	}

	/** The table whose copy brings this one's rows. */
	protected copiedFor(log: number): number {
		return log;
	}

	protected batchesOf(from: GroupCursor, logsNow: () => Log[]): AsyncIterable<Batch<GroupCursor>> {
		return this.read(from, logsNow);
	}

	protected async *read(from: GroupCursor, logsNow: () => Log[]): AsyncIterable<GroupBatch> {
		const { readers, settings } = this.runtime;
		const rows = Math.min(PAGES_PER_WINDOW * settings.pageSize, MAX_WINDOW_ROWS);
		for (let cursor = from; ;) {
			const logs = logsNow();
			const isResumed = cursor.tracks.some(({ window }) => window);
			const next = await readers.use(async (db) => {
				const tracks = isResumed
					? cursor.tracks
					: await nextWindow(db.session, logs, cursor.tracks, rows);
				const plan = await planOf(db.session, logs, tracks);
				const windowed = { ...cursor, tracks };
				await this.confirm(db, windowed);
				const moves = tracks.some(({ mark }, at) => byPlace(plan.next[at].mark, mark) > 0);
				return moves || plan.due.length > 0 ? { plan, windowed } : undefined;
			});
			if (!next) {
				// Confirming may have seen a newer batch, and `wait` wakes only for one that was not seen.
				if (logsNow().some(({ head }, at) => byPlace(head, logs[at].head) > 0)) continue;
				return;
			}
			const { plan, windowed } = next;
			// Stored before its first run: another window would give the same positions to other changes.
			if (!isResumed && plan.due.length > 0) yield { changes: [], resumeAt: windowed };
			try {
				yield* this.runs.of(plan, windowed);
			} catch (error) {
				if (error instanceof AtNewSchema) return;
				return await Promise.reject(error);
			}
			cursor = { tracks: plan.next, count: cursor.count + plan.due.length };
		}
	}

	private async confirm(db: CaptureSession, { tracks }: GroupCursor): Promise<void> {
		for (const [at, { cursor, window }] of tracks.entries()) {
			if (!window) continue;
			const { batch, seq } = window.to;
			await this.sources[at].confirm(db, cursor, seq ? batch : batch - 1);
		}
	}

	private logs(): Log[] {
		return this.sources.map(({ standing: { capture, selection, lastBatch } }) => {
			const logged = loggedColumns(shapeOf(capture)).filter(({ type }) => !isLob(type));
			const key = logged.filter(({ name }) => selection.key.some((one) => one.name === name));
			// Without a key, a row is known by all its values.
			const identity = key.length > 0 && key.length === selection.key.length ? key : logged;
			return {
				table: logTable(this.runtime.schema, capture.id),
				head: { batch: lastBatch + 1, seq: 0 },
				slots: identity.map(({ slot }) => slot),
			};
		});
	}
}
