import type { Session, SqlRow, SqlType } from '../../driver/session';
import { isLob } from '../../values/family';

const MIN_FETCH = 32;
const SCALAR_BYTES = 8;

export interface PageLimits {
	rows: number;
	bytes: number;
}

export function sizeOf(row: SqlRow): number {
	let bytes = 0;
	for (const value of row) {
		if (typeof value === 'string') bytes += Buffer.byteLength(value);
		else if (value !== null) bytes += typeof value === 'object' ? value.length : SCALAR_BYTES;
	}
	return bytes;
}

export interface RowPage<Row = SqlRow> {
	rows: Row[];
	/** The first row that did not fit. Undefined on the last page. */
	following?: Row;
}

/** The first rows of an ordered query, and always at least one. */
export async function readPage(
	session: Session,
	query: { sql: string; values: SqlRow; types: SqlType[] },
	limits: PageLimits,
): Promise<RowPage> {
	const widest = query.types.reduce((sum, { length }) => sum + (length ?? SCALAR_BYTES), 0);
	const fitting = query.types.some(isLob) ? 0 : Math.floor(limits.bytes / widest);
	// Past the LIMIT, so that the fetch also tells that the result has ended.
	const fetchSize = Math.min(Math.max(fitting, MIN_FETCH), limits.rows + 2);
	const statement = await session.prepare(`${query.sql} LIMIT ${limits.rows + 1}`);
	const rows: SqlRow[] = [];
	let bytes = 0;
	for await (const fetched of await statement.open(query.values, { fetchSize })) {
		for (const row of fetched) {
			bytes += sizeOf(row);
			const isFull = rows.length === limits.rows || (bytes > limits.bytes && rows.length > 0);
			if (isFull) return { rows, following: row };
			rows.push(row);
		}
	}
	return { rows };
}
