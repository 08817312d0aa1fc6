import type { ChangeEvent } from './event';

/** What one workflow run receives. */
export interface Page {
	/** May be empty, when a filter took every event: then it is acknowledged without a run. */
	events: ChangeEvent[];
	/** Moves the checkpoint past this page. Called in page order. */
	acknowledge(): Promise<void>;
}

/**
 * Pages that must run one after another, such as one table's changes or one partition of a copy.
 * The next page is asked for while the last one runs, so a feed reads ahead of its checkpoint.
 */
export type Feed = AsyncIterable<Page>;

/** How a workflow run ended. `waiting` is a run parked at a Wait node. */
export type RunResult = { status: 'success' | 'waiting' } | { status: 'failed'; reason: string };

/** The workflow, as core sees it. */
export interface Workflow {
	/** Starts a run and waits for its end. */
	run(events: ChangeEvent[]): Promise<RunResult>;
	/** Starts a run and does not wait. */
	handOff(events: ChangeEvent[]): void;
	/** Records a failed execution, which holds the events if any are given. The trigger goes on. */
	reportFailure(error: unknown, events?: ChangeEvent[]): void;
	log(level: 'info' | 'warn', message: string): void;
}

export interface DeliveryOptions {
	runPerChange: boolean;
	/** After this many failures, halve a page down to the failing change and skip it. 0 never skips. */
	skipAfterFailures: number;
	waitForRuns: boolean;
}
