import { fullName } from '../catalog/table';
import { Failure } from '../errors';
import { delayAfter, pause } from '../retry';
import type { Budget, Share } from './budget';
import { copyRequestIn } from './copyRequest';
import type { ChangeEvent } from './event';
import { bytesOf, MIN_PAGE_BYTES, type Page } from './page';
import { generationOf } from './position';
import { untilAborted, withSignal } from './signals';
import type { Chain } from './store';
import type { FailedRun, RunResult, Workflow } from './workflow';

const FAILED_RUN_BACKOFF = { delayMs: 1000, maxDelayMs: 15 * 60_000 };

export interface DeliveryOptions {
	runPerChange: boolean;
	/** A transaction's events run together, and are skipped together. */
	wholeTransactions?: boolean;
	/** After this many failures, halve a page down to the failing change and skip it. 0 never skips. */
	skipAfterFailures: number;
	waitForRuns: boolean;
}

/** What the deliveries of one trigger share. */
export interface Outlet extends DeliveryOptions {
	workflow: Workflow;
	budget: Budget;
	/** What is reserved for a page before its size is known. */
	pageBytes: number;
	/** Once a run was left behind unfinished, any later one may overtake it. */
	unordered: boolean;
}

export interface RunObserver {
	sending(events: ChangeEvent[]): void;
	/** `summary` holds no row value. */
	failed(summary: string): Promise<void>;
}

/** A run has asked for a new copy. */
export class CopyRequested extends Error {
	constructor(
		reason: string,
		readonly table: string,
	) {
		super(reason);
	}
}

/** A failed page was let go because other tables need its memory. It is read again at `until`. */
export class GaveWay extends Error {
	constructor(readonly until: number) {
		super();
	}
}

/** One feed of pages that must run one after another: a table's changes, or a partition of its copy. */
interface Feed {
	chain: Chain;
	signal: AbortSignal;
}

const tableOf = ({ schema, table }: ChangeEvent): string => fullName({ schema, name: table });

/** The page -> run -> checkpoint loop of one source. */
export class Delivery {
	/** Runs that were under way when their feed was interrupted, by generation. */
	private readonly abandoned = new Map<number, Promise<unknown>>();
	/** How often the pages that gave way had failed, by their first event. */
	private readonly failedBefore = new Map<string, number>();

	constructor(
		private readonly outlet: Outlet,
		private readonly observer: RunObserver,
	) {}

	/**
	 * Runs and acknowledges the pages in order, reading one ahead, and moves `chain` on. On abort it
	 * returns at once and acknowledges nothing more: runs outlive a deactivation, so none can be awaited.
	 */
	async deliver(readPages: AsyncIterable<Page>, chain: Chain, outer: AbortSignal): Promise<void> {
		const pages = readPages[Symbol.asyncIterator]();
		await withSignal(outer, async (signal) => {
			let ahead = this.read(pages, signal);
			try {
				for (let held; (held = await untilAborted(ahead, signal)) && !signal.aborted;) {
					const { page, share } = held;
					ahead = this.read(pages, signal);
					// A failed read is thrown above, after the page in hand has been delivered.
					ahead.catch(() => undefined);
					await this.runPage(page, { chain, signal }).finally(() => share.resize(0));
					page.release?.();
				}
			} finally {
				// Not awaited: the read ahead may take long.
				ahead.then((held) => held?.share.resize(0)).catch(() => undefined);
				pages.return?.().catch(() => undefined);
			}
		});
	}

	/** One run, whatever its outcome. Undefined when the signal fired before it ended. */
	async runOnce(events: ChangeEvent[], { chain, signal }: Feed): Promise<RunResult | undefined> {
		const { outlet } = this;
		// After an outage the same page comes again, and a late end of its first run would undo newer ones.
		const generation = generationOf(events[0].position);
		const earlier = this.abandoned.get(generation);
		if (earlier) await untilAborted(earlier, signal);
		if (signal.aborted) return undefined;

		const reached = this.link(events, chain);
		this.observer.sending(events);
		const running = this.start(events);
		const result = await untilAborted(running, signal);
		if (!result)
			this.abandoned.set(generation, Promise.allSettled([this.abandoned.get(generation), running]));
		else if (result.status !== 'failed') Object.assign(chain, reached);
		else this.heedCopyRequest(result, events);
		if (result?.status === 'waiting') outlet.unordered = true;
		return result;
	}

	private async read(
		pages: AsyncIterator<Page>,
		signal: AbortSignal,
	): Promise<{ page: Page; share: Share } | undefined> {
		const share = await this.outlet.budget.reserve(this.outlet.pageBytes, signal);
		if (!share) return undefined;
		let bytes = 0;
		try {
			const next = await pages.next();
			if (next.done) return undefined;
			bytes = Math.max(bytesOf(next.value.events), MIN_PAGE_BYTES);
			return { page: next.value, share };
		} finally {
			share.resize(bytes);
		}
	}

