import type { Table } from '../catalog/table';
import { HanaCode, HanaError, hasCode } from '../driver/error';
import type { Session } from '../driver/session';
import type { WriteOperation } from './request';
import { RowError } from './row';
import type { SourceRow } from './row';

/** HANA's codes for a fault of the row rather than of the statement, with what to do about each. */
const HINTS = new Map([
	[274, 'Shorten the value, or widen the column.'],
	[287, 'Give the row a value for this column.'],
	[301, 'Another row has the same values there.'],
	[303, 'Correct the date or time.'],
	[304, 'A generated column or a trigger divides by one of its values.'],
	[314, 'The number, or one that the table computes from it, is too large.'],
	[339, 'Correct the number.'],
	[359, 'Shorten the value, or widen the column.'],
	[461, 'Write the row that it refers to first.'],
	[462, 'Rows of another table refer to it. Change or delete those first.'],
	[677, 'It breaks a CHECK constraint of the table.'],
]);

const OF_TABLE = 'WHERE SCHEMA_NAME = ? AND TABLE_NAME = ?';
/** For the codes whose message names a constraint: its name, and a column or its condition. */
const CONSTRAINTS_SQL = new Map([
	[
		301,
		`SELECT INDEX_NAME, COLUMN_NAME FROM SYS.INDEX_COLUMNS ${OF_TABLE} AND "CONSTRAINT" <> '' ORDER BY POSITION`,
	],
	[
		461,
		`SELECT CONSTRAINT_NAME, COLUMN_NAME FROM SYS.REFERENTIAL_CONSTRAINTS ${OF_TABLE} ORDER BY POSITION`,
	],
	[
		677,
		`SELECT CONSTRAINT_NAME, CHECK_CONDITION FROM SYS.CONSTRAINTS ${OF_TABLE} AND CHECK_CONDITION IS NOT NULL`,
	],
]);

/** Codes from 10000 to 19999 are those that a trigger signals. */
export function isRowRefusal(error: unknown): error is HanaError {
	if (!(error instanceof HanaError) || error.code === undefined) return false;
	return HINTS.has(error.code) || (error.code >= 10_000 && error.code < 20_000);
}

export const isDuplicate = (error: unknown): boolean => hasCode(error, HanaCode.uniqueViolated);

function mentions(text: string, name: string): boolean {
	const escaped = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
	return new RegExp(`(?<![\\p{L}\\d_])${escaped}(?![\\p{L}\\d_])`, 'u').test(text);
}

/** Puts the item and the columns to HANA's refusals of single rows. */
export class Refusals {
	private readonly constraints = new Map<string, string[][]>();

	constructor(
		private readonly table: Table,
		private readonly operation: WriteOperation,
	) {}

	async explain(session: Session, row: SourceRow, cause: HanaError): Promise<RowError> {
		const { code = 0, message } = cause;
		let hint = HINTS.get(code) ?? 'A trigger of the table refused the row.';
		if (isDuplicate(cause) && this.operation === 'insert') {
			hint += ' Use "Create or Update" to overwrite it, or "Skip Duplicates" to keep it.';
		}
		const sql = CONSTRAINTS_SQL.get(code);
		const columns = sql ? await this.constrained(session, sql, message) : this.columnsIn(message);
		return new RowError(row, columns, message, { hint, code, cause });
	}

	private columnsIn(text: string): string[] {
		return this.table.columns.map(({ name }) => name).filter((name) => mentions(text, name));
	}

	/** The columns of the constraint that the message names or, where it names none, of all of that kind. */
	private async constrained(session: Session, sql: string, message: string): Promise<string[]> {
		const { schema, name: table } = this.table;
		const all =
			this.constraints.get(sql) ?? ((await session.query(sql, [schema, table])).rows as string[][]);
		this.constraints.set(sql, all);
		const named = all.filter(([name]) => mentions(message, name));
		const columns = (named.length > 0 ? named : all).flatMap(([, text]) =>
			// A condition may be stored as it was typed, with its names in lower case.
			this.table.columns.some(({ name }) => name === text)
				? text
				: this.columnsIn(`${text} ${text.toUpperCase()}`),
		);
		return [...new Set(columns)];
	}
}
