import type { Session } from '../../../driver/session';
import { imageColumn, type ImageSide } from '../capture/ddl';
import type { ShapeColumn } from '../capture/model';
import { justBefore } from '../reader';
import type { LogPlace } from '../subscriptions';
import { after, beyond, type Condition, inTransactions, joined, upTo } from './conditions';
import { byPlace, type Track } from './cursor';
import { inOrder, type Transaction } from './order';
import type { Log } from './window';

export interface WindowPlan {
	/** The whole transactions of the window, in the order of delivery. */
	due: Transaction[];
	/** The tracks once those are delivered. */
	next: Track[];
}

/**
 * Works out a window's transactions without reading a row's values. A stored window always gives the
 * same plan, so a change that is delivered again has the position that it had before.
 */
export async function planOf(session: Session, logs: Log[], tracks: Track[]): Promise<WindowPlan> {
	const found = new Map<string, Transaction>();
	for (const [log, track] of tracks.entries()) {
		if (!track.window) continue;
		const { cursor, mark, open, window } = track;
		const isDue = joined('OR', after(mark), inTransactions(open));
		const waiting = joined('AND', after(cursor), upTo(window.to), isDue);
		if ((await addSpans(session, logs[log], log, waiting, found)) > 1)
			await addTurns(session, { ...logs[log], slots: window.slots }, waiting, found);
	}
	const ends = tracks.map(({ window, mark }) => window?.to ?? mark);
	if (found.size > 0) await markUnfinished(session, logs, ends, found);
	const { due, open } = inOrder([...found.values()]);
	const next = tracks.map(({ cursor }, log): Track => {
		const held = open.flatMap(({ id, spans }) =>
			spans.filter((span) => span.log === log).map(({ first }) => ({ id, ...justBefore(first) })),
		);
		const { batch, seq } = held.sort(byPlace).at(0) ?? ends[log];
		return { cursor: { ...cursor, batch, seq }, mark: ends[log], open: held.map(({ id }) => id) };
	});
	return { due, next };
}

/** Returns how many transactions the log has. Each is stamped in the order of its rows. */
async function addSpans(
	session: Session,
	{ table }: Log,
	log: number,
	{ sql, values }: Condition,
	found: Map<string, Transaction>,
): Promise<number> {
	const { rows } = await session.query(
		`SELECT "TX", MAX("FIRED_AT"), COUNT(*), MIN("BATCH"), MIN("SEQ"), MAX("BATCH"), MAX("SEQ")
		FROM ${table} WHERE ${sql} GROUP BY "TX"`,
		values,
	);
	for (const row of rows) {
		const [id, time] = [String(row[0]), row[1] as string];
		const [count, batch, seq, lastBatch, lastSeq] = row.slice(2) as number[];
		const one = found.get(id) ?? { id, time, rows: 0, spans: [], follows: [] };
		found.set(id, one);
		one.rows += count;
		if (time > one.time) one.time = time;
		one.spans.push({ log, first: { batch, seq }, last: { batch: lastBatch, seq: lastSeq } });
	}
	return rows.length;
}

/** Notes which transaction wrote a key after which. HANA compares the keys, so none is read. */
async function addTurns(
	session: Session,
	{ table, slots }: Log,
	{ sql, values }: Condition,
	found: Map<string, Transaction>,
): Promise<void> {
	const side = (image: ImageSide, without: string): string =>
		`SELECT "TX", "SEQ"${slots.map((slot) => `, ${imageColumn(image, { slot } as ShapeColumn)} AS "K${slot}"`).join('')}
		FROM ${table} WHERE "OP" <> '${without}' AND ${sql}`;
	const perKey = slots.length > 0 ? `PARTITION BY ${slots.map((slot) => `"K${slot}"`)} ` : '';
	const { rows } = await session.query(
		`SELECT DISTINCT "EARLIER", "TX" FROM (
			SELECT "TX", LAG("TX") OVER (${perKey}ORDER BY "SEQ") AS "EARLIER"
			FROM (${side('O', 'I')} UNION ALL ${side('N', 'D')}) AS "KEYS"
		) AS "TURNS" WHERE "EARLIER" <> "TX"`,
		[...values, ...values],
	);
	const lastSeq = ({ spans }: Transaction): number => spans[spans.length - 1].last.seq;
	for (const row of rows) {
		const [earlier, later] = row.map((id) => found.get(String(id)));
		// Rows that merely look alike share no lock, and their writers can take turns both ways.
		if (earlier && later && lastSeq(earlier) < lastSeq(later)) later.follows.push(earlier);
	}
}

/** A transaction that shows in one log has committed, so all its rows show in every log. */
async function markUnfinished(
	session: Session,
	logs: Log[],
	ends: LogPlace[],
	found: Map<string, Transaction>,
): Promise<void> {
	const ids = BigInt64Array.from(found.keys(), BigInt).sort();
	const among = { sql: '"TX" BETWEEN ? AND ?', values: [ids[0], ids.at(-1)].map(String) };
	const conditions = ends.map((end) => joined('AND', among, beyond(end)));
	for (const id of await transactionsIn(session, logs, conditions)) {
		const one = found.get(id);
		if (one) one.goesOn = true;
	}
}

/** The transactions that have a row that meets its log's condition, as of one moment. */
export async function transactionsIn(
	session: Session,
	logs: Array<Pick<Log, 'table'>>,
	conditions: Condition[],
): Promise<string[]> {
	const { rows } = await session.query(
		logs
			.map(({ table }, at) => `SELECT DISTINCT "TX" FROM ${table} WHERE ${conditions[at].sql}`)
			.join(' UNION '),
		conditions.flatMap(({ values }) => values),
	);
	return rows.map(([id]) => String(id));
}
