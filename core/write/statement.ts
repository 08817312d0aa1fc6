import type { Table, TableColumn } from '../catalog/table';
import type { SqlRow, SqlValue } from '../driver/session';
import { columnList, qualify, quote } from '../sql/identifier';
import { typeSql } from '../sql/type';

/** One row's values, in the order of the target's columns. `undefined`: the row does not mention it. */
export type Cells = Array<SqlValue | undefined>;

/** `insertNew` inserts only the rows whose key is not in the table. */
export type Action = 'insert' | 'insertNew' | 'upsert' | 'update' | 'delete';

export interface Target {
	table: Table;
	/** The table's columns that the rows hold, keys included. */
	columns: TableColumn[];
	/** Names of the columns that identify a row. Every row has a value for each. */
	keys: string[];
}

/** A column as one statement uses it. */
export interface BoundColumn {
	column: TableColumn;
	/** Its place in a row's cells. */
	at: number;
	key: boolean;
	/** Some of the statement's rows do not mention it. */
	sparse: boolean;
}

export interface BulkStatement {
	sql: string;
	bind(cells: Cells): SqlRow;
}

// HANA binds CAST(? AS <LOB or geometry>) as a string, which would damage bytes and bound the
// size. Columns of the types not listed take a bare parameter where they are assigned.
const CASTABLE =
	/^(BOOLEAN|(TINY|SMALL|BIG)INT|INTEGER|(SMALL)?DECIMAL|REAL|DOUBLE|N?VARCHAR|VARBINARY|(SECOND)?DATE|TIME(STAMP)?)$/;

export const hasDefault = (column: TableColumn): boolean =>
	column.defaultValue !== undefined || column.generated === 'byDefault';

/** Whether rows that omit the column need a statement of their own, which does not list it. */
export function needsOwnStatement(action: Action, column: TableColumn): boolean {
	const inserts = action !== 'update' && action !== 'delete';
	const updates = action === 'update' || action === 'upsert';
	return (inserts && hasDefault(column)) || (updates && !CASTABLE.test(column.type.name));
}

/** Hands out parameter markers, and remembers what each one takes from a row. */
class Markers {
	/** A cell's value or, with `flag`, whether the row mentions it. */
	private readonly sources: Array<{ at: number; flag: boolean }> = [];

	value({ at }: BoundColumn): string {
		this.sources.push({ at, flag: false });
		return '?';
	}

	typed(slot: BoundColumn): string {
		return `CAST(${this.value(slot)} AS ${typeSql(slot.column.type)})`;
	}

	mentioned({ at }: BoundColumn): string {
		this.sources.push({ at, flag: true });
		return 'CAST(? AS TINYINT)';
	}

	/** Once all markers are out. A full row whose cells are in their order needs no copy. */
	binder(): BulkStatement['bind'] {
		const { sources } = this;
		const inOrder = sources.every(({ at, flag }, index) => at === index && !flag);
		return (cells) =>
			inOrder && cells.length === sources.length && !cells.includes(undefined)
				? (cells as SqlRow)
				: sources.map(({ at, flag }) =>
						flag ? Number(cells[at] !== undefined) : (cells[at] ?? null),
					);
	}
}

const nameOf = (slot: BoundColumn): string => quote(slot.column.name);
const namesOf = (slots: BoundColumn[]): string => columnList(slots.map(({ column }) => column));
const writable = (slots: BoundColumn[]): BoundColumn[] =>
	slots.filter((s) => s.column.generated !== 'always');
const assigned = (slots: BoundColumn[]): BoundColumn[] => writable(slots).filter(({ key }) => !key);

function valuesSql(slots: BoundColumn[], markers: Markers): string {
	return `(${namesOf(slots)}) VALUES (${slots.map((slot) => markers.value(slot)).join(', ')})`;
}

function whereSql(slots: BoundColumn[], markers: Markers): string {
	const keys = slots.filter(({ key }) => key);
	return keys.map((slot) => `${nameOf(slot)} = ${markers.value(slot)}`).join(' AND ');
}

function updateSql(table: Table, slots: BoundColumn[], markers: Markers): string {
	const changes = assigned(slots).map((slot) => {
		const name = nameOf(slot);
		if (!slot.sparse) return `${name} = ${markers.value(slot)}`;
		return `${name} = CASE WHEN ${markers.mentioned(slot)} = 1 THEN ${markers.typed(slot)} ELSE ${name} END`;
	});
	return `UPDATE ${qualify(table)} SET ${changes.join(', ')} WHERE ${whereSql(slots, markers)}`;
}

function mergeSql(table: Table, slots: BoundColumn[], markers: Markers, update: boolean): string {
	const inSource = (slot: BoundColumn): boolean => CASTABLE.test(slot.column.type.name);
	const value = (slot: BoundColumn): string =>
		inSource(slot) ? `S."V${slot.at}"` : markers.value(slot);
	const source = slots.filter(inSource).map((slot) => {
		const given = `${markers.typed(slot)} AS "V${slot.at}"`;
		return update && slot.sparse ? `${given}, ${markers.mentioned(slot)} AS "M${slot.at}"` : given;
	});
	const on = slots.filter(({ key }) => key).map((slot) => `T.${nameOf(slot)} = ${value(slot)}`);
	const changes = (update ? assigned(slots) : []).map((slot) => {
		const own = `T.${nameOf(slot)}`;
		if (!slot.sparse) return `${own} = ${value(slot)}`;
		return `${own} = CASE WHEN S."M${slot.at}" = 1 THEN ${value(slot)} ELSE ${own} END`;
	});
	const inserted = writable(slots);
	return [
		`MERGE INTO ${qualify(table)} AS T USING (SELECT ${source.join(', ') || '1 AS "ONE"'} FROM SYS.DUMMY) AS S`,
		`ON ${on.join(' AND ')}`,
		...(changes.length > 0 ? [`WHEN MATCHED THEN UPDATE SET ${changes.join(', ')}`] : []),
		`WHEN NOT MATCHED THEN INSERT (${namesOf(inserted)}) VALUES (${inserted.map(value).join(', ')})`,
	].join(' ');
}

/** SAP's reference has UPSERT reset the columns that it does not list, so it takes whole rows only. */
function isWholeRow({ columns, primaryKey }: Table, slots: BoundColumn[]): boolean {
	return (
		slots.length === columns.length &&
		slots.every(
			({ column, key, sparse }) =>
				!sparse && column.generated !== 'always' && key === primaryKey.includes(column.name),
		)
	);
}

function sqlFor(action: Action, table: Table, slots: BoundColumn[], markers: Markers): string {
	switch (action) {
		case 'insert':
			return `INSERT INTO ${qualify(table)} ${valuesSql(writable(slots), markers)}`;
		case 'insertNew':
			return mergeSql(table, slots, markers, false);
		case 'upsert':
			return isWholeRow(table, slots)
				? `UPSERT ${qualify(table)} ${valuesSql(slots, markers)} WITH PRIMARY KEY`
				: mergeSql(table, slots, markers, true);
		case 'update':
			return updateSql(table, slots, markers);
		case 'delete':
			return `DELETE FROM ${qualify(table)} WHERE ${whereSql(slots, markers)}`;
	}
}

export function bulkStatement(action: Action, table: Table, slots: BoundColumn[]): BulkStatement {
	const markers = new Markers();
	return { sql: sqlFor(action, table, slots, markers), bind: markers.binder() };
}
