import { ValueError } from '../values/error';
import { emptyDateOf } from '../values/moment';
import { explain } from './advice';
import type { BadValue } from './advice';
import type { Part } from './parts';
import type { Plan } from './plan';
import { onlyInserts } from './request';
import type { WriteRequest } from './request';
import { inputOrder, RowError } from './row';
import type { SourceRow } from './row';
import { hasDefault } from './statement';
import type { Cells } from './statement';
import { writersOf } from './writers';
import type { ColumnWriter } from './writers';

/** A file can have more bad rows than memory or an execution's data could list. */
export const MAX_BAD_ROWS = 10_000;

export interface CheckedRow {
	source: SourceRow;
	cells: Cells;
}

export interface CheckedRows {
	/** The rows that fit. Those of a file are read and converted again on each call. */
	good(): AsyncIterable<CheckedRow[]>;
	count: number;
	bad: RowError[];
	/** The check ended early, at MAX_BAD_ROWS. */
	tooManyBad: boolean;
	/** Rows that have no value for any column. */
	empty: number;
	/** Lacks each cell that some good row lacks. */
	sparsest: Cells;
}

/** Converts rows to cells, and finds all that HANA would refuse or the drivers would alter. */
class Checker {
	private readonly writers: ColumnWriter[];
	private readonly blank: Cells;
	private readonly notNull: Array<{ name: string; at: number; key: boolean; needed: boolean }>;

	constructor(
		request: WriteRequest,
		private readonly plan: Plan,
		part: Part,
	) {
		const { table, columns, keys } = plan.target;
		this.writers = writersOf(request, plan, part);
		this.blank = columns.map(() => undefined);
		this.notNull = table.columns
			.filter(({ name, nullable }) => !nullable || keys.includes(name))
			.map((column) => {
				const key = keys.includes(column.name);
				const unfilled = onlyInserts(request.operation) && !hasDefault(column) && !column.generated;
				return { name: column.name, at: columns.indexOf(column), key, needed: key || unfilled };
			});
	}

	/** The rows that fit. The others go to `refuse`. */
	sift(rows: SourceRow[], refuse?: (bad: RowError | BadValue) => void): CheckedRow[] {
		const good: CheckedRow[] = [];
		for (const source of rows) {
			const cells = this.check(source);
			if (!Array.isArray(cells)) refuse?.(cells);
			else if (cells.some((cell) => cell !== undefined)) good.push({ source, cells });
		}
		return good;
	}

	private check(row: SourceRow): Cells | RowError | BadValue {
		if (row.fault) return new RowError(row, [], row.fault.reason, { hint: row.fault.hint });
		const { places, target } = this.plan;
		const cells = this.blank.slice();
		const { fields } = row;
		for (const field in fields) {
			const value = fields[field];
			const at = places.get(field);
			if (at === undefined || value === undefined) continue;
			if (cells[at] !== undefined) return this.clash(row, at);
			const writer = this.writers[at];
			try {
				cells[at] = writer.write(value);
			} catch (error) {
				return badValue({ row, column: target.columns[at], writer, value }, error);
			}
		}
		return this.missingValue(row, cells) ?? cells;
	}

	private clash(row: SourceRow, at: number): RowError {
		const [one, other] = Object.keys(row.fields).filter((f) => this.plan.places.get(f) === at);
		const reason = `the fields "${one}" and "${other}" both belong to it`;
		return new RowError(row, [this.plan.target.columns[at].name], reason, {
			hint: 'Rename or remove one of them.',
		});
	}

	private missingValue(row: SourceRow, cells: Cells): RowError | undefined {
		for (const { name, at, key, needed } of this.notNull) {
			const cell = at < 0 ? undefined : cells[at];
			if (cell !== null && (cell !== undefined || !needed)) continue;
			const reason = key ? 'rows are matched on it' : 'the column is NOT NULL';
			const column = this.plan.target.columns[at];
			const isDate = column && !column.nullable && emptyDateOf(column.type);
			return new RowError(row, [name], `there is no value, and ${reason}`, {
				hint: `Give every row a value for "${name}".${isDate ? ' 0000-00-00 is the empty date.' : ''}`,
			});
		}
		return undefined;
	}
}

function badValue(where: Omit<BadValue, 'error'>, error: unknown): BadValue {
	if (error instanceof ValueError) return { ...where, error };
	throw error;
}

export async function checkRows(
	request: WriteRequest,
	plan: Plan,
	parts: Part[],
): Promise<CheckedRows> {
	const checkers = parts.map((part) => new Checker(request, plan, part));
	const bad: RowError[] = [];
	const values: BadValue[] = [];
	const sparsest: Cells = plan.target.columns.map(() => null);
	const tooManyBad = (): boolean =>
		request.files.length > 0 && bad.length + values.length > MAX_BAD_ROWS;
	async function* sifted(refuse?: (one: RowError | BadValue) => void) {
		for (const [at, part] of parts.entries()) {
			for await (const rows of part.chunks()) yield checkers[at].sift(rows, refuse);
		}
	}
	let [count, last]: [number, CheckedRow[]] = [0, []];
	for await (last of sifted((one) =>
		one instanceof RowError ? bad.push(one) : values.push(one),
	)) {
		count += last.length;
		for (const { cells } of last) {
			for (let at = cells.indexOf(undefined); at >= 0; at = cells.indexOf(undefined, at + 1)) {
				sparsest[at] = undefined;
			}
		}
		if (tooManyBad()) break;
	}
	return {
		async *good() {
			if (last.length === count) yield last;
			else yield* sifted();
		},
		count,
		bad: [...bad, ...explain(values, plan)].sort((a, b) => inputOrder(a.row, b.row)),
		tooManyBad: tooManyBad(),
		empty: tooManyBad() ? 0 : plan.survey.rows - count - bad.length - values.length,
		sparsest,
	};
}
