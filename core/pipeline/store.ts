import { HanaError } from '../driver/error';
import { Failure } from '../errors';
import { isTemporary, retry } from '../retry';
import type { ChangeEvent } from './event';
import type { Phase } from './position';

/** The position last delivered, by the table's full name. */
export type Chain = Record<string, string>;

/** A part of a copy, and how far it has come. */
export type Partition<Part> = Part & { rows: number; done: boolean; delivered?: Chain };

export interface CopyProgress<Part> {
	/** Counted when the copy began. */
	total?: number;
	partitions: Array<Partition<Part>>;
}

/** What Status shows of a subscriber. Times are ISO text, and nothing here holds a row value. */
export interface HealthRecord {
	failing?: boolean;
	lastError?: string;
	lastErrorAt?: string;
	lastDeliveredAt?: string;
	/** `equal` is null when the check gave no verdict. */
	lastCheck?: { at: string; equal: boolean | null };
}

/** How far one subscriber has come with one source. */
export interface Checkpoint<Cursor = unknown, Part = object> {
	generation: number;
	phase: Phase | 'stopped';
	/** Why it is stopped. */
	reason: string | null;
	cursor: Cursor;
	/** The source's digest of the selection. Null after a Reset, which accepts whatever it is. */
	selection: string | null;
	/** Generations begun after an overrun or a copy request since the table last caught up. */
	setbacks: number;
	copy: CopyProgress<Part> | null;
	delivered: Chain;
	health: HealthRecord;
}

export interface Store<State> {
	/** Takes the state over from any earlier reader. `lost` fires if someone takes it from this one. */
	load(signal: AbortSignal, lost: () => void): Promise<State | undefined>;
	/** Throws Superseded when someone else has taken the state over. */
	save(state: State): Promise<void>;
	/** Called before each run. */
	sending?(events: ChangeEvent[]): void;
	/** Called when the table has caught up, for a store that puts its writes off. */
	flush?(): void;
}

/** Another reader, an administrator or a restore has taken the checkpoint. It is loaded again. */
export class Superseded extends Failure {
	constructor() {
		super('The checkpoint was taken over');
	}
}

export function memoryStore<State>(): Store<State> {
	let kept: State | undefined;
	return { load: async () => kept, save: async (state) => void (kept = state) };
}

export const copiedRows = ({ partitions }: CopyProgress<object>): number =>
	partitions.reduce((sum, { rows }) => sum + rows, 0);

/** Giving up would repeat a run that succeeded. A write that may have been saved can be sent again. */
const SAVE_RETRY = {
	retries: 6,
	delayMs: 200,
	when: (error: unknown) =>
		isTemporary(error) || (error instanceof HanaError && error.kind === 'outcomeUnknown'),
};

/** A loaded checkpoint. Its writes go one at a time, since the partitions of a copy share it. */
export class Progress<Cursor, Part> {
	private lastWrite: Promise<unknown> = Promise.resolve();

	constructor(
		public state: Checkpoint<Cursor, Part>,
		private readonly store: Store<Checkpoint<Cursor, Part>>,
		private readonly signal: AbortSignal,
	) {}

	/** `edit` sees the state as the writes before it have left it. */
	async save(
		edit: (state: Checkpoint<Cursor, Part>) => Partial<Checkpoint<Cursor, Part>>,
	): Promise<void> {
		const write = this.lastWrite.then(async () => {
			const next = { ...this.state, ...edit(this.state) };
			await retry(async () => await this.store.save(next), { ...SAVE_RETRY, signal: this.signal });
			this.state = next;
		});
		this.lastWrite = write.catch(() => undefined);
		await write;
	}
}
