import type { SqlType } from '../../driver/session';
import { InputError } from '../../errors';
import { matchName } from '../../sql/identifier';
import { holds, isText, widens } from './capacity';
import { checkName, columnList, createStatements, tableSql } from './ddl';
import { inCase, mapColumns, renameOf, type Mapping } from '../mapping';
import type { ColumnType, Target, TargetColumn, TargetTable } from './target';

/** The source's columns that a page needs in the target. */
export interface SourceShape {
	table: string;
	/** Empty when the page holds no rows. */
	key: string[];
	columns: string[];
	/** From the source's catalog; nothing for a column that it no longer has. */
	exactType(column: string): SqlType | undefined;
	/** For a new column without an exact type. */
	guessType(column: string): SqlType;
}

/** Where each source column goes. */
export interface Layout {
	table: TargetTable;
	/** The source's names for `table.key`, in its order. */
	key: string[];
	values: Array<{ source: string; column: TargetColumn }>;
	deletedAt?: TargetColumn;
}

export interface LayoutPlan {
	layout: Layout;
	/** The DDL after which the layout is true. */
	statements: string[];
	tableCreated: boolean;
	columnsAdded: string[];
	columnsWidened: string[];
}

/** A target table's name, and the table if it exists. */
interface Location {
	name: string;
	table?: TargetTable;
}

/** In the table and not in the ledger, so that it is gone when someone puts their own table there. */
const CREATED = 'Created by n8n SAP HANA Replicate';
const DELETED_AT: SqlType = { name: 'TIMESTAMP' };

export const isOwnTable = async (target: Target, table: TargetTable): Promise<boolean> =>
	(await target.commentOf(table))?.startsWith(CREATED) ?? false;

/** A name that the user typed may differ in case; the source's own name may not. */
export async function locate(
	target: Target,
	mapping: Mapping,
	sourceTable: string,
): Promise<Location> {
	const typed = renameOf(mapping, sourceTable);
	const name = typed ?? inCase(mapping, sourceTable);
	checkName(target, name, 'Table Renames');
	const table = await target.findTable(name);
	return table && (typed !== undefined || table.name === name)
		? { name: table.name, table }
		: { name };
}

/** The existing column for each name: the exact one, or else one that no other name claims. */
export function matchColumns(
	names: string[],
	table: TargetTable | undefined,
): Array<TargetColumn | undefined> {
	const columns = new Map(table?.columns.map((column) => [column.name, column]));
	const unclaimed = [...columns.keys()].filter((name) => !names.includes(name));
	return names.map((name) => columns.get(name) ?? columns.get(matchName(name, unclaimed) ?? name));
}

/** A column that the page needs. The deleted-at column has no source. */
interface Slot {
	source?: string;
	/** As the table has it, or as it is to be created. */
	column: TargetColumn;
	/** The type that the source or an override calls for, where one is known. */
	wanted?: ColumnType;
}

function slotsFor(
	target: Target,
	mapping: Mapping,
	shape: SourceShape,
	table?: TargetTable,
): Slot[] {
	const { parseType, typeFor } = target.dialect;
	const mapped = mapColumns(mapping, shape.table, shape.columns, shape.key);
	const marks = mapping.deletedAt ? [mapping.deletedAt] : [];
	const existing = matchColumns([...mapped.map(({ name }) => name), ...marks], table);
	const slots = mapped.map(({ source, name, type }, index): Slot => {
		const [exact, isKey] = [shape.exactType(source), shape.key.includes(source)];
		const wanted = type ? parseType(type) : exact && typeFor(exact, isKey);
		if (isKey && exact && wanted && isText(exact) && !isText(wanted.like)) {
			throw new InputError(
				`The key column ${source} of ${shape.table} is text, and as ${wanted.sql} two keys could become one`,
				'Take its entry off Type Overrides.',
			);
		}
		const column = existing[index] ?? {
			name,
			type: wanted ?? typeFor(shape.guessType(source), isKey),
		};
		return { source, column, wanted };
	});
	for (const name of marks) {
		const wanted = typeFor(DELETED_AT, false);
		slots.push({ column: existing[mapped.length] ?? { name, type: wanted }, wanted });
	}
	return slots;
}

