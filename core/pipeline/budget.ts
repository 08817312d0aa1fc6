import { EventEmitter, once } from 'node:events';

/** A claim on the budget. */
export interface Share {
	/** Never waits: a page that turns out larger than was reserved is in memory already. */
	resize(bytes: number): void;
}

/** The bytes of pages that one trigger may have in flight. Tables get their turns in the order of asking. */
export class Budget {
	private used = 0;
	private readonly queue: Array<{ bytes: number; grant(): void }> = [];
	private readonly events = new EventEmitter().setMaxListeners(0);

	constructor(private readonly limit: number) {}

	/** Undefined when the signal fires first. A share is given back by resizing it to 0. */
	async reserve(bytes: number, signal: AbortSignal): Promise<Share | undefined> {
		if (signal.aborted) return undefined;
		return await new Promise((resolve) => {
			const grant = (): void => {
				signal.removeEventListener('abort', leave);
				resolve(this.share(bytes));
			};
			const turn = { bytes, grant };
			const leave = (): void => {
				this.queue.splice(this.queue.indexOf(turn), 1);
				resolve(undefined);
				this.admit();
			};
			signal.addEventListener('abort', leave, { once: true });
			this.queue.push(turn);
			this.admit();
		});
	}

	/** True as soon as someone has to wait, or false when the signal fires first. */
	async wanted(signal: AbortSignal): Promise<boolean> {
		if (this.queue.length === 0)
			await once(this.events, 'wanted', { signal }).catch(() => undefined);
		return !signal.aborted;
	}

	private share(held: number): Share {
		this.used += held;
		return {
			resize: (bytes) => {
				this.used += bytes - held;
				held = bytes;
				queueMicrotask(() => this.admit());
			},
		};
	}

	private admit(): void {
		const fits = (bytes: number): boolean => this.used === 0 || this.used + bytes <= this.limit;
		while (this.queue.length > 0 && fits(this.queue[0].bytes)) this.queue.shift()?.grant();
		if (this.queue.length > 0) this.events.emit('wanted');
	}
}
