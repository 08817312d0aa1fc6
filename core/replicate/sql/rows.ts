import type { ChangeEvent } from '../../pipeline/event';
import type { NetChange } from '../net';
import type { SqlRow, SqlValue } from '../../driver/session';
import { InputError, messageOf } from '../../errors';
import type { Json, JsonRow } from '../../values/json';
import type { Layout } from './layout';
import type { Losses, Target, TargetColumn } from './target';

/** A net change with its key in the target's form. */
export interface KeyedChange {
	key: SqlRow;
	last: ChangeEvent;
	change: NetChange;
}

interface Field {
	source: string;
	column: TargetColumn;
	encode(value: Json): SqlValue;
}

/** Rows that hold the same columns, and so can share a statement. */
interface Batch {
	columns: TargetColumn[];
	rows: SqlRow[];
}

/** Writes net changes to one table, inside the caller's transaction. */
export class RowWriter {
	private readonly keyFields: Field[];
	private readonly valueFields: Field[];
	private readonly mark?: Field;

	constructor(
		private readonly target: Target,
		private readonly layout: Layout,
		losses: Losses,
	) {
		const field = (source: string, column: TargetColumn, isKey = false): Field => ({
			source,
			column,
			encode: target.dialect.codec(column, isKey, losses).encode,
		});
		this.keyFields = layout.table.key.map((column, at) => field(layout.key[at], column, true));
		this.valueFields = layout.values.map(({ source, column }) => field(source, column));
		this.mark = layout.deletedAt && field('timestamp', layout.deletedAt);
	}

	keyed(change: NetChange): KeyedChange {
		const key = this.keyFields.map((field) => {
			const value = this.encode(field, change.key[field.source], change);
			if (value !== null) return value;
			throw new InputError(
				`A change to ${change.last.table} has no value for the key column ${field.source}: ${JSON.stringify(change.key)}`,
				'A primary key cannot hold NULL. Choose other Key Columns on the trigger, or filter such rows out there.',
			);
		});
		return { key, last: change.last, change };
	}

	async write(changes: KeyedChange[]): Promise<{ upserted: number; deleted: number }> {
		const { target, mark } = this;
		const { table } = this.layout;
		const gone = changes.filter(({ change }) => change.state === 'deleted');
		const live = changes.filter(({ change }) => change.state !== 'deleted');
		// A marked row keeps its last values, whether or not they came in the page that deletes it.
		const batches = this.batches(mark ? changes.filter(({ change }) => change.row) : live);
		if (mark) {
			const bare = gone.filter(({ change }) => !change.row);
			const rows = bare.map(({ key, change }) => [...key, this.markOf(mark, change)]);
			await target.update(table, [mark.column], rows);
		} else {
			const cleared = live.filter(({ change }) => this.inheritsValues(change));
			await target.delete(
				table,
				[...gone, ...cleared].map(({ key }) => key),
			);
		}
		for (const { columns, rows } of batches) await target.upsert(table, columns, rows);
		return { upserted: live.length, deleted: gone.length };
	}

	/** Whether an upsert alone would leave values of a deleted row in the row that replaces it. */
	private inheritsValues({ state, row }: NetChange): boolean {
		if (state !== 'recreated') return false;
		const { columns, key } = this.layout.table;
		const written = this.valueFields.filter(({ source }) => has(row as JsonRow, source));
		return key.length + written.length < columns.length;
	}

	private batches(changes: KeyedChange[]): Batch[] {
		const batches = new Map<string, Batch>();
		for (const { key, change } of changes) {
			const row = change.row as JsonRow;
			const values = key.slice();
			let absent = '';
			this.valueFields.forEach((field, index) => {
				if (has(row, field.source)) values.push(this.encode(field, row[field.source], change));
				else absent += `${index},`;
			});
			if (this.mark) values.push(this.markOf(this.mark, change));
			const batch = batches.get(absent);
			if (batch) batch.rows.push(values);
			else batches.set(absent, { columns: this.columnsIn(row), rows: [values] });
		}
		return [...batches.values()];
	}

	private columnsIn(row: JsonRow): TargetColumn[] {
		const present = this.valueFields.filter(({ source }) => has(row, source));
		return [...present, ...(this.mark ? [this.mark] : [])].map(({ column }) => column);
	}

	private markOf(mark: Field, change: NetChange): SqlValue {
		return change.state === 'deleted' ? this.encode(mark, deletedAtOf(change.last), change) : null;
	}

	private encode({ column, encode }: Field, value: Json, { key }: NetChange): SqlValue {
		try {
			return encode(value);
		} catch (error) {
			throw misfit(error, key, column, this.layout.table.name);
		}
	}
}

function misfit(error: unknown, key: JsonRow, column: TargetColumn, table: string): InputError {
	return new InputError(
		`The row ${JSON.stringify(key)} does not fit column ${column.name} (${column.type.sql}) of ${table}: ${messageOf(error)}`,
		'Nothing of this page was applied. Give the target column a type that holds the value, or leave the column out.',
	);
}

const has = (row: JsonRow, name: string): boolean =>
	Object.hasOwn(row, name) && row[name] !== undefined;

/** In milliseconds, which every target holds. */
export const deletedAtOf = (event: ChangeEvent): string => new Date(event.timestamp).toISOString();
