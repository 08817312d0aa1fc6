import { isUint8Array } from 'node:util/types';

import type { SqlType } from '../driver/session';
import { notConvertible, shown, ValueError } from './error';
import { familyOf, isLob } from './family';
import { dateWriter, timestampWriter, timeWriter } from './moment';
import { decimalWriter, floatWriter, integerWriter } from './number';
import type { WriteOptions, Writer } from './options';

/**
 * Checks a value against a type and gives what a driver stores unchanged, or throws a ValueError.
 * Both drivers would cut decimals, drop offsets and turn empty text into 0 without a word.
 */
export function valueWriter(type: SqlType, options: WriteOptions = {}): Writer {
	const write = writerOf(type, options);
	return (value) => (value === null || value === undefined ? null : write(value));
}

function writerOf(type: SqlType, options: WriteOptions): Writer {
	switch (familyOf(type)) {
		case 'integer':
			return integerWriter(type, options);
		case 'decimal':
			return decimalWriter(type, options);
		case 'float':
			return floatWriter(type, options);
		case 'boolean':
			return toBoolean;
		case 'date':
			return dateWriter(options);
		case 'time':
			return timeWriter(options);
		case 'timestamp':
			return timestampWriter(type, options);
		case 'binary':
			return limited(type, 'bytes', toBytes);
		case 'spatial':
			return (value) => (value === '' ? null : toBytes(value));
		case 'text':
			return BYTE_TEXT.has(type.name)
				? limited(type, 'bytes', toText, cesu8Length)
				: limited(type, 'characters', toText);
	}
}

/** Only HANA 2.0 has these, and counts their bytes. HANA Cloud makes them NVARCHAR. */
const BYTE_TEXT = new Set(['VARCHAR', 'CHAR']);

/** As UTF-8, except that each half of a surrogate pair takes three bytes. */
const cesu8Length = (text: string): number =>
	Buffer.byteLength(text) + (text.match(/[\ud800-\udfff]/g)?.length ?? 0);

/** HANA counts characters as JavaScript does: one outside the basic plane is two. */
function limited<T extends string | Buffer>(
	type: SqlType,
	unit: string,
	convert: (value: unknown) => T,
	sizeOf = (converted: T): number => converted.length,
): Writer {
	const { name, length } = type;
	if (!length || isLob(type) || name.endsWith('_VECTOR')) return convert;
	return (value) => {
		const converted = convert(value);
		const size = sizeOf(converted);
		if (size <= length) return converted;
		throw new ValueError(
			'tooLong',
			`${shown(value)} has ${size} ${unit}, and ${name}(${length}) holds ${length}`,
		);
	};
}

const LONE_SURROGATE = /\p{Surrogate}/u;

function toText(value: unknown): string {
	if (typeof value === 'string') {
		if (!LONE_SURROGATE.test(value)) return value;
		throw notConvertible(value, 'valid Unicode', 'It holds half of a character, as after a cut.');
	}
	if (typeof value === 'boolean' || typeof value === 'bigint' || Number.isFinite(value)) {
		return String(value);
	}
	if (typeof value !== 'object' || isUint8Array(value)) throw notConvertible(value, 'text');
	// Dates become their ISO text, without the quotes that JSON would put around it.
	const json: unknown = (value as { toJSON?: unknown }).toJSON;
	const data: unknown = typeof json === 'function' ? json.call(value) : value;
	if (data === null) throw notConvertible(value, 'a valid date');
	return typeof data === 'string' ? data : jsonText(data);
}

function jsonText(data: unknown): string {
	try {
		return JSON.stringify(data);
	} catch {
		throw notConvertible(data, 'expressible as JSON');
	}
}

const BOOLEANS = new Map<string, boolean | null>([
	...['true', 't', 'yes', 'y', '1', 'x', 'wahr', 'ja'].map((word) => [word, true] as const),
	...['false', 'f', 'no', 'n', '0', 'falsch', 'nein'].map((word) => [word, false] as const),
	['', null],
]);

function toBoolean(value: unknown): boolean | null {
	if (typeof value === 'boolean') return value;
	const known =
		typeof value === 'object' ? undefined : BOOLEANS.get(String(value).trim().toLowerCase());
	if (known === undefined) throw notConvertible(value, 'true or false');
	return known;
}

function toBytes(value: unknown): Buffer {
	if (isUint8Array(value)) return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
	if (typeof value === 'string') {
		// Buffer.from skips what is not base64, so only the way back shows that all of it was.
		const bytes = Buffer.from(value, 'base64');
		const again = bytes.toString('base64');
		if (again === value || again === value.replace(/\s/g, '')) return bytes;
	}
	throw notConvertible(value, 'base64', 'Give binary values as base64 text.');
}
