import type { Session, SqlRow } from '../../driver/session';
import type { RowOperation } from '../../pipeline/event';
import type { Pipeline } from '../../pipeline/pipeline';
import type { Batch, Change, CopyPlan } from '../../pipeline/source';
import { columnList } from '../../sql/identifier';
import type { ReadOptions } from '../../values/options';
import type { Connections, Lane } from './connections';
import { imagesOf } from './images';
import { readPage } from './pages';
import { planCopy, remainingRows, storeKey, type TablePart } from './partitions';
import { checkKey, requireKey } from './refusals';
import { keyReader, keyValues, type Selection } from './selection';
import type { TableSettings, TriggerSettings } from './settings';
import { Throttle } from './throttle';

const COPY_TIMEOUT_MS = 30 * 60_000;

/** What the tables of one running CDC Trigger share. */
export interface Reading extends Pipeline {
	settings: TriggerSettings;
	connections: Connections;
	throttle: Throttle;
	/** Reads of the tables themselves, which can take long and so must not hold up any log. */
	copiers: Lane;
}

export const readingOf = (
	pipeline: Pipeline,
	settings: TriggerSettings,
	connections: Connections,
): Reading => ({
	...pipeline,
	settings,
	connections,
	throttle: new Throttle(settings.rowsPerSecond),
	copiers: connections.lane(settings.copyConcurrency, { timeoutMs: COPY_TIMEOUT_MS }),
});

/** Rows that begin with the selection's `fetched` columns, as changes without a `before`. */
export async function rowChanges(
	session: Session,
	selection: Selection,
	rows: SqlRow[],
	op: RowOperation,
	values: ReadOptions,
): Promise<Change[]> {
	const { read, invalidIn } = await imagesOf(session, selection, rows, values);
	const keyOf = keyReader(selection);
	return rows.map((row) => {
		const after = read(row);
		return {
			table: selection.table,
			op,
			key: keyOf(after),
			before: null,
			after,
			...invalidIn(row),
		};
	});
}

/** Reads a table as it is now, page after page by key, with no lock and no long transaction. */
export class TableReader {
	constructor(
		private readonly reading: Reading,
		readonly selection: Selection,
		private readonly chosen: TableSettings,
	) {}

	async planCopy(): Promise<CopyPlan<TablePart>> {
		const { selection } = this;
		requireKey(selection);
		return await this.reading.copiers.use(async (session) => {
			await checkKey(session, selection);
			return await planCopy(session, selection, this.chosen);
		});
	}

	async *copy(part: TablePart, signal: AbortSignal): AsyncIterable<Batch<TablePart>> {
		const { selection } = this;
		const { copiers, settings, throttle } = this.reading;
		for (let from = part, last = false; !last;) {
			const { sql, values } = remainingRows(selection, from);
			const columns = selection.fetched;
			const query = {
				sql: `SELECT ${columnList(columns)} ${sql}`,
				values,
				types: columns.map(({ type }) => type),
			};
			const limits = {
				rows: await throttle.take(settings.pageSize, signal),
				bytes: settings.pageBytes,
			};
			signal.throwIfAborted();
			const { keys, hasMore, changes } = await copiers.use(async (session) => {
				const { rows, following } = await readPage(session, query, limits);
				return {
					keys: rows.map((row) => keyValues(selection, row)),
					hasMore: following !== undefined,
					changes: await rowChanges(session, selection, rows, 'snapshot', settings.values),
				};
			});
			const resumeAfter = (index: number): TablePart => ({
				...part,
				after: storeKey(selection, keys[index]),
			});
			if (keys.length > 0) from = resumeAfter(keys.length - 1);
			last = !hasMore;
			yield { changes, resumeAt: from, resumeAfter, last };
		}
	}
}
