import { Pool as Tarn } from 'tarn';

import { HanaError, stopped } from './error';
import type { Line } from './line';
import type { PoolSettings } from './settings';
import { FOREVER_MS, settlesWithin } from './waiting';

const PING = 'SELECT 1 FROM SYS.DUMMY';

/**
 * The right to one connection. The borrower of an empty slot connects it, because tarn would
 * give a failed sign-in to whoever waits longest, and then try it again.
 */
export class PoolSeat {
	line?: Line;
	/** The access mode that the last use left behind. */
	readOnly = false;
	retired = false;
	lifetime?: NodeJS.Timeout;

	async empty(): Promise<void> {
		const { line } = this;
		this.line = undefined;
		this.readOnly = false;
		clearTimeout(this.lifetime);
		await line?.close();
	}
}

/** This reaches into tarn, which is why package.json pins its version. */
export class BackgroundTarn<Item> extends Tarn<Item> {
	override _startReaping(): void {
		super._startReaping();
		this.interval?.unref();
	}

	/** Its timer runs for as long as it holds a slot, and so would keep an old pool in memory. */
	forgetIdle(): void {
		this.idleTimeoutMillis = 1;
	}
}

export class Pool {
	private readonly tarn: BackgroundTarn<PoolSeat>;
	private readonly idle = new Set<PoolSeat>();
	private draining = false;

	constructor(
		private readonly settings: PoolSettings,
		private readonly waitMs: number,
	) {
		this.tarn = new BackgroundTarn<PoolSeat>({
			min: 0,
			max: settings.maxOpen,
			create: async () => new PoolSeat(),
			validate: (slot) => {
				this.idle.delete(slot);
				return !slot.retired;
			},
			destroy: async (slot) => await this.retire(slot),
			acquireTimeoutMillis: FOREVER_MS,
			destroyTimeoutMillis: 60_000,
			idleTimeoutMillis: settings.idleMs || FOREVER_MS,
		});
	}

	/** The slot is empty, or its connection has just answered. */
	async acquire(signal?: AbortSignal): Promise<PoolSeat> {
		const { promise: granted } = this.tarn.acquire();
		if (await settlesWithin(granted, this.waitMs, signal)) return await this.checked(await granted);
		// Not aborted: if a slot came free at that moment, tarn would leave the other waiters waiting.
		void granted.then(async (slot) => await this.release(slot, true));
		throw signal?.aborted ? stopped() : this.exhausted();
	}

	fill(slot: PoolSeat, line: Line): Line {
		const { lifetimeMs } = this.settings;
		const expire = (): void => {
			slot.retired = true;
			if (this.idle.has(slot)) void this.retire(slot);
		};
		if (lifetimeMs > 0) slot.lifetime = setTimeout(expire, lifetimeMs).unref();
		return (slot.line = line);
	}

	async release(slot: PoolSeat, reusable: boolean): Promise<void> {
		const wanted = this.idle.size < this.settings.maxIdle || this.tarn.numPendingAcquires() > 0;
		if (reusable && wanted && slot.line && !slot.retired && !this.draining) this.idle.add(slot);
		else await this.retire(slot);
		this.tarn.release(slot);
	}

	/** Closes what is idle, and the rest as it comes back. The pool still lends. */
	async drain(): Promise<void> {
		this.draining = true;
		this.tarn.forgetIdle();
		await this.closeIdle();
	}

	private async closeIdle(): Promise<void> {
		await Promise.all([...this.idle].map(async (slot) => await this.retire(slot)));
	}

	/** Only an answer proves a connection: firewalls drop them without a word to either end. */
	private async checked(slot: PoolSeat): Promise<PoolSeat> {
		const { line } = slot;
		if (!line || (await line.tidy(async () => await line.connection.command(PING)))) return slot;
		// Whatever ended this one has probably ended the others, and each could take seconds to show it.
		void this.closeIdle();
		await slot.empty();
		return slot;
	}

	private async retire(slot: PoolSeat): Promise<void> {
		slot.retired = true;
		this.idle.delete(slot);
		await slot.empty();
	}

	private exhausted(): HanaError {
		return new HanaError(
			`No connection to SAP HANA became free within ${this.waitMs / 1000} s: all ${this.settings.maxOpen} of this credential are in use`,
			{
				kind: 'connect',
				hint: 'In the credential, raise Connection Timeout or Max Open Connections (under Advanced Settings), or run fewer executions at once.',
				temporary: true,
			},
		);
	}
}
