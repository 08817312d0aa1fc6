import { Failure, InputError } from '../errors';
import type { FailureDetails } from '../errors';
import { placeInFile } from '../files/read/table';
import type { Fault, FileTable } from '../files/read/table';
import { columnFor } from './columnName';

/** What Query puts on the last item of a result that it cut short. It is never a column. */
const TRUNCATED = '_truncated';

export interface SourceRow {
	fields: Record<string, unknown>;
	/** Index of the input item. */
	item: number;
	/** Its index, when the item gave a list of rows. In a file, its number as the user sees it. */
	position?: number;
	file?: FileTable;
	/** Why this row of a file is no row of data. */
	fault?: Fault;
}

export const inputOrder = (a: SourceRow, b: SourceRow): number =>
	a.item - b.item || (a.position ?? 0) - (b.position ?? 0);

export function placeOf({ item, position, file }: SourceRow): string {
	if (file) return placeInFile(file, position);
	return position === undefined ? `Item ${item}` : `Item ${item}, row ${position}`;
}

/** In a spreadsheet, a column goes by its letters and its header. */
function columnsIn({ file }: SourceRow, columns: string[]): string {
	const names = columns.map((column) => {
		const header = file?.fields.find((field) => columnFor(field, [column]));
		const letters = header && file?.letters?.get(header);
		return letters ? `${letters} ("${header}")` : `"${column}"`;
	});
	return `${columns.length > 1 ? 'columns' : 'column'} ${names.join(', ')}`;
}

export const quotedNames = (names: string[], limit = 20): string =>
	names
		.slice(0, limit)
		.map((name) => `"${name}"`)
		.join(', ') + (names.length > limit ? ` and ${names.length - limit} more` : '');

/** Why one row cannot be written. The other rows may well be. */
export class RowError extends Failure {
	/** HANA's, when it was HANA that refused the row. */
	readonly code?: number;

	constructor(
		readonly row: SourceRow,
		readonly columns: string[],
		reason: string,
		details: FailureDetails & { code?: number } = {},
	) {
		const where = columns.length > 0 ? `, ${columnsIn(row, columns)}` : '';
		super(`${placeOf(row)}${where}: ${reason}`, details);
		this.code = details.code;
	}
}

/** A replace from a result that was cut short would delete the rows that are missing from it. */
export function refuseTruncated(fields: Record<string, unknown>): void {
	if (!fields[TRUNCATED]) return;
	throw new InputError(
		`Replace is refused: the input is marked ${TRUNCATED}, so it holds only part of its source`,
		'Raise the limits of the node that read it, or use "Create or Update".',
	);
}

export const isEmptyCell = (value: unknown): boolean =>
	typeof value === 'string' && value.trim() === '';

/** The names of the rows' fields, in the order in which they first appear. */
export function fieldNames(rows: SourceRow[]): string[] {
	const names = new Set<string>();
	for (const { fields } of rows) {
		for (const name in fields) if (fields[name] !== undefined) names.add(name);
	}
	names.delete(TRUNCATED);
	return [...names];
}

/** Reads own fields only, so that a column named `constructor` finds nothing in a row without it. */
export const valueOf = ({ fields }: SourceRow, name: string): unknown =>
	Object.hasOwn(fields, name) ? fields[name] : undefined;
