import { isDate } from 'node:util/types';

import type { SqlType } from '../driver/session';
import { notConvertible, shown, ValueError } from './error';
import { familyOf } from './family';
import { excelMoment, type Moment, parseMoment } from './momentText';
import type { WriteOptions, Writer } from './options';

const MIDNIGHT = '00:00:00';
/** SAP ends shifts and validity periods at this time, and TIME holds it. */
const END_OF_DAY = '24:00:00';
/** `00000000`, `0000-00-00`, `00.00.0000` and their like: SAP's way to say "no date". */
const EMPTY_DATE = /^(?:0|0000[0.:/ TZ-]*|00[./-]00[./-]0000)?$/;
/** The days on which this package, Excel and JavaScript put a time that has no date. */
const TIME_ONLY_DAYS = new Set(['0001-01-01', '1899-12-30', '1899-12-31', '1970-01-01']);
const SERIAL = /^\d{1,7}(?:[.,]\d+)?$/;
/** Most values are ISO on a day that every month has, and need no parsing or calendar. */
const SURE_DAY = String.raw`(?!0000|1582-10)\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])`;
const SURE_DATE = new RegExp(`^${SURE_DAY}$`);
const SURE_TIMESTAMP = new RegExp(
	String.raw`^${SURE_DAY}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,7})?Z$`,
);
const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** HANA's empty date, as both drivers bind it. Items hold null for it, which a key cannot. */
export function emptyDateOf(type: SqlType): string | undefined {
	const family = familyOf(type);
	if (family === 'date') return '0000-00-00';
	return family === 'timestamp' ? `0000-00-00 ${MIDNIGHT}` : undefined;
}

export function dateWriter(options: WriteOptions): Writer {
	return (value) => {
		if (typeof value === 'string' && SURE_DATE.test(value)) return value;
		const moment = datedMoment(value, 'a date', options);
		if (!moment) return null;
		// Midnight in the writer's own zone, such as n8n's $today, means that day.
		const day = isMidnight(moment) ? moment : inUtc(moment, value);
		if (isMidnight(day)) return day.date as string;
		throw new ValueError(
			'precision',
			`${shown(textOf(value))} has a time of day, which DATE does not hold`,
			'Give the date alone, or use a TIMESTAMP.',
		);
	};
}

export function timestampWriter({ name }: SqlType, options: WriteOptions): Writer {
	const digits = name === 'TIMESTAMP' ? 7 : 0;
	return (value) => {
		if (digits && typeof value === 'string' && SURE_TIMESTAMP.test(value)) {
			return `${value.slice(0, 10)} ${value.slice(11, -1)}`;
		}
		const moment = datedMoment(value, 'a date and time', options);
		if (!moment) return null;
		const { date, time = MIDNIGHT } = inUtc(moment, value);
		return `${date} ${time}${fractionOf(moment, { name, digits, value }, options)}`;
	};
}

export function timeWriter(options: WriteOptions): Writer {
	return (value) => {
		const text = textOf(value);
		if (text === '') return null;
		const moment = timeMoment(value, text, options);
		const endsDay = moment?.time === END_OF_DAY && !moment.offset && !Number(moment.fraction);
		if (!moment?.time || !(endsDay || exists(moment))) throw notConvertible(value, 'a time of day');
		if (moment.date && !TIME_ONLY_DAYS.has(moment.date)) {
			throw new ValueError('precision', `${shown(text)} has a date, which TIME does not hold`);
		}
		const { time } = inUtc({ ...moment, date: '2000-01-01' }, value);
		return time + fractionOf(moment, { name: 'TIME', digits: 0, value }, options);
	};
}

function timeMoment(value: unknown, text: string, options: WriteOptions): Moment | undefined {
	// SAP's TIMS. A spreadsheet drops its leading zero.
	const isTims = /^\d{6}$/.test(text) || (typeof value === 'number' && /^(?:\d{5}|0)$/.test(text));
	if (isTims) return { time: text.padStart(6, '0').replace(/(..)(..)(..)/, '$1:$2:$3') };
	return SERIAL.test(text) ? serialMoment(text, options) : parseMoment(text, options.dateFormat);
}

function datedMoment(value: unknown, what: string, options: WriteOptions): Moment | undefined {
	const text = textOf(value);
	if (EMPTY_DATE.test(text)) return undefined;
	const moment = SERIAL.test(text)
		? serialMoment(text, options)
		: parseMoment(text, options.dateFormat);
	if (moment?.date && exists(moment)) return moment;
	throw notConvertible(value, what, 'Write it like 2026-03-01 or 2026-03-01T13:14:15Z.');
}

function serialMoment(text: string, { excelDates }: WriteOptions): Moment | undefined {
	if (excelDates) return excelMoment(Number(text.replace(',', '.')));
	throw new ValueError(
		'notConvertible',
		`${text} is a number, not a date or time`,
		'Convert it first. For a spreadsheet\'s date serials, SAP HANA Write has the option "Excel Dates".',
	);
}

/** Dates and Luxon's DateTime, which expressions give, count as their ISO text. */
function textOf(value: unknown): string {
	if (typeof value === 'string') return value.trim();
	if (typeof value === 'number' || typeof value === 'bigint') return String(value);
	const iso = isDate(value) ? value.toJSON() : (value as { toISO?: () => unknown }).toISO?.();
	if (typeof iso !== 'string') throw notConvertible(value, 'a date or time');
	return iso;
}

function exists({ date, time = MIDNIGHT }: Moment): boolean {
	if (time >= '24' || time[3] > '5' || time[6] > '5') return false;
	if (date === undefined) return true;
	// HANA's calendar skips these days, and the drivers would move them on by ten.
	if (date > '1582-10-04' && date < '1582-10-15') return false;
	const [year, month, day] = [+date.slice(0, 4), +date.slice(5, 7), +date.slice(8)];
	const leapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
	return year >= 1 && day >= 1 && day <= MONTH_DAYS[month - 1] + Number(leapDay);
}

const isMidnight = ({ time = MIDNIGHT, fraction = '' }: Moment): boolean =>
	time === MIDNIGHT && !/[1-9]/.test(fraction);

function inUtc(moment: Moment, value: unknown): Moment {
	if (!moment.offset) return moment;
	const local = Date.parse(`${moment.date}T${moment.time}Z`);
	const iso = new Date(local - moment.offset * 60_000).toISOString();
	if (!/^(?!0000)\d/.test(iso)) {
		throw new ValueError('outOfRange', `${shown(value)} is outside the years 1 to 9999 in UTC`);
	}
	return { date: iso.slice(0, 10), time: iso.slice(11, 19), fraction: moment.fraction };
}

function fractionOf(
	{ fraction = '' }: Moment,
	{ name, digits, value }: { name: string; digits: number; value: unknown },
	{ roundToScale }: WriteOptions,
): string {
	if (fraction.length > digits && !roundToScale && /[1-9]/.test(fraction.slice(digits))) {
		throw new ValueError(
			'precision',
			`${shown(textOf(value))} has a finer fraction of a second than ${name} holds`,
			digits ? 'Cut it to seven digits first.' : 'Cut it to whole seconds, or use a TIMESTAMP.',
		);
	}
	return fraction && digits ? `.${fraction.slice(0, digits)}` : '';
}
