import { Pool } from 'tarn';

import type { Database, DedicatedSession, Session, SessionOptions } from '../../driver/session';

const IDLE_MS = 30_000;
const NO_LIMIT_MS = 2 ** 31 - 1;

/** Some connections for one kind of work, opened when needed and again after they are lost. */
export interface Lane<Lent = Session> {
	use<T>(work: (lent: Lent) => Promise<T>): Promise<T>;
}

/**
 * A trigger's own connections. They are outside the credential's pool, so that the workflow's nodes
 * cannot starve the trigger, and all of them end with it.
 */
export class Connections {
	private readonly pools: Array<Pool<LaneSeat>> = [];
	private readonly lent = new Set<LaneSeat>();
	private readonly closing = new AbortController();

	constructor(private readonly database: Database) {}

	lane(size: number, options: Pick<SessionOptions, 'timeoutMs' | 'lockWaitMs'>): Lane {
		const pool = new Pool<LaneSeat>({
			min: 0,
			max: size,
			idleTimeoutMillis: IDLE_MS,
			acquireTimeoutMillis: NO_LIMIT_MS,
			create: async () => ({}),
			destroy: async (slot) => await slot.session?.close(),
		});
		this.pools.push(pool);
		return {
			use: async (work) => {
				this.closing.signal.throwIfAborted();
				const slot = await pool.acquire().promise;
				this.lent.add(slot);
				try {
					return await work(await this.connect(slot, options));
				} finally {
					this.lent.delete(slot);
					pool.release(slot);
				}
			},
		};
	}

	/** Fails the calls under way, which on a silent network would wait out their whole time limit. */
	async interrupt(): Promise<void> {
		await Promise.allSettled([...this.lent].map(async (slot) => await slot.session?.close()));
	}

	/** Cancels what is still running. */
	async close(): Promise<void> {
		this.closing.abort();
		await Promise.all(this.pools.map(async (pool) => await pool.destroy()));
	}

	private async connect(slot: LaneSeat, options: SessionOptions): Promise<Session> {
		const { signal } = this.closing;
		signal.throwIfAborted();
		if (slot.session?.alive) return slot.session;
		await slot.session?.close();
		slot.session = await this.database.openSession({ ...options, signal });
		return slot.session;
	}
}

/** The pool lends the right to a connection. Its user connects, and so gets the error if that fails. */
interface LaneSeat {
	session?: DedicatedSession;
}
