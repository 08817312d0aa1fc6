import { isUtf8 } from 'node:buffer';
import Decimal from 'decimal.js';

import type { ResultColumn, SqlRow, SqlType, SqlValue } from '../driver/session';
import { familyOf } from './family';
import type { Json, JsonRow } from './json';
import type { ReadOptions } from './options';

type Reader = (value: SqlValue) => Json;

/** Turns what a driver gives for a type into its form in items. */
export function valueReader(type: SqlType, options: ReadOptions = {}): Reader {
	const read = readerOf(type, options);
	return (value) => (value === null ? null : read(value));
}

export function rowReader(
	columns: readonly ResultColumn[],
	options: ReadOptions = {},
): (row: SqlRow) => JsonRow {
	const names = distinctNames(columns);
	const readers = columns.map(({ type }) => sharing(readerOf(type, options)));
	// Copies of one object share its layout, and have a column named __proto__ as their own field.
	// Parsed, it holds all fields in one allocation.
	const blank = JSON.parse(`{${names.map((name) => `${JSON.stringify(name)}:null`)}}`) as JsonRow;
	return (row) => {
		const json = { ...blank };
		for (let index = 0; index < names.length; index++) {
			const value = row[index];
			if (value !== null) json[names[index]] = readers[index](value);
		}
		return json;
	};
}

const SHARED_VALUES = 1000;
const SHARED_LENGTH = 40;

/**
 * Plants, units and dates recur from row to row. Sharing them saves memory and shortens the
 * collector's pauses. A column that turns out to have many distinct values is no longer looked up.
 */
function sharing(read: Reader): Reader {
	let known: Map<string, Json> | undefined = new Map();
	return (value) => {
		if (!known || typeof value !== 'string' || value.length > SHARED_LENGTH) return read(value);
		const shared = known.get(value);
		if (shared !== undefined) return shared;
		const json = read(value);
		if (known.set(value, json).size > SHARED_VALUES) known = undefined;
		return json;
	};
}

/** The columns' names, a repeated one numbered `A_2`, `A_3`, around the names that are taken. */
export function distinctNames(columns: ReadonlyArray<{ name: string }>): string[] {
	const taken = new Set(columns.map(({ name }) => name));
	const counts = new Map<string, number>();
	return columns.map(({ name }) => {
		let count = (counts.get(name) ?? 0) + 1;
		while (count > 1 && taken.has(`${name}_${count}`)) count++;
		counts.set(name, count);
		const distinct = count === 1 ? name : `${name}_${count}`;
		taken.add(distinct);
		return distinct;
	});
}

function readerOf(type: SqlType, options: ReadOptions): Reader {
	const { numbersAsText, datesAsTimestamps, binaryAsText } = options;
	switch (familyOf(type)) {
		case 'integer':
			return numbersAsText && type.name === 'BIGINT' ? String : exactNumber;
		case 'decimal':
			return numbersAsText ? (value) => decimalText(value as string, type.scale) : exactNumber;
		case 'float':
			return type.name === 'REAL' ? (value) => shortestReal(value as number) : plain;
		case 'date':
			return datesAsTimestamps ? (value) => isoTimestamp(`${value} 00:00:00`) : date;
		case 'time':
			return datesAsTimestamps ? (value) => `0001-01-01T${value}.000Z` : plain;
		case 'timestamp':
			return isoTimestamp;
		case 'binary':
			return binaryAsText ? textOrBase64 : plain;
		default:
			return type.name === 'ALPHANUM' ? alphanum : plain;
	}
}

const plain: Reader = (value) =>
	typeof value === 'object' && value !== null ? value.toString('base64') : value;

/** HANA keeps a number without its leading zeros, and the drivers pad it to the column's length. */
const alphanum: Reader = (value) => (value as string).replace(/^0+(?=\d+$)/, '');

const textOrBase64: Reader = (value) =>
	Buffer.isBuffer(value) && isUtf8(value) ? value.toString() : plain(value);

/** Every decimal of up to 15 digits survives the trip through a double, short of its extremes. */
const SAFE_DIGITS = 15;
const ZERO = /^-?[0.]+(?:e|$)/i;

function exactNumber(value: SqlValue): Json {
	if (typeof value !== 'string') return value as number;
	if (value.length <= SAFE_DIGITS) {
		const short = Number(value);
		if (Math.abs(short) > 1e-300 && Math.abs(short) < 1e300) return short;
		if (ZERO.test(value)) return 0;
	}
	const text = /e/i.test(value) ? new Decimal(value).toFixed() : withoutPadding(value);
	const number = Number(text) || 0;
	if (text.length <= SAFE_DIGITS) return number;
	const printed = String(number);
	const same = printed === text || (printed.includes('e') && new Decimal(printed).eq(text));
	return same ? number : text;
}

export function withoutPadding(text: string): string {
	if (!text.includes('.')) return text;
	let end = text.length;
	while (text[end - 1] === '0') end--;
	return text.slice(0, text[end - 1] === '.' ? end - 1 : end);
}

function decimalText(value: string, scale = 0): string {
	const decimal = new Decimal(value);
	return decimal.toFixed(Math.max(scale, decimal.decimalPlaces()));
}

/** The shortest decimal that stands for a 32-bit float. */
export function shortestReal(value: number): number {
	for (let digits = 6; digits <= 9; digits++) {
		const short = Number(value.toPrecision(digits));
		if (Math.fround(short) === value) return short;
	}
	return value;
}

export const isEmptyDate = (text: string): boolean => text === '' || text.startsWith('0000');

const date: Reader = (value) => (isEmptyDate(value as string) ? null : (value as string));

/** Of a timestamp with all seven digits of its fraction. */
export const TIMESTAMP_LENGTH = 27;

/** A timestamp shows milliseconds, unless that would leave out a digit. */
export const shownLength = (full: string): number =>
	full.startsWith('0000', 23) ? 23 : TIMESTAMP_LENGTH;

function isoTimestamp(value: SqlValue): Json {
	const text = value as string;
	if (isEmptyDate(text)) return null;
	const full = (text.length > 19 ? text : `${text}.`).padEnd(TIMESTAMP_LENGTH, '0');
	// Unlike `+`, join gives one flat string instead of a tree that keeps all its parts alive.
	return [full.slice(0, 10), 'T', full.slice(11, shownLength(full)), 'Z'].join('');
}
