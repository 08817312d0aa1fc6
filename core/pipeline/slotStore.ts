import { InputError } from '../errors';
import { type Checkpoint, type Store } from './store';

const VERSION = 2;
const HOUR_MS = 3_600_000;

/** One value in the workflow's static data. */
export interface Slot {
	get(): unknown;
	/** Keeps the value in memory. n8n stores it when the next run starts. */
	set(value: object): void;
	/** Stores it now, at the price of an execution with no items. */
	flush(): void;
}

const damaged = (): InputError =>
	new InputError(
		"The checkpoint in the workflow's static data is damaged",
		'Set another Checkpoint Key to start over.',
	);

/** What a restart must not forget, or it would deliver again. */
const deliveredBy = (state?: Checkpoint): string =>
	JSON.stringify([state?.generation, state?.phase, state?.delivered]);

/** A checkpoint in n8n's static data. */
export class SlotStore<State extends Checkpoint> implements Store<State> {
	private state?: State;
	private flushed?: State;
	private flushedAt = 0;

	/** `migrate` opens format 1. It throws at once for a checkpoint that cannot be read. */
	constructor(
		private readonly slot: Slot,
		migrate?: (stored: object) => State,
	) {
		const stored = slot.get() as (State & { version: number }) | null | undefined;
		if (stored === undefined || stored === null) return;
		if (stored.version > VERSION) {
			throw new InputError(
				`The checkpoint has format ${stored.version}, and this version of the package reads format ${VERSION}`,
				'Update the package, or set another Checkpoint Key to start over.',
			);
		}
		const state = stored.version === VERSION ? stored : migrate?.(stored);
		if (!state || !Number.isSafeInteger(state.generation) || !state.cursor) throw damaged();
		// n8n hands out proxies that note every write.
		this.state = this.flushed = JSON.parse(JSON.stringify(state)) as State;
	}

	async load(): Promise<State | undefined> {
		return this.state;
	}

	/** Nothing resets static data, so a stop lasts only until the workflow is published again. */
	async save(state: State): Promise<void> {
		this.state = state;
		if (state.phase !== 'stopped') this.slot.set({ ...state, version: VERSION });
	}

	/** A cursor that moved without a change is stored hourly, which keeps a delta token from expiring. */
	flush(): void {
		const { state, flushed } = this;
		const hasMoved = (): boolean =>
			JSON.stringify(state?.cursor) !== JSON.stringify(flushed?.cursor);
		const isDue = Date.now() - this.flushedAt > HOUR_MS;
		if (deliveredBy(state) === deliveredBy(flushed) && !(isDue && hasMoved())) return;
		[this.flushed, this.flushedAt] = [state, Date.now()];
		this.slot.flush();
	}
}
