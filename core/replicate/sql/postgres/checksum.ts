import { floatParts, type HashDialect } from '../../../sources/table/checksum';
import { familyOf } from '../../../values/family';

function floatText(value: string): string {
	const { digits, exponent } = floatParts(`${value}::float8`, '2::float8');
	return `CASE WHEN ${value} = 0 THEN '0' WHEN abs(${value}) >= 'Infinity' THEN ${value}::text
		ELSE (${digits})::bigint || 'p' || ${exponent}::int END`;
}

/** How a key holds HANA's empty date. */
const unlessEmpty = (value: string): string => `NULLIF(${value}::text, '-infinity')`;

export const postgresHash: HashDialect = {
	text(value, type) {
		switch (familyOf(type)) {
			case 'decimal':
				return `trim_scale(${value})::text`;
			case 'float':
				return floatText(value);
			case 'boolean':
				return `${value}::int::text`;
			case 'date':
				return unlessEmpty(value);
			case 'timestamp':
				return `CASE WHEN isfinite(${value}) AND ${value} >= '0001-01-01'
					THEN to_char(${value}, 'YYYY-MM-DD HH24:MI:SS.US0') ELSE ${unlessEmpty(value)} END`;
			case 'binary':
				return `upper(encode(${value}, 'hex'))`;
			default:
				return `(${value}::text COLLATE "C")`;
		}
	},
	digest: (texts) =>
		`upper(encode(sha256(convert_to(array_to_string(ARRAY[${texts.join(', ')}, ''], '|'), 'UTF8')), 'hex'))`,
	number: (hex) => `('x' || ${hex})::bit(60)::bigint`,
};
