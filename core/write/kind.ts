import Decimal from 'decimal.js';

import { parseMoment } from '../values/momentText';
import { numberText } from '../values/numberText';
import { valueWriter } from '../values/write';
import { unlessRefused } from './infer';
import type { Mark } from './spelling';

/** `float` is a double from JSON, and `decimal` a number that was written in digits. */
export type Kind =
	'boolean' | 'integer' | 'float' | 'decimal' | 'date' | 'timestamp' | 'time' | 'text';

const ISO_DATE = /^\d{4}-\d\d-\d\d$/;
const ISO_TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?$/;
const BOOLEAN = /^(?:true|false|wahr|falsch)$/i;
/** Leading zeros, a telephone number's plus and `12E3` belong to codes. */
const CODE = /^(?:-?0\d|\+|\d+e\d+$)/i;
/** How a spreadsheet saves an error cell as CSV, in English and German. */
const ERROR = /^#(?:N\/A|NV|DIV\/0!|NAME\?|(?:VALUE|WERT|REF|BEZUG|NUM|ZAHL|NULL)!|##+)$/;
const DECIMAL_DIGITS = 34;

const asTime = valueWriter({ name: 'TIME' });
const ORDERS = ['DMY', 'MDY'].map((dateFormat) => ({
	dateFormat,
	asTimestamp: valueWriter({ name: 'TIMESTAMP' }, { dateFormat }),
}));

/** Text that only looks like a date (30 February, nine digits of a second) stays text. */
export function kindOfIso(text: string): Kind {
	const kind = ISO_DATE.test(text) ? 'date' : ISO_TIMESTAMP.test(text) && 'timestamp';
	return kind && unlessRefused(ORDERS[0].asTimestamp, text) ? kind : 'text';
}

export function kindOfNumber(text: string, separator?: Mark): Kind | undefined {
	if (/^-?\d{1,18}$/.test(text)) return 'integer';
	if (!/^[(+−-]?\s*[\d.,]/.test(text)) return undefined;
	if (/^\d+(?:[-/:]\d|\.\d\d?\.)/.test(text)) return undefined;
	const digits = unlessRefused((one) => numberText(one, separator), text);
	if (!digits) return undefined;
	const number = new Decimal(digits);
	if (number.precision() > DECIMAL_DIGITS) return undefined;
	return number.isInteger() && number.abs().lt('9223372036854775808') ? 'integer' : 'decimal';
}

/** Nothing for SAP's zeros, which stand for no date. */
export function kindOfMoment(text: string): Kind | undefined {
	if (/^(?:0000-00-00|00[./]00[./]0000)$/.test(text)) return undefined;
	if (!/\d/.test(text) || /^\d+$/.test(text)) return 'text';
	if (/^\d\d?:\d\d/.test(text)) return unlessRefused(asTime, text) ? 'time' : 'text';
	const order = ORDERS.find(({ asTimestamp }) => unlessRefused(asTimestamp, text));
	if (!order) return 'text';
	return parseMoment(text, order.dateFormat)?.time ? 'timestamp' : 'date';
}

/** Any cell of a CSV file. A long run of digits is an identifier, and `1.2.10` a version. */
export function kindOfCell(text: string, separator?: Mark): Kind | undefined {
	// It has no say, so that a column of numbers stays one and refuses it.
	if (ERROR.test(text)) return undefined;
	if (BOOLEAN.test(text)) return 'boolean';
	if (/^\d{20,}$|^\d\.\d+\.\d\d$/.test(text)) return 'text';
	return (CODE.test(text) ? undefined : kindOfNumber(text, separator)) ?? kindOfMoment(text);
}