	private async runPage(page: Page, feed: Feed): Promise<void> {
		const { events, cuts = [] } = page;
		if (events.length === 0) return await page.acknowledge(0);
		const runs = this.outlet.runPerChange
			? this.unitsOf(events)
			: [0, ...cuts].map((start, at) => events.slice(start, cuts[at]));
		let count = 0;
		for (const some of runs) {
			if (!(await this.runUntilDone(some, feed, page.resumable))) return;
			await page.acknowledge((count += some.length));
		}
	}

	/** The smallest runs that the events can be cut into. */
	private unitsOf(events: ChangeEvent[]): ChangeEvent[][] {
		const units: ChangeEvent[][] = [];
		for (const event of events) {
			const [unit, id] = [units.at(-1), event.transactionId];
			if (this.outlet.wholeTransactions && id !== null && unit?.[0].transactionId === id)
				unit.push(event);
			else units.push([event]);
		}
		return units;
	}

	/** Here and below, false means that the signal fired before the events were through. */
	private async runUntilDone(
		events: ChangeEvent[],
		feed: Feed,
		mayGiveWay = false,
	): Promise<boolean> {
		const [first] = events;
		const earlier = this.failedBefore.get(first.position) ?? 0;
		this.failedBefore.delete(first.position);
		for (let failures = earlier + 1; ; failures++) {
			const result = await this.runOnce(events, feed);
			if (result?.status !== 'failed') return result !== undefined;
			if (failures === this.outlet.skipAfterFailures) {
				const units = this.unitsOf(events);
				if (units.length > 1) return await this.runHalves(units, feed);
				this.reportSkipped(events, result.reason);
				return true;
			}
			const delayMs = delayAfter(failures, FAILED_RUN_BACKOFF);
			const until = Date.now() + delayMs;
			await this.reportFailed(events, result, failures, delayMs);
			if (await this.waitOrGiveWay(delayMs, mayGiveWay, feed.signal)) {
				this.failedBefore.set(first.position, failures);
				throw new GaveWay(until);
			}
		}
	}

	/** A lone change gets its full count of attempts, so a passing fault in the search skips nothing. */
	private async runHalves(units: ChangeEvent[][], feed: Feed): Promise<boolean> {
		const middle = Math.ceil(units.length / 2);
		for (const half of [units.slice(0, middle), units.slice(middle)]) {
			if (half.length === 1) {
				if (!(await this.runUntilDone(half[0], feed))) return false;
				continue;
			}
			const result = await this.runOnce(half.flat(), feed);
			if (!result) return false;
			if (result.status === 'failed' && !(await this.runHalves(half, feed))) return false;
		}
		return true;
	}

	/** True if the wait was cut short because other tables need the page's memory. */
	private async waitOrGiveWay(
		ms: number,
		mayGiveWay: boolean,
		outer: AbortSignal,
	): Promise<boolean> {
		return await withSignal(outer, async (signal) => {
			const waited = pause(ms, signal).then(() => false);
			return await (mayGiveWay
				? Promise.race([waited, this.outlet.budget.wanted(signal)])
				: waited);
		});
	}

	/** Done for each run, since a skipped change drops out of the chain. Returns the chain after it. */
	private link(events: ChangeEvent[], chain: Chain): Chain {
		const reached = { ...chain };
		let [last, table] = [events[0], tableOf(events[0])];
		for (const event of events) {
			if (event.table !== last.table || event.schema !== last.schema) table = tableOf(event);
			event.previous = reached[table] ?? null;
			if (this.outlet.unordered) event.unordered = true;
			reached[table] = event.position;
			last = event;
		}
		return reached;
	}

	private async start(events: ChangeEvent[]): Promise<RunResult> {
		const { workflow, waitForRuns } = this.outlet;
		if (waitForRuns) return await workflow.run(events);
		workflow.handOff(events);
		return { status: 'success' };
	}

	private heedCopyRequest({ reason }: FailedRun, events: ChangeEvent[]): void {
		for (const table of new Set(events.map(tableOf))) {
			const request = copyRequestIn(reason, table);
			if (request !== undefined) throw new CopyRequested(request, table);
		}
	}

	private async reportFailed(
		events: ChangeEvent[],
		run: FailedRun,
		failures: number,
		delayMs: number,
	): Promise<void> {
		const { workflow } = this.outlet;
		const summary = `The run for ${events.length} event(s) of ${tableOf(events[0])} failed${run.node ? ` at "${run.node}"` : ''}`;
		workflow.log('warn', `${summary} and is repeated in ${delayMs / 1000} s`);
		if (run.unreported && failures === 1) {
			const hint = 'Nothing is lost: the run is repeated until it succeeds.';
			workflow.reportFailure(new Failure(`${summary}: ${run.reason}`, { hint }));
		}
		await this.observer.failed(summary);
	}

	private reportSkipped(events: ChangeEvent[], reason: string): void {
		const [event] = events;
		const what = events.length > 1 ? `transaction ${event.transactionId}` : `change ${event.id}`;
		const failure = new Failure(
			`Skipped ${what} of ${tableOf(event)} after ${this.outlet.skipAfterFailures} failed run(s): ${reason}`,
			{ hint: 'It will not be delivered again. Apply it by hand, or reload the table.' },
		);
		this.outlet.workflow.reportFailure(failure, events);
	}
}
