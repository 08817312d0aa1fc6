import type { SqlType } from '../../driver/session';
import { familyOf } from '../../values/family';
import { withoutPadding } from '../../values/read';
import { DAY_MS, epochMs, secondsOfDay, ticksOf } from './calendar';

/** How the values of a column stand in a sheet. */
export interface CellForm {
	/** Excel's number format. */
	format: string;
	/** In characters. A number or date that is wider than its column shows as ####. */
	width: number;
	/** The number or boolean in the cell. Undefined where only text is exact. */
	valueOf(text: string): string | number | boolean | undefined;
}

export const TEXT_FORMAT = '@';
const EXCEL_DIGITS = 15;
const SERIAL_OF_1970 = 25_569;
/** 1 March 1900. Excel has no days before 1900, and counts a 29 February in that year. */
const FIRST_SERIAL = 61;

export function cellForm(type: SqlType): CellForm {
	const { name, length = 14, scale } = type;
	switch (familyOf(type)) {
		case 'integer':
			return { format: '0', width: name === 'BIGINT' ? 20 : 11, valueOf: exactNumber };
		case 'decimal': {
			const isShown = scale !== undefined && scale <= EXCEL_DIGITS;
			const format = isShown ? (0).toFixed(scale) : 'General';
			return { format, width: length + 2, valueOf: exactNumber };
		}
		case 'float':
			return { format: 'General', width: 14, valueOf: (text) => text };
		case 'boolean':
			return { format: 'General', width: 7, valueOf: (text) => text === 'true' };
		case 'date':
			return { format: 'yyyy-mm-dd', width: 10, valueOf: serial };
		case 'time':
			return { format: 'hh:mm:ss', width: 8, valueOf: partOfDay };
		case 'timestamp': {
			const format = `yyyy-mm-dd hh:mm:ss${name === 'TIMESTAMP' ? '.000' : ''}`;
			return { format, width: format.length, valueOf: serial };
		}
		default:
			return { format: TEXT_FORMAT, width: length, valueOf: () => undefined };
	}
}

function exactNumber(text: string): string | undefined {
	if (text.length <= EXCEL_DIGITS) return text;
	const short = withoutPadding(text);
	const digits = short.replace(/^[-0.]+|\./g, '');
	// Longer still, it is closer to zero than Excel's numbers go.
	return digits.length <= EXCEL_DIGITS && short.length < 300 ? short : undefined;
}

const partOfDay = (time: string): number | undefined =>
	time < '24' ? secondsOfDay(time) / 86_400 : undefined;

function serial(text: string): number | undefined {
	const whole = epochMs(text);
	const ticks = ticksOf(text);
	if (whole === undefined || ticks % 10_000 !== 0) return undefined;
	const ms = whole + ticks / 10_000;
	let days = ms / DAY_MS + SERIAL_OF_1970;
	if (days < FIRST_SERIAL) return undefined;
	// Some readers cut to the millisecond instead of rounding, so the last bit must not fall short.
	while ((days - SERIAL_OF_1970) * DAY_MS < ms) days *= 1 + Number.EPSILON;
	return days;
}
