import { addAbortSignal } from 'node:stream';

import { QUIET_MS, watchSilence } from '../../driver/silence';
import { Failure, InputError, messageOf } from '../../errors';
import { retry } from '../../retry';
import { gatewayUrl, nameOf, option, pingUrl, type ODataQuery } from './address';
import { Logon } from './logon';
import { askedWaitMs, htmlTitle, malformed } from './refusal';
import { textOf, type HttpReply } from './reply';

export interface HttpRequest {
	url: string;
	headers: Record<string, string>;
	timeoutMs: number;
	signal: AbortSignal;
	/** For a request that needs none, since each wrong one counts towards locking the user. */
	withoutPassword: boolean;
}

/** A signed GET that follows no redirect, and resolves for every status. */
export type Transport = (request: HttpRequest) => Promise<HttpReply>;

export interface SapSystem {
	baseUrl: string;
	client?: string;
	language?: string;
}

export interface ClientOptions {
	timeoutMs: number;
	/** Further attempts after a temporary failure. */
	retries: number;
	signal?: AbortSignal;
	/** How long a request may go unanswered before SAP is asked whether it is still there. */
	quietMs?: number;
}

export class Timeout extends Failure {}

const BACKOFF = { delayMs: 1000, maxDelayMs: 60_000, askedWaitMs };

/** Reads from one SAP Gateway. Callers give paths, never URLs, so credentials reach no other host. */
export class ODataClient {
	private readonly gateway: string;
	private readonly logonQuery: ODataQuery;

	constructor(
		private readonly transport: Transport,
		system: SapSystem,
		private readonly options: ClientOptions,
		private readonly logon = new Logon(),
	) {
		this.gateway = gatewayUrl(system.baseUrl);
		this.logonQuery = logonQuery(system);
	}

	async xml(path: string): Promise<string> {
		return await this.get(path, [], { Accept: 'application/xml' });
	}

	/** The `d` of a JSON reply. */
	async json(path: string, query: ODataQuery = [], prefer?: string): Promise<object> {
		const headers = { Accept: 'application/json', ...(prefer && { Prefer: prefer }) };
		const text = await this.get(path, withDefaults(query, ['$format=json']), headers);
		const data = parseJson(text)?.d;
		if (typeof data === 'object' && data !== null) return data;
		throw malformed(`it is ${htmlTitle(text) ?? 'not OData v2 JSON, or cut short'}`);
	}

	private async get(
		path: string,
		query: ODataQuery,
		headers: HttpRequest['headers'],
	): Promise<string> {
		const search = withDefaults(query, this.logonQuery).join('&');
		const url = this.gateway + path + (search && `?${search}`);
		const { retries, signal } = this.options;
		const attempt = async (): Promise<string> => await this.exchange(url, headers);
		return await retry(attempt, { ...BACKOFF, retries, signal }).catch((error: unknown) => {
			signal?.throwIfAborted();
			throw error;
		});
	}

	private async exchange(url: string, headers: HttpRequest['headers']): Promise<string> {
		const { timeoutMs, quietMs = QUIET_MS, signal: stopped } = this.options;
		stopped?.throwIfAborted();
		// AbortSignal.timeout would hold memory for the whole Timeout, long after the reply.
		const ending = new AbortController();
		const { signal } = ending;
		const how = { timedOut: false, fellSilent: false };
		const endAs = (cause: keyof typeof how) => (): void => {
			how[cause] = true;
			ending.abort();
		};
		const stop = (): void => ending.abort(stopped?.reason);
		const timer = setTimeout(endAs('timedOut'), timeoutMs).unref();
		stopped?.addEventListener('abort', stop);
		const started = performance.now();
		let heardAt: number | undefined;
		const heard = (): void => void (heardAt = performance.now());
		const unwatch = watchSilence({
			quietMs,
			giveUp: endAs('fellSilent'),
			isAtWork: async (limit) => {
				// SAP has the whole reply ready before it sends the first byte.
				if (heardAt !== undefined) return performance.now() - heardAt < quietMs * 0.9;
				// Only an extraction takes minutes.
				if (url.includes('/$metadata')) return performance.now() - started < quietMs * 1.5;
				return await this.ping(limit);
			},
		});
		try {
			return await this.logon.request(url, signal, async (additions, keep) => {
				heardAt = undefined;
				const reply = await this.transport({
					url,
					headers: { ...headers, ...additions.headers },
					withoutPassword: additions.withoutPassword,
					timeoutMs,
					signal,
				});
				heard();
				keep(reply.headers);
				return await textOf({ ...reply, body: addAbortSignal(signal, reply.body) }, heard);
			});
		} catch (error) {
			throw error instanceof Failure ? error : this.unanswered(error, how);
		} finally {
			unwatch();
			clearTimeout(timer);
			stopped?.removeEventListener('abort', stop);
		}
	}

	/** SAP cannot be asked about one request, only whether it is there. Any status says that it is. */
	private async ping(signal: AbortSignal): Promise<true> {
		const request = {
			url: pingUrl(this.gateway),
			headers: {},
			withoutPassword: true,
			timeoutMs: this.options.timeoutMs,
			signal,
		};
		await this.transport(request).then(
			({ body }) => body.on('error', () => undefined).destroy(),
			(error: unknown) => {
				if (!(error instanceof Failure)) throw error;
			},
		);
		return true;
	}

	/** The cause is left out, since an HTTP library's error holds the request's credentials. */
	private unanswered(error: unknown, how: { timedOut: boolean; fellSilent: boolean }): Failure {
		const { origin } = new URL(this.gateway);
		if (how.fellSilent) {
			return new Failure(`The connection to ${origin} fell silent`, {
				hint: 'Check that SAP is running, and any firewall or proxy on the way.',
				temporary: true,
			});
		}
		if (how.timedOut) {
			return new Timeout(`${origin} did not answer within ${this.options.timeoutMs / 1000} s`, {
				hint: 'Raise the Timeout, or lower the Page Size.',
				temporary: true,
			});
		}
		const reason = messageOf(error);
		const certificate = /certificate|PEM|decrypt/i.test(reason);
		return new Failure(`The request to ${origin} failed: ${reason}`, {
			hint: certificate
				? 'Check the certificates in the credential. A private CA goes in CA Certificate.'
				: 'Check the Base URL, and that n8n can reach it.',
			temporary: !certificate,
		});
	}
}

function logonQuery({ client = '', language = '' }: SapSystem): ODataQuery {
	const [digits, code] = [client.trim(), language.trim().toUpperCase()];
	if (!/^\d{0,3}$/.test(digits)) {
		throw new InputError(`The SAP client must be three digits, such as 100, not "${client}"`);
	}
	if (!/^\w{0,2}$/.test(code)) {
		throw new InputError(`The language must be a code such as EN or DE, not "${language}"`);
	}
	return [
		...option('sap-client', digits && digits.padStart(3, '0')),
		...option('sap-language', code),
	];
}

const withDefaults = (query: ODataQuery, defaults: ODataQuery): ODataQuery => [
	...query,
	...defaults.filter((one) => !query.some((part) => nameOf(part) === nameOf(one))),
];

function parseJson(text: string): { d?: unknown } | undefined {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}
