import type { Parameter, ResultColumn, SqlType } from './session';

const CODES: Record<string, number[]> = {
	TINYINT: [1],
	SMALLINT: [2],
	INTEGER: [3],
	BIGINT: [4],
	DECIMAL: [5, 76, 81, 82],
	SMALLDECIMAL: [47],
	REAL: [6],
	DOUBLE: [7],
	BOOLEAN: [28],
	VARCHAR: [8, 9, 29, 35],
	NVARCHAR: [10, 11, 30],
	SHORTTEXT: [52],
	ALPHANUM: [55],
	VARBINARY: [12, 13, 33],
	DATE: [14, 63],
	TIME: [15, 64],
	SECONDDATE: [62],
	TIMESTAMP: [16, 61],
	CLOB: [25],
	NCLOB: [26, 32],
	TEXT: [51],
	BINTEXT: [53],
	BLOB: [27, 31],
	ST_GEOMETRY: [74],
	ST_POINT: [75],
	REAL_VECTOR: [96],
	HALF_VECTOR: [97],
};

const NAMES = new Map(
	Object.entries(CODES).flatMap(([name, codes]) => codes.map((code) => [code, name] as const)),
);
const SIZED = new Set(['VARCHAR', 'NVARCHAR', 'SHORTTEXT', 'ALPHANUM', 'VARBINARY']);

/** A floating decimal is announced with this scale, and the digits of its mantissa as its length. */
export const FLOATING = { scale: 32767, decimal: 34, smallDecimal: 16 };

/** The type behind a protocol type code, which both drivers pass on. */
export function wireType(code: number, length: number, scale: number): SqlType {
	const name = NAMES.get(code) ?? `TYPE_${code}`;
	if (name === 'DECIMAL') {
		if (scale !== FLOATING.scale) return { name, length, scale };
		return { name: length === FLOATING.smallDecimal ? 'SMALLDECIMAL' : name };
	}
	return SIZED.has(name) && length > 0 ? { name, length } : { name };
}

/** A column that is calculated has no table. */
export function columnOf(
	name: string,
	type: SqlType,
	[schema, table, column]: Array<string | undefined>,
): ResultColumn {
	if (!schema || !table || !column) return { name, type };
	return { name, type, origin: { table: { schema, name: table }, column } };
}

export function parameterOf(
	name: string | undefined,
	type: SqlType,
	direction: Parameter['direction'],
): Parameter {
	return name ? { name, type, direction } : { type, direction };
}

/** The protocol's function codes, which say what kind of statement HANA took a text for. */
export const StatementKind = {
	isQuery: (code: number): boolean => code === 5 || code === 6,
	isChange: (code: number): boolean => code >= 2 && code <= 4,
	isCall: (code: number): boolean => code === 8 || code === 9,
	isDefinition: (code: number): boolean => code <= 1,
};
