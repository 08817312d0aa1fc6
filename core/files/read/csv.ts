import { pipeline, Readable } from 'node:stream';
import { parse } from 'csv-parse';
import type { CsvError, Options } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';

import { unguardFormula } from '../formula';
import { tableUnder } from './grid';
import { bestOf, filledCells, findHeader, HEADER_ROWS, noHeader } from './header';
import type { Header, RawRow } from './header';
import { FileError } from './table';
import type { FileSettings, FileTable, IsColumn, StoredFile } from './table';

/** In a tie the earlier one wins, since commas are the likeliest to stand in values. */
const DELIMITERS = ['\t', ';', '|', ','];
const SEP_LINE = /^"?sep=(.)/i;
/** Some SAP reports save a web page under the name of a workbook. */
const MARKUP = /^\s*(?:(?:\[\s*)?\{\s*"|<\?xml|<!doctype|<html|<table|MIME-Version:)/i;
const START_LENGTH = 2 ** 18;
const CHUNK_LENGTH = 2 ** 16;
const MAX_ROW_MB = 64;

interface Splitting {
	delimiter: string;
	/** Written as `a, b, c`. */
	spaced?: boolean;
	/** Quotes stand around all text, so `""` is an empty cell and not empty text. */
	quotesAll?: boolean;
}

interface RawRecord {
	record: string[];
	raw: string;
}

async function* textOf(file: StoredFile, encoding: string): AsyncIterable<string> {
	const decoder = new TextDecoder(encoding, { fatal: true });
	const decode = (bytes?: Uint8Array): string => {
		try {
			return decoder.decode(bytes, { stream: bytes !== undefined });
		} catch {
			throw notEncoded(file, encoding);
		}
	};
	for await (const bytes of await file.open()) yield decode(bytes);
	yield decode();
}

const notEncoded = (file: StoredFile, encoding: string): FileError =>
	new FileError(
		file,
		`it is not text in the encoding ${encoding.toUpperCase()}`,
		'Set the option "Encoding". Excel saves "CSV" in the Windows encoding of its region, and "Unicode Text" in UTF-16.',
	);

const optionsOf = ({ delimiter, spaced }: Splitting): Options => ({
	delimiter,
	record_delimiter: ['\r\n', '\n', '\r'],
	ltrim: spaced,
	relax_column_count: true,
	// For the inch in `5" pipe`.
	relax_quotes: true,
	max_record_size: MAX_ROW_MB * 2 ** 20,
});

/** `="007"` is how programs keep Excel from dropping the zeros. */
const valueOf = (text: string): string =>
	text[0] === '=' ? text.replace(/^="([^"]*)"$/, '$1') : unguardFormula(text);

function cellsOf({ record, raw }: RawRecord, dialect: Splitting): unknown[] {
	const spansLines = record.some((cell) => /[\r\n]/.test(cell));
	const hasEmptyText = !dialect.quotesAll && record.includes('') && raw.includes('""');
	if (!spansLines && !hasEmptyText) return record.map((cell) => (cell ? valueOf(cell) : null));
	// Asking for each cell whether it was quoted is too slow for all rows. And only strict quotes
	// show one that was left open, and has swallowed the rows up to the next.
	return parseText(raw.replace(/^\n/, ''), {
		...optionsOf(dialect),
		relax_quotes: !spansLines,
		cast: (cell, { quoting }) => (cell || (quoting && !dialect.quotesAll) ? valueOf(cell) : null),
	})[0];
}

async function* linesOf(
	file: StoredFile,
	encoding: string,
	dialect: Splitting,
): AsyncIterable<RawRow[]> {
	const parser = parse({ ...optionsOf(dialect), raw: true });
	// A failure destroys the parser, and so reaches the loop.
	pipeline(Readable.from(textOf(file, encoding)), parser, () => {});
	let chunk: RawRow[] = [];
	let [number, length] = [1, 0];
	try {
		for await (const record of parser as AsyncIterable<RawRecord>) {
			chunk.push({ number, cells: cellsOf(record, dialect) });
			number++;
			length += record.raw.length;
			if (length < CHUNK_LENGTH) continue;
			yield chunk;
			[chunk, length] = [[], 0];
		}
	} catch (error) {
		// The parser drops the rows that it has read ahead when it fails.
		throw explained(error, file, parser.errored === error ? parser.info.records + 1 : number);
	}
	yield chunk;
}

function explained(error: unknown, file: StoredFile, row: number): unknown {
	const { code } = error as Partial<CsvError>;
	if (!String(code).startsWith('CSV_')) return error;
	const reason =
		code === 'CSV_MAX_RECORD_SIZE'
			? `the row is longer than ${MAX_ROW_MB} MB, or a quote in it is never closed`
			: 'a quote in this row is not closed';
	const hint = 'A value in quotes must end with one, and each quote inside it must be doubled.';
	return new FileError(file, reason, hint, row);
}

async function startOf(file: StoredFile, encoding: string): Promise<string> {
	let start = '';
	for await (const text of textOf(file, encoding)) {
		start += text;
		if (start.length >= START_LENGTH) break;
	}
	// UTF-16 without a byte-order mark passes for UTF-8 with a NUL beside every letter.
	if (start.slice(0, 2).includes('\0')) throw notEncoded(file, encoding);
	if (!MARKUP.test(start)) return start;
	const hint = 'Save it as CSV or xlsx, or make items of it with Extract From File.';
	throw new FileError(file, 'it holds JSON, XML or a web page, and no CSV', hint);
}

/** The start of the file, as one delimiter splits it. */
interface TrialSplit {
	dialect: Splitting;
	lines: Array<RawRow & { raw: string }>;
	header?: Header;
}

function firstLines(start: string, dialect: Splitting, { headerRow = 0 }: FileSettings) {
	const records = parseText(start, {
		...optionsOf(dialect),
		raw: true,
		skip_records_with_error: true,
		to: headerRow + HEADER_ROWS,
	}) as unknown as RawRecord[];
	return records.map(({ record, raw }, at) => {
		const isSepLine = at === 0 && SEP_LINE.test(raw);
		return { number: at + 1, cells: isSepLine ? [] : record.map(valueOf), raw };
	});
}

/** The right delimiter names the most columns, and gives the most rows of one length. */
function scoreOf({ lines, header }: TrialSplit): number[] {
	const lengths = lines.filter((l) => filledCells(l).length > 0).map(({ cells }) => cells.length);
	const countOf = (length = 0): number => lengths.filter((one) => one === length).length;
	if (header?.matches) return [header.matches, countOf(header.cells.length), 0];
	const usual = bestOf(lengths, (length) => [countOf(length), length]) ?? 0;
	return [0, usual > 1 ? countOf(usual) : 0, lengths.length - countOf(1)];
}

export async function openCsv(
	file: StoredFile,
	settings: FileSettings,
	isColumn: IsColumn,
): Promise<FileTable> {
	const { encoding } = settings;
	const start = await startOf(file, encoding);
	const read = (dialect: Splitting): TrialSplit => {
		const lines = firstLines(start, dialect, settings);
		return { dialect, lines, header: findHeader(lines, settings, isColumn) };
	};
	const rawHeader = ({ lines, header }: TrialSplit): string =>
		lines.find(({ number }) => number === header?.number)?.raw ?? '';
	const declared = SEP_LINE.exec(start)?.slice(1);
	const readings = (declared ?? DELIMITERS).map((delimiter) => read({ delimiter }));
	const best = bestOf(readings, scoreOf) as TrialSplit;
	const { delimiter } = best.dialect;
	const raw = rawHeader(best);
	const pieces = raw.split(delimiter).slice(1);
	const dialect = {
		delimiter,
		spaced: delimiter !== '\t' && pieces.length > 0 && pieces.every((piece) => piece[0] === ' '),
		quotesAll: /"\w[^",;|\t\r\n]*\w"/.test(raw),
	};
	const { header, lines } = dialect.spaced ? read(dialect) : best;
	if (!header) throw noHeader(file, lines, settings);
	const about = { name: file.name, format: 'csv' as const, delimiter, encoding };
	return tableUnder(header, () => linesOf(file, encoding, dialect), about, settings);
}
