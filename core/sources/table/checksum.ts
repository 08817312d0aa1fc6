import type { SqlType } from '../../driver/session';
import { familyOf, isLob } from '../../values/family';

/**
 * How one kind of database hashes rows. Equal values should give the same text in all of them:
 * where they do not, the row is only fetched in vain. Different values must never give the same.
 */
export interface HashDialect {
	/**
	 * A value as text, or null. Numbers are `-1.5`, without padding; floats as `floatParts` says;
	 * booleans `1` and `0`; binary values upper-case hex; dates and times `2026-03-01`, `13:14:15`
	 * and `2026-03-01 13:14:15.1234567`. The empty date is null.
	 */
	text(value: string, type: SqlType): string;
	/** The SHA-256 of the texts' UTF-8, with a `|` after each, in upper-case hex. MySQL has no MD5. */
	digest(texts: string[]): string;
	/** 15 hex digits as a number whose sums cannot overflow. */
	number(hex: string): string;
}

/** HANA may cut a longer LOB when it converts it. */
export const HASHED_LOB_LENGTH = 5000;

/** Never null, and free of the `|` that parts the fields. */
export const hashField = (text: string): string =>
	`COALESCE(REPLACE(REPLACE(${text}, '~', '~~'), '|', '~!'), '~0')`;

/**
 * A double that is not 0 as a whole number and a power of two, which is exact where printed digits
 * are not. `two` is 2 as a double. The half keeps the rounding of LN away from powers of two.
 */
export function floatParts(value: string, two: string): { digits: string; exponent: string } {
	const exponent = `GREATEST(LEAST(FLOOR(LN(ABS(${value})) / LN(${two}) + 0.5), 1023), -1022)`;
	return { digits: `${value} / POWER(${two}, ${exponent}) * POWER(${two}, 54)`, exponent };
}

function floatText(value: string): string {
	const { digits, exponent } = floatParts(`NULLIF(TO_DOUBLE(${value}), 0)`, 'TO_DOUBLE(2)');
	const parts = `TO_NVARCHAR(TO_BIGINT(${digits})) || 'p' || TO_NVARCHAR(TO_INTEGER(${exponent}))`;
	return `CASE WHEN ${value} = 0 THEN '0' ELSE ${parts} END`;
}

function decimalText(value: string, { scale }: SqlType): string {
	const text = `TO_NVARCHAR(${value})`;
	const trimmed = `RTRIM(RTRIM(${text}, '0'), '.')`;
	if (scale !== undefined) return scale > 0 ? trimmed : text;
	const hasFraction = `${text} LIKE '%.%' AND UPPER(${text}) NOT LIKE '%E%'`;
	return `CASE WHEN ${hasFraction} THEN ${trimmed} ELSE ${text} END`;
}

const momentText = (value: string, format: string): string =>
	`NULLIF(TO_NVARCHAR(${value}, '${format}'), '')`;

export const hanaHash: HashDialect = {
	text(value, type) {
		switch (familyOf(type)) {
			case 'decimal':
				return decimalText(value, type);
			case 'float':
				return floatText(value);
			case 'boolean':
				return `CASE WHEN ${value} = TRUE THEN '1' WHEN ${value} = FALSE THEN '0' END`;
			case 'date':
				return momentText(value, 'YYYY-MM-DD');
			case 'timestamp':
				return momentText(`TO_TIMESTAMP(${value})`, 'YYYY-MM-DD HH24:MI:SS.FF7');
			case 'binary':
				return `BINTOHEX(${isLob(type) ? `TO_BINARY(${value})` : value})`;
			default:
				return `TO_NVARCHAR(${value})`;
		}
	},
	// An argument for each column, since HANA limits how deeply `||` may nest.
	digest: (texts) =>
		`BINTOHEX(HASH_SHA256(${texts.map((it) => `TO_BINARY(${it} || '|')`).join(', ')}))`,
	number: (hex) => `TO_DECIMAL(HEXTONUM(${hex}), 38, 0)`,
};
