import { setMaxListeners } from 'node:events';

/**
 * Runs `work` with a signal of its own, which fires with the outer one, on `end`, and afterwards.
 * AbortSignal.any would leave a trace on the outer signal each time, for as long as the trigger runs.
 */
export async function withSignal<T>(
	outer: AbortSignal,
	work: (signal: AbortSignal, end: () => void) => Promise<T>,
): Promise<T> {
	const own = new AbortController();
	const end = (): void => own.abort();
	setMaxListeners(0, own.signal);
	if (outer.aborted) end();
	outer.addEventListener('abort', end);
	try {
		return await work(own.signal, end);
	} finally {
		outer.removeEventListener('abort', end);
		end();
	}
}

/** Promise.race against one long-lived promise would keep every result until the trigger stops. */
export async function untilAborted<T>(
	work: Promise<T>,
	signal: AbortSignal,
): Promise<T | undefined> {
	return await new Promise((resolve, reject) => {
		const giveUp = (): void => resolve(undefined);
		if (signal.aborted) giveUp();
		signal.addEventListener('abort', giveUp);
		void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
	});
}

export async function aborted(signal: AbortSignal): Promise<void> {
	await untilAborted(new Promise(() => undefined), signal);
}
