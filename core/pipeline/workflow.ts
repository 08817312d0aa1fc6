import type { ChangeEvent } from './event';

/** How a workflow run ended. `waiting` is a run parked at a Wait node. */
export type RunResult =
	| {
			status: 'success' | 'waiting';
			/** After a check event: whether the replica was found equal. */
			equal?: boolean;
	  }
	| FailedRun;

export interface FailedRun {
	status: 'failed';
	/** It may quote a row, so it belongs in an execution and never in a log. */
	reason: string;
	/** The name of the node that failed, where n8n tells it. */
	node?: string;
	/** n8n shows the run as a success, so nobody hears of it unless the trigger reports it. */
	unreported?: true;
}

/** The workflow, as core sees it. */
export interface Workflow {
	/** Starts a run and waits for its end. */
	run(events: ChangeEvent[]): Promise<RunResult>;
	/** Starts a run and does not wait. */
	handOff(events: ChangeEvent[]): void;
	/** Records a failed execution, which holds the events if any are given. The trigger goes on. */
	reportFailure(error: unknown, events?: ChangeEvent[]): void;
	/** The message must hold no row value, and so no error's text. */
	log(level: 'info' | 'warn', message: string): void;
}
