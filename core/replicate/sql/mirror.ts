import type { SqlRow, SqlValue } from '../../driver/session';
import { InputError } from '../../errors';
import type { ChangeEvent } from '../../pipeline/event';
import type { JsonRow } from '../../values/json';
import type { NetChange } from '../net';
import { encodeFor, isIn } from './field';
import type { Layout } from './layout';
import type { SqlTarget, TargetColumn } from './target';

/** A net change with its key in the target's form. */
export interface KeyedChange {
	key: SqlRow;
	change: NetChange;
}

export interface RowCounts {
	upserted: number;
	deleted: number;
}

const IN_MILLISECONDS = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** In milliseconds, which every target holds. */
export const timeOf = ({ timestamp }: ChangeEvent): string =>
	IN_MILLISECONDS.test(timestamp) ? timestamp : new Date(timestamp).toISOString();

export function encodeKey({ key: fields, table }: Layout, key: JsonRow): SqlRow {
	return fields.map((field) => {
		const value = encodeFor(key, field, key[field.name]);
		if (value !== null) return value;
		throw new InputError(
			`A change for ${table.name} has no value for the key column ${field.name}: ${JSON.stringify(key)}`,
			'A primary key cannot hold NULL. Choose other Key Columns on the trigger, or filter such rows out there.',
		);
	});
}

/** Brings each key to its last state, inside the caller's transaction. */
export async function writeMirror(
	target: SqlTarget,
	layout: Layout,
	changes: KeyedChange[],
): Promise<RowCounts> {
	const { table, mark } = layout;
	const gone = changes.filter(({ change }) => change.state === 'deleted');
	const live = changes.filter(({ change }) => change.state !== 'deleted');
	// A marked row keeps its last values, whether or not they came in the page that deletes it.
	const batches = batchesOf(layout, mark ? changes.filter(({ change }) => change.row) : live);
	if (mark) {
		const bare = gone.filter(({ change }) => !change.row);
		const rows = bare.map(({ key, change }) => [...key, markOf(layout, change)]);
		await target.update(table, [mark.column], rows);
	} else {
		const cleared = live.filter(({ change }) => inheritsValues(layout, change));
		const keys = [...gone, ...cleared].map(({ key }) => key);
		await target.delete(table, keys);
	}
	for (const { columns, rows } of batches) await target.upsert(table, columns, rows);
	return { upserted: live.length, deleted: gone.length };
}

const markOf = ({ mark }: Layout, { state, last }: NetChange): SqlValue =>
	mark && state === 'deleted' ? mark.encode(timeOf(last)) : null;

/** Whether an upsert alone would leave values of a deleted row in the row that replaces it. */
function inheritsValues({ table, values }: Layout, { state, row }: NetChange): boolean {
	if (state !== 'recreated') return false;
	const written = values.filter((field) => isIn(row as JsonRow, field));
	return table.key.length + written.length < table.columns.length;
}

/** Rows that hold the same columns can share a statement. */
function batchesOf(layout: Layout, changes: KeyedChange[]) {
	const { values: fields, mark } = layout;
	const batches = new Map<string, { columns: TargetColumn[]; rows: SqlRow[] }>();
	for (const { key, change } of changes) {
		const row = change.row as JsonRow;
		// Made at its full length, since an array that grows takes twice the memory.
		const values: SqlRow = new Array(key.length + fields.length + (mark ? 1 : 0));
		let [count, absent] = [0, ''];
		for (const value of key) values[count++] = value;
		for (let index = 0; index < fields.length; index++) {
			const field = fields[index];
			if (isIn(row, field)) values[count++] = encodeFor(change.key, field, row[field.name]);
			else absent += `${index},`;
		}
		if (mark) values[count++] = markOf(layout, change);
		if (absent) values.length = count;
		const batch = batches.get(absent);
		if (batch) batch.rows.push(values);
		else {
			const present = [...fields.filter((field) => isIn(row, field)), ...(mark ? [mark] : [])];
			batches.set(absent, { columns: present.map(({ column }) => column), rows: [values] });
		}
	}
	return batches.values();
}
