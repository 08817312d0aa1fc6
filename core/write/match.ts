import type { Table } from '../catalog/table';
import { InputError } from '../errors';
import type { IsColumn } from '../files/read/table';
import { ENCODING_HINT, isMisdecoded } from './accidents';
import { columnFor } from './columnName';
import { newName } from './ddl';
import { unlessRefused } from './infer';
import type { WriteRequest } from './request';
import { isEmptyCell, quotedNames, valueOf } from './row';
import type { SourceRow } from './row';

const MAX_NEW_COLUMNS = 1000;
/** What Extract From File calls a spreadsheet column without a header. */
const NO_HEADER = /^\s*(__EMPTY(_\d+)?)?$/;

export interface Match {
	/** From each field to its column's exact name. Several spellings may share a column. */
	columnOf: Map<string, string>;
	/** The names of the columns that must be created for them. */
	fresh: string[];
	/** Fields that have no column and get none. */
	skipped: string[];
}

export function isColumnOf({ definitions }: WriteRequest, table: Table | undefined): IsColumn {
	const names = [...(table?.columns ?? []), ...definitions.columns].map(({ name }) => name);
	return (cell) => unlessRefused((name) => columnFor(name, names), cell) !== undefined;
}

/** Gives each field a column: one of the table's, else a defined one, else a new one. */
export function matchFields(
	request: WriteRequest,
	table: Table | undefined,
	fields: string[],
): Match {
	const defined = request.definitions.columns;
	const present = (table?.columns ?? defined).map(({ name }) => name);
	const mayAdd = request.evolveSchema || (!table && defined.length === 0);
	const definedNames = defined.map(({ name }) => name);
	const columnOf = new Map<string, string>();
	const fresh = new Set<string>();
	const [skipped, unknown]: string[][] = [[], []];
	for (const field of fields) {
		const known = columnFor(field, present);
		if (known !== undefined) columnOf.set(field, known);
		else if (request.files.length === 0 && isFiller(field, request.rows)) skipped.push(field);
		else if (!mayAdd || misreading(request, field, fields)) unknown.push(field);
		else {
			const name = columnFor(field, definedNames) ?? newName(field, request.keepCase);
			columnOf.set(field, name);
			if (fresh.add(name).size > MAX_NEW_COLUMNS) throw tooManyColumns();
		}
	}
	if (unknown.length > 0 && !request.ignoreUnknownFields && request.operation !== 'delete') {
		throw unknownFields(request, unknown, fields, table?.name ?? request.table, present);
	}
	return { columnOf, fresh: [...fresh], skipped: [...skipped, ...unknown] };
}

/** What to do about a field that is the trace of a misread file. No column is created for one. */
function misreading(request: WriteRequest, field: string, fields: string[]): string | undefined {
	const { spreadsheetChecks, files } = request;
	if (spreadsheetChecks && isMisdecoded(field)) {
		return `The name was read in the wrong encoding. ${ENCODING_HINT}`;
	}
	if (files.length > 0) return undefined;
	if (NO_HEADER.test(field)) {
		return 'A column has no header. Give it one or, if the headers are not in the first row, set Rows From to File in place of Extract From File.';
	}
	const isLine = fields.length === 1 ? /[;\t|]|,\S/ : /;\S|\t|\|.*\|/;
	return spreadsheetChecks && isLine.test(field.trim())
		? 'This looks like a header line that was not split: set the delimiter in Extract From File, or set Rows From to File in its place.'
		: undefined;
}

/** The empty, unnamed column that a trailing delimiter or a formatted cell leaves in a file. */
function isFiller(field: string, rows: SourceRow[]): boolean {
	return NO_HEADER.test(field) && rows.every((row) => isEmptyCell(valueOf(row, field) ?? ''));
}

function unknownFields(
	request: WriteRequest,
	unknown: string[],
	fields: string[],
	table: string,
	columns: string[],
): InputError {
	const advice =
		unknown.map((field) => misreading(request, field, fields)).find(Boolean) ??
		'Turn on "Evolve Schema" to add columns, or "Ignore Unknown Fields" to leave them out.';
	const noun = request.files.length > 0 ? 'header' : 'field';
	return new InputError(
		`"${table}" has no column for the ${noun}${unknown.length > 1 ? 's' : ''} ${quotedNames(unknown)}`,
		columns.length > 0 ? `${advice} The columns are ${quotedNames(columns)}.` : advice,
	);
}

const tooManyColumns = (): InputError =>
	new InputError(
		`The rows would add more than ${MAX_NEW_COLUMNS} columns`,
		'Check that values such as IDs are not used as field names.',
	);
