import type { SqlType } from '../driver/session';

/** Types whose values are converted in the same way. */
export type Family =
	| 'integer'
	| 'decimal'
	| 'float'
	| 'boolean'
	| 'date'
	| 'time'
	| 'timestamp'
	| 'text'
	| 'binary'
	| 'spatial';

const MEMBERS: Array<[Family, string[]]> = [
	['integer', ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT']],
	['decimal', ['DECIMAL', 'SMALLDECIMAL']],
	['float', ['REAL', 'DOUBLE']],
	['boolean', ['BOOLEAN']],
	['date', ['DATE']],
	['time', ['TIME']],
	['timestamp', ['SECONDDATE', 'TIMESTAMP']],
	['binary', ['BINARY', 'VARBINARY', 'BLOB', 'REAL_VECTOR', 'HALF_VECTOR']],
	['spatial', ['ST_GEOMETRY', 'ST_POINT']],
];
const FAMILIES = new Map(MEMBERS.flatMap(([family, names]) => names.map((name) => [name, family])));
const LOBS = new Set(['BLOB', 'CLOB', 'NCLOB', 'TEXT', 'BINTEXT']);

export const familyOf = ({ name }: SqlType): Family => FAMILIES.get(name) ?? 'text';

export const typeNamesOf = (family: Family): string[] =>
	MEMBERS.find(([one]) => one === family)?.[1] ?? [];

/** LOBs have no length, and cannot be compared, sorted or used as keys. */
export const isLob = ({ name }: SqlType): boolean => LOBS.has(name);

export const isNumeric = (type: SqlType): boolean =>
	['integer', 'decimal', 'float'].includes(familyOf(type));

export const isDated = (type: SqlType): boolean => ['date', 'timestamp'].includes(familyOf(type));
