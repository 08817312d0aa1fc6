import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { Pool, type PoolClient, type PoolConfig, type QueryArrayResult } from 'pg';

import { credentialDigest } from '../../../driver/digest';
import type { SessionOptions, SqlRow } from '../../../driver/session';
import type { Failure } from '../../../errors';
import { ABANDONED_MS, IDLE_MS, Loan, unreachable, type ServerSettings } from '../server';
import { isRunning } from './activity';
import { copyIn } from './copy';
import { refusal } from './error';

const pools = new Map<string, Pool>();

function configOf(settings: ServerSettings): PoolConfig {
	const { host, port, database, user, password, tls } = settings;
	return {
		host,
		port,
		database,
		user,
		// For an empty text, pg would send the password that n8n's own environment holds.
		password: () => password,
		ssl: tls && {
			rejectUnauthorized: tls.verify,
			ca: tls.ca,
			cert: tls.identity,
			key: tls.identity,
			host,
		},
		application_name: 'n8n SAP HANA Replicate',
		keepAlive: true,
		max: settings.maxConnections,
		connectionTimeoutMillis: settings.connectTimeoutMs,
		idleTimeoutMillis: IDLE_MS,
		allowExitOnIdle: true,
		// Text only: pg's parsers lose digits, and n8n's Postgres node changes them for the process.
		types: { getTypeParser: () => String },
	};
}

function poolFor(settings: ServerSettings): Pool {
	const id = credentialDigest(settings);
	const known = pools.get(id);
	if (known) return known;
	const pool = new Pool(configOf(settings));
	// A lost connection is dropped by the pool or fails its query; unheard, it would end the process.
	pool.on('error', () => undefined);
	pool.on('connect', (client) => client.on('error', () => undefined));
	pool.on('remove', () => {
		if (pool.totalCount + pool.waitingCount === 0 && pools.get(id) === pool) pools.delete(id);
	});
	pools.set(id, pool);
	return pool;
}

/** Every value comes back as text. */
export class PostgresConnection extends Loan {
	/** Shows another connection which statements are ours. */
	private readonly tag = `/* ${randomUUID()} */ `;

	constructor(
		private readonly client: PoolClient,
		settings: ServerSettings,
		timeoutMs?: number,
	) {
		super('PostgreSQL', settings, timeoutMs);
	}

	async query(text: string, values?: unknown[]): Promise<QueryArrayResult<Array<string | null>>> {
		return await this.guard(
			async () => await this.client.query({ text: this.tag + text, values, rowMode: 'array' }),
		);
	}

	async copy(sql: string, rows: SqlRow[]): Promise<void> {
		await this.guard(async () => await copyIn(this.client, this.tag + sql, rows));
	}

	/** Settings are local to the transaction, so that they also hold behind PgBouncer. */
	async transaction<T>(work: () => Promise<T>): Promise<T> {
		await this.query(
			`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = ${Math.ceil(this.timeoutMs)};
			SET LOCAL idle_in_transaction_session_timeout = ${ABANDONED_MS}; SET LOCAL TimeZone = 'UTC';
			SET LOCAL DateStyle = 'ISO'; SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3;
			SET LOCAL jit = off`,
		);
		return await this.commitAfter(work);
	}

	protected get socket(): Socket {
		return this.client.connection.stream as Socket;
	}

	protected refusal = refusal;

	protected async isAtWork(recentMs: number, signal: AbortSignal): Promise<boolean> {
		return await isRunning(configOf(this.settings), { tag: this.tag, recentMs }, signal);
	}

	protected release(reason?: Failure): void {
		this.client.release(reason);
	}

	protected forgetPool(): void {
		pools.delete(credentialDigest(this.settings));
	}
}

export async function withPostgres<T>(
	settings: ServerSettings,
	{ timeoutMs, signal }: SessionOptions,
	work: (connection: PostgresConnection) => Promise<T>,
): Promise<T> {
	const client = await poolFor(settings)
		.connect()
		.catch((error: unknown) => {
			throw refusal(error) ?? unreachable('PostgreSQL', settings, error);
		});
	return await new PostgresConnection(client, settings, timeoutMs).use(work, signal);
}
