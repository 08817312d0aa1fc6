import type { SqlType } from '../../driver/session';
import { InputError, messageOf } from '../../errors';

/** A file that can be read from its start any number of times. */
export interface StoredFile {
	name: string;
	open(): Promise<AsyncIterable<Uint8Array>>;
}

export interface FileSettings {
	/** Of a CSV file, as TextDecoder names it. */
	encoding: string;
	/** A workbook's sheet, by name or by number from 1. Empty to find it by its header. */
	sheet: string;
	/** Counted from 1. Absent to find it. */
	headerRow?: number;
	/** Leaves out the values of a column that has no header, where they would be refused. */
	ignoreUnnamed: boolean;
	/** Refuses totals and notes, which stand among the rows and are none. */
	refuseTotals: boolean;
}

/** Whether a header cell names a column of the table that the file is for. */
export type IsColumn = (name: string) => boolean;

/** A cell that shows no value, such as a spreadsheet's `#N/A`. */
export class ErrorCell {
	constructor(readonly reason: string) {}
}

export interface Fault {
	reason: string;
	hint: string;
}

export interface FileRow {
	/** As the user sees it, from 1. */
	number: number;
	/** None for a blank row. An empty cell is null. Dates and times are text as in items. */
	fields: Record<string, unknown>;
	/** Why this is no row of data. */
	fault?: Fault;
}

/** The table in a file. */
export interface FileTable {
	name: string;
	format: 'csv' | 'xlsx' | 'parquet';
	sheet?: string;
	delimiter?: string;
	encoding?: string;
	headerRow?: number;
	fields: string[];
	/** The letters of each field's column in a spreadsheet. */
	letters?: Map<string, string>;
	/** Where the file declares them. */
	types?: Map<string, SqlType>;
	/** Reads the file again on each call, a part at a time. */
	rows(): AsyncIterable<FileRow[]>;
}

export type Place = Pick<FileTable, 'name' | 'sheet'>;

export const placeInFile = ({ name, sheet }: Place, row?: number): string =>
	[`File "${name}"`, sheet && `sheet "${sheet}"`, row && `row ${row}`].filter(Boolean).join(', ');

/** The file as a whole cannot be loaded. */
export class FileError extends InputError {
	constructor(place: Place, reason: string, hint: string, row?: number) {
		super(`${placeInFile(place, row)}: ${reason}`, hint);
	}
}

/** For whatever a parser throws at a file that was cut short or altered. */
export const damaged = (file: Place, kind: string, error: unknown): InputError =>
	error instanceof InputError
		? error
		: new FileError(
				file,
				`the ${kind} cannot be read (${messageOf(error)})`,
				'It may be damaged or incomplete. Save or fetch it again.',
			);
