import type { Table } from '../../core/catalog/table';
import type { PageConverter } from '../../core/dictionary/traced';
import type { Cursor, Session, SqlRow } from '../../core/driver/session';
import type { Compiled } from '../../core/sql/compile';
import { prepareBound } from '../shared/statement/bind';
import type { SapValues } from './sapValues';

/** Converting this many rows holds the event loop for a few milliseconds. */
const FETCH_SIZE = 2000;

export interface Query extends Compiled {
	/** The table of Select Rows. */
	table?: Table;
	/** SAP Values for Select Rows. */
	converter?: PageConverter;
}

export interface QueryRows extends Cursor {
	/** How many of a row's values SAP Values could not convert. */
	invalid?: WeakMap<SqlRow, number>;
}

/** The columns and rows of a query. Items and files are both made of what this gives. */
export async function openRows(
	session: Session,
	query: Query,
	maxRows: number,
	sapValues?: SapValues,
): Promise<QueryRows> {
	const { statement, values } = await prepareBound(session, query);
	// One row more tells a result that was cut from one that just fits.
	const cursor = await statement.open(values, { fetchSize: Math.min(maxRows + 1, FETCH_SIZE) });
	const converter =
		query.converter ??
		(await sapValues?.forSql(session, query.sql, cursor.columns).catch(async (error: unknown) => {
			await close(cursor);
			throw error;
		}));
	if (!converter) return cursor;
	const invalid = new WeakMap<SqlRow, number>();
	return {
		columns: converter.columns,
		invalid,
		async *[Symbol.asyncIterator]() {
			for await (const chunk of cursor) {
				const page = await converter.convert(session, chunk);
				for (const [index, names] of page.invalid) invalid.set(page.rows[index], names.length);
				yield page.rows;
			}
		},
	};
}

/** Only a cursor that has begun to be read can be closed. */
async function close(cursor: Cursor): Promise<void> {
	const chunks = cursor[Symbol.asyncIterator]();
	await chunks.next();
	await chunks.return?.();
}
