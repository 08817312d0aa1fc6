import { addAbortSignal, type Readable } from 'node:stream';

import { Failure, InputError, messageOf } from '../../errors';
import { delayAfter, isTemporary, pause } from '../../retry';
import { gatewayUrl, nameOf, option, type Query } from './address';
import { askedWaitMs, htmlTitle, Refusal } from './refusal';

export interface HttpRequest {
	url: string;
	headers: Record<string, string>;
	timeoutMs: number;
	signal: AbortSignal;
}

export interface HttpReply {
	status: number;
	headers: Record<string, unknown>;
	body: Readable;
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
}

export class Timeout extends Failure {}

const MAX_REPLY_MEGABYTES = 64;
const BACKOFF = { delayMs: 1000, maxDelayMs: 60_000 };
const MAX_RETRY_AFTER_MS = 15 * 60_000;

/** Reads from one SAP Gateway. Callers give paths, never URLs, so credentials reach no other host. */
export class ODataClient {
	private readonly gateway: string;
	private readonly logon: Query;

	constructor(
		private readonly transport: Transport,
		system: SapSystem,
		private readonly options: ClientOptions,
	) {
		this.gateway = gatewayUrl(system.baseUrl);
		this.logon = logonQuery(system);
	}

	async xml(path: string): Promise<string> {
		return await this.get(path, [], { Accept: 'application/xml' });
	}

	/** The `d` of a JSON reply. */
	async json(path: string, query: Query = [], prefer?: string): Promise<object> {
		const headers = { Accept: 'application/json', ...(prefer && { Prefer: prefer }) };
		const text = await this.get(path, withDefaults(query, ['$format=json']), headers);
		const data = parseJson(text)?.d;
		if (typeof data === 'object' && data !== null) return data;
		throw malformed(`it is ${htmlTitle(text) ?? 'not OData v2 JSON, or cut short'}`);
	}

	/** Waits as long as the nth failure in a row deserves, or as SAP asked. */
	private async backOff(failures: number, error: unknown): Promise<void> {
		await pause(Math.max(askedWaitMs(error), delayAfter(failures, BACKOFF)), this.options.signal);
	}

	private async get(path: string, query: Query, headers: HttpRequest['headers']): Promise<string> {
		const search = withDefaults(query, this.logon).join('&');
		const url = this.gateway + path + (search && `?${search}`);
		const attempt = async (failures: number): Promise<string> =>
			await this.exchange(url, headers).catch(async (error: unknown) => {
				if (failures >= this.options.retries || !isTemporary(error)) throw error;
				await this.backOff(failures + 1, error);
				return await attempt(failures + 1);
			});
		return await attempt(0);
	}

	private async exchange(url: string, headers: HttpRequest['headers']): Promise<string> {
		const { timeoutMs, signal: stopped } = this.options;
		stopped?.throwIfAborted();
		const controller = new AbortController();
		const abort = (): void => controller.abort();
		const timer = setTimeout(abort, timeoutMs);
		stopped?.addEventListener('abort', abort);
		try {
			const { signal } = controller;
			const reply = await this.transport({ url, headers, timeoutMs, signal });
			return textOf(reply, await bytesOf(addAbortSignal(signal, reply.body)));
		} catch (error) {
			stopped?.throwIfAborted();
			throw error instanceof Failure ? error : this.unanswered(error, controller.signal.aborted);
		} finally {
			clearTimeout(timer);
			stopped?.removeEventListener('abort', abort);
		}
	}

	/** The cause is left out, since an HTTP library's error holds the request's credentials. */
	private unanswered(error: unknown, timedOut: boolean): Failure {
		const { origin } = new URL(this.gateway);
		if (timedOut) {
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

export const malformed = (reason: string): Failure =>
	new Failure(`SAP's reply cannot be read: ${reason}`, {
		hint: 'Check that the Base URL leads to an OData v2 service with no sign-in page before it, and look in /IWFND/ERROR_LOG.',
	});

function logonQuery({ client = '', language = '' }: SapSystem): Query {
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

const withDefaults = (query: Query, defaults: Query): Query => [
	...query,
	...defaults.filter((one) => !query.some((part) => nameOf(part) === nameOf(one))),
];

async function bytesOf(body: Readable): Promise<Buffer> {
	const chunks: Buffer[] = [];
	let size = 0;
	for await (const chunk of body as AsyncIterable<Buffer>) {
		size += chunk.length;
		if (size > MAX_REPLY_MEGABYTES * 2 ** 20) {
			throw new Failure(`SAP's reply is larger than ${MAX_REPLY_MEGABYTES} MB`, {
				hint: 'Lower the Page Size, or select fewer columns.',
			});
		}
		chunks.push(chunk);
	}
	return Buffer.concat(chunks);
}

function textOf({ status, headers }: HttpReply, bytes: Buffer): string {
	if (status !== 200) throw new Refusal(status, bytes.toString(), waitIn(headers['retry-after']));
	try {
		return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
	} catch {
		throw malformed('it is not UTF-8 text');
	}
}

/** Retry-After holds seconds or a date. */
function waitIn(header: unknown): number {
	const text = String(header);
	const ms = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
	return Math.min(ms || 0, MAX_RETRY_AFTER_MS);
}

function parseJson(text: string): { d?: unknown } | undefined {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}
