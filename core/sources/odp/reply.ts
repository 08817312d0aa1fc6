import type { Readable } from 'node:stream';

import { Failure } from '../../errors';
import { malformed, Refusal } from './refusal';

export interface HttpReply {
	status: number;
	headers: Record<string, unknown>;
	body: Readable;
}

const MAX_REPLY_MEGABYTES = 64;
const MAX_RETRY_AFTER_MS = 15 * 60_000;

/** The body of a good reply. Any other is thrown as a Refusal. */
export async function textOf(
	{ status, headers, body }: HttpReply,
	onBytes: () => void,
): Promise<string> {
	const bytes = await bytesOf(body, onBytes);
	if (status !== 200) throw new Refusal(status, bytes.toString(), waitIn(headers['retry-after']));
	try {
		return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
	} catch {
		throw malformed('it is not UTF-8 text');
	}
}

async function bytesOf(body: Readable, onBytes: () => void): Promise<Buffer> {
	const chunks: Buffer[] = [];
	let size = 0;
	for await (const chunk of body as AsyncIterable<Buffer>) {
		onBytes();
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

/** Retry-After holds seconds or a date. */
function waitIn(header: unknown): number {
	const text = String(header);
	const ms = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
	return Math.min(ms || 0, MAX_RETRY_AFTER_MS);
}
