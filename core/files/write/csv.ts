import type { SqlType, SqlValue } from '../../driver/session';
import { familyOf } from '../../values/family';
import { distinctNames } from '../../values/read';
import { guardFormula } from '../formula';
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

export function csvWriter(dialect: CsvDialect): FileWriter {
	const { delimiter } = dialect;
	return async function* (columns, chunks) {
		const header = distinctNames(columns).map(textField).join(delimiter);
		yield Buffer.from(`${BYTE_ORDER_MARK}${header}\r\n`);
		const fields = columns.map(({ type }) => fieldWriter(type, dialect));
		for await (const rows of chunks) {
			let lines = '';
			for (const row of rows) {
				lines += fields[0](row[0]);
				for (let at = 1; at < fields.length; at++) lines += delimiter + fields[at](row[at]);
				lines += '\r\n';
			}
			yield Buffer.from(lines);
		}
	};
}

function fieldWriter(type: SqlType, dialect: CsvDialect): (value: SqlValue) => string {
	const read = textReader(type);
	const finish = finisherOf(type, dialect);
	return (value) => {
		const text = read(value);
		return text === null ? '' : finish(text);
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
