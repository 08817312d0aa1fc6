import { createHash } from 'node:crypto';

import { findTable } from '../../catalog/lookup';
import type { ResultColumn, Session } from '../../driver/session';
import { counters, rising } from '../../pipeline/position';
import {
	type Batch,
	type CopyPlan,
	LookAgain,
	type Observed,
	type Source,
} from '../../pipeline/source';
import type { Checkpoint } from '../../pipeline/store';
import { pause } from '../../retry';
import type { Lane } from '../table/connections';
import type { TablePart } from '../table/partitions';
import { isDelivered } from '../table/readable';
import { type Reading, rowChanges } from '../table/reader';
import type { TableSettings } from '../table/settings';
import { TableSource } from '../table/source';
import { type Following, followingOf, openWindow, refuseUndated } from './following';
import { openWriters } from './queries';
import { bounded, isSame, type Span, SPAN_ROWS, totalOf } from './spans';
import { Sweep } from './sweep';
import { narrowed, reopened, type Window } from './window';

const CATALOG_MS = 10 * 60_000;
/** Digests for all of a node's tables. n8n writes the stored ones with every execution. */
const MAX_DIGESTS = { inMemory: 2_000_000, stored: 100_000, storedPerTable: 20_000 };

export interface ColumnCursor {
	window: Window;
	/** Digests of what the window's places, and its rows' digests, are made of. */
	order: string;
	shape: string;
	/** Counts the polls that found changes, for the events' ids. */
	round: number;
	/** Orders the pages. It is a time, since a page that is read again may hold other rows. */
	page: number;
}

export type ColumnCheckpoint = Checkpoint<ColumnCursor, TablePart>;

const digestOf = (columns: ResultColumn[], ...more: unknown[]): string =>
	createHash('sha256')
		.update(JSON.stringify([columns.map(({ name, type }) => [name, type]), more]))
		.digest('base64')
		.slice(0, 12);

/** A table or view whose changes show in its cursor columns. HANA is only read. */
export class ColumnSource implements Source<ColumnCursor, TablePart> {
	private readonly table: TableSource;
	private following!: Following;
	/** Until when the last look at the catalog will do. */
	private freshUntil = 0;
	private polledAt = 0;
	private lastPage = 0;
	private firstHead?: ColumnCursor;
	/** More digests than are stored, by the spans that are. */
	private readonly remembered = new WeakMap<Span[], Span[]>();
	private readonly maxDigests: { inMemory: number; stored: number };

	constructor(
		private readonly reading: Reading,
		private readonly chosen: TableSettings,
		private readonly lane: Lane,
	) {
		this.table = new TableSource(reading, chosen);
		const share = (all: number): number =>
			Math.max(Math.floor(all / reading.settings.tables.length), SPAN_ROWS);
		this.maxDigests = {
			inMemory: share(MAX_DIGESTS.inMemory),
			stored: Math.min(share(MAX_DIGESTS.stored), MAX_DIGESTS.storedPerTable),
		};
	}

	get name(): string {
		return this.table.name;
	}

	/** Refuses at activation what cannot be followed. */
	async check(): Promise<void> {
		await this.lane.use(async (session) => {
			await this.look(session);
			await refuseUndated(session, this.following);
			await this.table.check(session, 'needs Key Columns under Table Settings');
		});
	}

	/** Fixes now where a new subscriber begins, so that no change after the activation is passed over. */
	async begin(): Promise<void> {
		this.firstHead = await this.head();
	}

	async observe(checkpoint: ColumnCheckpoint | undefined): Promise<Observed<ColumnCursor>> {
		if (this.freshUntil <= Date.now() || checkpoint?.phase !== 'changes')
			await this.lane.use(async (session) => await this.look(session));
		const { order, shape } = this.identity();
		const cursor = checkpoint?.cursor;
		const fits = cursor?.order === order;
		return {
			tables: [this.following.queries.selection.table],
			selection: this.table.digest + order,
			cursorFitsOneSelection: !fits,
			...(fits &&
				cursor.shape !== shape && {
					schemaChange: 'its columns are not the same',
					resumeAt: { ...cursor, shape },
				}),
		};
	}