function checkNames(target: Target, slots: Slot[], table: string): void {
	const taken = new Map<string, string>();
	for (const { source = 'the deleted-at column', column } of slots) {
		checkName(target, column.name, 'Column Renames');
		if (taken.has(column.name)) {
			throw new InputError(
				`Both ${taken.get(column.name)} and ${source} of ${table} would be written to the column ${column.name}`,
				'Give one of them another name under Column Renames.',
			);
		}
		taken.set(column.name, source);
	}
}

function refuseOtherKey(target: Target, table: TargetTable, key: TargetColumn[]): void {
	if (key.length === table.key.length && key.every((column) => table.key.includes(column))) return;
	const has = table.key.length ? `the primary key (${columnList(table.key)})` : 'no primary key';
	const remedy = table.key.length
		? 'Change its primary key, or drop it and reload the table from the source'
		: `Run ALTER TABLE ${tableSql(target, table.name)} ADD PRIMARY KEY (${columnList(key)})`;
	throw new InputError(
		`The target table ${table.name} has ${has}, but the changes have the key (${columnList(key)})`,
		`${remedy}. Table Renames can also send the changes to another table.`,
	);
}

/** The existing columns that must change type. Only Replicate's own tables are ever widened. */
async function widenings(
	target: Target,
	table: TargetTable,
	slots: Slot[],
): Promise<TargetColumn[]> {
	const narrow = slots.flatMap(({ column, wanted }) =>
		wanted && !holds(column.type.like, wanted.like) ? [{ column, wanted }] : [],
	);
	const own = narrow.length > 0 && (await isOwnTable(target, table));
	return narrow.map(({ column, wanted }) => {
		const wider = { ...column, type: wanted };
		if (own && widens(column.type.like, wanted.like)) return wider;
		throw new InputError(
			`Column ${column.name} of the target table ${table.name} is ${column.type.sql}, which is narrower than the ${wanted.sql} that the source needs`,
			`Change it (${target.dialect.retypeSql(tableSql(target, table.name), wider)}), or leave it out. If you know that the values fit, set its type override to ${column.type.sql}: each value is then checked.`,
		);
	});
}

function layoutOf(table: TargetTable, slots: Slot[]): Layout {
	const columns = new Map(table.columns.map((column) => [column.name, column]));
	const bound = slots.map(({ source, column }) => ({
		source,
		column: columns.get(column.name) ?? column,
	}));
	const sourced = bound.flatMap(({ source, column }) =>
		source === undefined ? [] : [{ source, column }],
	);
	return {
		table,
		key: table.key.flatMap((column) => sourced.find((it) => it.column === column)?.source ?? []),
		values: sourced.filter(({ column }) => !table.key.includes(column)),
		deletedAt: bound.find(({ source }) => source === undefined)?.column,
	};
}

async function planChanges(target: Target, table: TargetTable, slots: Slot[]): Promise<LayoutPlan> {
	const added = slots.map(({ column }) => column).filter((it) => !table.columns.includes(it));
	const widened = await widenings(target, table, slots);
	const latest = (column: TargetColumn) => widened.find((it) => it.name === column.name) ?? column;
	const columns = [...table.columns.map(latest), ...added];
	const sql = tableSql(target, table.name);
	return {
		layout: layoutOf({ name: table.name, columns, key: table.key.map(latest) }, slots),
		statements: [
			...widened.map((column) => target.dialect.retypeSql(sql, column)),
			...added.map((column) => target.dialect.addSql(sql, column)),
		],
		tableCreated: false,
		columnsAdded: added.map(({ name }) => name),
		columnsWidened: widened.map(({ name }) => name),
	};
}

/** Compares what the source needs with what the target has. It changes nothing. */
export async function planLayout(
	target: Target,
	mapping: Mapping,
	shape: SourceShape,
	{ name, table }: Location,
): Promise<LayoutPlan> {
	const slots = slotsFor(target, mapping, shape, table);
	checkNames(target, slots, shape.table);
	const key = shape.key.flatMap((source) => slots.find((it) => it.source === source)?.column ?? []);
	if (table) {
		if (key.length > 0) refuseOtherKey(target, table, key);
		return await planChanges(target, table, slots);
	}
	const created = { name, columns: slots.map(({ column }) => column), key };
	return {
		layout: layoutOf(created, slots),
		statements: createStatements(target, created, CREATED),
		tableCreated: true,
		columnsAdded: [],
		columnsWidened: [],
	};
}
