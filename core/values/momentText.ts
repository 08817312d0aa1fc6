import { DateTime, Info } from 'luxon';

import { shown, ValueError } from './error';

/** A date, a time of day or both, as it was written and not yet checked against the calendar. */
export interface Moment {
	/** `2026-03-01` */
	date?: string;
	/** `13:14:15` */
	time?: string;
	/** The digits after the seconds. */
	fraction?: string;
	/** Minutes ahead of UTC. */
	offset?: number;
}

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)(?:\.(\d+))?Z?)?$/;
/** SAP's DATS, alone or with its TIMS, and ISO's basic form. */
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)(\d\d)(?:[.,](\d+))?Z?)?$/;
const CLOCK =
	/(?:^|T|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(?:Z|UTC|GMT)?(?:([+-])([01]\d)(?::?([0-5]\d))?)?$/i;
const NUMERIC_DATE = /^(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})$/;
const YEAR_LAST = /^\s*(\d\d?)[./-] ?(\d\d?)[./-] ?\d{4}\b/;
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'nl', 'pt'];
const MAX_LENGTH = 80;
const SHORT_YEAR = 'its year does not have four digits';

const two = (digits: string | number): string => String(digits).padStart(2, '0');

/** Nothing when the text is in no known form. */
export function parseMoment(text: string, dateFormat?: string): Moment | undefined {
	if (text.length > MAX_LENGTH) return undefined;
	const iso = ISO.exec(text);
	if (iso) return { date: iso[1], time: iso[2], fraction: iso[3] };
	const compact = COMPACT.exec(text);
	if (compact) {
		const [, year, month, day, hour, minute, second, fraction] = compact;
		return {
			date: `${year}-${month}-${day}`,
			time: hour && `${hour}:${minute}:${second}`,
			fraction,
		};
	}
	return parseTyped(text.replace(/\s+/g, ' '), dateFormat);
}

function parseTyped(text: string, dateFormat?: string): Moment | undefined {
	const clock = CLOCK.exec(text);
	const dateText = text.slice(0, clock?.index);
	const time = clock ? timeOf(clock) : {};
	if (dateText === '' || !time) return time;
	const date = numericDate(dateText, dateFormat) ?? namedDate(dateText, dateFormat);
	return date === undefined ? undefined : { date, ...time };
}

function timeOf(clock: RegExpExecArray): Moment | undefined {
	const [, hour, minute, second = '00', fraction, half, sign, zoneHours, zoneMinutes = 0] = clock;
	if (half && Number(hour) > 12) return undefined;
	const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour;
	const offset = sign ? Number(`${sign}1`) * (Number(zoneHours) * 60 + Number(zoneMinutes)) : 0;
	return { time: `${two(hours)}:${minute}:${second}`, fraction, offset };
}

function numericDate(text: string, dateFormat?: string): string | undefined {
	const [, first, mark, second, third] = NUMERIC_DATE.exec(text) ?? [];
	if (first === undefined) return undefined;
	const order =
		first.length === 4
			? 'YMD'
			: (orderOf(dateFormat) ?? guessOrder(text, mark, first, second, third));
	const [year, month, day] = [...'YMD'].map((part) => [first, second, third][order.indexOf(part)]);
	return isoDate(year, month, day);
}

function isoDate(year: string, month: string | number, day: string): string | undefined {
	if (year.length === 4) return `${year}-${two(month)}-${two(day)}`;
	if (year.length !== 2) return undefined;
	return `${DateTime.fromFormat(year, 'yy').year}-${two(month)}-${two(day)}`;
}

function orderOf(dateFormat = ''): string | undefined {
	const order = [...new Set(dateFormat.toUpperCase().match(/[DMY]/g))].join('');
	return order.length === 3 ? order : undefined;
}

function guessOrder(text: string, mark: string, ...[first, second, third]: string[]): string {
	if (third.length !== 4) throw ambiguous(text, SHORT_YEAR);
	// Wherever dates are written with points, the day comes first.
	if (mark === '.' || Number(first) > 12 || Number(first) === Number(second)) return 'DMY';
	if (Number(second) > 12) return 'MDY';
	throw ambiguous(text, 'either the day or the month could come first');
}

const ambiguous = (text: string, why: string): ValueError =>
	new ValueError(
		'ambiguous',
		`${shown(text)} is ambiguous: ${why}`,
		'Write the date as YYYY-MM-DD. In SAP HANA Write, you can set the option "Date Format" instead.',
	);

/** The order of day and month, where this date alone shows it. */
export function orderShownBy(text: string): 'DMY' | 'MDY' | undefined {
	const match = YEAR_LAST.exec(text);
	if (!match) return undefined;
	const [, first, second] = match;
	if (Number(first) > 12) return 'DMY';
	return Number(second) > 12 ? 'MDY' : undefined;
}

let months: Map<string, number> | undefined;

/** Month names in full and as spreadsheets shorten them. */
function monthNames(): Map<string, number> {
	const names = new Map([['mrz', 3]]);
	for (const locale of LANGUAGES) {
		for (const length of ['long', 'short'] as const) {
			Info.months(length, { locale }).forEach((name, at) => {
				names.set(name.toLowerCase().replace('.', ''), at + 1);
			});
		}
	}
	return names;
}

/** `01-Mar-26`, `March 1st, 2026`, `Sonntag, 1. März 2026`: a weekday may come first. */
const NAMED_DATE = /^(?:\p{L}+ )??(?:(\d{1,4}) (\p{L}+)|(\p{L}+) (\d{1,2})) (\d{1,4})$/u;

function namedDate(text: string, dateFormat?: string): string | undefined {
	const words = text
		.toLowerCase()
		.replace(/(?<=\d)(?:st|nd|rd|th|er)\b| de(?= )/g, '')
		.replace(/[-.,/ ]+|(?<=\d)(?=\p{L})|(?<=\p{L})(?=\d)/gu, ' ');
	const match = NAMED_DATE.exec(words);
	const month = match && (months ??= monthNames()).get(match[2] ?? match[3]);
	if (!month) return undefined;
	const [first, last] = [match[1] ?? match[4], match[5]];
	const isShort = first.length < 4 && last.length < 4;
	const order = orderOf(dateFormat);
	if (isShort && !order) throw ambiguous(text, SHORT_YEAR);
	const yearFirst = first.length === 4 || (isShort && order === 'YMD' && match[1] !== undefined);
	const [year, day] = yearFirst ? [first, last] : [last, first];
	return day.length > 2 ? undefined : isoDate(year, month, day);
}

const EXCEL_EPOCH = Date.UTC(1899, 11, 30);
const DAY_MS = 86_400_000;
/** Excel takes 1900 for a leap year, so its serials are a day off until this one, 1 March. */
const FIRST_TRUE_SERIAL = 61;
const YEAR_10000_SERIAL = 2_958_466;

/** Excel's days since 1900, the time being their fraction. Below 1 it is a time alone. */
export function excelMoment(serial: number): Moment | undefined {
	if (!(serial >= 0 && serial < YEAR_10000_SERIAL) || Math.floor(serial) === 60) return undefined;
	const days = serial < FIRST_TRUE_SERIAL ? serial + 1 : serial;
	const iso = new Date(EXCEL_EPOCH + Math.round(days * DAY_MS)).toISOString();
	const date = serial < 1 ? undefined : iso.slice(0, 10);
	return { date, time: iso.slice(11, 19), fraction: iso.slice(20, 23) };
}
