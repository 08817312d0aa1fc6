import type { SqlType } from '../../../driver/session';
import { floatParts, type HashDialect } from '../../../sources/table/checksum';
import { familyOf } from '../../../values/family';

function floatText(value: string): string {
	const { digits, exponent } = floatParts(`NULLIF(${value} + 0e0, 0)`, '2e0');
	const parts = `CONCAT(CAST(${digits} AS SIGNED), 'p', CAST(${exponent} AS SIGNED))`;
	return `CASE WHEN ${value} = 0 THEN '0' ELSE ${parts} END`;
}

function printed(value: string, type: SqlType): string {
	switch (familyOf(type)) {
		case 'decimal':
			return type.scale ? `TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM ${value}))` : value;
		case 'float':
			return floatText(value);
		case 'date':
			return `NULLIF(CONCAT(${value}), '0000-00-00')`;
		case 'timestamp':
			return `NULLIF(DATE_FORMAT(${value}, '%Y-%m-%d %H:%i:%s.%f0'), '0000-00-00 00:00:00.0000000')`;
		case 'binary':
			return `HEX(${value})`;
		default:
			return value;
	}
}

export const mySqlHash: HashDialect = {
	text: (value, type) => `CONVERT(${printed(value, type)} USING utf8mb4)`,
	digest: (texts) => `UPPER(SHA2(CONCAT_WS('|', ${texts.join(', ')}, ''), 256))`,
	number: (hex) => `CAST(CONV(${hex}, 16, 10) AS UNSIGNED)`,
};
