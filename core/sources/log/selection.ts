import { type Shape, type ShapeColumn } from './capture/model';
import { digest } from './capture/names';
import { fullName, type TableName } from '../../catalog/table';
import { HanaError } from '../../driver/error';
import type { Session, SqlRow } from '../../driver/session';
import { InputError } from '../../errors';
import { matchName, qualify, quote } from '../../sql/identifier';
import { isLob } from '../../values/family';
import { clientCondition, whereAll } from '../../sql/condition';
import { describe } from '../../pipeline/schema';
import type { Settings, TableSettings } from './settings';

/** What one subscriber takes from a table of one shape. */
export interface Selection {
	tableName: TableName;
	shape: Shape;
	/** The columns of the events, which always include the key. */
	columns: ShapeColumn[];
	key: ShapeColumn[];
	/** Undefined when every update counts. */
	watched?: ShapeColumn[];
	/** The user's filter and the SAP client. */
	condition?: string;
}

/** Chosen columns that the shape lacks are passed over: the table may have lost them since. */
export function select(
	tableName: TableName,
	shape: Shape,
	table: TableSettings,
	{ sapClient }: Settings,
): Selection {
	const present = (typed: string[]): ShapeColumn[] =>
		typed.flatMap((name) => columnNamed(shape, name) ?? []);
	const keyNames = table.keyColumns.length > 0 ? table.keyColumns : shape.primaryKey;
	const key = [...new Set(keyNames.map((name) => requireColumn(tableName, shape, name)))];
	const chosen = new Set([...key, ...present(table.columns)]);
	const client = clientCondition(
		shape.columns.map(({ name }) => name),
		sapClient,
	);
	return {
		tableName,
		shape,
		key,
		columns: shape.columns.filter((column) => table.columns.length === 0 || chosen.has(column)),
		watched: table.changedColumns.length > 0 ? present(table.changedColumns) : undefined,
		condition: [table.filter, client].filter(Boolean).join(' AND ') || undefined,
	};
}

function columnNamed({ columns }: Shape, typed: string): ShapeColumn | undefined {
	const names = columns.map(({ name }) => name);
	const exact = matchName(typed, names);
	return columns.find(({ name }) => name === exact);
}

function requireColumn(tableName: TableName, shape: Shape, typed: string): ShapeColumn {
	const column = columnNamed(shape, typed);
	if (column) return column;
	throw new InputError(
		`${fullName(tableName)} has no captured column "${typed}"`,
		'Check the table settings. Excluded columns, and TEXT, BINTEXT, spatial, ARRAY and vector columns, are not captured.',
	);
}

/** Changes when rows already delivered would no longer be what the settings ask for. */
export function fingerprintOf(table: TableSettings, settings: Settings): string {
	const { filter, keyColumns, columns } = table;
	return digest([filter, keyColumns, columns.toSorted(), settings.sapClient, settings.runMode]);
}

export const columnList = (columns: ShapeColumn[]): string =>
	columns.map(({ name }) => quote(name)).join(', ');

/** The key of a row that begins with the selection's columns. */
export const keyValues = ({ key, columns }: Selection, row: SqlRow): SqlRow =>
	key.map((column) => row[columns.indexOf(column)]);

/** Finds a mistake in a table's settings without reading a row. */
export async function checkSettings(
	session: Session,
	{ tableName, shape, key }: Selection,
	table: TableSettings,
): Promise<void> {
	for (const name of [...table.columns, ...table.changedColumns])
		requireColumn(tableName, shape, name);
	const lob = key.find(({ type }) => isLob(type));
	if (lob)
		throw new InputError(
			`${lob.name} of ${fullName(tableName)} is a LOB and cannot be a key column`,
		);
	const captured = `(SELECT ${columnList(shape.columns)} FROM ${qualify(tableName)}) AS ${quote(tableName.name)}`;
	for (const condition of [table.filter ?? [], table.partitions].flat()) {
		await session
			.query(`SELECT 1 FROM ${captured} WHERE 1 = 0 AND ${condition}`)
			.catch((error: unknown) => {
				if (!(error instanceof HanaError) || error.kind !== 'sql') throw error;
				throw new InputError(
					`The condition ${condition} does not work on ${fullName(tableName)}: ${error.message}`,
					'It can use the captured columns. A name that is not all upper case needs double quotes.',
				);
			});
	}
}

export function requireKey({ tableName, key }: Selection): void {
	if (key.length > 0) return;
	throw new InputError(
		`${fullName(tableName)} has no primary key, and a full copy needs a key to page by`,
		'Add the table under Table Settings and name its Key Columns.',
	);
}

/** Paging by a key with NULLs or duplicates would skip rows. It reads the whole table. */
export async function checkKey(session: Session, selection: Selection): Promise<void> {
	const { tableName, shape, key, condition } = selection;
	const names = key.map(({ name }) => name);
	if (key.length === 0 || names.toSorted().join() === shape.primaryKey.toSorted().join()) return;
	const isNull = names.map((name) => `${quote(name)} IS NULL`).join(' OR ');
	const { rows } = await session.query(
		`SELECT ${columnList(key)} FROM ${qualify(tableName)}${whereAll([condition])}
		GROUP BY ${columnList(key)} HAVING COUNT(*) > 1 OR ${isNull} LIMIT 1`,
	);
	if (rows.length === 0) return;
	const example = names.map((name, index) => `${name} = ${rows[0][index] ?? 'NULL'}`).join(', ');
	throw new InputError(
		`The Key Columns of ${fullName(tableName)} ${rows[0].includes(null) ? 'hold NULL' : 'have duplicates'}: ${example}`,
		'Choose columns that are never NULL and together identify one row.',
	);
}

export const descriptionOf = ({ columns, key, condition }: Selection, settings: Settings): string =>
	describe({
		columns: columns.map(({ name, type }) => ({ name, type })),
		key: key.map(({ name }) => name),
		values: settings.values,
		origin: { condition, ...(!settings.operations.includes('delete') && { keepsDeleted: true }) },
	});
