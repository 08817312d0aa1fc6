import { setImmediate as nextTurn } from 'node:timers/promises';

import { shown } from '../../values/error';
import { filledCells, isBlank } from './header';
import type { RawRow } from './header';
import { FileError } from './table';
import type { Fault, FileRow, FileSettings, FileTable } from './table';
import { Totals } from './totals';

type About = Pick<FileTable, 'name' | 'format' | 'sheet' | 'delimiter' | 'encoding'>;

/** `A` for 0, `AA` for 26. */
const lettersOf = (index: number): string =>
	(index >= 26 ? lettersOf(Math.floor(index / 26) - 1) : '') +
	String.fromCharCode(65 + (index % 26));

/** From each name to the place of its column. */
function columnsOf(about: About, { number, cells }: RawRow): Map<string, number> {
	const columns = new Map<string, number>();
	cells.forEach((cell, at) => {
		if (isBlank(cell)) return;
		const name = String(cell);
		const earlier = columns.get(name);
		if (earlier === undefined) return void columns.set(name, at);
		const reason = `the columns ${lettersOf(earlier)} and ${lettersOf(at)} are both headed "${name}"`;
		throw new FileError(about, reason, 'Rename or remove one of them.', number);
	});
	return columns;
}

/** Makes rows of the lines under a header, in one pass over them. */
class RowMaker {
	private readonly named: Set<number>;
	private readonly last: number;
	private readonly blank: Record<string, unknown>;
	private readonly totals?: Totals;

	constructor(
		private readonly about: About,
		private readonly columns: Array<[name: string, at: number]>,
		private readonly settings: FileSettings,
	) {
		this.named = new Set(columns.map(([, at]) => at));
		this.last = columns[columns.length - 1][1];
		// Copies of this object have a column named __proto__ as their own field.
		this.blank = Object.fromEntries(columns.map(([name]) => [name, null]));
		if (settings.refuseTotals && columns.length > 1) this.totals = new Totals(columns[0][1]);
	}

	rowOf(line: RawRow): FileRow {
		const { number, cells } = line;
		// In a list of one column, blank text is a value.
		const isValue = this.columns.length === 1 && typeof cells[this.last] === 'string';
		if (!isValue && cells.every(isBlank)) return { number, fields: {} };
		const fields = { ...this.blank };
		for (const [name, at] of this.columns) fields[name] = cells[at] ?? null;
		return { number, fields, fault: this.totals?.faultOf(line) ?? this.faultOf(line) };
	}

	private faultOf(line: RawRow): Fault | undefined {
		const { cells } = line;
		const { columns, about } = this;
		if (columns.length > 1 && columns.every(([name, at]) => cells[at] === name)) {
			return { reason: 'the header comes again', hint: 'Remove this row.' };
		}
		const split = `Separate the cells by ${JSON.stringify(about.delimiter)} as in the header, and put quotes around a value that holds one.`;
		if (about.delimiter && cells.length === 1 && columns.length > 1) {
			const reason = `${shown(filledCells(line)[0])} is one cell, and the header has ${columns.length}`;
			return { reason, hint: `${split} If this is a note, remove it.` };
		}
		if (about.delimiter && cells.some((cell, at) => at > this.last && !isBlank(cell))) {
			return { reason: 'the row has more cells than the header has names', hint: split };
		}
		const stray = cells.findIndex((cell, at) => !isBlank(cell) && !this.named.has(at));
		if (stray < 0 || this.settings.ignoreUnnamed) return undefined;
		return {
			reason: `column ${lettersOf(stray)} holds ${shown(cells[stray])} and has no header`,
			hint: 'Give it one, or turn on "Ignore Unknown Fields". If the wrong row was taken for the header, set "Header Row".',
		};
	}
}

/** The table under a header, in a sheet or a CSV file. */
export function tableUnder(
	header: RawRow,
	lines: () => AsyncIterable<RawRow[]>,
	about: About,
	settings: FileSettings,
): FileTable {
	const columns = [...columnsOf(about, header)];
	return {
		...about,
		headerRow: header.number,
		fields: columns.map(([name]) => name),
		letters: new Map(columns.map(([name, at]) => [name, lettersOf(at)])),
		async *rows() {
			const maker = new RowMaker(about, columns, settings);
			for await (const chunk of lines()) {
				yield chunk.filter(({ number }) => number > header.number).map((line) => maker.rowOf(line));
				await nextTurn();
			}
		},
	};
}
