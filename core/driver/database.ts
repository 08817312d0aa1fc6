import { Connector } from './connect/connector';
import { credentialDigest } from './digest';
import type { Line } from './line';
import { LiveSession } from './liveSession';
import { Pool } from './pool';
import type { Database, DedicatedSession, Session, SessionOptions } from './session';
import type { ConnectionSettings, Environment } from './settings';

/** What all executions that use one version of a credential share. */
interface Shared {
	credentialDigest: string;
	connector: Connector;
	pool: Pool;
}

const byCredential = new Map<string, Shared>();

/** `version` is anything that changes when the credential is edited. */
export function pooledDatabase(
	credential: { id: string; version: unknown },
	settings: ConnectionSettings,
	environment: Environment,
): Database {
	const digest = credentialDigest(credential.version);
	let shared = byCredential.get(credential.id);
	if (shared?.credentialDigest !== digest) {
		void shared?.pool.drain();
		const pool = new Pool(settings.pool, settings.connectTimeoutMs);
		shared = { credentialDigest: digest, connector: new Connector(settings), pool };
		byCredential.set(credential.id, shared);
	}
	return new PooledDatabase(settings.session, shared, environment);
}

/** Idle connections never keep a process alive; this is for ending their sessions at once. */
export async function closeAllPools(): Promise<void> {
	const all = [...byCredential.values()];
	byCredential.clear();
	await Promise.all(all.map(async ({ pool }) => await pool.drain()));
}

class PooledDatabase implements Database {
	constructor(
		readonly settings: Database['settings'],
		private readonly shared: Shared,
		private readonly environment: Environment,
	) {}

	async withSession<T>(
		work: (session: Session) => Promise<T>,
		options: SessionOptions = {},
	): Promise<T> {
		const { pool } = this.shared;
		const slot = await pool.acquire(options.signal);
		// HANA has no statement that restores the system's own lock wait timeout.
		const leavesState = options.discard || options.lockWaitMs !== undefined;
		let session: LiveSession | undefined;
		try {
			const line = slot.line ?? pool.fill(slot, await this.connect(options.signal));
			session = await this.begin(line, options, slot);
			return await work(session);
		} finally {
			await pool.release(slot, !leavesState && session !== undefined && (await session.release()));
		}
	}

	async openSession(options: SessionOptions = {}): Promise<DedicatedSession> {
		const line = await this.connect(options.signal);
		return await this.begin(line, options, { readOnly: false }).catch(async (error: unknown) => {
			await line.close();
			throw error;
		});
	}

	private async connect(signal?: AbortSignal): Promise<Line> {
		return await this.shared.connector.open(this.environment, signal);
	}

	private async begin(
		line: Line,
		options: SessionOptions,
		mode: { readOnly: boolean },
	): Promise<LiveSession> {
		const readOnly = this.settings.readOnly || options.readOnly === true;
		const session = new LiveSession(line, { ...options, readOnly });
		if (readOnly !== mode.readOnly) {
			await session.setTransaction(readOnly ? 'READ ONLY' : 'READ WRITE');
			mode.readOnly = readOnly;
		}
		if (options.lockWaitMs !== undefined) {
			await session.setTransaction(`LOCK WAIT TIMEOUT ${Math.round(options.lockWaitMs)}`);
		}
		return session;
	}
}
