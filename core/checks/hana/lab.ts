import { HanaError } from '../../driver/error';
import type { Session, SessionOptions, SqlRow } from '../../driver/session';
import type { Scratch, ScratchName } from '../../sources/log/capture/scratch';

/** What a check of HANA works with. */
export interface Lab {
	scratch: Scratch;
	/** A further connection, closed when the check ends. It waits 5 s for a lock unless told otherwise. */
	connect(options?: SessionOptions): Promise<Session>;
}

/** For a connection that should give up on a lock at once. */
export const IMPATIENT = { lockWaitMs: 100 };

/** By its code alone: HANA's messages name users, schemas and hosts. A lost connection ends the run. */
export function describeError(error: unknown): string {
	if (!(error instanceof HanaError) || !['sql', 'timeout'].includes(error.kind)) throw error;
	if (error.kind === 'timeout') return 'timed out';
	return error.code === undefined ? 'refused by the driver' : `error ${error.code}`;
}

/** `ok`, or the error as in `error 131`. */
export const outcome = async (work: Promise<unknown>): Promise<string> =>
	await work.then(() => 'ok', describeError);

/** Runs `work` in a transaction that is then rolled back. */
export async function uncommitted<T>(session: Session, work: () => Promise<T>): Promise<T> {
	const undo = new Error('Rolled back on purpose');
	let result: T | undefined;
	await session
		.transaction(async () => {
			result = await work();
			throw undo;
		})
		.catch((error: unknown) => {
			if (error !== undo) throw error;
		});
	return result as T;
}

/** One bulk execution, committed. Gives each row's count. */
export async function bulk(
	session: Session,
	sql: string,
	rows: SqlRow[],
): Promise<Array<number | null>> {
	const statement = await session.prepare(sql);
	return (await session.transaction(async () => await statement.executeBatch(rows))).perRow;
}

/** A table (ID, V) with the rows (1, 0) and (2, 0). */
export async function twoRows(scratch: Scratch): Promise<ScratchName> {
	const table = await scratch.table();
	await scratch.run(
		`INSERT INTO ${table} SELECT 1, 0 FROM SYS.DUMMY UNION ALL SELECT 2, 0 FROM SYS.DUMMY`,
	);
	return table;
}

/** A query's values as one flat list. It must select no binary value. */
export const cells = async (
	{ session }: { session: Session },
	sql: string,
	values?: SqlRow,
): Promise<Array<string | number | boolean | null>> =>
	(await session.query(sql, values)).rows.flat() as Array<string | number | boolean | null>;

/** What a view of the catalog says about a table. */
export const catalog = async (
	scratch: Scratch,
	columns: string,
	view: string,
	{ schema, name }: ScratchName,
): ReturnType<typeof cells> =>
	await cells(
		scratch,
		`SELECT ${columns} FROM SYS.${view} WHERE SCHEMA_NAME = ? AND TABLE_NAME = ? ORDER BY 1`,
		[schema, name],
	);
