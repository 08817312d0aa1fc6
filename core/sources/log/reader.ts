import type { Table } from '../../catalog/table';
import { type Batch, LookAgain } from '../../pipeline/source';
import type { RowPage } from '../table/pages';
import { type Choice, select, type Selection } from '../table/selection';
import type { TriggerSettings } from '../table/settings';
import type { LogBounds } from './bounds';
import {
	type Capture,
	type CaptureSession,
	schemaVersion,
	type ShapeColumn,
	shapeOf,
	triggerShape,
} from './capture/model';
import { readCapture } from './capture/store';
import { type Decoder, decoderOf } from './decoder';
import { markReusedKeys } from './keyShifts';
import { cutsOf } from './pacing';
import type { LogRow } from './queries';
import type { LogCursor, LogPlace } from './subscriptions';

export interface LogPage extends Batch<LogCursor> {
	resumeAt: LogCursor;
	lastRow?: LogRow;
	/** The row that each change comes from, and the columns of its images. */
	origins: LogRow[];
	columns: ShapeColumn[];
}

/**
 * A cursor points just before the next row, not at the last one delivered. The batch of the last
 * one may be finished, and purging it must not look as if unread changes were lost.
 */
export const justBefore = ({ batch, seq }: LogPlace): LogPlace => ({ batch, seq: seq - 1 });

/** Reads a log's stamped rows. A page holds rows of one shape. */
export class LogReader {
	private readonly selections = new Map<number, Selection<ShapeColumn>>();
	private readonly decoders = new Map<number, Decoder>();
	/** The shape of the last page, which the next most likely has too. */
	private shape = 0;
	/** How many batches beyond the cursor a page is looked for in. */
	private span = 1;

	constructor(
		private readonly settings: TriggerSettings,
		private capture: Capture,
		private readonly choice: Choice,
		private readonly table: Table,
	) {}

	selectionOf(shape: number): Selection<ShapeColumn> {
		const { capture, selections } = this;
		const selection =
			selections.get(shape) ??
			select(capture.tableName, shapeOf(capture, shape), this.choice, this.settings);
		selections.set(shape, selection);
		return selection;
	}

	/** `confirm` throws unless what was read is whole. Undefined at a new schema, if the policy stops there. */
	async page(
		db: CaptureSession,
		from: LogCursor,
		head: number,
		limit: number,
		confirm: () => Promise<LogBounds>,
	): Promise<LogPage | undefined> {
		// During a repair the log may still lack the newest shape's columns.
		this.shape ||= triggerShape(
			this.capture,
			this.capture.state === 'active' ? undefined : from.shape,
		);
		const decoder = this.decoder(db);
		const page = await this.fetch(db, decoder, from, head, limit);
		const { shape: latest } = await confirm();
		const newest = latest > this.capture.shape ? latest : triggerShape(this.capture);
		const rows = page.rows.some(({ shape }) => shape < newest)
			? await decoder.queries.withoutDoubleLogged(db.session, page.rows)
			: page.rows;

		if (rows.length > 0) await this.knowShape(db, rows[0].shape);
		const isNewSchema = rows.length > 0 && schemaVersion(this.capture, rows[0].shape) > from.shape;
		if (isNewSchema && this.settings.onGap === 'stop') return undefined;
		const cut = rows.findIndex(({ shape }) => shape !== this.shape);
		if (cut === 0) {
			this.shape = rows[0].shape;
			return await this.page(db, from, head, limit, confirm);
		}
		const [own, following] = cut < 0 ? [rows, page.following] : [rows.slice(0, cut), rows[cut]];
		if (decoder.refusal && own.length > 0) throw decoder.refusal;
		if (await this.lookCloser(db, decoder, own)) await confirm();
		const { changes, origins } = (await decoder.changes?.of(db.session, own)) ?? {
			changes: [],
			origins: [],
		};
		return {
			changes,
			cuts: cutsOf(changes, this.settings.pageSize, (index) => origins[index]),
			origins,
			columns: decoder.queries.columns,
			lastRow: own.at(-1),
			resumeAt: { ...from, ...(following ? justBefore(following) : { batch: head + 1, seq: 0 }) },
			// The two events of a changed key come from one row, and no cursor lies between them.
			resumeAfter: (index) =>
				origins[index + 1] === origins[index]
					? undefined
					: { ...from, ...justBefore(origins[index + 1]) },
			release: () => void (origins.length = 0),
		};
	}

	/** Among few batches, or HANA would sort the whole backlog for every page. */
	private async fetch(
		{ session }: CaptureSession,
		{ queries }: Decoder,
		from: LogPlace,
		head: number,
		rows: number,
	): Promise<RowPage<LogRow>> {
		const { pageBytes: bytes } = this.settings;
		for (; ; this.span *= 4) {
			const lastBatch = Math.min(from.batch + this.span, head);
			const page = await queries.page(session, from, lastBatch, { rows, bytes });
			if (page.following) this.span = 2 * (page.following.batch - from.batch) + 1;
			if (page.following || lastBatch === head) return page;
		}
	}

	/** Asks the log what the rows alone cannot tell. False when there was nothing to ask. */
	private async lookCloser(
		{ session }: CaptureSession,
		decoder: Decoder,
		rows: LogRow[],
	): Promise<boolean> {
		const { queries, changes } = decoder;
		if (!changes || rows.length === 0) return false;
		const moved = rows.filter((row) => changes.changesKey(row));
		const filters = queries.selection.condition !== undefined;
		if (filters) await queries.applyFilter(session, rows);
		const leaving = moved.filter(({ before }) => before);
		await markReusedKeys(session, queries, leaving, this.choice.condition);
		return filters || moved.length > 0;
	}

	/** The triggers may have been replaced since the capture was read. */
	private async knowShape(db: CaptureSession, shape: number): Promise<void> {
		if (shape <= this.capture.shape) return;
		const current = await readCapture(db, this.capture.id);
		if (current?.epoch !== this.capture.epoch) throw new LookAgain();
		this.capture = current;
	}

	private decoder({ schema }: CaptureSession): Decoder {
		const { capture, table, choice, shape, decoders } = this;
		const decoder =
			decoders.get(shape) ?? decoderOf(schema, { capture, table, choice }, shape, this.settings);
		decoders.set(shape, decoder);
		return decoder;
	}
}
