import { type Capture, shapeOf, type CaptureSession } from './capture/model';
import { logTable } from './capture/names';
import { type LogBounds, readCapture, readLogBounds } from './capture/store';
import type { Page } from '../../pipeline/feed';
import { Failure } from '../../errors';
import { type Checkpoint, Superseded } from './checkpoint';
import { LogEvents } from './logEvents';
import { LogQueries, type LogRow } from './logRows';
import type { RowPage } from './pageReader';
import type { Runtime } from './runtime';
import { descriptionOf, select } from './selection';
import type { TableSettings } from './settings';
import type { LogCursor, Progress } from './store';

/** The purge has deleted changes that the subscriber had not read. */
export class Overrun extends Failure {
	constructor(readonly purgedThrough: number) {
		super('The log was purged beyond the checkpoint');
	}
}

interface Decoder {
	queries: LogQueries;
	events: LogEvents;
	filters: boolean;
}

/** As far on as a cursor can be, so that a purge of batches already delivered is no overrun. */
const justBefore = ({ batch, seq }: LogRow): LogCursor => ({ batch, seq: seq - 1 });

/** The streaming source: reads stamped rows, ahead of the checkpoint. A page holds rows of one shape. */
export class LogReader {
	private readonly decoders = new Map<number, Decoder>();
	private readonly start: Progress;
	private cursor: LogCursor;
	/** The shape of the last page, which the next most likely has too. */
	private shape: number;
	/** How many batches beyond the cursor a page is looked for in. */
	private span = 1;

	constructor(
		private readonly runtime: Runtime,
		private readonly table: TableSettings,
		private readonly checkpoint: Checkpoint,
		private capture: Capture,
	) {
		this.cursor = this.start = checkpoint.state;
		this.shape = this.start.shape;
	}

	/** None once the batch `head` is read, or at a newer shape when the policy is to stop there. */
	async next(head: number): Promise<Page[]> {
		if (this.cursor.batch > head) return [];
		return await this.runtime.readers.use(async (db) => await this.read(db, head));
	}

	private async read(db: CaptureSession, head: number): Promise<Page[]> {
		const decoder = await this.decoder(db);
		const page = await this.fetch(db, decoder, head);
		const { shape: latest } = await this.confirm(db, head);
		const rows = page.rows.some(({ shape }) => shape < latest)
			? await decoder.queries.withoutTwins(db.session, page.rows)
			: page.rows;

		const cut = rows.findIndex(({ shape }) => shape !== this.shape);
		if (cut === 0) {
			if (this.runtime.settings.policy === 'stop' && rows[0].shape > this.start.shape) return [];
			this.shape = rows[0].shape;
			return await this.read(db, head);
		}
		const [own, following] = cut < 0 ? [rows, page.following] : [rows.slice(0, cut), rows[cut]];
		if (await this.lookCloser(db, decoder, own)) await this.confirm(db, head);
		this.cursor = following ? justBefore(following) : { batch: head + 1, seq: 0 };
		return this.pagesOf(own, decoder, this.cursor);
	}

	/** Among few batches, or HANA would sort the whole backlog for every page. */
	private async fetch(
		{ session }: CaptureSession,
		{ queries }: Decoder,
		head: number,
	): Promise<RowPage<LogRow>> {
		const { pageSize: rows, pageBytes: bytes } = this.runtime.settings;
		for (const { cursor } = this; ; this.span *= 4) {
			const lastBatch = Math.min(cursor.batch + this.span, head);
			const page = await queries.page(session, cursor, lastBatch, { rows, bytes });
			if (page.following) this.span = 2 * (page.following.batch - cursor.batch) + 1;
			if (page.following || lastBatch === head) return page;
		}
	}

	/** With a run per change, the checkpoint moves after each: a restart then repeats only one. */
	private pagesOf(rows: LogRow[], { events }: Decoder, end: LogCursor): Page[] {
		const page = (some: LogRow[], next: LogCursor): Page => ({
			events: events.eventsOf(some),
			acknowledge: async () => await this.checkpoint.save(next),
		});
		if (!this.runtime.settings.delivery.runPerChange) return [page(rows, end)];
		const wanted = rows.filter((row) => events.eventsOf([row]).length > 0);
		if (wanted.length === 0) return [page([], end)];
		return wanted.map((row, at) => page([row], wanted[at + 1] ? justBefore(wanted[at + 1]) : end));
	}

	/** Asks the log what the rows alone cannot tell. False when there was nothing to ask. */
	private async lookCloser(
		{ session }: CaptureSession,
		decoder: Decoder,
		rows: LogRow[],
	): Promise<boolean> {
		const { queries, events, filters } = decoder;
		if (rows.length === 0) return false;
		const moved = rows.filter((row) => events.changesKey(row));
		if (filters) await queries.applyFilter(session, rows);
		await queries.markReusedKeys(
			session,
			moved.filter(({ before }) => before),
		);
		return filters || moved.length > 0;
	}

	/** Only a look after a read proves that no purge came between. */
	private async confirm(db: CaptureSession, head: number): Promise<LogBounds> {
		const bounds = await readLogBounds(db, this.capture.id);
		if (bounds?.epoch !== this.start.epoch || bounds.lastBatch < head) throw new Superseded();
		if (bounds.purgedThrough >= this.cursor.batch) throw new Overrun(bounds.purgedThrough);
		return bounds;
	}

	private async decoder(db: CaptureSession): Promise<Decoder> {
		const known = this.decoders.get(this.shape);
		if (known) return known;
		if (this.shape > this.capture.shape) {
			const current = await readCapture(db, this.capture.id);
			if (current?.epoch !== this.start.epoch) throw new Superseded();
			this.capture = current;
		}
		const { capture, shape } = this;
		const { settings } = this.runtime;
		const selection = select(capture.tableName, shapeOf(capture, shape), this.table, settings);
		const log = logTable(db.schema, capture.id);
		const queries = new LogQueries(log, shape, selection, shapeOf(capture));
		const { epoch, generation } = this.start;
		const stream = {
			table: capture.tableName,
			source: settings.key,
			description: descriptionOf(selection, settings),
			generation,
			epoch,
		};
		const events = new LogEvents(stream, selection, queries.columns, settings);
		const decoder = { queries, events, filters: selection.condition !== undefined };
		this.decoders.set(shape, decoder);
		return decoder;
	}
}
