import { captureId } from './capture/names';
import type { TableName } from '../../catalog/table';
import type { ChangeEvent, Operation } from '../../pipeline/event';
import { position, within } from '../../pipeline/position';
import type { SqlRow } from '../../driver/session';
import type { JsonRow } from '../../values/json';
import type { ReadOptions } from '../../values/options';
import { rowReader } from '../../values/read';
import type { Selection } from './selection';

/** One generation of one subscriber's events for one table. */
export interface Stream {
	table: TableName;
	source: string;
	description: string;
	generation: number;
}

/** Picks the key from an image. A table without one gives null. */
export function keyReader({ key }: Selection): (image: JsonRow) => JsonRow | null {
	if (key.length === 0) return () => null;
	const blank: JsonRow = Object.fromEntries(key.map(({ name }) => [name, null]));
	return (image) => {
		const picked = { ...blank };
		for (const { name } of key) picked[name] = image[name];
		return picked;
	};
}

function blankEvent({ table, source, description }: Stream, op: Operation): ChangeEvent {
	return {
		id: '',
		op,
		schema: table.schema,
		table: table.name,
		key: null,
		before: null,
		after: null,
		changed: null,
		timestamp: new Date().toISOString(),
		transactionId: null,
		user: null,
		applicationUser: null,
		source,
		position: '',
		previous: null,
		description,
	};
}

export function markerEvent(stream: Stream, op: 'copyStart' | 'copyEnd'): ChangeEvent {
	const { table, generation } = stream;
	const id = `${captureId(table)}:${generation}:${op}`;
	return { ...blankEvent(stream, op), id, position: position(generation, op) };
}

/** The id rests on the key, since a page that is read again may hold other rows. */
export function snapshotEvents(
	stream: Stream,
	selection: Selection,
	page: { rows: SqlRow[]; partition: number; before: number },
	options: ReadOptions,
): ChangeEvent[] {
	const read = rowReader(selection.columns, options);
	const keyOf = keyReader(selection);
	const blank = blankEvent(stream, 'snapshot');
	const prefix = `${captureId(stream.table)}:${stream.generation}:`;
	const partition = position(stream.generation, 'snapshot', page.partition);
	return page.rows.map((row, index) => {
		const after = read(row);
		const key = keyOf(after);
		const id = prefix + (key ? JSON.stringify(Object.values(key)) : page.before + index);
		return { ...blank, id, key, after, position: within(partition, page.before + index) };
	});
}