	async head(): Promise<ColumnCursor> {
		const { firstHead } = this;
		const identity = this.identity();
		this.firstHead = undefined;
		if (firstHead?.order === identity.order && firstHead.shape === identity.shape) return firstHead;
		const window = await openWindow(this.lane, this.following, this.maxDigests.inMemory);
		return { ...identity, window: this.toStore(window), round: rising(), page: 0 };
	}

	async planCopy(): Promise<CopyPlan<TablePart>> {
		return await this.table.planCopy();
	}

	copy(part: TablePart, signal: AbortSignal): AsyncIterable<Batch<TablePart>> {
		return this.table.copy(part, signal);
	}

	async *changes(from: ColumnCursor): AsyncIterable<Batch<ColumnCursor>> {
		const { lane, following, freshUntil } = this;
		// Whatever ends this early has the catalog read again.
		this.freshUntil = 0;
		this.polledAt = Date.now();
		const { now, ...checksum } = await lane.use(
			async (session) => await following.queries.checksum(session, from.window),
		);
		const opened = reopened(from.window, following, now);
		let cursor = from;
		if (opened !== from.window || !isSame(checksum, totalOf(opened.spans))) {
			if (await this.hasOtherColumns()) throw new LookAgain();
			for await (const batch of this.sweep({ ...from, window: opened })) {
				cursor = batch.resumeAt!;
				yield batch;
			}
			cursor = { ...cursor, round: cursor.round + 1 };
		}
		const whole = this.inMemory(cursor.window);
		const next = await narrowed(whole, following, now, async () => await lane.use(openWriters));
		if (next !== whole) cursor = { ...cursor, window: this.toStore(next) };
		if (cursor !== from) yield { changes: [], resumeAt: cursor };
		this.freshUntil = freshUntil;
	}

	async wait(signal: AbortSignal): Promise<void> {
		const due = this.polledAt + this.reading.settings.pollIntervalMs;
		await pause(Math.max(due - Date.now(), 0), signal);
	}

	private async *sweep(from: ColumnCursor): AsyncIterable<Batch<ColumnCursor>> {
		const { lane } = this;
		const { queries } = this.following;
		const { pageSize, pageBytes, values } = this.reading.settings;
		const limits = { rows: pageSize, bytes: pageBytes, digests: this.maxDigests.inMemory };
		for await (const found of new Sweep(
			lane,
			queries,
			this.inMemory(from.window),
			limits,
		).pages()) {
			const page = (this.lastPage = rising(Math.max(this.lastPage, from.page)));
			const rows = found.rows.map((row) => row.values);
			const read = await lane.use(
				async (session) => await rowChanges(session, queries.selection, rows, 'upsert', values),
			);
			const at = (spans: Span[]): ColumnCursor => ({
				...from,
				page,
				window: this.toStore({ ...from.window, spans }),
			});
			yield {
				changes: read.map((change, index) => ({
					...change,
					id: `${this.name}:${from.round}:${found.rows[index].digest}`,
					place: counters(page, index),
				})),
				resumeAt: at(found.spans),
				resumeAfter: (index) => at(found.spansAfter(index)),
				release() {
					for (const held of [read, ...rows]) held.length = 0;
				},
			};
		}
	}

	private async look(session: Session): Promise<void> {
		const selection = await this.table.select(session);
		const { overlapMs } = this.reading.settings;
		this.following = await followingOf(
			session,
			selection,
			this.chosen.cursorColumns ?? [],
			overlapMs,
		);
		this.freshUntil = Date.now() + CATALOG_MS;
	}

	private async hasOtherColumns(): Promise<boolean> {
		const { table, available } = this.following.queries.selection;
		const found = await this.lane.use(
			async (session) => await findTable(session, table.schema, table.name),
		);
		return !found || digestOf(found.columns.filter(isDelivered)) !== digestOf(available.columns);
	}

	private identity(): Pick<ColumnCursor, 'order' | 'shape'> {
		const { cursor, selection } = this.following.queries;
		const keyNames = selection.key.map(({ name }) => name);
		return {
			order: digestOf(cursor, keyNames, this.reading.settings.system),
			shape: digestOf(selection.fetched),
		};
	}

	private toStore(window: Window): Window {
		const spans = bounded(window.spans, this.maxDigests.stored);
		this.remembered.set(spans, window.spans);
		return { ...window, spans };
	}

	private inMemory(window: Window): Window {
		return { ...window, spans: this.remembered.get(window.spans) ?? window.spans };
	}
}
