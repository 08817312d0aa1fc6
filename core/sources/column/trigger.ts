import { fullName } from '../../catalog/table';
import { run } from '../../pipeline/run';
import { type Slot, SlotStore } from '../../pipeline/slotStore';
import type { ReadyTrigger } from '../../pipeline/start';
import type { HealthRecord } from '../../pipeline/store';
import type { Reading } from '../table/reader';
import { type ColumnCheckpoint, ColumnSource } from './source';

const POLLERS = 4;
const POLL_TIMEOUT_MS = 30 * 60_000;

/** The workflow's static data. */
export interface Slots {
	slot(name: string): Slot;
	keepOnly(names: string[]): void;
}

const newsIn = ({ failing = false, lastError, lastCheck }: HealthRecord = {}): string =>
	JSON.stringify([failing, lastError, lastCheck]);

/** With no control tables, static data is where a failure or a check can be looked up, so each is stored at once. */
class ColumnStore extends SlotStore<ColumnCheckpoint> {
	constructor(private readonly place: Slot) {
		super(place);
	}

	override async save(state: ColumnCheckpoint): Promise<void> {
		const before = (await this.load())?.health;
		await super.save(state);
		if (newsIn(state.health) !== newsIn(before)) this.place.flush();
	}
}

export async function prepareColumns(reading: Reading, slots: Slots): Promise<ReadyTrigger> {
	const { settings, connections } = reading;
	const lane = connections.lane(POLLERS, { timeoutMs: POLL_TIMEOUT_MS });
	const slotName = (table: string): string => `${settings.subscription}:${table}`;
	const tables = new Map<string, { source: ColumnSource; store: ColumnStore }>();
	for (const table of settings.tables) {
		const source = new ColumnSource(reading, table, lane);
		await source.check();
		const name = slotName(source.name);
		const store = new ColumnStore(slots.slot(name));
		if (settings.runMode === 'changesOnly' && !(await store.load())) await source.begin();
		tables.set(name, { source, store });
	}
	return async (signal) => {
		slots.keepOnly([...tables.keys(), ...(settings.spared ?? []).map(fullName).map(slotName)]);
		await Promise.all(
			[...tables.values()].map(
				async ({ source, store }) => await run(reading, source, store, signal),
			),
		);
	};
}
