import { createHash } from 'node:crypto';

import type { ChangeEvent } from '../../pipeline/event';
import { position } from '../../pipeline/position';
import type { JsonRow } from '../../values/json';
import { holdsState, type Change } from './images';
import type { Entry } from './pages';
import type { Selection } from './selection';

type Content = Pick<ChangeEvent, 'op' | 'key' | 'before' | 'after'>;

/** Makes the events of one generation. Its makers number them, so each serves one feed. */
export class Events {
	constructor(
		private readonly source: string,
		private readonly selection: Selection,
		private readonly generation: number,
	) {}

	marker(op: 'copyStart' | 'copyEnd'): ChangeEvent {
		const content = { op, key: null, before: null, after: null };
		return this.event(op, position(this.generation, op), content, new Date().toISOString());
	}

	snapshotMaker(partition = 0): (entries: Entry[]) => ChangeEvent[] {
		const { selection, generation } = this;
		let count = 0;
		return (entries) => {
			const readAt = new Date().toISOString();
			const rows = entries.filter((entry) => holdsState(entry, selection.set));
			return rows.map((entry) => {
				const after = selection.row(entry);
				const key = selection.keyOf(after);
				const place = position(generation, 'snapshot', partition, ++count);
				const content = { op: 'snapshot' as const, key, before: null, after };
				return this.event(`${partition}.${count}`, place, content, readAt);
			});
		};
	}

	/**
	 * A delta that is read again may hold more rows, or other ones at the same places. So positions
	 * come from the reading, which rises, and Replicate applies the repeat whole. Ids come from the
	 * token, the place and the content, so that only the very same change has the same one.
	 */
	changeMaker(token: string, reading: number): (changes: Change[]) => ChangeEvent[] {
		let count = 0;
		return (changes) => {
			const readAt = new Date().toISOString();
			return changes.map((change) => {
				const place = position(this.generation, 'changes', reading, ++count);
				const hash = createHash('sha256').update(JSON.stringify(change)).digest('hex');
				return this.event(`${token}.${count}.${hash.slice(0, 16)}`, place, change, readAt);
			});
		};
	}

	private event(name: string, place: string, content: Content, timestamp: string): ChangeEvent {
		const { op, key, before, after } = content;
		const { service, name: table } = this.selection.set;
		return {
			id: `${service}/${table}/${this.generation}/${name}`,
			op,
			schema: service,
			table,
			key,
			before,
			after,
			changed: before && after ? changedColumns(before, after) : null,
			timestamp,
			transactionId: null,
			user: null,
			applicationUser: null,
			source: this.source,
			position: place,
			previous: null,
			description: this.selection.description,
		};
	}
}

const changedColumns = (before: JsonRow, after: JsonRow): string[] =>
	Object.keys(after).filter((name) => before[name] !== after[name]);
