import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { Pool, type PoolClient, type PoolConfig, type QueryArrayResult } from 'pg';

import { credentialDigest } from '../../../driver/digest';
import type { SessionOptions } from '../../../driver/session';
import { QUIET_MS, watchSilence } from '../../../driver/silence';
import { Failure } from '../../../errors';
import { isRunning } from './activity';
import { connectFailure, statementFailure } from './error';

export interface PostgresSettings {
	host: string;
	port: number;
	database: string;
	user: string;
	password: string;
	/** `identity` is a client certificate and its key, in one PEM text. */
	tls: false | { verify: boolean; ca?: string; identity?: string };
	maxConnections: number;
	connectTimeoutMs: number;
	/** How long a statement may go unanswered before the server is asked whether it is still at work. */
	quietMs?: number;
}

const IDLE_MS = 30_000;
/** Time for the server's own timeout to answer before the connection is given up as dead. */
const GRACE_MS = 2_000;
/** A client that vanished inside a transaction would otherwise hold its ledger row for hours. */
const ABANDONED_MS = 60_000;

const pools = new Map<string, Pool>();

function configOf(settings: PostgresSettings): PoolConfig {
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

function poolFor(settings: PostgresSettings): Pool {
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

/** One connection, on loan. Every value comes back as text. */
export class PostgresConnection {
	private ended?: Failure;
	/** Shows another connection which statements are ours. */
	private readonly tag = `/* ${randomUUID()} */ `;

	constructor(
		private readonly client: PoolClient,
		private readonly settings: PostgresSettings,
		private readonly timeoutMs = 0,
	) {}

	async query(text: string, values?: unknown[]): Promise<QueryArrayResult<Array<string | null>>> {
		if (this.ended) throw this.ended;
		const timer = this.timeoutMs
			? setTimeout(() => this.giveUp(), this.timeoutMs + GRACE_MS)
			: undefined;
		const unwatch = this.watch();
		try {
			return await this.client.query({ text: this.tag + text, values, rowMode: 'array' });
		} catch (error) {
			throw this.failed(error);
		} finally {
			clearTimeout(timer);
			unwatch();
		}
	}

	/** Settings are local to the transaction, so that they also hold behind PgBouncer. */
	async transaction<T>(work: () => Promise<T>): Promise<T> {
		await this.query(
			`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = ${Math.ceil(this.timeoutMs)};
			SET LOCAL idle_in_transaction_session_timeout = ${ABANDONED_MS}; SET LOCAL TimeZone = 'UTC';
			SET LOCAL DateStyle = 'ISO'; SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3;
			SET LOCAL jit = off`,
		);
		const result = await work().catch(async (error: unknown) => {
			await this.query('ROLLBACK').catch((failure: Failure) => this.end(failure));
			throw error;
		});
		await this.query('COMMIT');
		return result;
	}

	/** Returns the connection to the pool or, with a reason, closes it under its running query. */
	end(reason?: Failure): void {
		if (this.ended) return;
		this.ended = reason ?? new Failure('The connection to PostgreSQL was already given back');
		this.client.release(reason);
	}

	private watch(): () => void {
		const { settings, tag } = this;
		const { quietMs = QUIET_MS } = settings;
		return watchSilence({
			quietMs,
			socket: this.client.connection.stream as Socket,
			isAtWork: async (signal) =>
				await isRunning(configOf(settings), { tag, recentMs: quietMs / 2 }, signal),
			giveUp: () => {
				// Its idle connections have probably met the same fate, and each would take as long to show it.
				pools.delete(credentialDigest(settings));
				this.end(statementFailure(new Error('it fell silent')));
			},
		});
	}

	private failed(error: unknown): Failure {
		const failure = this.ended ?? statementFailure(error);
		if (failure.temporary) this.end(failure);
		return failure;
	}

	private giveUp(): void {
		this.end(
			new Failure(`PostgreSQL did not answer within ${this.timeoutMs / 1000} s`, {
				hint: 'Check the network and the server, or raise the Timeout option.',
			}),
		);
	}
}

export async function withPostgres<T>(
	settings: PostgresSettings,
	{ timeoutMs, signal }: SessionOptions,
	work: (connection: PostgresConnection) => Promise<T>,
): Promise<T> {
	const client = await poolFor(settings)
		.connect()
		.catch((error: unknown) => {
			throw connectFailure(error, `${settings.host}:${settings.port}`);
		});
	const connection = new PostgresConnection(client, settings, timeoutMs);
	const cancel = () => connection.end(new Failure('The execution was cancelled'));
	if (signal?.aborted) cancel();
	signal?.addEventListener('abort', cancel);
	try {
		return await work(connection);
	} finally {
		signal?.removeEventListener('abort', cancel);
		connection.end();
	}
}
