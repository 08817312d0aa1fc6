import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { AsyncUnzipOptions, Unzipped } from 'fflate';

import { formatOf } from './numberFormat';
import type { NumberFormat } from './numberFormat';
import { FileError } from './table';
import type { StoredFile } from './table';
import { decodeXml, visitXml } from './xml';
import type { Attributes, Visitor } from './xml';

const MAX_UNPACKED_MB = 256;

export interface Sheet {
	name: string;
	hidden: boolean;
	xml: Uint8Array;
}

/** What the cells of an xlsx file's sheets refer to. */
export interface Workbook {
	sheets: Sheet[];
	strings: string[];
	/** By a cell's style. */
	formats: NumberFormat[];
	from1904: boolean;
}

/** A workbook writes the characters that XML cannot hold as `_x000D_`. */
export const unescaped = (text: string): string =>
	text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));

/** Joins the runs of a cell's text, without the reading aids (rPh) that Japanese Excel adds. */
export class TextRuns {
	private text = '';
	private beforeAid?: string;

	open(name: string): void {
		if (name === 'rPh') this.beforeAid ??= this.text;
	}

	close(name: string, text: string): void {
		if (name === 't') this.text += text;
	}

	take(): string {
		const text = unescaped(this.beforeAid ?? this.text);
		[this.text, this.beforeAid] = ['', undefined];
		return text;
	}
}

async function unpack(file: StoredFile): Promise<Unzipped> {
	const { unzip, unzipSync } = await import('fflate');
	const bytes = await buffer(await file.open());
	const filter = ({ name }: { name: string }): boolean => /^\/?xl\/.*\.(xml|rels)$/.test(name);
	// The archive's directory gives the sizes, and no part is unpacked beyond its own.
	let size = 0;
	unzipSync(bytes, {
		filter(entry) {
			if (filter(entry)) size += Math.max(entry.originalSize, entry.size);
			return false;
		},
	});
	if (size > MAX_UNPACKED_MB * 2 ** 20) {
		const reason = `the workbook unpacks to ${Math.ceil(size / 2 ** 20)} MB, and the limit is ${MAX_UNPACKED_MB} MB`;
		throw new FileError(file, reason, 'Save it as CSV or Parquet, which may have any size.');
	}
	return await promisify<Uint8Array, AsyncUnzipOptions, Unzipped>(unzip)(bytes, { filter });
}

async function visit(xml: Uint8Array | undefined, visitor: Visitor): Promise<void> {
	const pieces = visitXml(xml ?? Buffer.from('<none/>'), visitor);
	while (!(await pieces.next()).done);
}

/** The attributes of each element with that name, or of those inside `parent` only. */
async function elements(xml: Uint8Array | undefined, name: string, parent?: string) {
	const found: Attributes[] = [];
	let inside = parent === undefined;
	await visit(xml, {
		open(tag, attributes) {
			if (tag === parent) inside = true;
			else if (tag === name && inside) found.push(attributes());
		},
		close(tag) {
			if (tag === parent) inside = false;
		},
	});
	return found;
}

async function stringsOf(xml: Uint8Array | undefined): Promise<string[]> {
	const strings: string[] = [];
	const runs = new TextRuns();
	await visit(xml, {
		open: (name) => runs.open(name),
		close: (name, text) => (name === 'si' ? strings.push(runs.take()) : runs.close(name, text)),
	});
	return strings;
}

async function formatsOf(xml: Uint8Array | undefined): Promise<NumberFormat[]> {
	const custom = await elements(xml, 'numFmt', 'numFmts');
	const codes = new Map(custom.map((one) => [one.numFmtId, decodeXml(one.formatCode ?? '')]));
	const styles = await elements(xml, 'xf', 'cellXfs');
	return styles.map(({ numFmtId }) => formatOf(Number(numFmtId), codes.get(numFmtId)));
}

export async function readWorkbook(file: StoredFile): Promise<Workbook> {
	const parts = await unpack(file);
	const book = parts['xl/workbook.xml'];
	if (!book) {
		const hint = 'Unpack it first or, if it is another kind of spreadsheet, save it as .xlsx.';
		throw new FileError(file, 'it is a zip archive, and no xlsx workbook', hint);
	}
	const links = await elements(parts['xl/_rels/workbook.xml.rels'], 'Relationship');
	const part = (type: string, id?: string): Uint8Array | undefined => {
		const link = links.find(({ Type, Id }) => Type?.endsWith(type) && (!id || Id === id));
		return link && parts[posix.resolve('/xl', link.Target ?? '').slice(1)];
	};
	const sheets = (await elements(book, 'sheet')).flatMap(({ name = '', state, ...more }) => {
		const xml = part('/worksheet', Object.entries(more).find(([key]) => key.endsWith(':id'))?.[1]);
		const hidden = (state ?? 'visible') !== 'visible';
		return xml ? [{ name: unescaped(decodeXml(name)), hidden, xml }] : [];
	});
	const properties = await elements(book, 'workbookPr');
	return {
		sheets,
		strings: await stringsOf(part('/sharedStrings')),
		formats: await formatsOf(part('/styles')),
		from1904: properties.some(({ date1904 }) => date1904 === '1' || date1904 === 'true'),
	};
}
