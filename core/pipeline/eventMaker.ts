import { fullName } from '../catalog/table';
import type { JsonRow } from '../values/json';
import type { ChangeEvent, Operation } from './event';
import { counters, position } from './position';
import type { Change, DescribedTable } from './source';

type Content = Omit<Change, 'op'> & { op: Operation };

/** Makes the events of one subscription and generation. Delivery fills in `previous`. */
export class EventMaker {
	constructor(
		private readonly subscription: string,
		private readonly generation: number,
	) {}

	changes(changes: Change[]): ChangeEvent[] {
		const [phase, now] = [position(this.generation, 'changes'), new Date().toISOString()];
		return changes.map((change) =>
			this.event(change, change.id as string, phase + change.place, now),
		);
	}

	/** The id rests on the key, since a page that is read again may hold other rows. */
	snapshots(changes: Change[], partition: number, before: number): ChangeEvent[] {
		const [part, now] = [
			position(this.generation, 'snapshot', partition),
			new Date().toISOString(),
		];
		return changes.map((change, index) => {
			const name = change.key ? JSON.stringify(Object.values(change.key)) : String(before + index);
			return this.event(change, this.id(change.table, name), part + counters(before + index), now);
		});
	}

	marker(table: DescribedTable, op: 'copyStart' | 'copyEnd'): ChangeEvent {
		return this.rowless(table, op, op, position(this.generation, op));
	}

	/** It stands where the table's last event stood, and moves no position on. */
	check(table: DescribedTable, last = position(this.generation, 'changes')): ChangeEvent {
		return this.rowless(table, 'check', `check:${Date.now()}`, last);
	}

	private rowless(table: DescribedTable, op: Operation, name: string, place: string): ChangeEvent {
		const content = { table, op, key: null, before: null, after: null };
		return this.event(content, this.id(table, name), place, new Date().toISOString());
	}

	private id(table: DescribedTable, name: string): string {
		return `${fullName(table)}:${this.generation}:${name}`;
	}

	private event(change: Content, id: string, place: string, now: string): ChangeEvent {
		const { table, op, key, before, after } = change;
		return {
			id,
			op,
			schema: table.schema,
			table: table.name,
			key,
			before,
			after,
			changed: before && after && changedColumns(before, after),
			timestamp: change.timestamp ?? now,
			transactionId: change.transactionId ?? null,
			user: change.user ?? null,
			applicationUser: change.applicationUser ?? null,
			source: this.subscription,
			position: place,
			previous: null,
			description: table.description,
			...(change.invalidValues && { invalidValues: change.invalidValues }),
			...(change.transactionPart && { transactionPart: change.transactionPart }),
			...(change.changes && { changes: this.changes(change.changes) }),
		};
	}
}

const changedColumns = (before: JsonRow, after: JsonRow): string[] =>
	Object.keys(after).filter((name) => before[name] !== after[name]);

/** For a test in the editor. Generation 0 tells Replicate that these belong to no subscription. */
export const sampleMaker = (subscription: string): EventMaker => new EventMaker(subscription, 0);
