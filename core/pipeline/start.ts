import { setMaxListeners } from 'node:events';

import { untilAborted } from './signals';
import type { Pipeline } from './pipeline';

/** How long a deactivation waits for the last checkpoint write and the release of a lease. */
const GRACE_MS = 6000;
const TROUBLE = 'The trigger could not start';

/** A trigger that has been checked and set up. It runs until the signal fires. */
export type ReadyTrigger = (signal: AbortSignal) => Promise<unknown>;
export type Stop = () => Promise<void>;

export interface Startable {
	prepare(): Promise<ReadyTrigger>;
	close(): Promise<void> | void;
	unattended: boolean;
}

/**
 * Someone who publishes a workflow sees why that fails. When n8n starts by itself, a trigger that
 * throws stays dead and tells nobody, so there it reports the failure and keeps trying.
 */
export async function start({ health, workflow }: Pipeline, trigger: Startable): Promise<Stop> {
	const stop = new AbortController();
	const { signal } = stop;
	setMaxListeners(0, signal);
	let first: Promise<ReadyTrigger> | undefined = trigger.prepare();
	await first.catch(async (error: unknown) => {
		if (trigger.unattended) return;
		await trigger.close();
		throw error;
	});
	const work = async (succeeded: () => void): Promise<void> => {
		const attempt = first ?? trigger.prepare();
		first = undefined;
		const prepared = await attempt;
		succeeded();
		await prepared(signal);
	};
	const running = health.keepUp({ trouble: TROUBLE, work }, signal).catch(workflow.reportFailure);
	return async () => {
		stop.abort();
		await untilAborted(running, AbortSignal.timeout(GRACE_MS));
		await trigger.close();
	};
}
