import { FileError } from './table';
import type { FileSettings, IsColumn, Place } from './table';

/** A row of a sheet or a CSV file. Its cells may have holes. */
export interface RawRow {
	number: number;
	cells: unknown[];
}

export interface Header extends RawRow {
	/** How many of its cells name a column of the table. */
	matches: number;
}

/** The header is looked for among this many rows. */
export const HEADER_ROWS = 50;

export const isBlank = (cell: unknown): boolean =>
	cell === null || cell === undefined || (typeof cell === 'string' && cell.trim() === '');

export const filledCells = ({ cells }: RawRow): unknown[] => cells.filter((cell) => !isBlank(cell));

const NUMBER_OR_DATE = /^\W*\d[\d\s.,'’/:TZ+-]*\W*$/;
const isName = (cell: unknown): boolean =>
	typeof cell === 'string' && !NUMBER_OR_DATE.test(cell.slice(0, 100));

/** Nothing when no row looks like a header. */
export function findHeader(
	lines: RawRow[],
	{ headerRow }: FileSettings,
	isColumn: IsColumn,
): Header | undefined {
	const rows = lines
		.filter((line) => filledCells(line).length > 0)
		.map((line) => ({
			...line,
			matches: filledCells(line).filter((cell) => isColumn(String(cell))).length,
		}));
	if (headerRow) return rows.find(({ number }) => number === headerRow);
	return byColumns(rows) ?? byShape(rows);
}

/** A title may name a column too, as `Plant: 1000` does, but the header names more. */
function byColumns(rows: Header[]): Header | undefined {
	const named = rows.filter(
		(row) => row.matches >= Math.max(1, filledCells(row).filter((cell) => !isName(cell)).length),
	);
	return bestOf(named, (row) => [row.matches, filledCells(row).filter(isName).length]);
}

/** The first row that is about as wide as the table must hold names only. Rows above it are titles. */
function byShape(rows: Header[]): Header | undefined {
	const widths = rows.map((row) => filledCells(row).length);
	const widest = Math.max(...widths);
	const at = rows.findIndex((row, index) => {
		const standsApart = rows[index + 1]?.number > row.number + 1;
		return widths[index] >= (standsApart || widest <= 2 ? widest : widest - 1);
	});
	if (at < 0 || !filledCells(rows[at]).every(isName)) return undefined;
	// A name that comes again in its own column is a value, unless the whole header comes again.
	const { cells } = rows[at];
	const recurs = rows.slice(at + 1).some((row) => {
		const same = cells.filter((cell, index) => !isBlank(cell) && cell === row.cells[index]);
		return same.length > 0 && same.length < widths[at];
	});
	return recurs ? undefined : rows[at];
}

/** The first of the candidates with the highest score. A later number only breaks a tie. */
export function bestOf<T>(candidates: T[], scoreOf: (candidate: T) => number[]): T | undefined {
	const scored = candidates.map((candidate) => ({ candidate, score: scoreOf(candidate) }));
	scored.sort((a, b) => b.score.map((n, at) => n - a.score[at]).find(Boolean) ?? 0);
	return scored[0]?.candidate;
}

export function noHeader(place: Place, lines: RawRow[], { headerRow }: FileSettings): FileError {
	if (lines.every((line) => filledCells(line).length === 0)) {
		return new FileError(place, 'it is empty', 'It needs a header row, and then the data.');
	}
	return new FileError(
		place,
		headerRow ? `row ${headerRow} is empty, so it is no header` : 'no header row was found',
		'Put the column names above the data. If they are there, as when they are numbers, give their row in the option "Header Row".',
	);
}
