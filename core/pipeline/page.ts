import type { JsonRow } from '../values/json';
import type { ChangeEvent } from './event';
import type { Batch, Change } from './source';

/** What an event takes besides its rows, and a value besides its text. */
const EVENT_BYTES = 400;
const VALUE_BYTES = 8;
/** A run costs n8n memory however small its page is. This makes 32 at a time by default. */
export const MIN_PAGE_BYTES = 2 * 2 ** 20;

/** A batch as events. */
export interface Page {
	/** May be empty: then it is acknowledged without a run. */
	events: ChangeEvent[];
	/** The indexes at which a further run begins. */
	cuts?: number[];
	/** Whether the source can read it again from the checkpoint. */
	resumable: boolean;
	/** Moves the checkpoint past the first `count` events, if the source can resume there. */
	acknowledge(count: number): Promise<void>;
	/** Empties the page. A source that waits for its next turn still refers to the last one. */
	release?(): void;
}

export function pageOf<Place>(
	batch: Batch<Place>,
	events: ChangeEvent[],
	save: (place: Place, count: number) => Promise<void>,
): Page {
	return {
		events,
		cuts: batch.cuts,
		resumable: batch.resumeAt !== undefined,
		async acknowledge(count) {
			const place = count === events.length ? batch.resumeAt : batch.resumeAfter?.(count - 1);
			if (place !== undefined) await save(place, count);
		},
		release() {
			events.length = batch.changes.length = 0;
			batch.release?.();
		},
	};
}

export function rowBytes(row: JsonRow | null): number {
	let bytes = 0;
	for (const name in row) {
		const value = row[name];
		if (typeof value === 'string') bytes += value.length;
		else bytes += Array.isArray(value) ? JSON.stringify(value).length : VALUE_BYTES;
	}
	return bytes;
}

export const bytesOf = (events: Array<Change | ChangeEvent>): number =>
	events.reduce(
		(sum, { before, after, changes }) =>
			sum + EVENT_BYTES + rowBytes(before) + rowBytes(after) + (changes ? bytesOf(changes) : 0),
		0,
	);
