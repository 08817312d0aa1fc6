/** What the connections to PostgreSQL and to MySQL have in common. */
import type { Socket } from 'node:net';

import { QUIET_MS, watchSilence } from '../../driver/silence';
import { Failure, messageOf } from '../../errors';

export interface ServerSettings {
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

export const IDLE_MS = 30_000;
/** A client that vanished inside a transaction would otherwise hold its ledger row for hours. */
export const ABANDONED_MS = 60_000;
/** A waiting ALTER TABLE holds up every reader that comes after it. */
export const DDL_LOCK_WAIT_MS = 10_000;
/** Time for the server's own timeout to answer before the connection is given up as dead. */
const GRACE_MS = 2_000;

export const FULL_DISK_HINT = 'Make room on the server. Nothing of this page was applied.';
export const WAITING_HINT =
	'Raise the Timeout option, or look for a session that locks the target table.';

const CONNECT_HINTS: Array<[RegExp, string]> = [
	[
		/does not support (SSL|secure)/,
		'Turn on TLS on the server, or set TLS to Off in the credential.',
	],
	[
		/certificate/i,
		"Put the server's CA certificate in the credential, and use the host name that its certificate is for.",
	],
	[
		/timeout exceeded when trying|operation timed out/,
		'All connections were in use. Raise Max Connections or Connect Timeout in the credential.',
	],
];

export function unreachable(
	product: string,
	{ host, port }: ServerSettings,
	error: unknown,
): Failure {
	// When a host has several addresses and all refuse, Node.js gives a code and no message.
	const reason = messageOf(error) || String((error as NodeJS.ErrnoException).code);
	const hint = CONNECT_HINTS.find(([pattern]) => pattern.test(reason))?.[1];
	return new Failure(`Could not connect to ${product} at ${host}:${port}: ${reason}`, {
		hint: hint ?? 'Check the host and port in the credential, and that n8n can reach them.',
		cause: error,
	});
}

/** One connection of a pool, which is given up when it times out, falls silent or is cancelled. */
export abstract class Loan {
	private ended?: Failure;

	constructor(
		private readonly product: string,
		protected readonly settings: ServerSettings,
		protected readonly timeoutMs = 0,
	) {}

	protected abstract get socket(): Socket;
	/** Asks on another connection whether ours runs a statement, or did in the last `recentMs`. */
	protected abstract isAtWork(recentMs: number, signal: AbortSignal): Promise<boolean>;
	/** Undefined unless the error is the server's answer. */
	protected abstract refusal(error: unknown): Failure | undefined;
	/** Returns the connection to the pool or, with a reason, closes it under its running statement. */
	protected abstract release(reason?: Failure): void;
	protected abstract forgetPool(): void;
	abstract query(sql: string): Promise<unknown>;

	/** The loan ends with the work. */
	async use<T>(work: (loan: this) => Promise<T>, signal?: AbortSignal): Promise<T> {
		const cancel = () => this.end(new Failure('The execution was cancelled'));
		if (signal?.aborted) cancel();
		signal?.addEventListener('abort', cancel);
		try {
			return await work(this);
		} finally {
			signal?.removeEventListener('abort', cancel);
			this.end();
		}
	}

	protected async guard<T>(send: () => Promise<T>): Promise<T> {
		if (this.ended) throw this.ended;
		const timer = this.timeoutMs
			? setTimeout(() => this.giveUp(), this.timeoutMs + GRACE_MS)
			: undefined;
		const unwatch = this.watch();
		try {
			return await send();
		} catch (error) {
			throw this.failed(error);
		} finally {
			clearTimeout(timer);
			unwatch();
		}
	}

	/** Ends the transaction that has just begun. */
	protected async commitAfter<T>(work: () => Promise<T>): Promise<T> {
		const result = await work().catch(async (error: unknown) => {
			await this.query('ROLLBACK').catch((failure: Failure) => this.end(failure));
			throw error;
		});
		await this.query('COMMIT');
		return result;
	}

	protected end(reason?: Failure): void {
		if (this.ended) return;
		this.ended = reason ?? new Failure(`The connection to ${this.product} was already given back`);
		this.release(reason);
	}

	private watch(): () => void {
		const { quietMs = QUIET_MS } = this.settings;
		return watchSilence({
			quietMs,
			socket: this.socket,
			isAtWork: async (signal) => await this.isAtWork(quietMs / 2, signal),
			giveUp: () => {
				// Its idle connections have probably met the same fate, and each would take as long to show it.
				this.forgetPool();
				this.end(this.lost(new Error('it fell silent')));
			},
		});
	}

	private failed(error: unknown): Failure {
		const failure = this.ended ?? this.refusal(error) ?? this.lost(error);
		if (failure.temporary) this.end(failure);
		return failure;
	}

	private lost(error: unknown): Failure {
		return new Failure(`The connection to ${this.product} was lost: ${messageOf(error)}`, {
			hint: 'Applying the page again is safe: the ledger knows whether it was committed.',
			temporary: true,
			cause: error,
		});
	}

	private giveUp(): void {
		this.end(
			new Failure(`${this.product} did not answer within ${this.timeoutMs / 1000} s`, {
				hint: 'Check the network and the server, or raise the Timeout option.',
			}),
		);
	}
}
