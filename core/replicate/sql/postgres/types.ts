import type { SqlType } from '../../../driver/session';
import { InputError } from '../../../errors';
import { isText } from '../capacity';
import type { ColumnType } from '../target';

const FROM_HANA = new Map([
	['TINYINT', 'smallint'],
	['SMALLINT', 'smallint'],
	['INTEGER', 'integer'],
	['BIGINT', 'bigint'],
	['SMALLDECIMAL', 'numeric'],
	['REAL', 'real'],
	['DOUBLE', 'double precision'],
	['BOOLEAN', 'boolean'],
	['DATE', 'date'],
	['TIME', 'time(0)'],
	['SECONDDATE', 'timestamp(0)'],
	['TIMESTAMP', 'timestamp(6)'],
	['BINARY', 'bytea'],
	['VARBINARY', 'bytea'],
	['BLOB', 'bytea'],
	['CLOB', 'text'],
	['NCLOB', 'text'],
]);

/** Holds `2026-03-01T10:00:00.1234567Z`. As timestamps, two such keys could become one. */
const TIMESTAMP_KEY = 'varchar(28)';

/** A type that HANA lacks. Its values travel as text, and PostgreSQL checks them. */
const OTHER: SqlType = { name: 'OTHER' };

type Like = (size?: number, scale?: number) => SqlType;
const plain =
	(name: string): Like =>
	() => ({ name });
const sized: Like = (length) => (length ? { name: 'NVARCHAR', length } : { name: 'NCLOB' });
const SPELLINGS: Array<[RegExp, Like]> = [
	[/^(smallint|int2)$/, plain('SMALLINT')],
	[/^(integer|int4?)$/, plain('INTEGER')],
	[/^(bigint|int8)$/, plain('BIGINT')],
	[
		/^(numeric|decimal)$/,
		(length, scale = 0) => (length ? { name: 'DECIMAL', length, scale } : { name: 'DECIMAL' }),
	],
	[/^(real|float4)$/, plain('REAL')],
	[/^(double precision|float8)$/, plain('DOUBLE')],
	[/^bool(ean)?$/, plain('BOOLEAN')],
	[/^date$/, plain('DATE')],
	[/^time( without time zone)?$/, plain('TIME')],
	[/^timestamp(tz| with(out)? time zone)?$/, (scale = 6) => ({ name: 'TIMESTAMP', scale })],
	[/^(varchar|character varying|text)$/, sized],
	[/^char(acter)?$/, (length = 1) => ({ name: 'NCHAR', length })],
	[/^bytea$/, plain('BLOB')],
	[/^(uuid|jsonb?)$/, () => OTHER],
];

const MODIFIER = / ?\( ?(\d+) ?(?:, ?(-?\d+) ?)?\)/;

function likeOf(sql: string): SqlType | undefined {
	const [, size, scale] = MODIFIER.exec(sql) ?? [];
	const name = sql.replace(MODIFIER, '');
	const number = (digits?: string) => (digits === undefined ? undefined : Number(digits));
	return SPELLINGS.find(([spelling]) => spelling.test(name))?.[1](number(size), number(scale));
}

/** `base` is the type under a domain, as format_type prints it. */
export const typeInCatalog = (base: string): ColumnType => ({
	sql: base,
	like: likeOf(base) ?? OTHER,
});

export function parseType(text: string): ColumnType {
	const sql = text.trim().toLowerCase().replace(/\s+/g, ' ');
	const like = likeOf(sql);
	if (like) return { sql, like };
	throw new InputError(
		`"${text}" is not a PostgreSQL type that a type override can have`,
		'Use smallint, integer, bigint, numeric(p,s), real, double precision, boolean, date, time, timestamp, timestamptz, varchar(n), char(n), text, bytea, uuid, json or jsonb.',
	);
}

function spell({ name, length, scale }: SqlType, isKey: boolean): string {
	if (name === 'TIMESTAMP' && isKey) return TIMESTAMP_KEY;
	if (name === 'DECIMAL') return scale === undefined ? 'numeric' : `numeric(${length},${scale})`;
	return FROM_HANA.get(name) ?? (isText({ name }) && length ? `varchar(${length})` : 'text');
}

export const typeFor = (source: SqlType, isKey: boolean): ColumnType =>
	parseType(spell(source, isKey));

/** What a parameter is cast to. A cast with a length would cut a long value instead of failing. */
export function castOf({ sql, like }: ColumnType): string {
	return like.name === 'NCHAR' ? 'bpchar' : sql.replace(MODIFIER, '');
}
