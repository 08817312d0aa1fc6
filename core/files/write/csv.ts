import type { SqlRow, SqlType, SqlValue } from '../../driver/session';
import { familyOf } from '../../values/family';
import { distinctNames, isEmptyDate, shownLength, TIMESTAMP_LENGTH } from '../../values/read';
import { guardFormula } from '../formula';
import { CsvBytes } from './csvBytes';
import { textReader } from './text';
import type { FileWriter } from './writer';

export interface CsvDialect {
	delimiter: string;
	decimalSeparator: '.' | ',';
}

/** Without it Excel reads the file in the computer's own code page. */
const BYTE_ORDER_MARK = '\uFEFF';
/** Every usual delimiter, since the reader may guess another. Quotes also tell empty text from NULL. */
const NEEDS_QUOTES = /[",;|\t\r\n]|^\s|\s$|^$/;
/** Each piece costs n8n a write to the disk. */
const WRITE_SIZE = 2 ** 18;

type FieldWriter = (value: NonNullable<SqlValue>, bytes: CsvBytes) => void;

export function csvWriter(dialect: CsvDialect): FileWriter {
	const { delimiter } = dialect;
	return async function* (columns, chunks) {
		const header = distinctNames(columns).map(textField).join(delimiter);
		yield Buffer.from(`${BYTE_ORDER_MARK}${header}\r\n`);
		const fields = columns.map(({ type }) => fieldWriter(type, dialect));
		const bytes = new CsvBytes(2 * WRITE_SIZE);
		const addRow = (row: SqlRow): void => {
			for (let at = 0; at < fields.length; at++) {
				const value = row[at];
				if (at > 0) bytes.addMark(delimiter);
				if (value !== null) fields[at](value, bytes);
			}
			bytes.addMark('\r');
			bytes.addMark('\n');
		};
		for await (const rows of chunks) {
			rows.forEach(addRow);
			if (bytes.length >= WRITE_SIZE) yield bytes.take();
		}
		yield bytes.take();
	};
}

function fieldWriter(type: SqlType, dialect: CsvDialect): FieldWriter {
	// Whole numbers and plain text are most of a file, and need no conversion.
	if (familyOf(type) === 'integer') {
		return (value, bytes) =>
			typeof value === 'number' ? bytes.addInteger(value) : bytes.add(value as string);
	}
	if (type.name.endsWith('CHAR')) {
		return (value, bytes) => {
			if (!bytes.addIfPlain(value as string)) bytes.add(textField(value as string));
		};
	}
	const read = textReader(type);
	const finish = finisherOf(type, dialect);
	const general: FieldWriter = (value, bytes) => {
		const text = read(value);
		if (text !== null) bytes.add(finish(text));
	};
	if (type.name !== 'TIMESTAMP') return general;
	// The form in items is the driver's with two letters more, and need not be built first.
	return (value, bytes) => {
		const text = value as string;
		if (text.length < TIMESTAMP_LENGTH || isEmptyDate(text)) return general(value, bytes);
		bytes.addAscii(text, 0, 10);
		bytes.addMark('T');
		bytes.addAscii(text, 11, shownLength(text));
		bytes.addMark('Z');
	};
}

function finisherOf(type: SqlType, dialect: CsvDialect): (text: string) => string {
	const family = familyOf(type);
	if (family === 'text' || family === 'binary' || family === 'spatial') return textField;
	const hasFraction = family === 'decimal' || family === 'float';
	if (!hasFraction || dialect.decimalSeparator === '.') return (text) => text;
	const quote = dialect.delimiter === ',' ? '"' : '';
	return (text) => quote + text.replace('.', ',') + quote;
}

function textField(text: string): string {
	const guarded = guardFormula(text);
	return NEEDS_QUOTES.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
