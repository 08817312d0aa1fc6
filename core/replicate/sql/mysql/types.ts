import type { SqlType } from '../../../driver/session';
import { InputError } from '../../../errors';
import { familyOf, isLob } from '../../../values/family';
import { likeOf, normalSpelling, OTHER, plain, TIMESTAMP_KEY, type Spellings } from '../spelling';
import type { ColumnType } from '../target';

const FROM_HANA = new Map([
	['TINYINT', 'smallint'],
	['SMALLINT', 'smallint'],
	['INTEGER', 'int'],
	['BIGINT', 'bigint'],
	['REAL', 'float'],
	['DOUBLE', 'double'],
	['BOOLEAN', 'tinyint(1)'],
	['DATE', 'date'],
	['TIME', 'time'],
	['SECONDDATE', 'datetime'],
	['TIMESTAMP', 'datetime(6)'],
]);

/** A longer column is text or blob, which takes nothing of the 65,535 bytes that a row may have. */
const INLINE_LENGTH = 100;
/** The characters of a primary key, and what a column gets that alone would have more. */
const KEY_LENGTH = 768;
const CUT_KEY_LENGTH = 255;
const MAX_SCALE = 30;
/** What text and blob hold for certain. */
const TEXT_LENGTH = 16_383;
const BLOB_LENGTH = 65_535;

/** With places after the point, as in `float(7,2)`, MySQL rounds. */
const float = (name: string) => (_?: number, scale?: number) =>
	scale === undefined ? { name } : OTHER;

/** Where a range is smaller than that of the HANA type, the server refuses what does not fit. */
const SPELLINGS: Spellings = [
	[/^bool(ean)?$/, plain('BOOLEAN')],
	[/^tinyint( unsigned)?$/, (width) => ({ name: width === 1 ? 'BOOLEAN' : 'TINYINT' })],
	[/^(small|medium)int( unsigned)?$/, plain('SMALLINT')],
	[/^int(eger)?( unsigned)?$/, plain('INTEGER')],
	[/^bigint( unsigned)?$/, plain('BIGINT')],
	[
		/^(decimal|numeric)( unsigned)?$/,
		(length = 10, scale = 0) => ({ name: 'DECIMAL', length, scale }),
	],
	[/^float$/, float('REAL')],
	[/^double( precision)?$/, float('DOUBLE')],
	[/^date$/, plain('DATE')],
	[/^time$/, plain('TIME')],
	[/^(datetime|timestamp)$/, (scale = 0) => ({ name: 'TIMESTAMP', scale })],
	[/^varchar$/, (length) => ({ name: 'NVARCHAR', length })],
	[/^char$/, (length = 1) => ({ name: 'NCHAR', length })],
	[/^text$/, () => ({ name: 'NVARCHAR', length: TEXT_LENGTH })],
	[/^(medium|long)text$/, plain('NCLOB')],
	[/^varbinary$/, (length) => ({ name: 'VARBINARY', length })],
	[/^blob$/, () => ({ name: 'VARBINARY', length: BLOB_LENGTH })],
	[/^(medium|long)blob$/, plain('BLOB')],
	[/^json$/, () => OTHER],
];

/** MariaDB prints `int(11)` for an int. */
const DISPLAY_WIDTH = /(?<=^(?:small|medium|big)?int)\(\d+\)/;

export function typeInCatalog(printed: string): ColumnType {
	const sql = printed.replace(DISPLAY_WIDTH, '');
	return { sql, like: likeOf(SPELLINGS, sql) ?? OTHER };
}

export function parseType(text: string): ColumnType {
	const sql = normalSpelling(text);
	const like = likeOf(SPELLINGS, sql);
	if (like) return { sql, like };
	throw new InputError(
		`"${text}" is not a MySQL type that a type override can have`,
		'Use smallint, int, bigint, decimal(p,s), float, double, boolean, date, time, datetime(6), timestamp(6), varchar(n), char(n), text, longtext, varbinary(n), blob, longblob or json.',
	);
}

function stringType(source: SqlType, isKey: boolean): ColumnType {
	const isBinary = familyOf(source) === 'binary';
	const [inline, apart] = isBinary ? ['varbinary', 'blob'] : ['varchar', 'text'];
	const length = (!isLob(source) && source.length) || Infinity;
	if (isKey) return parseType(`${inline}(${length > KEY_LENGTH ? CUT_KEY_LENGTH : length})`);
	if (length <= INLINE_LENGTH) return parseType(`${inline}(${length})`);
	if (length > TEXT_LENGTH) return parseType(`long${apart}`);
	// With the source's length, so that an existing varchar of that length will do.
	return { sql: apart, like: { ...parseType(apart).like, length } };
}

export function typeFor(source: SqlType, isKey: boolean): ColumnType {
	const { name, length, scale } = source;
	if (isKey && name === 'TIMESTAMP') return parseType(TIMESTAMP_KEY);
	// MySQL prints a float with six digits, by which a row cannot be found again.
	if (isKey && name === 'REAL') return parseType('double');
	if (familyOf(source) === 'decimal') {
		// No decimal of MySQL's holds all that a floating one can be, such as a third to 34 digits.
		const fits = name === 'DECIMAL' && scale !== undefined && scale <= MAX_SCALE;
		const asText = isKey ? `varchar(${INLINE_LENGTH})` : 'text';
		return parseType(fits ? `decimal(${length},${scale})` : asText);
	}
	const sql = FROM_HANA.get(name);
	return sql ? parseType(sql) : stringType(source, isKey);
}
