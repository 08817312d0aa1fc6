import type { Session } from '../driver/session';
import { bulkStatement, needsOwnStatement } from './statement';
import type { Action, BulkStatement, Cells, Slot, Target } from './statement';

/** Rows that omit the same columns among those that a statement cannot leave open. */
type Group = [shape: string, rows: Cells[]];

/** Sends rows in as few bulk executions as the columns that they omit allow. */
export class BulkWriter {
	private readonly slots: Slot[];
	private readonly shaping: Slot[];
	private readonly keys: Slot[];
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
		this.keys = this.slots.filter(({ key }) => key);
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

	/** Rows of one key keep their order: a key that returns in another shape closes the open groups. */
	private group(rows: Cells[]): Group[] {
		if (this.shaping.length === 0) return rows.length > 0 ? [['', rows]] : [];
		const groups: Group[] = [];
		const open = new Map<string, Cells[]>();
		const shapeOfKey = new Map<string, string>();
		for (const cells of rows) {
			const shape = this.shaping.map(({ at }) => (cells[at] === undefined ? '-' : '+')).join('');
			if (this.keys.length > 0) {
				const key = JSON.stringify(this.keys.map(({ at }) => cells[at]));
				if ((shapeOfKey.get(key) ?? shape) !== shape) {
					open.clear();
					shapeOfKey.clear();
				}
				shapeOfKey.set(key, shape);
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
