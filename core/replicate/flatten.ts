import type { ChangeEvent } from '../pipeline/event';
import { holdsRow } from '../pipeline/parse';
import type { JsonRow } from '../values/json';
import { netChanges } from './net';
import { byTable } from './page';

export interface FlatRow {
	row: JsonRow;
	/** The key's last event. */
	event: ChangeEvent;
}

/** Each key is in one of the two lists, once. So they may be applied in any order. */
export function flattenEvents(events: ChangeEvent[]): { upserts: FlatRow[]; deletes: FlatRow[] } {
	const [upserts, deletes]: FlatRow[][] = [[], []];
	for (const own of byTable(events.filter(holdsRow))) {
		for (const { key, row, state, last } of netChanges(own, Object.keys(own[0].key!))) {
			if (state === 'deleted') deletes.push({ row: { ...key }, event: last });
			else upserts.push({ row: { ...key, ...row }, event: last });
		}
	}
	return { upserts, deletes };
}
