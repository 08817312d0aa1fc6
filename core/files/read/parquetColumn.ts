import type { SchemaElement } from 'hyparquet' with { 'resolution-mode': 'import' };

import type { SqlType } from '../../driver/session';

export interface ParquetColumn {
	type: SqlType;
	/** Takes the stored number or bytes, where hyparquet would round them to a double or a Date. */
	exact?: (stored: never) => unknown;
}

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const MAX_PRECISION = 38;
const PHYSICAL: Record<string, string> = {
	BOOLEAN: 'BOOLEAN',
	INT32: 'INTEGER',
	INT64: 'BIGINT',
	INT96: 'TIMESTAMP',
	FLOAT: 'REAL',
	DOUBLE: 'DOUBLE',
};
export const TEXT: ParquetColumn = { type: { name: 'NVARCHAR' } };

/** A count of tenths to the power of `digits` of a second since 1970, as ISO text. */
export function timestampText(count: bigint, digits: number): string {
	const unit = 10n ** BigInt(digits);
	const fraction = ((count % unit) + unit) % unit;
	const iso = new Date(Number((count - fraction) / unit) * 1000).toJSON() as string | null;
	return iso ? `${iso.slice(0, -4)}${String(fraction).padStart(digits, '0')}Z` : String(count);
}

export const dateText = (days: number): string =>
	timestampText(BigInt(days) * 86_400_000n, 3).split('T')[0];

function timeText(count: number | bigint, digits: number): string {
	const text = timestampText(BigInt(count), digits).replace(/\.0+Z$|Z$/, '');
	return text === '1970-01-02T00:00:00' ? '24:00:00' : text.replace('1970-01-01T', '');
}

function decimalText(stored: number | bigint | Uint8Array, scale: number): string {
	const unscaled =
		typeof stored === 'object'
			? BigInt.asIntN(stored.length * 8, BigInt(`0x0${Buffer.from(stored).toString('hex')}`))
			: BigInt(stored);
	const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
	const point = digits.length - scale;
	return `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}${scale ? '.' : ''}${digits.slice(point)}`;
}

/** A column that is not nested. Writers annotate in the old way, the new one, or both. */
export function parquetColumn(element: SchemaElement): ParquetColumn {
	const { type = '', converted_type: old = '', logical_type: logical } = element;
	const [oldKind, oldUnit] = old.split('_');
	const kind = logical?.type ?? oldKind;
	const digits = DIGITS[(logical && 'unit' in logical ? logical.unit : oldUnit) as 'MILLIS'];
	if (kind === 'DECIMAL') {
		const { precision: length = 0, scale = 0 } = logical?.type === 'DECIMAL' ? logical : element;
		return {
			type: length > MAX_PRECISION ? { name: 'DECIMAL' } : { name: 'DECIMAL', length, scale },
			exact: (stored) => decimalText(stored, scale),
		};
	}
	if (kind === 'DATE') return { type: { name: 'DATE' }, exact: dateText };
	if (kind === 'TIME') return { type: { name: 'TIME' }, exact: (count) => timeText(count, digits) };
	if (kind === 'TIMESTAMP') return { type: { name: 'TIMESTAMP' } };
	if (kind === 'FLOAT16') return { type: { name: 'REAL' } };
	if (kind === 'ENUM' || kind === 'JSON') {
		return { ...TEXT, exact: (bytes: Uint8Array) => Buffer.from(bytes).toString() };
	}
	if (['STRING', 'UTF8', 'UUID'].includes(kind)) return TEXT;
	if (oldKind === 'UINT' || (logical?.type === 'INTEGER' && !logical.isSigned)) {
		return {
			type: type === 'INT64' ? { name: 'DECIMAL', length: 20, scale: 0 } : { name: 'BIGINT' },
		};
	}
	return { type: { name: PHYSICAL[type] ?? 'VARBINARY' } };
}
