import type { SqlValue } from '../driver/session';

/** Turns an item's value into what a driver binds, or throws. */
export type Writer = (value: unknown) => SqlValue;

export interface ReadOptions {
	/** BIGINT and DECIMAL as text whatever their size, with a fixed DECIMAL's trailing zeros. */
	numbersAsText?: boolean;
	/** DATE and TIME as UTC timestamps, TIME on 0001-01-01. */
	datesAsTimestamps?: boolean;
	/** VARBINARY and BLOB as text when they are valid UTF-8. */
	binaryAsText?: boolean;
}

export interface WriteOptions {
	/** The order of day, month and year: `DMY`, `MDY`, `YMD`, or a pattern such as `dd/MM/yyyy`. */
	dateFormat?: string;
	/** For numbers given as text. The other mark then groups thousands. */
	decimalSeparator?: '.' | ',';
	/** Numbers in date and time columns are Excel's serials. */
	excelDates?: boolean;
	/** Rounds numbers half away from zero, and cuts fractions of a second, to what the type holds. */
	roundToScale?: boolean;
}
