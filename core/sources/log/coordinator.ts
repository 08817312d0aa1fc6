import { setMaxListeners } from 'node:events';

import { Lease, LEASE_SECONDS } from './capture/lease';
import type { CaptureSession } from './capture/model';
import { pause } from '../../retry';
import { Cleanup } from './cleanup';
import { Follower } from './follower';
import { Poller } from './poller';
import { Repairer } from './repairer';
import type { Runtime } from './runtime';
import { type FollowedTable, Watched } from './watched';

const ACTIVITY = 'lease';
const HEARTBEAT_MS = 5000;
const STANDBY_MS = 1000;

/** Stands by until it holds the checkpoint key's lease, and follows the tables for as long as it does. */
export class Coordinator {
	private readonly lease: Lease;
	private readonly watched: Watched[];

	constructor(
		private readonly runtime: Runtime,
		tables: FollowedTable[],
	) {
		this.lease = new Lease('reader', runtime.settings.key, runtime.holder);
		this.watched = tables.map((table) => new Watched(table));
	}

	async run(signal: AbortSignal): Promise<void> {
		const { workflow, settings } = this.runtime;
		let announced = false;
		while (!signal.aborted) {
			const held = await this.ask(async (db) => await this.lease.acquire(db), signal);
			if (held) {
				await this.serve(signal);
			} else {
				if (held === false && !announced) {
					workflow.log(
						'info',
						`Another reader uses the checkpoint key "${settings.key}". Standing by.`,
					);
				}
				await pause(STANDBY_MS, signal);
			}
			announced = held === false;
		}
	}

	/** Lets a successor start at once. If this fails, the lease runs out by itself. */
	async resign(): Promise<void> {
		await this.runtime.housekeeping.use(async (db) => await this.lease.release(db));
	}

	/** Each part has its own loop, so a hung run delays neither a repair nor a heartbeat. */
	private async serve(signal: AbortSignal): Promise<void> {
		const { runtime, watched } = this;
		const lost = new AbortController();
		const term = AbortSignal.any([signal, lost.signal]);
		setMaxListeners(0, term);
		const followed = watched.map(({ id }) => id);
		const parts = [
			...watched.flatMap((table) => [new Follower(runtime, table), new Repairer(runtime, table)]),
			new Poller(runtime, watched),
			new Cleanup(runtime, followed),
		];
		const working = parts.map(async (part) => await part.run(term));
		await Promise.all([...working, this.keepLease(lost, term)]).finally(() => lost.abort());
	}

	/** Gives up by its own clock too: a heartbeat that hangs would not tell that the lease is gone. */
	private async keepLease(lost: AbortController, term: AbortSignal): Promise<void> {
		const giveUp = (): void => {
			lost.abort();
			void this.runtime.connections.interrupt();
		};
		const deadline = setTimeout(giveUp, (LEASE_SECONDS - 2) * 1000);
		let held: boolean | undefined = true;
		while (held !== false) {
			await pause(held ? HEARTBEAT_MS : STANDBY_MS, term);
			if (term.aborted) break;
			held = await this.ask(async (db) => await this.lease.renew(db), term);
			if (held) deadline.refresh();
		}
		clearTimeout(deadline);
		lost.abort();
	}

	/** Undefined when HANA gave no answer. */
	private async ask(
		question: (db: CaptureSession) => Promise<boolean>,
		signal: AbortSignal,
	): Promise<boolean | undefined> {
		const { health, housekeeping } = this.runtime;
		try {
			const answer = await housekeeping.use(question);
			health.succeeded(ACTIVITY);
			return answer;
		} catch (error) {
			if (!signal.aborted) health.failed(ACTIVITY, error);
			return undefined;
		}
	}
}
