import { InputError } from '../../errors';

const VERSION = 1;

export interface Checkpoint {
	generation: number;
	/** Of the selection that was subscribed. */
	fingerprint: string;
	/** Whether the initial load was delivered, or discarded. */
	copied: boolean;
	/** Where the next delta starts. Null until the initial load is through. */
	token: string | null;
	/** Numbers the last attempt to read a delta. */
	reading: number;
}

export interface CheckpointStore {
	get(): unknown;
	/** Keeps the value in memory. It is stored when the next run starts. */
	set(value: object): void;
	/** Drops every checkpoint of this trigger, under whichever key. */
	clear(): void;
	/** Stores it now. */
	flush(): void;
}

/** Rises even when the last value was lost, or the clock was set back. */
export const risingFrom = (last = 0): number => Math.max(last + 1, Date.now());

export function readCheckpoint(store: CheckpointStore): Checkpoint | undefined {
	const stored = store.get();
	if (stored === undefined || stored === null) return undefined;
	const { version, generation, fingerprint, copied, token, reading } = stored as Checkpoint & {
		version: number;
	};
	if (version > VERSION) {
		throw new InputError(
			`The checkpoint has format ${version}, and this version of the package reads format ${VERSION}`,
			'Update the package, or set another Checkpoint Key to start over.',
		);
	}
	const whole =
		version === VERSION &&
		[generation, reading].every(Number.isSafeInteger) &&
		typeof fingerprint === 'string' &&
		(token === null || typeof token === 'string');
	if (whole) return { generation, fingerprint, copied, token, reading };
	throw new InputError(
		"The checkpoint in the workflow's static data is damaged",
		'Set another Checkpoint Key to start over.',
	);
}

export function writeCheckpoint(store: CheckpointStore, checkpoint: Checkpoint): void {
	store.set({ version: VERSION, ...checkpoint });
}
