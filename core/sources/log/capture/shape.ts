import type { Table, TableColumn } from '../../../catalog/table';
import type { SqlType } from '../../../driver/session';
import { foldName } from '../../../sql/identifier';
import { typeSql } from '../../../sql/type';
import { familyOf, typeNamesOf } from '../../../values/family';
import { isDelivered } from '../../table/readable';
import { loggedColumns, type Shape, type ShapeColumn } from './model';

const FLOATING_DECIMAL_DIGITS = 34;

/** The types of text and bytes that a trigger can copy, each with the widest of its kind. */
const WIDEST = new Map(
	Object.entries({
		'NVARCHAR(5000)': 'NVARCHAR NCHAR SHORTTEXT',
		'VARCHAR(5000)': 'VARCHAR CHAR',
		'ALPHANUM(127)': 'ALPHANUM',
		'VARBINARY(5000)': 'VARBINARY BINARY',
		NCLOB: 'NCLOB',
		CLOB: 'CLOB',
		BLOB: 'BLOB',
	}).flatMap(([wide, names]) => names.split(' ').map((name) => [name, wide] as const)),
);

/** Wide, so that a writer does not fail between the widening of its column and our repair. */
export function logType(type: SqlType): string {
	const family = familyOf(type);
	if (family === 'integer') return 'BIGINT';
	if (family !== 'decimal') return WIDEST.get(type.name) ?? type.name;
	return (type.length ?? 0) > FLOATING_DECIMAL_DIGITS ? `DECIMAL(38,${type.scale})` : 'DECIMAL';
}

/** A log type without its size. */
export const logTypeName = (type: SqlType): string => logType(type).split('(')[0];

/** The same in SQL, for a row of SYS.TABLE_COLUMNS. */
export const LOG_TYPE_NAME_SQL = `CASE "DATA_TYPE_NAME" ${[
	...typeNamesOf('integer'),
	...typeNamesOf('decimal'),
	...WIDEST.keys(),
]
	.map((name) => `WHEN '${name}' THEN '${logTypeName({ name })}'`)
	.join(' ')} ELSE "DATA_TYPE_NAME" END`;

/** One column for each slot that any of the shapes writes to. */
export const slotsOf = (shapes: Shape[]): ShapeColumn[] => [
	...new Map(shapes.flatMap(loggedColumns).map((one) => [one.slot, one])).values(),
];

/** The table as it is now. A column keeps its slot while the log's type fits; others get new ones. */
export function shapeFor(table: Table, excluded: string[] = [], earlier: Shape[] = []): Shape {
	const identity = ({ name, type }: ShapeColumn | TableColumn): string =>
		`${logType(type)} ${name}`;
	const slots = new Map(
		earlier.flatMap(({ columns }) => columns.map((column) => [identity(column), column.slot])),
	);
	let used = slots.size;
	const columns = table.columns
		.filter((column) => isDelivered(column) && !excluded.includes(column.name))
		.map((column) => ({
			name: column.name,
			type: column.type,
			slot: slots.get(identity(column)) ?? ++used,
		}));
	return { columns, primaryKey: table.primaryKey };
}

/** The shape with only its primary key and `logged` in the log. Undefined leaves every column in. */
export function narrowed(shape: Shape, logged?: string[]): Shape {
	if (!logged) return shape;
	const unlogged = shape.columns
		.map(({ name }) => name)
		.filter((name) => !shape.primaryKey.includes(name) && !logged.includes(foldName(name)));
	return unlogged.length > 0 ? { ...shape, unlogged } : shape;
}

/** Whether the triggers of one shape write what those of the other would. */
export function logsAlike(one: Shape, other: Shape): boolean {
	const logged = (shape: Shape): Shape => ({ ...shape, columns: loggedColumns(shape) });
	return differences(logged(one), logged(other)).length === 0;
}

/** The logged columns whose new type is not the log's, so that the old triggers convert their values. */
export const convertedColumns = (before: Shape, after: Shape): string[] =>
	after.columns
		.filter(({ name, slot }) =>
			loggedColumns(before).some((old) => old.name === name && old.slot !== slot),
		)
		.map(({ name }) => name);

/** What changed, in words. Empty when nothing did. */
export function differences(before: Shape, after: Shape): string[] {
	const typesOf = ({ columns }: Shape): Map<string, string> =>
		new Map(columns.map(({ name, type }) => [name, typeSql(type)]));
	const [old, now] = [typesOf(before), typesOf(after)];
	const found: string[] = [];
	for (const [name, type] of now) {
		const was = old.get(name);
		if (was === undefined) found.push(`column ${name} was added`);
		else if (was !== type) found.push(`column ${name} changed from ${was} to ${type}`);
	}
	for (const name of old.keys()) if (!now.has(name)) found.push(`column ${name} was removed`);
	if (before.primaryKey.join() !== after.primaryKey.join()) found.push('the primary key changed');
	return found;
}
