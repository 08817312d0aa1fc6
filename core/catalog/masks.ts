import type { Session } from '../driver/session';
import type { Table } from './table';

/** HANA answers only with all four of these predicates, so it takes a query for each column. */
const APPLIED_SQL = `SELECT MASK_EXPRESSION_STATUS FROM SYS.EFFECTIVE_MASK_EXPRESSIONS
	WHERE ROOT_SCHEMA_NAME = ? AND ROOT_OBJECT_NAME = ? AND ROOT_COLUMN_NAME = ? AND USER_NAME = ?`;

/** The columns that this user would read as their mask, for lack of the UNMASKED privilege. */
export async function maskedColumns(session: Session, table: Table): Promise<string[]> {
	// A view also passes on the masks of what it reads, which its own columns do not show.
	const candidates = table.columns.filter(({ masked }) => masked || table.kind === 'view');
	if (candidates.length === 0) return [];
	const [[user]] = (await session.query('SELECT CURRENT_USER FROM SYS.DUMMY')).rows;
	const masked: string[] = [];
	for (const { name } of candidates) {
		const { rows } = await session.query(APPLIED_SQL, [table.schema, table.name, name, user]);
		if (rows.some(([status]) => status === 'APPLIED' || status === 'SESSION USER APPLIED')) {
			masked.push(name);
		}
	}
	return masked;
}
