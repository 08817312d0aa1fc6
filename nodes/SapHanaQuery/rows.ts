import type { Table } from '../../core/catalog/table';
import type { Cursor, Session } from '../../core/driver/session';
import type { Compiled } from '../../core/sql/compile';
import { prepareBound } from '../shared/statement/bind';

/** Converting this many rows holds the event loop for a few milliseconds. */
const FETCH_SIZE = 2000;

export interface Query extends Compiled {
	/** The table of Select Rows. */
	table?: Table;
}

/** The columns and rows of a query. Items and files are both made of what this gives. */
export async function openRows(session: Session, query: Query, maxRows: number): Promise<Cursor> {
	const { statement, values } = await prepareBound(session, query);
	// One row more tells a result that was cut from one that just fits.
	return await statement.open(values, { fetchSize: Math.min(maxRows + 1, FETCH_SIZE) });
}
