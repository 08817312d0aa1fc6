import Decimal from 'decimal.js';

import type { SqlType } from '../driver/session';
import { notConvertible, shown, ValueError } from './error';
import { numberText } from './numberText';
import type { WriteOptions, Writer } from './options';
import { shortestReal, withoutPadding } from './read';

const INTEGER_RANGES: Record<string, [string, string]> = {
	TINYINT: ['0', '255'],
	SMALLINT: ['-32768', '32767'],
	INTEGER: ['-2147483648', '2147483647'],
	BIGINT: ['-9223372036854775808', '9223372036854775807'],
};
const ROUND_HINT = 'Round the value first, or use a type that holds all its digits.';

export function integerWriter({ name }: SqlType, options: WriteOptions): Writer {
	const [least, greatest] = INTEGER_RANGES[name];
	const [low, high] = [Number(least), Number(greatest)];
	return (value) => {
		if (Number.isSafeInteger(value) && (value as number) >= low && (value as number) <= high) {
			return value as number;
		}
		const text = digitsOf(value, options);
		if (text === null) return null;
		const whole = toScale(new Decimal(text), 0, options);
		if (!whole) throw tooPrecise(value, `is not a whole number, as ${name} needs`);
		if (whole.lt(least) || whole.gt(greatest)) {
			throw outOfRange(value, `${name} (${least} to ${greatest})`);
		}
		const number = whole.toNumber();
		return Number.isSafeInteger(number) ? number || 0 : whole.toFixed();
	};
}

export function decimalWriter(type: SqlType, options: WriteOptions): Writer {
	const { length = 38, scale } = type;
	if (scale === undefined || type.name === 'SMALLDECIMAL') return floatingWriter(type, options);
	const label = `DECIMAL(${length},${scale})`;
	const whole = length > scale ? `(?:0|[1-9]\\d{0,${length - scale - 1}})` : '0';
	const fits = new RegExp(`^-?${whole}${scale > 0 ? `(?:\\.\\d{1,${scale}})?` : ''}$`);
	return (value) => {
		const text = digitsOf(value, options);
		if (text === null) return null;
		if (fits.test(text)) return withoutPadding(text);
		const scaled = toScale(new Decimal(text), scale, options);
		if (!scaled) throw tooPrecise(value, `has more decimal places than ${label} holds`);
		if (!scaled.isZero() && scaled.e >= length - scale) throw outOfRange(value, label);
		return scaled.toFixed();
	};
}

function floatingWriter({ name }: SqlType, options: WriteOptions): Writer {
	const [digits, maxExponent] = name === 'SMALLDECIMAL' ? [16, 368] : [34, 6111];
	return (value) => {
		const text = digitsOf(value, options);
		if (text === null) return null;
		const exact = new Decimal(text);
		const kept = exact.toSignificantDigits(digits, Decimal.ROUND_HALF_UP);
		if (!kept.eq(exact) && !options.roundToScale && !isPrintedDouble(exact)) {
			throw tooPrecise(value, `has more than the ${digits} digits that a floating ${name} holds`);
		}
		if (Math.abs(kept.e) > maxExponent) throw outOfRange(value, name);
		return Math.abs(kept.e) < digits ? kept.toFixed() : kept.toExponential();
	};
}

export function floatWriter({ name }: SqlType, options: WriteOptions): Writer {
	const isReal = name === 'REAL';
	return (value) => {
		if (!isReal && Number.isFinite(value)) return value as number;
		const text = digitsOf(value, options);
		if (text === null) return null;
		const exact = new Decimal(text);
		const stored = isReal ? Math.fround(exact.toNumber()) : exact.toNumber();
		if (!Number.isFinite(stored)) throw outOfRange(value, name);
		if (options.roundToScale || survives(exact, stored, isReal)) return stored;
		throw tooPrecise(value, `has more digits than ${name} holds`);
	};
}

/** Whether the float, printed with as many digits as were given, is the number that was given. */
function survives(exact: Decimal, stored: number, isReal: boolean): boolean {
	if (exact.eq(stored) || exact.eq(stored.toPrecision(Math.min(exact.precision(), 100))))
		return true;
	return isReal && shortestReal(stored) === Number(exact.toPrecision(15));
}

function digitsOf(value: unknown, { decimalSeparator }: WriteOptions): string | null {
	if (typeof value === 'string') return numberText(value, decimalSeparator);
	if (Number.isFinite(value) || typeof value === 'bigint') return String(value);
	throw notConvertible(value, 'a number');
}

/** The number at that many decimal places, or nothing when that would lose information. */
function toScale(exact: Decimal, scale: number, options: WriteOptions): Decimal | undefined {
	if (exact.decimalPlaces() <= scale) return exact;
	const rounded = exact.toDecimalPlaces(scale, Decimal.ROUND_HALF_UP);
	return options.roundToScale || isFloatNoise(exact, rounded, scale) ? rounded : undefined;
}

const isPrintedDouble = (exact: Decimal): boolean =>
	exact.precision() >= 15 && exact.eq(exact.toNumber());

/**
 * Arithmetic on doubles leaves a number that needs nearly all their digits, and is off either in
 * the last of them (0.1 + 0.2) or, after a subtraction, far below the scale (100.1 - 100).
 */
function isFloatNoise(exact: Decimal, rounded: Decimal, scale: number): boolean {
	if (!isPrintedDouble(exact)) return false;
	const unit = 10 ** -scale;
	const noise = Math.max(unit * 1e-6, Math.abs(exact.toNumber()) * 1e-15);
	return exact
		.minus(rounded)
		.abs()
		.lte(Math.min(noise, unit / 100));
}

const tooPrecise = (value: unknown, why: string): ValueError =>
	new ValueError('precision', `${shown(value)} ${why}`, ROUND_HINT);

const outOfRange = (value: unknown, label: string): ValueError =>
	new ValueError('outOfRange', `${shown(value)} is outside the range of ${label}`);
