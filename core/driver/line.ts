import type { Connection } from './adapter';
import { connectionLost, HanaCode, HanaError, hasCode } from './error';
import { outcomeUnknown, stopped, timedOut } from './error';
import { watchSilence, type SilenceWatch } from './silence';
import { settlesWithin, Turns } from './waiting';

/** How long HANA gets to confirm a cancel or answer housekeeping, before the socket is dropped. */
const GRACE_MS = 5000;

/** One statement's time limit, which its fetches share. Only waiting for HANA uses it up. */
export interface Allowance {
	limitMs: number;
	usedMs: number;
}

interface CallOptions {
	allowance: Allowance;
	signal?: AbortSignal;
	/** The call makes changes permanent, so without its answer the outcome is unknown. */
	commits?: boolean;
}

/** What only a second connection can do for this one, since HANA reads nothing while it works. */
export interface SideChannel extends Pick<SilenceWatch, 'quietMs' | 'isAtWork'> {
	cancel(): Promise<void>;
	/** For the transaction of a connection that was given up. Never throws. */
	rollBack(): Promise<void>;
}

/** Takes a connection's calls in turn, and sees to it that each of them ends. */
export class Line {
	/** A cancel was sent, which could still strike a later statement. */
	cancelled = false;
	private readonly turns = new Turns();
	private running?: Promise<unknown>;

	constructor(
		readonly connection: Connection,
		private readonly side: SideChannel,
	) {}

	async call<T>(work: () => Promise<T>, options: CallOptions): Promise<T> {
		return await this.turns.take(async () => {
			const { allowance, signal, commits } = options;
			if (signal?.aborted) throw stopped();
			if (!this.connection.alive) throw connectionLost();
			if (allowance.usedMs >= allowance.limitMs) throw timedOut(allowance.limitMs);
			return await this.watch(work(), options).catch((error: unknown) => {
				const lost = error instanceof HanaError && error.kind === 'connectionLost';
				throw lost && commits ? outcomeUnknown(error) : error;
			});
		});
	}

	/** Housekeeping, which never throws: if it goes unanswered the connection is given up. */
	async tidy(work: () => Promise<unknown>): Promise<boolean> {
		return await this.turns.take(async () => {
			if (!this.connection.alive) return false;
			const succeeded = work().then(
				() => true,
				() => false,
			);
			if (await settlesWithin(succeeded, GRACE_MS)) return await succeeded;
			this.connection.destroy();
			return false;
		});
	}

	async close(): Promise<void> {
		if (this.running) await this.cancel(this.running);
		else await this.tidy(async () => await this.connection.disconnect());
		this.connection.destroy();
	}

	private async watch<T>(running: Promise<T>, options: CallOptions): Promise<T> {
		const { allowance, signal, commits } = options;
		const started = performance.now();
		this.running = running;
		const { quietMs, isAtWork } = this.side;
		const { socket } = this.connection;
		const unwatch = watchSilence({ quietMs, isAtWork, socket, giveUp: () => this.giveUp() });
		const inTime = await settlesWithin(running, allowance.limitMs - allowance.usedMs, signal);
		unwatch();
		this.running = undefined;
		allowance.usedMs += performance.now() - started;
		if (inTime) return await running;

		const interruption = signal?.aborted ? stopped() : timedOut(allowance.limitMs);
		const answered = await this.cancel(running);
		if (!commits) throw interruption;
		if (!answered) throw outcomeUnknown(interruption);
		// A change that won the race against the cancel is saved, and must be reported so.
		return await running.catch((error: unknown) => {
			throw hasCode(error, HanaCode.cancelled) ? interruption : error;
		});
	}

	/** HANA may not hear of the end either, and would keep the session's locks. */
	private giveUp(): void {
		this.connection.destroy();
		void this.side.rollBack();
	}

	/** Whether the running call got an answer. Otherwise the connection is destroyed. */
	private async cancel(running: Promise<unknown>): Promise<boolean> {
		this.cancelled = true;
		const sent = this.side.cancel();
		let answered = false;
		const ended = running.then(
			() => (answered = true),
			() => (answered = this.connection.alive),
		);
		const finished = await settlesWithin(Promise.allSettled([sent, ended]), GRACE_MS);
		if (!finished) this.connection.destroy();
		return answered;
	}
}
