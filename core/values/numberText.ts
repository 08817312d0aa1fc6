import { notConvertible, shown, ValueError } from './error';
import type { WriteOptions } from './options';

type Separator = WriteOptions['decimalSeparator'];

/** A floating DECIMAL, written out, can have over 6,000 digits. */
const MAX_LENGTH = 6500;
const PLAIN = /^-?\d+(?:\.\d+)?$/;
const DIGITS = /^(?:\d+(?:\.\d*)?|\.\d+)$/;
/** Thousands, or India's groups of two before the last three. */
const GROUPED = /^[1-9]\d{0,2}([.,'’\s])(?:\d{2,3}\1)*\d{3}$/;

/** A number as people and programs write it, as text that Decimal reads. Empty text is null. */
export function numberText(text: string, separator: Separator): string | null {
	if (text.length > MAX_LENGTH) throw notConvertible(text, 'a number');
	if (separator !== ',' && PLAIN.test(text)) return text;
	const trimmed = text.trim().replace('−', '-');
	if (trimmed === '') return null;
	const { sign, rest } = splitSign(trimmed);
	const exponent = /e[+-]?\d{1,5}$/i.exec(rest)?.[0] ?? '';
	const body = rest.slice(0, rest.length - exponent.length);
	const digits = withoutGroups(body, separator ?? guessSeparator(body, exponent, text));
	if (digits !== undefined) return sign + digits + exponent;
	throw notConvertible(
		text,
		`a number${separator ? ` with "${separator}" before its decimals` : ''}`,
	);
}

/** SAP puts the minus last, and accountants put brackets around. */
function splitSign(text: string): { sign: string; rest: string } {
	if (text.startsWith('-')) return { sign: '-', rest: text.slice(1).trim() };
	if (text.endsWith('-')) return { sign: '-', rest: text.slice(0, -1).trim() };
	if (text.startsWith('(') && text.endsWith(')')) return { sign: '-', rest: text.slice(1, -1) };
	return { sign: '', rest: text.replace(/^\+\s*/, '') };
}

function guessSeparator(body: string, exponent: string, original: string): '.' | ',' {
	if (exponent === '' && /^[1-9]\d{0,2},\d{3}$/.test(body)) {
		throw new ValueError(
			'ambiguous',
			`${shown(original)} is ambiguous: the comma could mark decimals or thousands`,
			'Write the number with a point and no groups. In SAP HANA Write, you can set the option "Decimal Separator" instead.',
		);
	}
	const [last, other] =
		body.lastIndexOf(',') > body.lastIndexOf('.') ? ([',', '.'] as const) : (['.', ','] as const);
	return body.indexOf(last) === body.lastIndexOf(last) ? last : other;
}

function withoutGroups(body: string, separator: string): string | undefined {
	const [whole, ...fraction] = body.split(separator);
	const grouped = GROUPED.test(whole);
	if (!grouped && !/^\d*$/.test(whole)) return undefined;
	const digits = [whole.replace(/\D/g, ''), ...fraction].join('.');
	return DIGITS.test(digits) ? digits : undefined;
}
