import type { Session } from '../../../driver/session';
import { justBefore } from '../reader';
import type { LogPlace } from '../subscriptions';
import { after, beyond, type Condition, inTransactions, joined, not, upTo } from './conditions';
import { byPlace, type Track } from './cursor';

/** A log as it was last looked at. */
export interface Log {
	/** Its name in SQL. */
	table: string;
	/** The end of its last batch. */
	head: LogPlace;
	/** The log columns that tell its table's rows apart. */
	slots: number[];
}

/** How far one log could be read on its own. Times are HANA's text, which sorts. */
interface Reach {
	to: LogPlace;
	/** The latest time of a row on the way. */
	latest: string;
	/** The time beyond which the log has rows that cannot be read yet. */
	horizon?: string;
}

/**
 * Chooses the next stretch of each log, with about `rows` rows in all. The stretches end at about
 * the same time, so that few transactions straddle their ends. Only the size of the checkpoint rests
 * on that, and nothing on who stamped the logs or how.
 */
export async function nextWindow(
	session: Session,
	logs: Log[],
	tracks: Track[],
	rows: number,
): Promise<Track[]> {
	const behind = logs.filter(({ head }, at) => byPlace(tracks[at].mark, head) < 0);
	const late = behind.length > 0 ? await earliestBeyondHeads(session, logs) : undefined;
	const reaches: Reach[] = [];
	for (const [at, log] of logs.entries()) {
		const reach = behind.includes(log)
			? await reachOf(session, log, tracks[at], Math.ceil(rows / behind.length))
			: { to: tracks[at].mark, latest: '' };
		const waiting = late?.get(at);
		reaches.push({ horizon: waiting && [waiting, reach.latest].sort()[1], ...reach });
	}
	const [horizon] = reaches.flatMap((reach) => reach.horizon ?? []).sort();
	const ends: LogPlace[] = [];
	for (const [at, { to, latest }] of reaches.entries()) {
		const overshoots = horizon !== undefined && latest > horizon;
		ends.push(overshoots ? await placeAt(session, logs[at], tracks[at], to, horizon) : to);
	}
	return tracks.map((track, at) =>
		byPlace(ends[at], track.mark) > 0 || track.open.length > 0
			? { ...track, window: { to: ends[at], slots: logs[at].slots } }
			: track,
	);
}

/** Open transactions do not count, so a mass update takes two windows whatever its size. */
const unseen = ({ mark, open }: Track, to: LogPlace): Condition =>
	joined('AND', after(mark), upTo(to), not(inTransactions(open)));

async function earliestBeyondHeads(session: Session, logs: Log[]): Promise<Map<number, string>> {
	const conditions = logs.map(({ head }) => beyond(head));
	const { rows } = await session.query(
		logs
			.map(
				({ table }, at) =>
					`SELECT ${at}, MIN("FIRED_AT") FROM ${table} WHERE ${conditions[at].sql}`,
			)
			.join(' UNION ALL '),
		conditions.flatMap(({ values }) => values),
	);
	return new Map(rows.filter(([, time]) => time !== null) as Array<[number, string]>);
}

async function reachOf(session: Session, log: Log, track: Track, limit: number): Promise<Reach> {
	const { sql, values } = unseen(track, log.head);
	const { rows } = await session.query(
		`SELECT "BATCH", MAX("SEQ"), COUNT(*), MAX("FIRED_AT") FROM (
			SELECT "BATCH", "SEQ", "FIRED_AT" FROM ${log.table} WHERE ${sql} ORDER BY "BATCH", "SEQ" LIMIT ${limit + 1}
		) AS "NEXT" GROUP BY "BATCH" ORDER BY "BATCH"`,
		values,
	);
	const latest = (rows
		.map((row) => row[3])
		.sort()
		.at(-1) ?? '') as string;
	if (rows.reduce((sum, row) => sum + Number(row[2]), 0) <= limit) return { to: log.head, latest };
	const [batch, seq] = rows[rows.length - 1] as number[];
	return { to: justBefore({ batch, seq }), latest, horizon: latest };
}

/** Just before the first row that is later than the time. */
async function placeAt(
	session: Session,
	{ table }: Log,
	track: Track,
	to: LogPlace,
	time: string,
): Promise<LogPlace> {
	const { sql, values } = unseen(track, to);
	const { rows } = await session.query(
		`SELECT "BATCH", "SEQ" FROM ${table} WHERE ${sql} AND "FIRED_AT" > ? ORDER BY "BATCH", "SEQ" LIMIT 1`,
		[...values, time],
	);
	if (rows.length === 0) return to;
	const [batch, seq] = rows[0] as number[];
	return justBefore({ batch, seq });
}
