import type { ShapeColumn } from './capture/model';
import type { ChangeEvent, Operation } from '../../pipeline/event';
import { position, within } from '../../pipeline/position';
import type { SqlRow, SqlValue } from '../../driver/session';
import type { JsonRow } from '../../values/json';
import { rowReader, valueReader } from '../../values/read';
import type { LogRow } from './logRows';
import { keyReader, type Stream } from './rowEvents';
import type { Selection } from './selection';
import type { Settings } from './settings';

/** Neighbouring rows mostly share their batch and their millisecond. */
function rememberLast<In>(make: (input: In) => string): (input: In) => string {
	let last: { input: In; output: string } | undefined;
	return (input) => {
		if (last === undefined || last.input !== input) last = { input, output: make(input) };
		return last.output;
	};
}

/** Turns log rows of one shape into events. */
export class LogEvents {
	private readonly keyOf: (image: JsonRow) => JsonRow | null;
	private readonly readers: Array<(value: SqlValue) => unknown>;
	private readonly keyIndexes: number[];
	private readonly watchedIndexes?: number[];
	private readonly timeOf = rememberLast(
		valueReader({ name: 'TIMESTAMP' }) as (at: string) => string,
	);
	private readonly idOf = rememberLast((batch: number) => `${this.stream.epoch}:${batch}:`);
	private readonly positionOf = rememberLast((batch: number) =>
		position(this.stream.generation, 'changes', batch),
	);

	/** `columns` are those of the rows' images. */
	constructor(
		private readonly stream: Stream & { epoch: string },
		private readonly selection: Selection,
		columns: ShapeColumn[],
		private readonly settings: Settings,
	) {
		this.keyOf = keyReader(selection);
		this.readers = columns.map(({ type }) => valueReader(type));
		this.keyIndexes = selection.key.map((column) => columns.indexOf(column));
		this.watchedIndexes = selection.watched?.map((column) => columns.indexOf(column));
	}

	changesKey({ before, after }: LogRow): boolean {
		return before !== null && after !== null && this.differ(before, after, this.keyIndexes);
	}

	eventsOf(rows: LogRow[]): ChangeEvent[] {
		const events: ChangeEvent[] = [];
		// One reader for each page, or an idle trigger would hold on to the values that it shares.
		const read = rowReader(this.selection.columns, this.settings.values);
		const add = (row: LogRow, op: Operation, before: SqlRow | null, after: SqlRow | null): void => {
			if (!this.settings.operations.includes(op)) return;
			events.push(this.event(row, op, before && read(before), after && read(after)));
		};
		for (const row of rows) {
			const { before, after } = row;
			if (before && after && !this.changesKey(row)) {
				const watched = this.watchedIndexes;
				if (!watched || this.differ(before, after, watched)) add(row, 'update', before, after);
				continue;
			}
			if (before && !row.keyReused) add(row, 'delete', before, null);
			if (after) add(row, 'insert', null, after);
		}
		return events;
	}

	/** By value: a floating decimal can spell one number in several ways. */
	private differ(before: SqlRow, after: SqlRow, indexes: number[]): boolean {
		return indexes.some(
			(at) =>
				before[at] !== after[at] && this.readers[at](before[at]) !== this.readers[at](after[at]),
		);
	}

	private event(
		row: LogRow,
		op: Operation,
		before: JsonRow | null,
		after: JsonRow | null,
	): ChangeEvent {
		const { table, source, description } = this.stream;
		// The delete of a changed key comes before its insert.
		const part = after ? 1 : 0;
		return {
			id: `${this.idOf(row.batch)}${row.seq}:${part}`,
			op,
			schema: table.schema,
			table: table.name,
			key: this.keyOf((after ?? before) as JsonRow),
			before,
			after,
			changed: before && after && this.changed(before, after),
			timestamp: this.timeOf(row.firedAt),
			transactionId: String(row.tx),
			user: row.user,
			applicationUser: row.applicationUser,
			source,
			previous: null,
			description,
			position: within(within(this.positionOf(row.batch), row.seq), part),
		};
	}

	private changed(before: JsonRow, after: JsonRow): string[] {
		const names: string[] = [];
		for (const { name } of this.selection.columns)
			if (before[name] !== after[name]) names.push(name);
		return names;
	}
}
