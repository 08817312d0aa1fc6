import type { Socket } from 'node:net';

import { credentialDigest } from '../../../driver/digest';
import { BackgroundTarn } from '../../../driver/pool';
import type { SessionOptions } from '../../../driver/session';
import { FOREVER_MS } from '../../../driver/waiting';
import { Failure } from '../../../errors';
import { ABANDONED_MS, IDLE_MS, Loan, unreachable, type ServerSettings } from '../server';
import { refusal } from './error';
import { MySqlLine, type Answer } from './line';

const DAY_SECONDS = 86_400;
/** What the protocol adds to a statement, and more. */
const PACKET_MARGIN = 100;

const pools = new Map<string, BackgroundTarn<MySqlLine>>();

async function openLine(settings: ServerSettings): Promise<MySqlLine> {
	const deadline = new AbortController();
	const timer = setTimeout(() => deadline.abort(), settings.connectTimeoutMs);
	let line: MySqlLine | undefined;
	const signIn = async () => {
		line = await MySqlLine.open(settings, deadline.signal);
		await line.setUp();
		return line;
	};
	return await signIn()
		.catch((error: unknown) => {
			line?.close();
			throw deadline.signal.aborted ? new Error('it did not answer in time') : error;
		})
		.finally(() => clearTimeout(timer));
}

/** mysql2's own pool waits for ever for a free connection, and keeps the process alive. */
function poolFor(settings: ServerSettings): BackgroundTarn<MySqlLine> {
	const id = credentialDigest(settings);
	const known = pools.get(id);
	if (known) return known;
	const pool: BackgroundTarn<MySqlLine> = new BackgroundTarn<MySqlLine>({
		min: 0,
		max: settings.maxConnections,
		create: async () => await openLine(settings),
		validate: ({ socket }) => !socket.destroyed,
		destroy(line) {
			line.close();
			const others = pool.numUsed() + pool.numFree() + pool.numPendingAcquires();
			if (others === 0 && pools.get(id) === pool) pools.delete(id);
		},
		propagateCreateError: true,
		// Later than the sign-in's own deadline, whose error says more.
		acquireTimeoutMillis: settings.connectTimeoutMs + 500,
		createTimeoutMillis: FOREVER_MS,
		idleTimeoutMillis: IDLE_MS,
	});
	pools.set(id, pool);
	return pool;
}

export class MySqlConnection extends Loan {
	constructor(
		readonly line: MySqlLine,
		private readonly pool: BackgroundTarn<MySqlLine>,
		settings: ServerSettings,
		timeoutMs?: number,
	) {
		super('MySQL', settings, timeoutMs);
		line.socket.ref();
	}

	get maxStatementBytes(): number {
		return this.line.maxPacketBytes - PACKET_MARGIN;
	}

	async query(sql: string): Promise<Answer> {
		const bytes = Buffer.byteLength(sql);
		// The server would hang up, which looks like a fault of the network.
		if (bytes > this.maxStatementBytes) {
			throw new Failure(
				`A row takes ${bytes} bytes to send, and the server's max_allowed_packet is ${this.line.maxPacketBytes}`,
				{ hint: 'Raise max_allowed_packet on the server, or leave the long column out.' },
			);
		}
		return await this.guard(async () => await this.line.send(sql));
	}

	/** Runs work under session variables, and puts the server's defaults back. */
	async under<T>(variables: Record<string, number>, work: () => Promise<T>): Promise<T> {
		const set = async (to?: string) => {
			const list = Object.entries(variables).map(([name, value]) => `${name} = ${to ?? value}`);
			await this.query(`SET SESSION ${list.join(', ')}`);
		};
		await set();
		try {
			return await work();
		} finally {
			await set('DEFAULT').catch((failure: Failure) => this.end(failure));
		}
	}

	async transaction<T>(work: () => Promise<T>): Promise<T> {
		const limits = {
			wait_timeout: ABANDONED_MS / 1000,
			innodb_lock_wait_timeout: Math.ceil(this.timeoutMs / 1000) || DAY_SECONDS,
		};
		return await this.under(limits, async () => {
			await this.query('START TRANSACTION');
			return await this.commitAfter(work);
		});
	}

	protected get socket(): Socket {
		return this.line.socket;
	}

	protected refusal = refusal;

	protected async isAtWork(recentMs: number, signal: AbortSignal): Promise<boolean> {
		const sql = `SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ${this.line.id} AND (
			COMMAND <> 'Sleep' AND COALESCE(STATE, '') NOT REGEXP ' (net|client)$'
			OR TIME < ${recentMs / 1000})`;
		const ask = async (other: MySqlLine) =>
			(await other.send(sql).finally(() => other.close())).rows.length > 0;
		return await MySqlLine.open(this.settings, signal)
			.then(ask)
			.catch((error: unknown) => {
				// A refusal, such as too many connections, says nothing about ours.
				if (refusal(error)) return true;
				throw error;
			});
	}

	protected release(reason?: Failure): void {
		if (reason) this.socket.destroy();
		else this.socket.unref();
		this.pool.release(this.line);
	}

	protected forgetPool(): void {
		pools.delete(credentialDigest(this.settings));
	}
}

export async function withMySql<T>(
	settings: ServerSettings,
	{ timeoutMs, signal }: SessionOptions,
	work: (connection: MySqlConnection) => Promise<T>,
): Promise<T> {
	const pool = poolFor(settings);
	const line = await pool.acquire().promise.catch((error: unknown) => {
		if (error instanceof Failure) throw error;
		throw refusal(error) ?? unreachable('MySQL', settings, error);
	});
	return await new MySqlConnection(line, pool, settings, timeoutMs).use(work, signal);
}
