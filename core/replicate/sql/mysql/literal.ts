import type { SqlRow, SqlValue } from '../../../driver/session';
import { enclose } from '../../../sql/identifier';
import { isNumeric } from '../../../values/family';
import type { TargetColumn } from '../target';

const SPECIAL = /['\\\0]/;
const ESCAPES: Record<string, string> = { "'": "''", '\\': '\\\\', '\0': '\\0' };
const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;

export const quote = (name: string): string => enclose(name, '`');

/** A quote is doubled, so that no SQL mode lets a text end early. */
export function literal(value: SqlValue): string {
	if (typeof value === 'string') {
		return `'${SPECIAL.test(value) ? value.replace(/['\\\0]/g, (it) => ESCAPES[it]) : value}'`;
	}
	return Buffer.isBuffer(value) ? `X'${value.toString('hex')}'` : String(value);
}

/** In quotes, a long number would be compared as a double, and so equal its neighbours. */
const numberLiteral = (value: SqlValue): string =>
	typeof value === 'string' && NUMBER.test(value) ? value : literal(value);

export const literalFor = ({ type }: TargetColumn): typeof literal =>
	isNumeric(type.like) ? numberLiteral : literal;

/** Writes a row's first values, those of these columns, in brackets. */
export function tupleOf(columns: TargetColumn[]): (row: SqlRow) => string {
	const literals = columns.map(literalFor);
	return (row) => `(${literals.map((write, at) => write(row[at])).join()})`;
}

/** Not `?`, which a name may hold. No name or literal holds a NUL. */
export const parameter = (number: number): string => `\0${number}\0`;

export const bind = (sql: string, values: SqlRow = []): string =>
	sql.replace(/\0(\d+)\0/g, (_, number: string) => literal(values[Number(number) - 1]));
