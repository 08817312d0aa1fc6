import type { ChangeEvent } from '../../../pipeline/event';
import type { Store } from '../../../pipeline/store';
import type { Runtime } from '../runtime';
import type { LogCheckpoint } from '../subscriptions';
import type { GroupCheckpoint } from './cursor';
import { isIntact, join, split } from './membership';
import type { Member } from './source';

/** That another table had a run is no reason to write a row. */
const contentOf = (row: LogCheckpoint): string =>
	JSON.stringify({ ...row, health: { ...row.health, lastDeliveredAt: undefined } });

/** One checkpoint over the subscriptions of a group's tables. */
export class GroupStore implements Store<GroupCheckpoint> {
	private readonly names: string[];
	private stored: LogCheckpoint[] = [];

	constructor(
		private readonly runtime: Runtime,
		private readonly members: Member[],
	) {
		this.names = members.map(({ source }) => source.name);
	}

	async load(signal: AbortSignal, lost: () => void): Promise<GroupCheckpoint> {
		const rows: LogCheckpoint[] = [];
		for (const { store } of this.members) rows.push(await store.claim(signal, lost));
		this.stored = rows;
		const state = join(rows, this.names);
		if (!isIntact(rows, this.names)) await this.save(state);
		return state;
	}

	async save(state: GroupCheckpoint): Promise<void> {
		const { members, stored } = this;
		const rows = split(state, this.names, stored);
		// Until the write is known to have worked, any row may differ from what HANA holds.
		this.stored = stored.map((row) => ({ ...row, generation: 0 }));
		for (const { witness } of members) witness.isFreshlyLoaded = false;
		await this.runtime.readers.use(async (db) => {
			await db.session.transaction(async () => {
				for (const [at, row] of rows.entries()) {
					if (contentOf(row) !== contentOf(stored[at])) await members[at].store.write(db, row);
				}
			});
		});
		this.stored = rows;
	}

	sending(events: ChangeEvent[]): void {
		const all = [...events.flatMap(({ changes }) => changes ?? []), ...events];
		const lasts = new Map(all.map((event) => [event.table, event]));
		for (const { watch, witness } of this.members) {
			const last = lasts.get(watch.tableName.name);
			if (last) witness.sending([last]);
		}
	}
}
