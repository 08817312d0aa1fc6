import { DATE } from 'hdb/lib/util/calendar';

const TICKS_PER_SECOND = 10_000_000;
const SECONDS_PER_DAY = 86_400;
/** The count after the last moment of 9999, which stands for NULL. */
const NULL_SECOND = 315_538_070_400;
const TWO_DIGITS = Array.from({ length: 60 }, (_, n) => String(n).padStart(2, '0'));
/** The day after the last of 9999, which stands for NULL. */
const NULL_DAY = 3_652_062;
/** A table's rows share few days, and this many cover eleven years. */
const KNOWN_DAYS = 4096;
const knownDays = new Map<number, string>();

/** A DATE, which is a count of days from 1, with 0 for the empty date. */
export function dateText(day: number): string | null {
	if (day === 0 || day === NULL_DAY) return null;
	let text = knownDays.get(day);
	if (text === undefined) {
		if (knownDays.size === KNOWN_DAYS) knownDays.clear();
		const { y, m, d } = DATE(day);
		text = `${String(y).padStart(4, '0')}-${TWO_DIGITS[m]}-${TWO_DIGITS[d]}`;
		knownDays.set(day, text);
	}
	return text;
}

/** Text written here becomes one string. Joined from parts, it would be a dozen. */
const draft = Buffer.from('0000-00-00 00:00:00.000000000');

function putDigits(start: number, end: number, value: number): void {
	for (let at = end - 1; at >= start; at--, value = Math.floor(value / 10))
		draft[at] = 0x30 + (value % 10);
}

/**
 * A TIMESTAMP, which is a 64-bit count of 100 ns from 1, with 0 for the empty date. hdb reads it by
 * way of decimal text, which makes it the costliest type, and every change log has one.
 */
export function timestampText(high: number, low: number): string | null {
	// 2^32 ticks are 429 seconds and a rest, so that no step needs more than 53 bits.
	const ticks = high * (2 ** 32 - 429 * TICKS_PER_SECOND) + low - 1;
	const seconds = high * 429 + Math.floor(ticks / TICKS_PER_SECOND);
	if (ticks < 0 || seconds === NULL_SECOND) return null;
	const day = Math.floor(seconds / SECONDS_PER_DAY);
	const second = seconds - day * SECONDS_PER_DAY;
	const minute = Math.floor(second / 60);
	const date = dateText(day + 1) as string;
	for (let at = 0; at < date.length; at++) draft[at] = date.charCodeAt(at);
	putDigits(11, 13, Math.floor(minute / 60));
	putDigits(14, 16, minute % 60);
	putDigits(17, 19, second % 60);
	putDigits(20, 27, ticks % TICKS_PER_SECOND);
	return draft.toString('latin1');
}
