import { setTimeout as sleep } from 'node:timers/promises';
import { backOff } from 'exponential-backoff';

import { Failure } from './errors';

export interface RetryPolicy {
	/** Attempts after the first. */
	retries: number;
	delayMs: number;
	multiplier?: number;
	maxDelayMs?: number;
	/** Which errors are worth another attempt. By default, temporary failures. */
	when?: (error: unknown) => boolean;
	/** How long the error itself asks to wait, as by Retry-After. */
	askedWaitMs?: (error: unknown) => number;
	/** Ends the waiting: the last attempt's error is thrown. */
	signal?: AbortSignal;
}

export const isTemporary = (error: unknown): boolean => error instanceof Failure && error.temporary;

/** Waits, and returns early without an error when the signal fires. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
	await sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** The wait after the nth failure in a row, counted from 1. */
export function delayAfter(
	failures: number,
	{ delayMs, multiplier = 2, maxDelayMs = 2 ** 31 - 1 }: Omit<RetryPolicy, 'retries'>,
): number {
	return Math.min(delayMs * multiplier ** Math.min(failures - 1, 64), maxDelayMs);
}

export async function retry<T>(work: () => Promise<T>, policy: RetryPolicy): Promise<T> {
	const { retries, when = isTemporary, signal } = policy;
	return await backOff(work, {
		numOfAttempts: retries + 1,
		// The library's own wait cannot be interrupted, so the waiting happens here.
		startingDelay: 0,
		retry: async (error: unknown, failures: number) => {
			if (failures > retries || !when(error)) return false;
			await pause(Math.max(delayAfter(failures, policy), policy.askedWaitMs?.(error) ?? 0), signal);
			return !signal?.aborted;
		},
	});
}
