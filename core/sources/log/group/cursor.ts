import type { Checkpoint } from '../../../pipeline/store';
import type { TablePart } from '../../table/partitions';
import type { LogCursor, LogPlace } from '../subscriptions';

/**
 * How far a group has come in one log. Transactions interleave, so no single place says that: the
 * rows that wait are those after `mark`, and those between `cursor` and `mark` that are `open`.
 */
export interface Track {
	/** Everything up to here is delivered. Purge and Status go by it. */
	cursor: LogCursor;
	mark: LogPlace;
	/** The ids of transactions that began before the mark, and could not be delivered yet. */
	open: string[];
	/** The stretch that is being delivered, and the log columns by which its order was worked out. */
	window?: { to: LogPlace; slots: number[] };
	/** Whether the generation began with a copy of this table. */
	copies?: boolean;
}

export interface GroupCursor {
	/** In the order of the node's tables. */
	tracks: Track[];
	/** The transactions that earlier windows of this generation had. */
	count: number;
	/** Those of the current window that are delivered. */
	done?: number;
	/** How far the next one has come, when it goes in parts. */
	within?: { log: number; place: LogPlace };
	/** The documents of that transaction or part that are delivered, when they take several runs. */
	documents?: { count: number; digest: string };
	/** The tables' selections after a Reset, which leaves one of them null. */
	digests?: Array<string | null>;
}

/** `total` is the number of rows in the whole table. */
export type GroupPart = TablePart & { log: number; total?: number };

export type GroupCheckpoint = Checkpoint<GroupCursor, GroupPart>;

export const byPlace = (one: LogPlace, other: LogPlace): number =>
	one.batch - other.batch || one.seq - other.seq;

export const trackAt = (cursor: LogCursor): Track => ({
	cursor,
	mark: { batch: cursor.batch, seq: cursor.seq },
	open: [],
});

/** For a new generation. What the window has delivered comes again, in whole transactions. */
export const withoutWindow = (tracks: Track[]): GroupCursor => ({
	tracks: tracks.map((track) => ({ ...track, window: undefined })),
	count: 0,
});
