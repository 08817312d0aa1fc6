import type { JsonRow } from '../values/json';
import type { ChangeEvent } from '../pipeline/event';

/** What a series of events comes to for one key. */
export interface NetChange {
	key: JsonRow;
	/** The key's last event. */
	last: ChangeEvent;
	/** What the key had come to before that event. */
	earlier?: NetChange;
	/** The last known values. A deleted key has them if the series wrote it before deleting it. */
	row?: JsonRow;
	/** `recreated` is a row deleted and then written again: nothing of the earlier row holds. */
	state: 'written' | 'recreated' | 'deleted';
}

const identityOf = (key: JsonRow, columns: string[]): unknown =>
	columns.length === 1 ? key[columns[0]] : JSON.stringify(columns.map((name) => key[name]));

function follow(earlier: NetChange | undefined, last: ChangeEvent, key: JsonRow): NetChange {
	if (last.op === 'delete') return { key, last, earlier, row: earlier?.row, state: 'deleted' };
	const row = last.after as JsonRow;
	if (!earlier) return { key, last, row, state: 'written' };
	if (earlier.state === 'deleted') return { key, last, earlier, row, state: 'recreated' };
	// A column absent from an image was not captured, so its earlier value stands.
	return { key, last, earlier, row: { ...earlier.row, ...row }, state: earlier.state };
}

/** Reduces one table's row events, in the order they happened, to the last state of each key. */
export function netChanges(events: ChangeEvent[], keyColumns: string[]): NetChange[] {
	const changes = new Map<unknown, NetChange>();
	for (const event of events) {
		const key = event.key as JsonRow;
		const identity = identityOf(key, keyColumns);
		changes.set(identity, follow(changes.get(identity), event, key));
	}
	return [...changes.values()];
}
