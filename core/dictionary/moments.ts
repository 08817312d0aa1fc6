import Decimal from 'decimal.js';

import type { SqlType, SqlValue } from '../driver/session';
import { familyOf } from '../values/family';
import type { Field } from './fields';

/** One of the ways in which ABAP keeps a date or time in digits. */
export interface MomentForm {
	kind: 'date' | 'time' | 'timestamp';
	type: SqlType;
	/** The stored spellings of "no value", SAP's own first. */
	initials: string[];
	/** In the drivers' form. Null for an initial value, and undefined for an invalid one. */
	read(stored: string): string | null | undefined;
}

const DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function readDate(digits: string): string | undefined {
	if (!/^\d{8}$/.test(digits)) return undefined;
	const parts = [digits.slice(0, 4), digits.slice(4, 6), digits.slice(6)];
	const [year, month, day] = parts.map(Number);
	const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
	const last = month === 2 && isLeap ? 29 : DAYS[month - 1];
	return year > 0 && day > 0 && day <= last ? parts.join('-') : undefined;
}

const readTime = (digits: string): string | undefined =>
	/^(?:[01]\d|2[0-3])[0-5]\d[0-5]\d$/.test(digits)
		? [digits.slice(0, 2), digits.slice(2, 4), digits.slice(4)].join(':')
		: undefined;

function readTimestamp(stored: string): string | null | undefined {
	const decimal = new Decimal(stored);
	if (decimal.isZero()) return null;
	const [whole, fraction] = decimal.toFixed().split('.');
	const digits = whole.padStart(14, '0');
	const [date, time] = [readDate(digits.slice(0, 8)), readTime(digits.slice(8))];
	return date && time && `${date} ${time}${fraction ? `.${fraction}` : ''}`;
}

const blanks = (length: number): string[] =>
	Array.from({ length: length + 1 }, (_, count) => ' '.repeat(count));

const DATE: MomentForm = {
	kind: 'date',
	type: { name: 'DATE' },
	initials: ['00000000', ...blanks(8)],
	read: (stored) => (/^(?:0{8}| *)$/.test(stored) ? null : readDate(stored)),
};

/** The initial time cannot be told from midnight, and so stays a time. */
const TIME: MomentForm = {
	kind: 'time',
	type: { name: 'TIME' },
	initials: ['000000', ...blanks(6)],
	read(stored) {
		if (/^ *$/.test(stored)) return null;
		return stored === '240000' ? '24:00:00' : readTime(stored);
	},
};

const TIMESTAMP: MomentForm = {
	kind: 'timestamp',
	type: { name: 'TIMESTAMP' },
	initials: ['0'],
	read: readTimestamp,
};

/** ABAP has no type for these: only the domain tells a timestamp from a number. */
const TIMESTAMP_DOMAINS = /^TZNTSTMP[SL]/;

/** Undefined for other fields, and for a column that HANA already holds as a date or time. */
export function momentFormOf({ sapType, domain }: Field, type: SqlType): MomentForm | undefined {
	if (familyOf(type) === 'decimal') return TIMESTAMP_DOMAINS.test(domain) ? TIMESTAMP : undefined;
	if (familyOf(type) !== 'text') return undefined;
	return sapType === 'DATS' ? DATE : sapType === 'TIMS' ? TIME : undefined;
}

/** Everything that is stored for one converted value. */
export function storedMoments({ initials }: MomentForm, converted: SqlValue): string[] {
	if (converted === null) return initials;
	const digits = String(converted).replace(/[^\d.]/g, '');
	return Number(digits) === 0 ? initials : [digits];
}
