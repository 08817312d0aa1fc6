import type { Health } from '../../pipeline/health';
import { withSignal } from '../../pipeline/signals';
import { pause } from '../../retry';
import { LEASE_SECONDS } from './capture/lease';

const TROUBLE = 'The lease on the checkpoint key could not be kept';
const HEARTBEAT_MS = 5000;
const STANDBY_MS = 1000;

/** A lease, and what its holder does about it. */
export interface Tenure {
	acquire(): Promise<boolean>;
	/** False when someone else has taken it over. */
	renew(): Promise<boolean>;
	/** Runs for as long as the lease is held. */
	serve(term: AbortSignal): Promise<unknown>;
	/** Called at each refusal, with the time since the first of them. */
	standingBy(ms: number): void;
	/** Fails the calls under way, once the lease must be taken for lost. */
	interrupt(): void;
}

/** Stands by until it holds the lease, serves for as long as it does, and then stands by again. */
export async function holdLease(
	tenure: Tenure,
	health: Health,
	signal: AbortSignal,
): Promise<void> {
	let refusedAt: number | undefined;
	const work = async (succeeded: () => void): Promise<void> => {
		const isHeld = await tenure.acquire();
		succeeded();
		if (isHeld) {
			refusedAt = undefined;
			return await serve(tenure, health, signal);
		}
		const now = Date.now();
		tenure.standingBy(now - (refusedAt ??= now));
		await pause(STANDBY_MS, signal);
	};
	await health.keepUp({ trouble: TROUBLE, work, waitAfter }, signal);
}

const waitAfter = async (_error: unknown, _failures: number, signal: AbortSignal): Promise<void> =>
	await pause(STANDBY_MS, signal);

/** Gives up by its own clock too: a heartbeat that hangs would not tell that the lease is gone. */
async function serve(tenure: Tenure, health: Health, outer: AbortSignal): Promise<void> {
	await withSignal(outer, async (term, end) => {
		let deadline: NodeJS.Timeout | undefined;
		const extend = (): void => {
			clearTimeout(deadline);
			deadline = setTimeout(() => (end(), tenure.interrupt()), (LEASE_SECONDS - 2) * 1000);
		};
		const work = async (succeeded: () => void): Promise<void> => {
			const isHeld = await tenure.renew();
			succeeded();
			if (!isHeld) return end();
			extend();
			await pause(HEARTBEAT_MS, term);
		};
		extend();
		const beating = pause(HEARTBEAT_MS, term).then(
			async () => await health.keepUp({ trouble: TROUBLE, work, waitAfter }, term),
		);
		await Promise.all([tenure.serve(term), beating]).finally(() => clearTimeout(deadline));
	});
}
