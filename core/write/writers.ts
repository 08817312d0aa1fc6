import type { TableColumn } from '../catalog/table';
import type { SqlValue } from '../driver/session';
import { ErrorCell } from '../files/read/table';
import { ValueError } from '../values/error';
import { familyOf, isNumeric } from '../values/family';
import { emptyDateOf } from '../values/moment';
import type { WriteOptions } from '../values/options';
import { valueWriter } from '../values/write';
import { accidentChecks } from './accidents';
import { paddedLengths, zeroPad } from './padding';
import type { Part } from './parts';
import type { Plan } from './plan';
import type { WriteRequest } from './request';
import { isEmptyCell } from './row';
import { sapDateNames, sapDateWriter } from './sapDate';
import { settled } from './spelling';
import { hasDefault } from './statement';

/** `undefined` leaves the column to its default. */
type CellWriter = (value: unknown) => SqlValue | undefined;

export interface ColumnWriter {
	write: CellWriter;
	/** What the column's type is given for a value, and how it reads that. */
	prepare: (value: unknown) => unknown;
	options: WriteOptions;
}

/** What stands for a missing value in a column that is NOT NULL. */
function withoutNull(write: CellWriter, column: TableColumn, about: WriterSetting): CellWriter {
	const { request, part, isKey } = about;
	const fromCells = part.file !== undefined && part.file.format !== 'parquet';
	const takesDefault = hasDefault(column) && request.operation !== 'update';
	const blank = familyOf(column.type) === 'text' && !isKey ? '' : null;
	const emptyDate = emptyDateOf(column.type) ?? null;
	return (value) => {
		const cell = write(value);
		if (cell !== null) return cell;
		// An item's null, like SAP's zeros, is how the empty date is read. A blank cell is an omission.
		const isBlank = isEmptyCell(value) || (value === null && fromCells);
		return isBlank ? (takesDefault ? undefined : blank) : emptyDate;
	};
}

interface WriterSetting {
	request: WriteRequest;
	part: Part;
	isKey: boolean;
}

/** One for each of the target's columns, for the rows of one part. */
export function writersOf(request: WriteRequest, plan: Plan, part: Part): ColumnWriter[] {
	const { table, columns, keys } = plan.target;
	const lengths = paddedLengths(table, request.padding);
	const sapDates = sapDateNames(table, request.sapDates);
	return columns.map((column) => {
		const { name, type } = column;
		const { separator, dateFormat } = plan.survey.readingOf(part, name, type);
		const isTyped = part.file?.format === 'parquet';
		const decimalSeparator = isTyped ? undefined : request.values.decimalSeparator;
		const options = { ...request.values, dateFormat, decimalSeparator };
		const [length, isSapDate] = [lengths.get(name), sapDates.includes(name)];
		const isKey = keys.includes(name) || table.primaryKey.includes(name);
		const isDeclared = isSapDate || length !== undefined;
		const checks = request.spreadsheetChecks
			? accidentChecks({ type, isKey, isDeclared }, part, request.values)
			: [];
		let prepare = (value: unknown): unknown => value;
		if (isSapDate) prepare = sapDateWriter(type, options);
		else if (length !== undefined) prepare = (value) => zeroPad(value, length);
		else if (isNumeric(type) && !decimalSeparator) prepare = (value) => settled(value, separator);
		const convert = valueWriter(type, options);
		const keepsNull = !isSapDate || !part.file || isTyped;
		const write: CellWriter = (value) => {
			if (value === null && keepsNull) return null;
			if (value instanceof ErrorCell) throw new ValueError('notConvertible', value.reason);
			for (const check of checks) check(value);
			return convert(prepare(value));
		};
		const about = { request, part, isKey };
		return { write: column.nullable ? write : withoutNull(write, column, about), prepare, options };
	});
}
