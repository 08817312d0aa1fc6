import type { Table, TableColumn } from '../catalog/table';
import type { SqlType } from '../driver/session';
import { familyOf, isLob } from '../values/family';
import { valueWriter } from '../values/write';
import type { WriteOptions } from '../values/options';
import { defaultSql } from './columnDefinition';
import { alterColumnSql } from './ddl';
import type { ColumnDefinition } from './ddl';
import { LONGEST_TEXT, unlessRefused } from './infer';

const MAX_PRECISION = 38;
const INTEGER_DIGITS = new Map([
	['TINYINT', 3],
	['SMALLINT', 5],
	['INTEGER', 10],
	['BIGINT', 19],
]);

/** Every DECIMAL with at least these digits before and after the point, smallest first. */
function* decimals(whole: number, scale: number): Generator<SqlType> {
	for (let length = whole + scale; length <= MAX_PRECISION; length++) {
		for (let places = scale; places <= length - whole; places++) {
			yield { name: 'DECIMAL', length, scale: places };
		}
	}
}

function sized(name: string, lob: string, least: number, values: unknown[]): SqlType {
	const write = valueWriter({ name: lob });
	const lengths = values.map(
		(value) => (unlessRefused(write, value) as string | undefined)?.length ?? 0,
	);
	const length = lengths.reduce((a, b) => Math.max(a, b), least);
	return length > LONGEST_TEXT ? { name: lob } : { name, length };
}

/** Types that hold all that this one does, narrowest first. */
function widerTypes(type: SqlType, values: unknown[]): SqlType[] {
	switch (familyOf(type)) {
		case 'text':
			return [sized('NVARCHAR', 'NCLOB', type.length ?? 0, values)];
		case 'binary':
			return [sized('VARBINARY', 'BLOB', type.length ?? 0, values)];
		case 'integer': {
			const digits = INTEGER_DIGITS.get(type.name) ?? 0;
			const integers = [...INTEGER_DIGITS].filter(([, more]) => more > digits);
			return [...integers.map(([name]) => ({ name })), ...decimals(digits, 0)];
		}
		case 'decimal':
			if (type.scale === undefined) return [{ name: 'DECIMAL' }];
			return [...decimals((type.length ?? MAX_PRECISION) - type.scale, type.scale)];
		case 'float':
			return [{ name: 'DOUBLE' }, { name: 'DECIMAL' }];
		case 'date':
		case 'timestamp':
			return [{ name: 'TIMESTAMP' }];
		default:
			return [];
	}
}

function holds(type: SqlType, values: unknown[], options: WriteOptions): boolean {
	const write = valueWriter(type, options);
	const refused = values.findIndex((value) => unlessRefused(write, value) === undefined);
	// A value that one candidate refused is the likeliest to rule out the next.
	if (refused > 0) [values[0], values[refused]] = [values[refused], values[0]];
	return refused < 0;
}

/** The column with another type. An ALTER that left out its default or NOT NULL might drop them. */
export function retyped(column: TableColumn, type: SqlType): ColumnDefinition {
	const { name, nullable, defaultValue, comment } = column;
	const fallback = unlessRefused((value) => defaultSql(value, type), defaultValue);
	return { name, type, nullable, defaultSql: fallback, comment };
}

/** The ALTER after which the column takes all these values, if there is one. */
export function wideningSql(
	table: Table,
	column: TableColumn,
	refused: unknown[],
	options: WriteOptions,
): string | undefined {
	const values = [...new Set(refused)];
	const type = widerTypes(column.type, values).find((wider) => holds(wider, values, options));
	if (!type || (isLob(type) && table.primaryKey.includes(column.name))) return undefined;
	return alterColumnSql(table, retyped(column, type));
}
