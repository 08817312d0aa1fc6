import type { TransactionPart } from '../../../pipeline/event';
import { bytesOf } from '../../../pipeline/page';
import { counters } from '../../../pipeline/position';
import type { Batch, Change } from '../../../pipeline/source';
import type { TriggerSettings } from '../../table/settings';
import type { ShapeColumn } from '../capture/model';
import { cutsOf, Pacing } from '../pacing';
import type { LogRow } from '../queries';
import { justBefore } from '../reader';
import type { LogSource } from '../source';
import { inTransactions, joined } from './conditions';
import { byPlace, type GroupCursor } from './cursor';
import type { Transaction } from './order';
import type { WindowPlan } from './plan';
import { Stride } from './stride';

/** Their ids are bound in one statement. */
const MAX_TRANSACTIONS = 4096;

/** A change, with the log row that it comes from and the columns of that row's images. */
export interface Logged extends Change {
	log: number;
	row: LogRow;
	columns: ShapeColumn[];
}

export interface GroupBatch extends Batch<GroupCursor> {
	changes: Logged[];
	resumeAt: GroupCursor;
}

interface Piece {
	changes: Logged[];
	bytes: number;
	within: GroupCursor['within'];
}

/** The next rows have a new schema, and the policy is to stop there. */
export class AtNewSchema extends Error {}

/** Reads planned transactions through each table's own log reader, some runs at a time. */
export class Runs {
	private readonly stride = new Stride(MAX_TRANSACTIONS);
	private readonly pacing: Pacing;

	constructor(
		private readonly sources: LogSource[],
		private readonly settings: TriggerSettings,
	) {
		this.pacing = new Pacing(settings);
	}

	async *of({ due, next }: WindowPlan, from: GroupCursor): AsyncIterable<GroupBatch> {
		const { tracks, count } = from;
		const cursorAt = (done: number): GroupCursor =>
			done < due.length ? { tracks, count, done } : { tracks: next, count: count + done };
		if (due.length === 0) yield { changes: [], resumeAt: cursorAt(0) };
		for (let { done = 0, within } = from; done < due.length; within = undefined) {
			const some = within ? [due[done]] : this.take(due, done);
			const cursor = { tracks, count, done, within };
			if (some.length === 1) yield* this.alone(some[0], cursor, cursorAt(done + 1));
			else {
				const changes = await this.together(some, cursor);
				if (!changes) continue;
				const batch = batchOf(changes, (passed) => cursorAt(cursor.done + passed));
				this.pacing.learn(batch.changes);
				yield { ...batch, cuts: cutsOf(batch.changes, this.settings.pageSize) };
			}
			done += some.length;
		}
	}

	private take(due: Transaction[], start: number): Transaction[] {
		const limit = Math.min(start + this.stride.length, due.length);
		let [end, rows] = [start + 1, due[start].rows];
		while (end < limit && (rows += due[end].rows) <= this.pacing.rows) end++;
		return due.slice(start, end);
	}

	/** Each transaction's changes. Undefined when fewer have to be tried. */
	private async together(some: Transaction[], from: GroupCursor): Promise<Logged[][] | undefined> {
		let share = 0;
		const read = async (log: number): Promise<Logged[]> => {
			const pieces: Logged[][] = [];
			for await (const piece of this.pieces(log, some, from, this.pacing.rows)) {
				if ((share += piece.bytes / this.settings.pageBytes) > 1) break;
				pieces.push(piece.changes);
			}
			return pieces.flat();
		};
		// All reads end before one's failure is thrown, since a table has one reader.
		const logs = await Promise.allSettled([...from.tracks.keys()].map(read));
		const changes = new Map(some.map(({ id }): [unknown, Logged[]] => [id, []]));
		for (const log of logs) {
			if (log.status === 'fulfilled')
				for (const change of log.value) changes.get(change.transactionId)?.push(change);
			else if (log.reason instanceof AtNewSchema) share = Infinity;
			else throw log.reason;
		}
		if (share > 1) return void this.stride.tooMany(some.length);
		this.stride.fitted(share);
		return [...changes.values()];
	}

	/** A part is given out only once the next is known to exist, so that the last can be marked. */
	private async *alone(
		one: Transaction,
		from: GroupCursor,
		end: GroupCursor,
	): AsyncIterable<GroupBatch> {
		const { pageSize, pageBytes } = this.settings;
		let [held, bytes, within, isFirst] = [[] as Logged[][], 0, from.within, !from.within];
		for (let log = within?.log ?? 0; log < from.tracks.length; log++) {
			// Not paced: a part must end where it did, or a repeated document would hold other changes.
			for await (const piece of this.pieces(log, [one], from, pageSize)) {
				if (bytes > 0 && piece.bytes > 0 && bytes + piece.bytes > pageBytes) {
					const changes = marked(held.flat(), isFirst ? 'first' : 'middle');
					yield { changes, resumeAt: { ...from, within } };
					[held, bytes, isFirst] = [[], 0, false];
				}
				held.push(piece.changes);
				bytes += piece.bytes;
				within = piece.within;
			}
		}
		if (isFirst) this.stride.fitted(bytes / pageBytes);
		yield { changes: isFirst ? held.flat() : marked(held.flat(), 'last'), resumeAt: end };
	}

	/** The transactions' changes to one table, `rows` at a time. */
	private async *pieces(
		log: number,
		some: Transaction[],
		from: GroupCursor,
		rows: number,
	): AsyncIterable<Piece> {
		const { tracks, count, done = 0, within } = from;
		const own = some.flatMap(({ id, spans }, at) =>
			spans
				.filter((span) => span.log === log)
				.map((span) => ({ ...span, id, place: counters(count + done + at, log) })),
		);
		if (own.length === 0) return;
		const places = new Map<unknown, string>(own.map(({ id, place }) => [id, place]));
		const [first] = own.map((span) => span.first).sort(byPlace);
		const head = Math.max(...own.map(({ last }) => last.batch));
		const seqs = own.flatMap((span) => [span.first.seq, span.last.seq]);
		const range = {
			sql: '"SEQ" BETWEEN ? AND ?',
			values: [Math.min(...seqs), Math.max(...seqs)],
		};
		const only = joined('AND', range, inTransactions(own.map(({ id }) => id)));
		let place = log === within?.log ? within.place : justBefore(first);
		const start = { ...tracks[log].cursor, ...place, only };
		for await (const page of this.sources[log].read(start, () => head, rows)) {
			const { origins, columns, resumeAt } = page;
			const changes = page.changes.map((change, at) => {
				change.place = `${places.get(change.transactionId)}${change.place}`;
				return Object.assign(change, { log, row: origins[at], columns });
			});
			place = { batch: resumeAt.batch, seq: resumeAt.seq };
			yield { changes, bytes: bytesOf(changes), within: { log, place } };
		}
		if (place.batch <= head) throw new AtNewSchema();
	}
}

function marked(changes: Logged[], part: TransactionPart): Logged[] {
	for (const change of changes) change.transactionPart = part;
	return changes;
}

/** `cursorAt` gives the cursor after so many of the transactions. */
function batchOf(transactions: Logged[][], cursorAt: (passed: number) => GroupCursor): GroupBatch {
	let length = 0;
	const ends = transactions.map((changes) => (length += changes.length));
	return {
		changes: transactions.flat(),
		resumeAt: cursorAt(transactions.length),
		resumeAfter(index) {
			const passed = ends.lastIndexOf(index + 1) + 1;
			return passed > 0 ? cursorAt(passed) : undefined;
		},
	};
}
