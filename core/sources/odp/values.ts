import type { SqlType, SqlValue } from '../../driver/session';
import { Failure } from '../../errors';
import { familyOf } from '../../values/family';
import type { Json } from '../../values/json';
import type { ReadOptions } from '../../values/options';
import { valueReader } from '../../values/read';
import type { Property } from './metadata';

/** Gives a value in the form of a HANA driver, or undefined if it is not of the type. */
type EdmParser = (value: unknown) => SqlValue | undefined;

/** Turns an Edm value into what the same value in a HANA column of that type would be in an item. */
export function edmReader(
	property: Pick<Property, 'name' | 'type'>,
	type: SqlType,
	options?: ReadOptions,
): (value: unknown) => Json {
	const parse = parserOf(type);
	const read = valueReader(type, options);
	const isText = property.type === 'Edm.String' || property.type === 'Edm.Binary';
	return (value) => {
		if (value === null || (value === '' && !isText)) return null;
		const parsed = parse(value);
		if (parsed !== undefined) return read(parsed);
		throw new Failure(
			`SAP sent ${JSON.stringify(value).slice(0, 60)} for ${property.name}, which cannot be read exactly as ${property.type} (${type.name})`,
			{ hint: 'Correct the value or its type in SAP, or leave the column out with Columns.' },
		);
	};
}

function parserOf(type: SqlType): EdmParser {
	switch (familyOf(type)) {
		case 'integer':
			return (value) => decimal(value)?.match(/^-?\d+$/)?.[0];
		case 'decimal':
			return decimal;
		case 'float':
			return type.name === 'REAL' ? single : double;
		case 'date':
			// A date with a time of day is refused, not cut.
			return (value) => timestamp(value)?.match(/^(.{10}) 00:00:00\.0+$/)?.[1];
		case 'timestamp':
			return timestamp;
		case 'time':
			return time;
		case 'boolean':
			return (value) => (typeof value === 'boolean' ? value : undefined);
		default:
			// Binary values are base64 already.
			return (value) => (typeof value === 'string' ? value : undefined);
	}
}

/** A double keeps this many digits, so JSON.parse may have rounded a longer number. */
const SAFE_DIGITS = 15;
const DECIMAL = /^([+-]?)(\d+)((?:\.\d+)?(?:e[+-]?\d{1,3})?)(-?)$/i;

function decimal(value: unknown): string | undefined {
	if (typeof value === 'number') {
		const short = Math.abs(value) < 2 ** 53 && Number(value.toPrecision(SAFE_DIGITS)) === value;
		return Number.isSafeInteger(value) || short ? String(value) : undefined;
	}
	const match = typeof value === 'string' && DECIMAL.exec(value.trim());
	if (!match) return undefined;
	// ABAP writes the minus sign last.
	const [, sign, whole, rest, lastSign] = match;
	return (sign === '-' || lastSign ? '-' : '') + whole.replace(/^0+(?=\d)/, '') + rest;
}

function double(value: unknown): number | undefined {
	const number = typeof value === 'number' ? value : Number(decimal(value));
	return Number.isFinite(number) ? number : undefined;
}

function single(value: unknown): number | undefined {
	const number = Math.fround(double(value) ?? NaN);
	return Number.isFinite(number) ? number : undefined;
}

const TICKS = /^\/Date\((-?\d{1,15})(?:([+-])(\d{1,4}))?\)\/$/;
const ISO = /^(\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?)(?:\.(\d{1,7})0*)?(Z|[+-]\d\d:\d\d)?$/;
const EMPTY_DATE = '0000-00-00 00:00:00.0';

function timestamp(value: unknown): string | undefined {
	if (typeof value !== 'string') return undefined;
	const ticks = TICKS.exec(value);
	if (ticks) {
		// With an offset, which counts minutes, the milliseconds are local time.
		const offset = ticks[2] ? Number(ticks[2] + ticks[3]) : 0;
		return utcText(Number(ticks[1]) - offset * 60_000);
	}
	if (value.startsWith('0000-00-00')) return EMPTY_DATE;
	const iso = ISO.exec(value);
	if (!iso) return undefined;
	const [, local, fraction = '0', zone = 'Z'] = iso;
	// Date.parse would roll 30 February over into March.
	if (!utcText(Date.parse(`${local}Z`))?.startsWith(local.replace('T', ' '))) return undefined;
	return utcText(Date.parse(local + zone))?.replace(/\d+$/, fraction);
}

function utcText(ms: number): string | undefined {
	const date = new Date(ms);
	const year = date.getUTCFullYear();
	return year >= 1 && year <= 9999 ? date.toISOString().replace('T', ' ').slice(0, -1) : undefined;
}

const DURATION = /^PT(?=\d)(?:([01]?\d|2[0-4])H)?(?:([0-5]?\d)M)?(?:([0-5]?\d)(?:\.0+)?S)?$/;

function time(value: unknown): string | undefined {
	const match = typeof value === 'string' && DURATION.exec(value);
	if (!match) return undefined;
	return [1, 2, 3].map((part) => (match[part] ?? '').padStart(2, '0')).join(':');
}
