import { HanaError } from '../driver/error';
import { Failure, messageOf } from '../errors';
import { delayAfter, isTemporary, pause } from '../retry';
import type { Workflow } from './workflow';

const BACKOFF = { delayMs: 1000, maxDelayMs: 60_000 };

/** HANA cannot be reached, as opposed to one piece of work that it refuses. */
export const isOutage = (error: unknown): boolean =>
	error instanceof HanaError && error.kind !== 'sql';

/** Something that a trigger keeps doing. */
export interface Activity {
	/** Begins the report of a failure, as in "S.T could not be delivered". Unique within the trigger. */
	trouble: string;
	/** One round, with the wait that follows it. It calls `succeeded` when it has got somewhere. */
	work(succeeded: () => void): Promise<void>;
	/** Whether the nth failure in a row is likely to pass by itself, and not yet worth a report. */
	isQuiet?(error: unknown, failures: number): boolean;
	/** By default from a second up to a minute. */
	waitAfter?(error: unknown, failures: number, signal: AbortSignal): Promise<void>;
}

/**
 * Repeats a trigger's activities and reports each trouble once, as a failed execution. A lost
 * database is one trouble however many activities meet it; any other belongs to its activity alone.
 */
export class Health {
	private isDown = false;
	/** The activities that have yet to reach the database again. */
	private readonly cutOff = new Set<string>();
	private readonly troubles = new Set<string>();

	constructor(private readonly workflow: Workflow) {}

	/** The one retry loop. It ends only with the signal. */
	async keepUp(activity: Activity, signal: AbortSignal): Promise<void> {
		const { trouble } = activity;
		let failures = 0;
		const succeeded = (): void => {
			failures = 0;
			this.succeeded(trouble);
		};
		while (!signal.aborted) {
			await activity.work(succeeded).catch(async (error: unknown) => {
				if (signal.aborted) return;
				failures++;
				if (!activity.isQuiet?.(error, failures)) this.failed(trouble, error);
				await (activity.waitAfter?.(error, failures, signal) ??
					pause(delayAfter(failures, BACKOFF), signal));
			});
		}
		this.cutOff.delete(trouble);
	}

	failed(trouble: string, error: unknown): void {
		if (isOutage(error)) {
			if (!this.isDown) this.workflow.reportFailure(error);
			this.isDown = true;
			this.cutOff.add(trouble);
			return;
		}
		this.connected(trouble);
		if (this.troubles.has(trouble)) return this.workflow.log('warn', `Still failing: ${trouble}`);
		this.troubles.add(trouble);
		this.workflow.reportFailure(failedWork(trouble, error));
	}

	connected(trouble: string): void {
		this.cutOff.delete(trouble);
		if (!this.isDown || this.cutOff.size > 0) return;
		this.isDown = false;
		this.workflow.log('info', 'Connected again');
	}

	succeeded(trouble: string): void {
		this.connected(trouble);
		if (this.troubles.delete(trouble)) this.workflow.log('info', `Working again after: ${trouble}`);
	}
}

/** The same failure, saying first which work met it. */
export const failedWork = (trouble: string, error: unknown): Failure =>
	new Failure(`${trouble}: ${messageOf(error)}`, {
		hint: error instanceof Failure ? error.hint : undefined,
		temporary: isTemporary(error),
		cause: error,
	});
