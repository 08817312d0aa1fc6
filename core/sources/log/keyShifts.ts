import { HanaCode, hasCode } from '../../driver/error';
import type { Session, SqlRow } from '../../driver/session';
import { whereAll } from '../../sql/condition';
import { columnList, qualify, quote } from '../../sql/identifier';
import { valueReader } from '../../values/read';
import { keyValues } from '../table/selection';
import { imageColumn, type ImageSide } from './capture/ddl';
import type { ShapeColumn } from './capture/model';
import { type LogQueries, type LogRow, spanOf } from './queries';

const KEYS_PER_LOOKUP = 500;

/** A row took a key (`N`) or gave it up (`O`), or holds it in the table now. */
interface Move {
	side: ImageSide | 'now';
	seq: number;
	tx: string;
	stmt: number;
}

/**
 * Marks the key changes whose old key already belongs to another row, as in `SET ID = ID + 1`.
 * Deleting such a key would delete that other row. The log alone cannot tell 1 → 2 and 2 → 3 of two
 * rows from the same of one row. So the key's holders are counted back from the table as it is now,
 * through all later moves. That holds however HANA numbers statements.
 */
export async function markReusedKeys(
	session: Session,
	queries: LogQueries,
	rows: LogRow[],
	condition?: string,
): Promise<void> {
	const { selection } = queries;
	const readers = selection.key.map(({ type }) => valueReader(type));
	// By value: a floating decimal can spell one number in several ways.
	const identify = (values: SqlRow): string =>
		JSON.stringify(values.map((value, index) => readers[index](value)));
	for (let start = 0; start < rows.length; start += KEYS_PER_LOOKUP) {
		const some = rows.slice(start, start + KEYS_PER_LOOKUP);
		const left = some.map((row) => keyValues(selection, row.before as SqlRow));
		const moves = new Map(left.map((values): [string, Move[]] => [identify(values), []]));
		for (const [side, seq, tx, stmt, ...values] of await readMoves(
			session,
			queries,
			some,
			left,
			condition,
		)) {
			moves
				.get(identify(values))
				?.push({ side, seq: Number(seq), tx: String(tx), stmt: Number(stmt) } as Move);
		}
		some.forEach((row, at) => {
			const ofKey = moves.get(identify(left[at])) ?? [];
			row.keyReused = isHeldAfter(row, ofKey) || isTakenNext(row, ofKey);
		});
	}
}

/** Spares a delete that the statement's next insert would undo. A wrong statement number costs only that. */
function isTakenNext(row: LogRow, moves: Move[]): boolean {
	const own = moves.find(({ side, seq }) => side === 'O' && seq === row.seq);
	// A row that is looked up may fail the filter by then, and bring no insert.
	if (!own || row.lookedUp) return false;
	return moves.some(
		({ side, seq, tx, stmt }) =>
			side === 'N' && seq > own.seq && tx === own.tx && stmt === own.stmt,
	);
}

function isHeldAfter(row: LogRow, moves: Move[]): boolean {
	const wasTaken = moves.some(
		({ side, seq, tx }) => side === 'N' && seq < row.seq && tx === String(row.tx),
	);
	const since = moves.filter(({ side, seq }) => side === 'now' || seq > row.seq);
	return wasTaken && since.reduce((holders, { side }) => holders + (side === 'N' ? -1 : 1), 0) > 0;
}

/** In one statement, so that the table and the log are of one moment. */
async function readMoves(
	session: Session,
	queries: LogQueries,
	rows: LogRow[],
	keys: SqlRow[],
	condition?: string,
): Promise<SqlRow[]> {
	const { key, table, condition: imageCondition } = queries.selection;
	const lists = key.map((_, index) => [...new Set(keys.map((values) => values[index]))]);
	const among = (name: (column: ShapeColumn) => string): string =>
		key.map((column, index) => `${name(column)} IN (${lists[index].map(() => '?')})`).join(' AND ');
	const logged = (side: ImageSide): string => {
		const range = `("TX" BETWEEN ? AND ? OR "SEQ" > ?) AND ${queries.movesKey} = 1 AND ${among((column) => imageColumn(side, column))}`;
		return `SELECT '${side}', "n8n SEQ", "n8n TX", "n8n STMT", "n8n OP", "n8n SHAPE", ${columnList(key)} FROM ${queries.images(side, range)}${whereAll([imageCondition])}`;
	};
	const held = `SELECT 'now', 0, 0, 0, '', 0, ${columnList(key)} FROM ${qualify(table)}${whereAll([among(({ name }) => quote(name)), condition])}`;
	const bounds = [...spanOf(rows, 'tx'), spanOf(rows, 'seq')[0], ...lists.flat()];
	const result = await session
		.query([logged('N'), logged('O'), held].join(' UNION ALL '), [
			...bounds,
			...bounds,
			...lists.flat(),
		])
		.catch((error: unknown) => {
			// The table or a column of the filter is gone, and no row is left that a delete could harm.
			if (!hasCode(error, HanaCode.invalidTable, HanaCode.invalidColumn)) throw error;
		});
	return loggedOnce(result?.rows ?? []);
}

/** Moves come from triggers of every shape, and while those are being replaced, two log each change. */
function loggedOnce(moves: SqlRow[]): SqlRow[] {
	const newest = new Map<string, number>();
	for (const [, , tx, , op, shape] of moves) {
		newest.set(`${tx}${op}`, Math.max(Number(shape), newest.get(`${tx}${op}`) ?? 0));
	}
	return moves.flatMap(([side, seq, tx, stmt, op, shape, ...key]) =>
		Number(shape) === newest.get(`${tx}${op}`) ? [[side, seq, tx, stmt, ...key]] : [],
	);
}
