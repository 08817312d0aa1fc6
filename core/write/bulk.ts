import type { Session, SqlValue } from '../driver/session';
import { valueReader } from '../values/read';
import { bulkStatement, needsOwnStatement } from './statement';
import type { Action, BulkStatement, Cells, BoundColumn, Target } from './statement';

/** Rows that omit the same columns among those that a statement cannot leave open. */
type Group = [shape: string, rows: Cells[]];

/** Gives equal keys one value, however their decimals and fractions of a second are padded. */
function keyReader(slots: BoundColumn[]): (cells: Cells) => unknown {
	const parts = slots
		.filter(({ key }) => key)
		.map(({ column, at }) => {
			const read = valueReader(column.type);
			return (cells: Cells) => read(cells[at] as SqlValue);
		});
	return parts.length === 1 ? parts[0] : (cells) => JSON.stringify(parts.map((of) => of(cells)));
}

/** Sends rows in as few bulk executions as the columns that they omit allow. */
export class BulkWriter {
	private readonly slots: BoundColumn[];
	private readonly shaping: BoundColumn[];
	/** Absent where the order of two rows with one key does not matter. */
	private readonly keyOf?: (cells: Cells) => unknown;
	private readonly statements = new Map<string, BulkStatement>();

	/** Seeing all rows first lets every batch of them share its prepared statements. */
	constructor(
		private readonly action: Action,
		private readonly target: Target,
		allRows: Cells[],
	) {
		const sparseRows = allRows.filter((cells) => cells.includes(undefined));
		this.slots = target.columns.map((column, at) => ({
			column,
			at,
			key: target.keys.includes(column.name),
			sparse: sparseRows.some((cells) => cells[at] === undefined),
		}));
		if (action !== 'insert' && action !== 'delete') this.keyOf = keyReader(this.slots);
		this.shaping = this.slots.filter((s) => s.sparse && needsOwnStatement(action, s.column));
	}

	/** Only inside a transaction. Resolves with the number of table rows affected. */
	async send(session: Session, rows: Cells[]): Promise<number> {
		const effective = this.action === 'update' ? rows.filter(this.assignsAny) : rows;
		let affected = 0;
		for (const [shape, members] of this.group(effective)) {
			const { sql, bind } = this.statementFor(shape);
			const statement = await session.prepare(sql);
			affected += (await statement.executeBatch(members.map(bind))).rowsAffected;
		}
		return affected;
	}

	private readonly assignsAny = (cells: Cells): boolean =>
		this.slots.some(({ key, at }) => !key && cells[at] !== undefined);

	/** HANA does not promise to run a batch in order, so a key that returns closes the open groups. */
	private group(rows: Cells[]): Group[] {
		if (!this.keyOf && this.shaping.length === 0) return rows.length > 0 ? [['', rows]] : [];
		const groups: Group[] = [];
		const open = new Map<string, Cells[]>();
		const keys = new Set<unknown>();
		for (const cells of rows) {
			const shape = this.shaping.map(({ at }) => (cells[at] === undefined ? '-' : '+')).join('');
			if (this.keyOf) {
				const key = this.keyOf(cells);
				if (keys.has(key)) {
					open.clear();
					keys.clear();
				}
				keys.add(key);
			}
			const members = open.get(shape) ?? [];
			if (members.length === 0) groups.push([shape, members]);
			open.set(shape, members);
			members.push(cells);
		}
		return groups;
	}

	private statementFor(shape: string): BulkStatement {
		let statement = this.statements.get(shape);
		if (!statement) {
			const slots = this.slots.flatMap((slot) => {
				const state = shape[this.shaping.indexOf(slot)];
				return state === '-' ? [] : [state === '+' ? { ...slot, sparse: false } : slot];
			});
			statement = bulkStatement(this.action, this.target.table, slots);
			this.statements.set(shape, statement);
		}
		return statement;
	}
}

/** Writes rows in bulk inside the caller's transaction, and counts the table rows affected. */
export async function sendRows(
	session: Session,
	action: Action,
	target: Target,
	rows: Cells[],
): Promise<number> {
	return await new BulkWriter(action, target, rows).send(session, rows);
}
