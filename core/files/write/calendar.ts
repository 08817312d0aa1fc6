export const DAY_MS = 86_400_000;

/** HANA's calendar is Julian before 1582, and has leap days that those of files lack. */
const JULIAN_LEAP_DAY = /^(?:0[1235679]|1[01345])00-02-29/;

/** Milliseconds from 1970 to the whole second of an item's date or timestamp, if that day exists. */
export function epochMs(text: string): number | undefined {
	if (JULIAN_LEAP_DAY.test(text)) return undefined;
	return Date.parse(text.length > 10 ? `${text.slice(0, 19)}Z` : text);
}

/** The fraction of an item's timestamp, in HANA's unit of 100 nanoseconds. */
export const ticksOf = (text: string): number => Number(text.slice(20, -1).padEnd(7, '0'));

export const secondsOfDay = (time: string): number =>
	time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
