/** The longest that a timer takes. */
export const FOREVER_MS = 2 ** 31 - 1;

/** Whether the promise settled, either way, before the time was up and the signal fired. */
export async function settlesWithin(
	promise: Promise<unknown>,
	ms: number,
	signal?: AbortSignal,
): Promise<boolean> {
	return await new Promise((resolve) => {
		const finish = (settled: boolean): void => {
			clearTimeout(timer);
			signal?.removeEventListener('abort', giveUp);
			resolve(settled);
		};
		const giveUp = (): void => finish(false);
		const settle = (): void => finish(true);
		// Our sockets do not keep the process alive, so this timer does while anyone waits.
		const timer = setTimeout(giveUp, ms);
		promise.then(settle, settle);
		if (signal?.aborted) giveUp();
		else signal?.addEventListener('abort', giveUp);
	});
}

/** Runs work one piece at a time, in the order in which it was handed in. */
export class Turns {
	private last: Promise<unknown> = Promise.resolve();

	async take<T>(work: () => Promise<T>): Promise<T> {
		const result = this.last.then(work);
		// Keeps neither the failure nor the result, which may be large.
		this.last = Promise.allSettled([result]).then(() => undefined);
		return await result;
	}
}
