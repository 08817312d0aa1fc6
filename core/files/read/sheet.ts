import type { RawRow } from './header';
import { formatted } from './numberFormat';
import { ErrorCell } from './table';
import { TextRuns, unescaped } from './workbook';
import type { Sheet, Workbook } from './workbook';
import { visitXml } from './xml';
import type { Attributes } from './xml';

interface Cell {
	attributes: Attributes;
	value?: string;
	hasFormula?: boolean;
}

/** 0 for `A7`. */
function columnOf(address: string): number {
	const [letters] = /^[A-Z]{1,3}/.exec(address) ?? ['A'];
	return [...letters].reduce((index, letter) => index * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

function valueOf({ attributes, value, hasFormula }: Cell, book: Workbook): unknown {
	const { t: type, s: style = 0 } = attributes;
	if (!value) {
		const isUncalculated = hasFormula && (value === undefined || type !== 'str');
		return isUncalculated ? new ErrorCell("the cell's formula was never calculated") : null;
	}
	switch (type) {
		case 's':
			return book.strings[Number(value)] ?? new ErrorCell("the workbook lacks the cell's text");
		case 'str':
		case 'd':
			return unescaped(value);
		case 'b':
			return value === '1' || value === 'true';
		case 'e':
			return new ErrorCell(`the cell holds the error ${value}`);
		default:
			return formatted(Number(value), book.formats[Number(style)] ?? {}, book.from1904);
	}
}

/** The rows of a sheet, as many at a time as one piece of its XML holds. */
export async function* linesOf({ xml }: Sheet, book: Workbook): AsyncIterable<RawRow[]> {
	const done: RawRow[] = [];
	const runs = new TextRuns();
	let line: RawRow = { number: 0, cells: [] };
	let cell: Cell = { attributes: {} };
	let column = -1;
	const pieces = visitXml(xml, {
		open(name, attributes) {
			if (name === 'c') {
				cell = { attributes: attributes() };
				column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
			} else if (name === 'row') {
				line = { number: Number(attributes().r ?? line.number + 1), cells: [] };
				column = -1;
			} else if (name === 'f') cell.hasFormula = true;
			else runs.open(name);
		},
		close(name, text) {
			if (name === 'c') {
				const value = cell.attributes.t === 'inlineStr' ? runs.take() : valueOf(cell, book);
				if (value !== null) line.cells[column] = value;
			} else if (name === 'v') cell.value = text;
			else if (name === 'row') done.push(line);
			else runs.close(name, text);
		},
	});
	while (!(await pieces.next()).done) yield done.splice(0);
}
