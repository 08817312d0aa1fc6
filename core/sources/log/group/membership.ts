import { createHash } from 'node:crypto';

import { rising } from '../../../pipeline/position';
import type { Partition } from '../../../pipeline/store';
import type { LogCheckpoint } from '../subscriptions';
import {
	type GroupCheckpoint,
	type GroupCursor,
	type GroupPart,
	type Track,
	trackAt,
	withoutWindow,
} from './cursor';

/** What a table's subscription holds for its group. Its columns hold what they would for rows. */
export interface Membership extends Omit<Track, 'cursor'> {
	/** A digest of the group's tables. */
	of: string;
	/** On the first table alone, so that a run rewrites few rows. */
	shared?: Omit<GroupCursor, 'tracks' | 'digests'>;
}

const groupOf = (names: string[]): string =>
	createHash('sha256').update(JSON.stringify(names)).digest('hex').slice(0, 16);

const needsCopy = ({ group, phase }: LogCheckpoint): boolean =>
	group ? group.copies === true : phase !== 'changes' && phase !== 'stopped';

/** A copy is timed by its generation. Otherwise a large step could hide a restore from the witness. */
const following = (generation: number, phase: 'copyStart' | 'changes'): number =>
	phase === 'changes' ? generation + 1 : rising(generation);

export const chainOf = (
	{ delivered }: Pick<GroupCheckpoint, 'delivered'>,
	name: string,
): GroupCheckpoint['delivered'] => (name in delivered ? { [name]: delivered[name] } : {});

/** A group's checkpoint as a row for each table. `stored` are the rows as they stand. */
export function split(
	state: GroupCheckpoint,
	names: string[],
	stored: LogCheckpoint[],
): LogCheckpoint[] {
	const { tracks, count, done, within, documents } = state.cursor;
	const { phase } = state;
	const shared = { count, done, within, documents };
	const [of, digests] = [groupOf(names), state.selection?.split(',')];
	return tracks.map(({ cursor, ...track }, log) => {
		const partitions = state.copy?.partitions.filter((part) => part.log === log) ?? [];
		const copies =
			phase === 'stopped' ? needsCopy(stored[log]) : phase !== 'changes' && track.copies;
		return {
			...state,
			cursor,
			selection: digests ? digests[log] : stored[log].selection,
			copy: partitions.length > 0 ? { total: partitions[0].total, partitions } : null,
			delivered: chainOf(state, names[log]),
			group: { ...track, copies, of, shared: log === 0 ? shared : undefined },
		};
	});
}

/** False after a Reset, a change of the node's tables, or a time of delivery by rows. */
export function isIntact(rows: LogCheckpoint[], names: string[]): boolean {
	const of = groupOf(names);
	return rows.every(
		({ group, generation }) => group?.of === of && generation === rows[0].generation,
	);
}

/** The rows as one checkpoint. Where they are not one, it begins a generation from where each stands. */
export function join(rows: LogCheckpoint[], names: string[]): GroupCheckpoint {
	const [{ group: first, ...lead }] = rows;
	const tracks = rows.map((row): Track => {
		const { mark, open, window }: Omit<Track, 'cursor'> = row.group ?? trackAt(row.cursor);
		return { cursor: row.cursor, mark, open, window, copies: needsCopy(row) };
	});
	const selections = rows.map(({ selection }) => selection);
	const digests = selections.includes(null) ? selections : undefined;
	const common = {
		...lead,
		selection: digests ? null : selections.join(),
		delivered: Object.fromEntries(rows.flatMap(({ delivered }) => Object.entries(delivered))),
	};
	if (isIntact(rows, names)) {
		const partitions = rows.flatMap(
			({ copy }) => (copy?.partitions ?? []) as Array<Partition<GroupPart>>,
		);
		const total = rows.reduce((sum, { copy }) => sum + (copy?.total ?? 0), 0);
		const copy = partitions.length > 0 ? { total, partitions } : null;
		return { ...common, copy, cursor: { count: 0, ...first?.shared, tracks, digests } };
	}
	// A stopped group starts again with a Reset of any table, and stops again if the cause is still there.
	const stopped = rows.find(({ group, phase }) => !group && phase === 'stopped');
	const running = tracks.some(({ copies }) => copies) ? 'copyStart' : 'changes';
	return {
		...common,
		generation: following(Math.max(...rows.map(({ generation }) => generation)), running),
		phase: stopped?.phase ?? running,
		reason: stopped?.reason ?? null,
		setbacks: 0,
		copy: null,
		cursor: { ...withoutWindow(tracks), digests },
	};
}

/** For delivery by rows, whose positions count in another way and so need a generation of their own. */
export function withoutGroup(row: LogCheckpoint): LogCheckpoint {
	const running = needsCopy(row) ? 'copyStart' : 'changes';
	const phase = row.phase === 'stopped' ? row.phase : running;
	return {
		...row,
		group: undefined,
		generation: following(row.generation, running),
		phase,
		copy: null,
	};
}
