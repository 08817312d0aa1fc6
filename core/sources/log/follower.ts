import { fullName } from '../../catalog/table';
import { type Capture, shapeOf } from './capture/model';
import { stampBacklog } from './capture/stamp';
import type { Feed } from '../../pipeline/feed';
import { HanaError } from '../../driver/error';
import { delayAfter, pause } from '../../retry';
import { Checkpoint, Superseded } from './checkpoint';
import { FullCopy } from './fullCopy';
import { failedWork, isOutage } from './health';
import { LogReader, Overrun } from './logReader';
import { endedFailure, isBehind, Recovery, stoppedFailure } from './recovery';
import type { Runtime } from './runtime';
import { select } from './selection';
import type { Watched } from './watched';

const BACKOFF = { delayMs: 1000, maxDelayMs: 60_000 };
/** A statement that fails on a column just dropped works again once the repair is through. */
const QUIET_ATTEMPTS = 3;

/** Delivers one table to one workflow: the copy, then the log, and whatever the policy asks between. */
export class Follower {
	private readonly activity: string;
	private failures = 0;

	constructor(
		private readonly runtime: Runtime,
		private readonly watched: Watched,
	) {
		this.activity = `follow ${watched.id}`;
	}

	async run(term: AbortSignal): Promise<void> {
		await this.watched.nextPoll(term);
		while (!term.aborted) await this.attempt(term);
	}

	/** Lasts until something fails, or a poll shows that an administrator has written the checkpoint. */
	private async attempt(term: AbortSignal): Promise<void> {
		const { runtime, watched } = this;
		const ended = new AbortController();
		const signal = AbortSignal.any([term, ended.signal]);
		const { wasRestored } = watched;
		let revision = Infinity;
		const notice = (): void => {
			// A subscription that is made anew counts from the start.
			if (!watched.capture) revision = 0;
			if (watched.subscriptionRevision > revision) ended.abort();
			if (watched.wasRestored && !wasRestored) ended.abort();
		};
		watched.on('polled', notice);
		try {
			const id = { key: runtime.settings.key, captureId: watched.id };
			const checkpoint = await Checkpoint.claim(runtime, id, {
				signal,
				progressed: () => this.progressed(),
			});
			revision = checkpoint?.state.revision ?? 0;
			runtime.health.connected(this.activity);
			await this.follow(checkpoint, signal);
		} catch (error) {
			if (!signal.aborted) await this.backOff(error, signal);
		} finally {
			watched.off('polled', notice);
			ended.abort();
		}
	}

	private async backOff(error: unknown, signal: AbortSignal): Promise<void> {
		const { health } = this.runtime;
		if (isOutage(error)) {
			health.failed(this.activity, error);
		} else if (!(error instanceof Superseded)) {
			const isQuiet = ++this.failures < QUIET_ATTEMPTS && error instanceof HanaError;
			const what = `${fullName(this.watched.tableName)} could not be delivered`;
			if (!isQuiet) health.failed(this.activity, failedWork(what, error));
			return await pause(delayAfter(this.failures, BACKOFF), signal);
		}
		await this.watched.nextPoll(signal);
	}

	private progressed(): void {
		this.failures = 0;
		this.runtime.health.succeeded(this.activity);
	}

	private async follow(checkpoint: Checkpoint | undefined, signal: AbortSignal): Promise<void> {
		const { watched } = this;
		// The checkpoint may be newer than the last poll's view of the capture.
		if (checkpoint && !this.knows(checkpoint)) await watched.nextPoll(signal);
		while (!signal.aborted) {
			const { capture } = watched;
			const name = fullName(watched.tableName);
			if (!checkpoint || !capture || !this.isCurrent(checkpoint)) {
				return await this.park(endedFailure(name, checkpoint?.state.reason), signal);
			}
			const { phase, reason } = checkpoint.state;
			if (phase === 'stopped') return await this.park(stoppedFailure(reason), signal);
			const recovery = new Recovery(this.runtime, watched.table, checkpoint, capture);
			await this.advance(checkpoint, capture, recovery, signal).catch(async (error: unknown) => {
				if (!(error instanceof Overrun)) throw error;
				await recovery.afterOverrun(error.purgedThrough);
			});
		}
	}

	private knows({ state }: Checkpoint): boolean {
		const { capture } = this.watched;
		return capture?.epoch === state.epoch && capture.shape >= state.shape;
	}

	private isCurrent({ state }: Checkpoint): boolean {
		const { capture } = this.watched;
		const isThere = capture?.epoch === state.epoch && capture.state !== 'removing';
		return isThere && state.phase !== 'released';
	}

	private async park(failure: Error, signal: AbortSignal): Promise<void> {
		this.runtime.workflow.reportFailure(failure);
		while (!signal.aborted) await this.watched.nextPoll(signal);
	}

	private async advance(
		checkpoint: Checkpoint,
		capture: Capture,
		recovery: Recovery,
		signal: AbortSignal,
	): Promise<void> {
		const { runtime, watched } = this;
		const { state } = checkpoint;
		const reader = new LogReader(runtime, watched.table, checkpoint, capture);
		const isOutdated = (): boolean =>
			!this.isCurrent(checkpoint) || isBehind(state, watched.capture);
		// A new copy begins at the end of the log, and would pass over what is waiting there.
		const finishLog = async (): Promise<boolean> => {
			if (state.phase === 'changes') await runtime.delivery.deliver(this.logged(reader), signal);
			return !signal.aborted;
		};
		if (watched.wasRestored) {
			await recovery.afterRestore();
			watched.wasRestored = false;
		} else if (recovery.hasNewSettings) {
			if (!recovery.needsNewCopy || (await finishLog())) await recovery.afterNewSettings();
		} else if (isBehind(state, capture)) {
			const goesOn = runtime.settings.policy === 'carryOn';
			if (goesOn || (await finishLog())) await recovery.afterIncidents();
		} else if (state.phase === 'changes') {
			await runtime.delivery.deliver(this.changes(reader, checkpoint, isOutdated, signal), signal);
		} else {
			const shape = shapeOf(capture, state.shape);
			const selection = select(capture.tableName, shape, watched.table, runtime.settings);
			const job = { selection, table: watched.table, checkpoint, isOutdated };
			await new FullCopy(runtime, job, signal).run();
		}
	}

	/** What is in the log now. */
	private async *logged(reader: LogReader): Feed {
		const { id } = this.watched;
		const head = await this.runtime.readers.use(async (db) => await stampBacklog(db, id));
		for (let pages; (pages = await reader.next(head)).length > 0;) yield* pages;
	}

	private async *changes(
		reader: LogReader,
		checkpoint: Checkpoint,
		isOutdated: () => boolean,
		signal: AbortSignal,
	): Feed {
		let { overruns } = checkpoint.state;
		while (!signal.aborted && !isOutdated()) {
			const { head } = this.watched;
			const pages = await reader.next(head);
			if (pages.length > 0) {
				yield* pages;
			} else if (overruns > 0) {
				// Having caught up ends a row of overruns.
				overruns = 0;
				yield { events: [], acknowledge: async () => await checkpoint.save({ overruns: 0 }) };
			} else if (head === this.watched.head && !isOutdated()) {
				await this.watched.nextPoll(signal);
			}
		}
	}
}
