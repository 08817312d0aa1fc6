import { excelMoment } from '../../values/momentText';
import { ErrorCell } from './table';

/** What a cell's format says about its number. Most formats say nothing. */
export interface NumberFormat {
	date?: boolean;
	time?: boolean;
	/** `[h]:mm`, which counts on past 24 hours. */
	elapsed?: boolean;
	/** `000000` shows a key with its leading zeros. */
	digits?: number;
}

/** Stands for each of the formats that a workbook refers to by number alone. */
function builtIn(id: number): string {
	if (id === 22) return 'yy h';
	if (id === 46) return '[h]';
	if ([18, 19, 20, 21, 32, 33, 45, 47].includes(id)) return 'h';
	const isDate = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
	return isDate ? 'yy' : '';
}

export function formatOf(id: number, code = builtIn(id)): NumberFormat {
	if (/^00+$/.test(code)) return { digits: code.length };
	const [bare] = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^[\]]*\]/gi, '').split(';');
	if (/[#?]|general|standard/i.test(bare)) return {};
	const time = /[hs]/i.test(bare);
	return { date: (time ? /[dy]/i : /[dmy]/i).test(bare), time, elapsed: bare.includes('[') };
}

const DAYS_TO_1904 = 1462;

/** A number cell as the user sees it: a number, a key with its zeros, or a date or time as in items. */
export function formatted(number: number, format: NumberFormat, from1904: boolean): unknown {
	const { date, time, elapsed, digits } = format;
	if (digits && Number.isInteger(number) && number >= 0 && String(number).length < digits) {
		return String(number).padStart(digits, '0');
	}
	if (!date && !time) return number;
	const isClock = !date && (elapsed || number <= 1);
	const serial = isClock ? number % 1 : number + (from1904 ? DAYS_TO_1904 : 0);
	const moment = excelMoment(serial);
	if (!moment?.time || number < 0) {
		return new ErrorCell(`the cell is formatted as a date or time, and ${number} is none`);
	}
	if (!isClock && moment.date) {
		const isDay = !time && moment.time === '00:00:00' && moment.fraction === '000';
		return isDay ? moment.date : `${moment.date}T${moment.time}.${moment.fraction}Z`;
	}
	const hours = String(Math.floor(Math.round(number * 86_400_000) / 3_600_000)).padStart(2, '0');
	return hours + moment.time.slice(2) + (moment.fraction === '000' ? '' : `.${moment.fraction}`);
}
