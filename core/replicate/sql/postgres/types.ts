import type { SqlType } from '../../../driver/session';
import { InputError } from '../../../errors';
import { isText } from '../capacity';
import {
	likeOf,
	MODIFIER,
	normalSpelling,
	OTHER,
	plain,
	TIMESTAMP_KEY,
	type Spellings,
} from '../spelling';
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

const SPELLINGS: Spellings = [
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
	[
		/^(varchar|character varying|text)$/,
		(length) => (length ? { name: 'NVARCHAR', length } : { name: 'NCLOB' }),
	],
	[/^char(acter)?$/, (length = 1) => ({ name: 'NCHAR', length })],
	[/^bytea$/, plain('BLOB')],
	[/^(uuid|jsonb?)$/, () => OTHER],
];

/** `base` is the type under a domain, as format_type prints it. */
export const typeInCatalog = (base: string): ColumnType => ({
	sql: base,
	like: likeOf(SPELLINGS, base) ?? OTHER,
});

export function parseType(text: string): ColumnType {
	const sql = normalSpelling(text);
	const like = likeOf(SPELLINGS, sql);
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
