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
/** Text that needs neither quotes nor a guard, as most does. */
const PLAIN = /^\w[^",;|\t\r\n]*$(?<!\s)/;
/** Each piece costs n8n a write to the disk. */
const WRITE_SIZE = 2 ** 16;

export function csvWriter(dialect: CsvDialect): FileWriter {
	const { delimiter } = dialect;
	return async function* (columns, chunks) {
		const header = distinctNames(columns).map(textField).join(delimiter);
		yield Buffer.from(`${BYTE_ORDER_MARK}${header}\r\n`);
		const fields = columns.map(({ type }) => fieldWriter(type, dialect));
		const bytes = new Bytes();
		for await (const rows of chunks) {
			for (const row of rows) {
				for (let at = 0; at < fields.length; at++) {
					bytes.add(fields[at](row[at]));
					bytes.add(at + 1 < fields.length ? delimiter : '\r\n');
				}
			}
			if (bytes.length >= WRITE_SIZE) yield bytes.take();
		}
		yield bytes.take();
	};
}

/** Collects short texts as UTF-8, faster than joining them and encoding the whole. */
class Bytes {
	length = 0;
	private buffer = Buffer.alloc(2 * WRITE_SIZE);

	add(text: string): void {
		const most = this.length + 3 * text.length;
		if (most > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * most);
		const { buffer, length } = this;
		for (let at = 0; at < text.length; at++) {
			const code = text.charCodeAt(at);
			if (code > 0x7f) return void (this.length += buffer.write(text, length));
			buffer[length + at] = code;
		}
		this.length += text.length;
	}

	take(): Buffer {
		const taken = Buffer.from(this.buffer.subarray(0, this.length));
		this.length = 0;
		return taken;
	}
}

function fieldWriter(type: SqlType, dialect: CsvDialect): (value: SqlValue) => string {
	// Whole numbers and plain text are most of a file, and need no conversion.
	if (familyOf(type) === 'integer') return (value) => (value === null ? '' : `${value}`);
	if (type.name.endsWith('CHAR'))
		return (value) => (value === null ? '' : textField(value as string));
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
	if (PLAIN.test(text)) return text;
	const guarded = guardFormula(text);
	return NEEDS_QUOTES.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
