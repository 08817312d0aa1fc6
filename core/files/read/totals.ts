import { filledCells, isBlank } from './header';
import type { RawRow } from './header';
import type { Fault } from './table';

const LABEL =
	/^\W*(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|total général|sum|summe|zwischensumme|gesamt(?:summe|ergebnis)?|ergebnis|合计|合計|итого)[\s:*]*$/i;
const NUMBER = /^[\s(€$£-]*\d[\d.,'’\s]*[\s)€%-]*$/;
const UNIT = /^\s*(?:[\p{Sc}%]|[([]\D+[)\]])\s*$/u;
const HINT =
	'Remove it from the file, or set Transactions to "Set Bad Rows Aside". If it is data, turn off "Spreadsheet Checks".';

/** Near enough to recognise a sum by. NaN for a cell that is no number. */
function amountOf(cell: unknown): number {
	if (typeof cell === 'number') return cell;
	if (typeof cell !== 'string' || cell.length > 40 || !NUMBER.test(cell)) return NaN;
	const digits = cell.replace(/[^\d.,]|[.,](?=\d{3}(?!\d))/g, '').replace(',', '.');
	return /[(-]/.test(cell) ? -digits : +digits;
}

/** Recognises what people put among a table's rows: units, totals and notes. Takes rows in order. */
export class Totals {
	private sums: number[] | undefined = [];
	private count = 0;
	private previous = 0;

	/** `first` is the place of the table's first column. */
	constructor(private readonly first: number) {}

	faultOf(line: RawRow): Fault | undefined {
		const filled = filledCells(line);
		const standsApart = this.count > 0 && line.number > this.previous + 1;
		this.previous = line.number;
		if (this.count > 0 && (isLabelled(filled) || this.isSum(line, filled))) {
			return { reason: 'this looks like a totals row', hint: HINT };
		}
		if (this.count === 0 && isUnits(filled)) {
			return { reason: 'this looks like a row of units', hint: HINT };
		}
		if (standsApart && filled.length === 1 && /\p{L} /u.test(String(filled[0]))) {
			return { reason: 'this looks like a note under the table', hint: HINT };
		}
		this.add(line);
		return undefined;
	}

	/** The first row to leave the first column empty, when it holds the sum of a column. */
	private isSum({ cells }: RawRow, filled: unknown[]): boolean {
		const { sums } = this;
		if (!sums || this.count < 2 || !isBlank(cells[this.first])) return false;
		const addsUp = (cell: unknown, at: number): boolean =>
			sums[at] !== 0 && Math.abs(amountOf(cell) - sums[at]) < 0.005;
		return filled.every((cell) => isAmount(cell)) && cells.some(addsUp);
	}

	private add({ cells }: RawRow): void {
		this.count++;
		if (isBlank(cells[this.first])) this.sums = undefined;
		const { sums } = this;
		if (!sums) return;
		cells.forEach((cell, at) => {
			const sum = sums[at] ?? 0;
			if (!Number.isNaN(sum) && !isBlank(cell)) sums[at] = sum + amountOf(cell);
		});
	}
}

const isAmount = (cell: unknown): boolean => !Number.isNaN(amountOf(cell));

const isLabelled = ([label, ...rest]: unknown[]): boolean =>
	typeof label === 'string' && label.length < 30 && LABEL.test(label) && rest.every(isAmount);

const isUnits = (filled: unknown[]): boolean =>
	filled.some((cell) => UNIT.test(String(cell))) &&
	filled.every((cell) => cell === '-' || UNIT.test(String(cell)));
