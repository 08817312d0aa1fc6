import type { ResultColumn, SqlValue } from '../../driver/session';
import { InputError } from '../../errors';
import { distinctNames } from '../../values/read';
import { textReader } from './text';
import type { Chunks, FileWriter } from './writer';
import { type CellForm, cellForm, TEXT_FORMAT } from './xlsxCells';
import { SHEET_END, SHEET_PATH, sheetStart, Styles, workbookParts } from './xlsxParts';

const MAX_ROWS = 1_048_575;
const MAX_TEXT = 32_767;
/** A zip file counts the bytes of a part in 32 bits. */
const MAX_SHEET_BYTES = 2 ** 32 - 2;
const MAX_WIDTH = 40;

/** The sheet is written here, as the xlsx libraries hold all of it and drop characters that XML lacks. */
export function xlsxWriter(): FileWriter {
	return async function* (columns, chunks) {
		const { Zip, ZipDeflate } = await import('fflate');
		const packed: Uint8Array[] = [];
		const zip = new Zip((error, bytes) => {
			if (error) throw error;
			packed.push(bytes);
		});
		const add = (path: string): InstanceType<typeof ZipDeflate> => {
			const part = new ZipDeflate(path, { level: 1 });
			zip.add(part);
			return part;
		};
		const forms = columns.map(({ type }) => cellForm(type));
		const styles = new Styles(forms);
		for (const [path, xml] of workbookParts(styles)) add(path).push(Buffer.from(xml), true);
		const sheet = add(SHEET_PATH);
		let size = 0;
		for await (const xml of sheetXml(columns, chunks, forms, styles)) {
			const bytes = Buffer.from(xml);
			size += bytes.length;
			if (size > MAX_SHEET_BYTES) throw tooMuch('The result is more than 4 GB, which is all that');
			sheet.push(bytes, xml === SHEET_END);
			yield* packed.splice(0);
		}
		zip.end();
		yield* packed;
	};
}

async function* sheetXml(
	columns: ResultColumn[],
	chunks: Chunks,
	forms: CellForm[],
	styles: Styles,
): AsyncGenerator<string> {
	const names = distinctNames(columns);
	const widths = forms.map(({ width }, at) => Math.max(width, names[at].length) + 2);
	const header = names.map((name, at) => textCell(`${letters(at)}1`, styles.header, name));
	yield `${sheetStart(widths.map((width) => Math.min(width, MAX_WIDTH)))}<row r="1">${header.join('')}</row>`;
	const cells = columns.map((column, at) => cellWriter(column, letters(at), forms[at], styles));
	let number = 1;
	for await (const rows of chunks) {
		if (number - 1 + rows.length > MAX_ROWS) {
			throw tooMuch(`The result has more than the ${MAX_ROWS.toLocaleString('en-US')} rows that`);
		}
		let xml = '';
		for (const row of rows) {
			xml += `<row r="${++number}">`;
			for (let at = 0; at < cells.length; at++) xml += cells[at](row[at], number);
			xml += '</row>';
		}
		yield xml;
	}
	yield SHEET_END;
}

function cellWriter(
	{ name, type }: ResultColumn,
	letter: string,
	{ format, valueOf }: CellForm,
	styles: Styles,
): (value: SqlValue, rowNumber: number) => string {
	const read = textReader(type);
	const [style, textStyle] = [styles.of(format), styles.of(TEXT_FORMAT)];
	return (value, rowNumber) => {
		const text = read(value);
		if (text === null) return '';
		const place = letter + rowNumber;
		const exact = valueOf(text);
		if (typeof exact === 'boolean') return `<c r="${place}" t="b"><v>${Number(exact)}</v></c>`;
		if (exact !== undefined) return `<c r="${place}" s="${style}"><v>${exact}</v></c>`;
		if (text.length <= MAX_TEXT) return textCell(place, textStyle, text);
		throw tooMuch(
			`"${name}" in row ${rowNumber - 1} of the result has more than the ${MAX_TEXT.toLocaleString('en-US')} characters that a cell of`,
		);
	};
}

/** What XML lacks or changes is written `_x000D_`, and so is an underscore that would look like that. */
const SPECIAL = /[&<>]|[^\t\n -\uFFFD]|_(?=x[\da-f]{4})/gi;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

const escaped = (character: string): string =>
	ENTITIES[character] ??
	`_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;

/** A spreadsheet never takes a text cell for a formula. */
const textCell = (place: string, style: number, text: string): string =>
	`<c r="${place}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${text.replace(SPECIAL, escaped)}</t></is></c>`;

const letters = (index: number): string =>
	(index >= 26 ? letters(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

const tooMuch = (what: string): InputError =>
	new InputError(`${what} an xlsx sheet holds`, 'Choose CSV or Parquet, or narrow the query.');
