import type { Table, TableColumn } from '../../../catalog/table';
import type { SqlType } from '../../../driver/session';
import { typeSql } from '../../../sql/type';
import type { Shape, ShapeColumn } from './model';

const FLOATING_DECIMAL_DIGITS = 34;
const SELF_LOGGED = 'REAL DOUBLE BOOLEAN DATE TIME SECONDDATE TIMESTAMP NCLOB CLOB BLOB';

/** Every type that a trigger can copy, with the widest type that holds its values exactly. */
const LOG_TYPES = new Map([
	...SELF_LOGGED.split(' ').map((name) => [name, name] as const),
	...Object.entries({
		BIGINT: 'TINYINT SMALLINT INTEGER BIGINT',
		DECIMAL: 'DECIMAL SMALLDECIMAL',
		'NVARCHAR(5000)': 'NVARCHAR NCHAR SHORTTEXT',
		'VARCHAR(5000)': 'VARCHAR CHAR',
		'ALPHANUM(127)': 'ALPHANUM',
		'VARBINARY(5000)': 'VARBINARY BINARY',
	}).flatMap(([wide, names]) => names.split(' ').map((name) => [name, wide] as const)),
]);

const canCapture = ({ type }: TableColumn): boolean => LOG_TYPES.has(type.name);

/** Wide, so that a writer does not fail between the widening of its column and our repair. */
export function logType(type: SqlType): string {
	if (type.name === 'DECIMAL' && (type.length ?? 0) > FLOATING_DECIMAL_DIGITS) {
		return `DECIMAL(38,${type.scale})`;
	}
	return LOG_TYPES.get(type.name) as string;
}

export const leftOutColumns = (table: Table): string[] =>
	table.columns
		.filter((column) => !canCapture(column))
		.map(({ name, type }) => `${name} (${type.name})`);

/** One column for each slot that any of the shapes uses. */
export const slotsOf = (shapes: Shape[]): ShapeColumn[] => [
	...new Map(shapes.flatMap(({ columns }) => columns.map((one) => [one.slot, one]))).values(),
];

/** The table as it is now. A column keeps its slot while the log's type fits; others get new ones. */
export function shapeFor(table: Table, excluded: string[] = [], earlier: Shape[] = []): Shape {
	const identity = ({ name, type }: ShapeColumn | TableColumn): string =>
		`${logType(type)} ${name}`;
	const slots = new Map(slotsOf(earlier).map((column) => [identity(column), column.slot]));
	let used = slots.size;
	const columns = table.columns
		.filter((column) => canCapture(column) && !excluded.includes(column.name))
		.map((column) => ({
			name: column.name,
			type: column.type,
			slot: slots.get(identity(column)) ?? ++used,
		}));
	return { columns, primaryKey: table.primaryKey };
}

/** The columns whose new type is not the log's, so that the old triggers convert their values. */
export const convertedColumns = (before: Shape, after: Shape): string[] =>
	after.columns
		.filter(({ name, slot }) =>
			before.columns.some((old) => old.name === name && old.slot !== slot),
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
