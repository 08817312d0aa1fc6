import { isUtf8 } from 'node:buffer';

import type { SqlType } from '../driver/session';
import { shown, ValueError } from '../values/error';
import { familyOf } from '../values/family';
import type { WriteOptions } from '../values/options';
import type { Part } from './parts';
import { SAP_DATE_HINT } from './sapDate';

/** Throws for a value that the column would take, but that a spreadsheet has spoilt on its way. */
type AccidentCheck = (value: unknown) => void;

const accident = (value: unknown, why: string, hint: string): ValueError =>
	new ValueError(
		'ambiguous',
		`${shown(value)} ${why}`,
		`${hint} If the value is right as it is, turn off "Spreadsheet Checks".`,
	);

/** `Ã¼` is the two bytes of a UTF-8 `ü`, each read as a character. */
const DOUBLED = /[ÂÃÄÅ][\u0080-\u00bf]|Ã[„–œŸ‰‡]|â€|â‚¬|ï»¿/;

/** Whether the text shows the traces of bytes that were read in the wrong encoding. */
export function isMisdecoded(text: string): boolean {
	if (text.includes('\uFFFD')) return true;
	if (!DOUBLED.test(text)) return false;
	// Windows-1252 has its own characters for the bytes that continue a UTF-8 character.
	return isUtf8(Buffer.from(text.replace(/[\u0100-\u2122]/g, '\x80'), 'latin1'));
}

export const ENCODING_HINT =
	'Set the encoding where the file is read: in Extract From File, or under "Encoding" with Rows From set to File.';

const encoding: AccidentCheck = (value) => {
	if (typeof value !== 'string' || !isMisdecoded(value)) return;
	throw accident(value, 'was read in the wrong encoding', ENCODING_HINT);
};

const SHORTENED = /^\s*-?\d(?:[.,](\d+))?E\+(\d{2,3})\s*$/i;
const DIGITS_HINT = 'Format the column as text before the numbers go in, and save the file again.';

const shortened: AccidentCheck = (value) => {
	const match = typeof value === 'string' && SHORTENED.exec(value);
	if (!match) return;
	const [, fraction = '', exponent] = match;
	if (Number(exponent) <= fraction.length) return;
	throw accident(value, 'has lost digits: a spreadsheet shortened the number', DIGITS_HINT);
};

const pastFifteenDigits: AccidentCheck = (value) => {
	if (typeof value !== 'number' || Math.abs(value) < 1e15) return;
	throw accident(value, 'has lost digits: a spreadsheet keeps only 15', DIGITS_HINT);
};

/** The serials of 1954 to 2119, and that of SAP's 31.12.9999. */
const SERIAL = /^(?:[2-7]\d{4}|2958465)$/;

function dateAsText({ excelDates, dateFormat }: WriteOptions): AccidentCheck {
	const spelt = dateFormat ? /^\d\d?([./-])\d\d?\1(?:\d\d){1,2}$/ : /^\d([./-])\d\1\d{4}$/;
	return (value) => {
		const text = String(value);
		if (!spelt.test(text) && !(excelDates && SERIAL.test(text))) return;
		throw accident(value, 'may be a date, and the column is as wide as an SAP date', SAP_DATE_HINT);
	};
}

/** No SAP key or code is longer. A wider column holds free text. */
const LONGEST_CODE = 40;

interface Column {
	type: SqlType;
	isKey: boolean;
	/** The user has said what the column holds, by listing it as an SAP date or for padding. */
	isDeclared: boolean;
}

export function accidentChecks(
	column: Column,
	{ file }: Part,
	options: WriteOptions,
): AccidentCheck[] {
	if (file?.format === 'parquet') return [];
	const { type, isKey, isDeclared } = column;
	const isText = familyOf(type) === 'text';
	const needsAllDigits = isText
		? isKey || isDeclared || (type.length ?? Infinity) <= LONGEST_CODE
		: familyOf(type) === 'integer' || type.scale !== undefined;
	// UTF-8 is the one encoding in which foreign bytes do not pass for text.
	const mayBeMisread = !file || (file.encoding ?? 'utf-8') !== 'utf-8';
	return [
		isText && mayBeMisread && encoding,
		needsAllDigits && shortened,
		needsAllDigits && file?.format === 'xlsx' && pastFifteenDigits,
		isText && type.length === 8 && !isDeclared && dateAsText(options),
	].filter((check) => check !== false);
}
