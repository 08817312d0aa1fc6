import { Failure } from '../errors';
import { delayAfter, pause } from '../retry';
import type { ChangeEvent } from './event';
import type { DeliveryOptions, Feed, RunResult, Workflow } from './feed';
import { generationOf } from './position';

const FAILED_RUN_BACKOFF = { delayMs: 1000, maxDelayMs: 15 * 60_000 };

/** The page -> run -> checkpoint loop of both triggers. One per trigger, shared by all its feeds. */
export class Delivery {
	/** Once a run was left behind unfinished, any later one may overtake it. */
	private unordered: boolean;
	/** Runs that were under way when their feed was interrupted, by table and generation. */
	private readonly abandoned = new Map<string, Promise<unknown>>();

	constructor(
		private readonly workflow: Workflow,
		private readonly options: DeliveryOptions,
	) {
		this.unordered = !options.waitForRuns;
	}

	/**
	 * Runs and acknowledges the feed's pages in order, reading one page ahead. On abort it returns
	 * at once and acknowledges nothing more: runs outlive a deactivation, so none can be awaited.
	 */
	async deliver(feed: Feed, signal: AbortSignal): Promise<void> {
		if (signal.aborted) return;
		const pages = feed[Symbol.asyncIterator]();
		try {
			let next = await untilAborted(pages.next(), signal);
			while (next && !next.done && !signal.aborted) {
				const page = next.value;
				const ahead = pages.next();
				// A failed read is thrown below, after the page in hand has been delivered.
				ahead.catch(() => undefined);
				if (!(await this.runPage(page.events, signal))) return;
				await page.acknowledge();
				next = await untilAborted(ahead, signal);
			}
		} finally {
			// Not awaited: it queues behind the read ahead, which may be waiting for the next poll.
			pages.return?.().catch(() => undefined);
		}
	}

	/** Here and below, false means that the signal fired before the events were through. */
	private async runPage(events: ChangeEvent[], signal: AbortSignal): Promise<boolean> {
		if (events.length === 0) return true;
		const runs = this.options.runPerChange ? events.map((event) => [event]) : [events];
		for (const run of runs) {
			if (!(await this.runUntilDone(run, signal))) return false;
		}
		return true;
	}

	private async runUntilDone(events: ChangeEvent[], signal: AbortSignal): Promise<boolean> {
		for (let failures = 1; ; failures++) {
			const result = await this.runOnce(events, signal);
			if (result?.status !== 'failed') return result !== undefined;
			if (failures === this.options.skipAfterFailures) {
				if (events.length > 1) return await this.runHalves(events, signal);
				this.reportSkipped(events[0], result.reason);
				return true;
			}
			const delayMs = delayAfter(failures, FAILED_RUN_BACKOFF);
			this.workflow.log(
				'warn',
				`The run for ${events.length} event(s) of ${events[0].table} failed and is repeated in ${delayMs / 1000} s: ${result.reason}`,
			);
			await pause(delayMs, signal);
		}
	}

	/** A lone change gets its full count of attempts, so a passing fault in the search skips nothing. */
	private async runHalves(events: ChangeEvent[], signal: AbortSignal): Promise<boolean> {
		const middle = Math.ceil(events.length / 2);
		for (const half of [events.slice(0, middle), events.slice(middle)]) {
			if (half.length === 1) {
				if (!(await this.runUntilDone(half, signal))) return false;
				continue;
			}
			const result = await this.runOnce(half, signal);
			if (!result) return false;
			if (result.status === 'failed' && !(await this.runHalves(half, signal))) return false;
		}
		return true;
	}

	private async runOnce(
		events: ChangeEvent[],
		signal: AbortSignal,
	): Promise<RunResult | undefined> {
		// After an outage the same page comes again, and a late end of its first run would undo newer ones.
		const stream = `${generationOf(events[0].position)} ${events[0].table}`;
		const earlier = this.abandoned.get(stream);
		if (earlier) await untilAborted(earlier, signal);
		if (signal.aborted) return undefined;
		const marked = this.unordered
			? events.map((event): ChangeEvent => ({ ...event, unordered: true }))
			: events;
		if (!this.options.waitForRuns) {
			this.workflow.handOff(marked);
			return { status: 'success' };
		}
		const running = this.workflow.run(marked);
		const result = await untilAborted(running, signal);
		if (!result)
			this.abandoned.set(stream, Promise.allSettled([this.abandoned.get(stream), running]));
		if (result?.status === 'waiting') this.unordered = true;
		return result;
	}

	private reportSkipped(event: ChangeEvent, reason: string): void {
		const failure = new Failure(
			`Skipped change ${event.id} of ${event.schema}.${event.table} after ${this.options.skipAfterFailures} failed run(s): ${reason}`,
			{ hint: 'It will not be delivered again. Apply it by hand, or reload the table.' },
		);
		this.workflow.reportFailure(failure, [event]);
	}
}

/** Promise.race against one long-lived promise would keep every result until the trigger stops. */
async function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
	return await new Promise((resolve, reject) => {
		const giveUp = (): void => resolve(undefined);
		if (signal.aborted) giveUp();
		signal.addEventListener('abort', giveUp);
		void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
	});
}
