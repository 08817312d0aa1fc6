import type { SqlType } from '../../driver/session';
import { parquetForms, type Stored } from '../../files/write/parquetForms';
import { familyOf } from '../../values/family';
import type { Json } from '../../values/json';
import { valueWriter } from '../../values/write';

export type Encoder = (value: Json) => Stored;

/** The length of `2026-03-01 13:14:15.123456`. */
const MICROSECONDS = 26;

/** Neighbouring rows share many values, and converting one costs more than comparing it. */
export function rememberingLast(store: Encoder): Encoder {
	let [last, stored]: [Json, Stored] = [null, null];
	return (value) => {
		if (value !== last) [last, stored] = [value, store(value)];
		return stored;
	};
}

const microsecondsOf = (moment: string): bigint =>
	BigInt(Date.parse(`${moment.slice(0, 10)}T${moment.slice(11, 19)}Z`)) * 1000n +
	BigInt(Number(moment.slice(20, MICROSECONDS).padEnd(6, '0')));

function unscaled(digits: string, scale: number): bigint {
	const point = digits.indexOf('.');
	if (point < 0) return BigInt(digits + '0'.repeat(scale));
	return BigInt(digits.slice(0, point) + digits.slice(point + 1).padEnd(scale, '0'));
}

function checking<T>(type: SqlType, store: (checked: T) => Stored | undefined): Encoder {
	const write = valueWriter(type);
	return (value) => {
		const checked = write(value);
		return checked === null ? null : (store(checked as T) as Stored);
	};
}

/**
 * Checks an item's value against `type`, and gives it in the first Parquet form of `storedType`.
 * That form holds all that passes the check, once a timestamp is without its seventh digit.
 */
export function storeFor(type: SqlType, storedType: SqlType): Encoder {
	const { scale } = storedType;
	if (familyOf(type) === 'timestamp') return checking(type, microsecondsOf);
	if (scale !== undefined) return checking(type, (digits: string) => unscaled(digits, scale));
	return checking(type, parquetForms(storedType)[0].store);
}

export const storeSeventhDigit: Encoder = checking({ name: 'TIMESTAMP' }, (moment: string) =>
	BigInt(Number(moment[MICROSECONDS] ?? 0)),
);
