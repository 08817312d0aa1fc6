import type { Session, SqlRow, SqlValue } from '../../driver/session';
import type { RowOperation } from '../../pipeline/event';
import { counters } from '../../pipeline/position';
import type { Change } from '../../pipeline/source';
import { foldName } from '../../sql/identifier';
import type { JsonRow } from '../../values/json';
import { valueReader } from '../../values/read';
import { imagesOf } from '../table/images';
import { keyReader, type Selection } from '../table/selection';
import type { TriggerSettings } from '../table/settings';
import type { ShapeColumn } from './capture/model';
import type { LogRow } from './queries';

interface Wanted extends Pick<LogRow, 'before' | 'after'> {
	row: LogRow;
	op: RowOperation;
}

/** Neighbouring rows mostly share their batch and their millisecond. */
function rememberLast<In>(make: (input: In) => string): (input: In) => string {
	let last: { input: In; output: string } | undefined;
	return (input) => {
		if (last === undefined || last.input !== input) last = { input, output: make(input) };
		return last.output;
	};
}

/** Turns log rows of one shape into changes. */
export class LogChanges {
	private readonly keyOf: (image: JsonRow) => JsonRow | null;
	private readonly readers: Array<(value: SqlValue) => unknown>;
	private readonly keyIndexes: number[];
	private readonly watchedIndexes?: number[];
	private readonly timeOf = rememberLast(
		valueReader({ name: 'TIMESTAMP' }) as (at: string) => string,
	);
	private readonly idOf = rememberLast((batch: number) => `${this.epoch}:${batch}:`);
	private readonly placeOf = rememberLast((batch: number) => counters(batch));

	/** `columns` are those of the rows' images. */
	constructor(
		private readonly epoch: string,
		private readonly selection: Selection<ShapeColumn>,
		columns: ShapeColumn[],
		private readonly settings: TriggerSettings,
	) {
		this.keyOf = keyReader(selection);
		this.readers = columns.map(({ type }) => valueReader(type));
		this.keyIndexes = selection.key.map((column) => columns.indexOf(column));
		this.watchedIndexes = selection.watched?.map((column) => columns.indexOf(column));
	}

	changesKey({ before, after, lookedUp }: LogRow): boolean {
		if (lookedUp) return lookedUp.movesKey;
		return before !== null && after !== null && this.differ(before, after, this.keyIndexes);
	}

	/** `origins` has the row that each change comes from. */
	async of(session: Session, rows: LogRow[]): Promise<{ changes: Change[]; origins: LogRow[] }> {
		const wanted = this.wanted(rows);
		const stored: SqlRow[] = [];
		for (const { before, after } of wanted) {
			if (before) stored.push(before);
			if (after) stored.push(after);
		}
		const { read, invalidIn } = await imagesOf(
			session,
			this.selection,
			stored,
			this.settings.values,
		);
		const changes = wanted.map(({ row, op, before, after }) =>
			Object.assign(
				this.change(row, op, before && read(before), after && read(after)),
				invalidIn((after ?? before) as SqlRow),
			),
		);
		return { changes, origins: wanted.map(({ row }) => row) };
	}

	private wanted(rows: LogRow[]): Wanted[] {
		const wanted: Wanted[] = [];
		const add = (
			row: LogRow,
			op: RowOperation,
			before: SqlRow | null,
			after: SqlRow | null,
		): void => {
			if (this.settings.operations.includes(op)) wanted.push({ row, op, before, after });
		};
		for (const row of rows) {
			const { before, after } = row;
			if (row.op === 'D' && this.isIgnored(row)) continue;
			if (before && after && !this.changesKey(row)) {
				const watched = this.watchedIndexes;
				if (!watched || this.differ(before, after, watched)) add(row, 'update', before, after);
				continue;
			}
			if (before && !row.keyReused) add(row, 'delete', before, null);
			const isUpdate = row.op === 'U' && row.lookedUp?.movesKey === false;
			if (after) add(row, isUpdate ? 'update' : 'insert', null, after);
		}
		return wanted;
	}

	private isIgnored({ user, applicationUser }: LogRow): boolean {
		return this.settings.ignoreUsers.some((ignored) =>
			[user, applicationUser].some((name) => name !== null && foldName(name) === ignored),
		);
	}

	/** By value: a floating decimal can spell one number in several ways. */
	private differ(before: SqlRow, after: SqlRow, indexes: number[]): boolean {
		return indexes.some(
			(at) =>
				before[at] !== after[at] && this.readers[at](before[at]) !== this.readers[at](after[at]),
		);
	}

	private change(
		row: LogRow,
		op: RowOperation,
		before: JsonRow | null,
		after: JsonRow | null,
	): Change {
		// The delete of a changed key comes before its insert.
		const part = after ? 1 : 0;
		return {
			table: this.selection.table,
			id: `${this.idOf(row.batch)}${row.seq}:${part}`,
			place: this.placeOf(row.batch) + counters(row.seq, part),
			op,
			key: this.keyOf((after ?? before) as JsonRow),
			before: row.lookedUp ? null : before,
			after,
			timestamp: this.timeOf(row.firedAt),
			transactionId: String(row.tx),
			user: row.user,
			applicationUser: row.applicationUser,
		};
	}
}
