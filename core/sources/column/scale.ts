import Decimal from 'decimal.js';

import type { ResultColumn, SqlType, SqlValue } from '../../driver/session';
import { familyOf } from '../../values/family';

/** How the values of the cursor columns are ordered in time, or by size. */
export interface Scale {
	/** A clock has a time zone and can be put back. A counter only rises. */
	kind: 'clock' | 'day' | 'counter';
	/** The least value of the first column that is not empty. */
	lowest?: string;
	/** Milliseconds as if the zone were UTC, or a counter's value. Undefined for what is no date. */
	markOf(values: unknown[]): Decimal | undefined;
	/** A time as the first column holds it, rounded down. */
	valueAt(ms: number): string;
}

const isText = ({ name, length }: SqlType, wanted: number): boolean =>
	/^N?(?:VAR)?CHAR$/.test(name) && length === wanted;

const isNumber = (type: SqlType): boolean => ['integer', 'decimal'].includes(familyOf(type));

/** The sizes of ABAP's TIMESTAMP and TIMESTAMPL. */
export const isSapTimestamp = (type: SqlType): boolean =>
	familyOf(type) === 'decimal' && ['15,0', '21,7'].includes(`${type.length},${type.scale}`);

export const holdsDate = (type: SqlType): boolean =>
	['date', 'timestamp'].includes(familyOf(type)) || isText(type, 8);

export const holdsTimeOfDay = (type: SqlType): boolean =>
	['time', 'integer'].includes(familyOf(type)) || isText(type, 6);

export const standsAlone = (type: SqlType): boolean =>
	holdsDate(type) || isNumber(type) || isText(type, 14);

const digitsAt = (ms: number): string => new Date(ms).toISOString().replace(/\D/g, '').slice(0, 14);

/** For a date or timestamp in the drivers' form or in digits. A fraction of a second is cut off. */
export function timeOf(value: unknown): number | undefined {
	const digits = String(value).split('.')[0].replace(/[-: ]/g, '');
	if (!/^\d{8}(?:\d{6})?$/.test(digits)) return undefined;
	const iso = digits.padEnd(14, '0').replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z');
	const ms = Date.parse(iso);
	return Number.isNaN(ms) ? undefined : ms;
}

/** Business One keeps HHMMSS in an INTEGER, and HHMM in a SMALLINT. */
function timeOfDay(value: unknown, type: SqlType): number {
	const digits = Number(String(value).replace(/\D/g, '')) * (type.name === 'SMALLINT' ? 100 : 1);
	const [hours, minutes] = [Math.floor(digits / 10_000), Math.floor(digits / 100) % 100];
	return Math.min(hours * 3600 + minutes * 60 + (digits % 100), 86_400) * 1000;
}

/** Only its values tell whether a number is a timestamp. `greatest` is null in an empty table. */
function isCounter(type: SqlType, greatest: SqlValue): boolean {
	const size = Number(greatest);
	if (size === 0) return !isSapTimestamp(type);
	const digits = new Decimal(String(greatest)).toFixed();
	// All nines are SAP's "no end".
	return size < 1e13 || (timeOf(digits) === undefined && !/^9{14}(?:\.|$)/.test(digits));
}

const COUNTER: Scale = {
	kind: 'counter',
	markOf: ([value]) => new Decimal(String(value)),
	valueAt: String,
};

export async function scaleOf(
	[{ type }, time]: ResultColumn[],
	greatest: () => Promise<SqlValue>,
): Promise<Scale> {
	if (isNumber(type) && isCounter(type, await greatest())) return COUNTER;
	const family = familyOf(type);
	const hasDaysOnly = family === 'date' || isText(type, 8);
	const valueAt = (ms: number): string => {
		if (family !== 'date' && family !== 'timestamp')
			return digitsAt(ms).slice(0, hasDaysOnly ? 8 : 14);
		const text = new Date(ms).toISOString().replace('T', ' ');
		// Beside a time column, a timestamp holds midnight.
		if (time && !hasDaysOnly) return `${text.slice(0, 10)} 00:00:00`;
		return text.slice(0, hasDaysOnly ? 10 : 19);
	};
	return {
		kind: hasDaysOnly && !time ? 'day' : 'clock',
		// An empty table's numbers may yet turn out to be a counter.
		lowest: isNumber(type) ? '1' : valueAt(Date.parse('0001-01-01T00:00:00Z')),
		valueAt,
		markOf([first, second]) {
			const ms = timeOf(isNumber(type) ? new Decimal(String(first)).toFixed() : first);
			if (ms === undefined) return undefined;
			return new Decimal(time ? ms + timeOfDay(second ?? 0, time.type) : ms);
		},
	};
}
