import { sign } from 'aws4';

import { Failure, messageOf } from '../../errors';
import { refusalOf, errorCodeOf } from './refusal';

export interface BucketSettings {
	name: string;
	/** Where its objects are, without a final slash. */
	url: string;
	region: string;
	accessKeyId: string;
	secretAccessKey: string;
}

export interface BucketRequest {
	method: 'GET' | 'PUT' | 'DELETE';
	url: string;
	headers: Record<string, string>;
	body?: Buffer;
}

export interface BucketReply {
	status: number;
	headers: Record<string, unknown>;
	body: Buffer;
}

/** Sends one request as it is, follows no redirect, and gives the reply whatever its status. */
export type BucketTransport = (request: BucketRequest) => Promise<BucketReply>;

/** The few S3 calls that the lake needs. All of them are safe to repeat. */
export class Bucket {
	constructor(
		private readonly settings: BucketSettings,
		private readonly send: BucketTransport,
	) {}

	addressOf(key: string): string {
		return `s3://${this.settings.name}/${key}`;
	}

	async get(key: string, headers = {}): Promise<Buffer | undefined> {
		const reply = await this.request('GET', key, headers);
		if (reply.status === 404 && errorCodeOf(reply) === 'NoSuchKey') return undefined;
		return this.accepted(reply, 'read', key).body;
	}

	/** Not by HEAD, whose reply would not say why it is refused. */
	async has(key: string): Promise<boolean> {
		return (await this.get(key, { Range: 'bytes=0-0' })) !== undefined;
	}

	/** The signature covers the body's hash, so a store refuses a body that was cut or changed. */
	async put(key: string, body: Buffer): Promise<void> {
		const headers = { 'Content-Type': 'application/octet-stream' };
		this.accepted(await this.request('PUT', key, headers, body), 'write', key);
	}

	/** Whether the key may do so is not checked: only the credential's test removes anything. */
	async discard(key: string): Promise<void> {
		await this.request('DELETE', key, {});
	}

	/** A sign-in page or a web console answers 200 too, but names no stored object by an ETag. */
	private accepted(reply: BucketReply, action: string, key: string): BucketReply {
		const isPage = String(reply.headers['content-type']).startsWith('text/html');
		if (reply.status < 300 && reply.headers.etag && !isPage) return reply;
		throw refusalOf(reply, `${action} ${this.addressOf(key)}`);
	}

	private async request(
		method: BucketRequest['method'],
		key: string,
		headers: BucketRequest['headers'],
		body?: Buffer,
	): Promise<BucketReply> {
		const { region, accessKeyId, secretAccessKey } = this.settings;
		const url = new URL(`${this.settings.url}/${key.split('/').map(encodeURIComponent).join('/')}`);
		const signed = sign(
			{ service: 's3', region, method, host: url.host, path: url.pathname, headers, body },
			{ accessKeyId, secretAccessKey },
		).headers as BucketRequest['headers'];
		return await this.send({ method, url: url.href, headers: signed, body }).catch((error) => {
			throw new Failure(`No answer from the S3 store at ${url.origin}: ${messageOf(error)}`, {
				hint: "Check the credential's Endpoint, and that n8n can reach it. A store without TLS needs http:// in front.",
				temporary: true,
			});
		});
	}
}
