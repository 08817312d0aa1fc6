import { randomUUID } from 'node:crypto';
import type {
	ICredentialDataDecryptedObject as Credential,
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	IExecuteFunctions,
	INodeCredentialTestResult,
	INodeProperties,
} from 'n8n-workflow';

import { InputError } from '../../core/errors';
import { Bucket, type BucketReply, type BucketSettings } from '../../core/replicate/lake/bucket';
import { parseFolder } from '../../core/replicate/lake/folder';
import type { LakeOptions } from '../../core/replicate/lake/sink';
import { testResult } from '../shared/credentialTest';
import { sessionOptions } from '../shared/limits';
import { refuseOldN8n } from '../shared/n8nVersion';
import { afterCopyOf } from './afterCopy';
import { mappingOf } from './mapping';
import { optionsOf } from './target';

/** One file takes seconds. A store that has gone silent should not hold its table up for long. */
const REQUEST_TIMEOUT_MS = 300_000;
const TEST_TIMEOUT_MS = 30_000;
const TEST_FILE = '_n8n_connection_test';

export const folderField: INodeProperties = {
	displayName: 'Folder',
	name: 'folder',
	type: 'string',
	default: '',
	placeholder: 'e.g. sap/erp',
	displayOptions: { show: { target: ['s3'] } },
	description: 'Each table gets a folder within this one. Leave empty for the top of the bucket.',
};

/**
 * Hides the Source Credential, which on S3 only Preview uses. n8n cannot hide by two conditions
 * together, but gives this field its value only while both hold.
 */
export const writesFilesField: INodeProperties = {
	displayName: 'Writes Files',
	name: 'writesFiles',
	type: 'hidden',
	default: true,
	displayOptions: { show: { operation: ['apply'], target: ['s3'] } },
};

/** The text is not repeated, since it may be a secret in the wrong field. */
function checked(text: string, form: RegExp, label: string, hint: string): string {
	if (form.test(text)) return text;
	throw new InputError(`The S3 credential has ${text ? 'an unusable' : 'no'} ${label}`, hint);
}

function urlOf(endpoint: string, region: string, bucket: string): string {
	if (!endpoint) {
		const host = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
		// Amazon's certificate does not cover a name with dots.
		return /^[a-z\d-]+$/.test(bucket) ? `https://${bucket}.${host}` : `https://${host}/${bucket}`;
	}
	const typed = endpoint.includes('://') ? endpoint : `https://${endpoint}`;
	const url = URL.canParse(typed) ? new URL(typed) : undefined;
	if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
		throw new InputError(
			'The S3 credential has an unusable Endpoint',
			'Enter an address such as https://s3.example.com:9000, or nothing for Amazon S3.',
		);
	}
	// Consoles show the address with the bucket in it, in front of the host or at the end.
	const path = url.pathname.replace(/\/+$/, '');
	const hasBucket = url.hostname.startsWith(`${bucket}.s3.`) || path.endsWith(`/${bucket}`);
	return url.origin + path + (hasBucket ? '' : `/${bucket}`);
}

export function bucketSettings(credential: Credential): BucketSettings {
	const text = (field: string) => String(credential[field] ?? '').trim();
	const name = checked(
		text('bucket').replace(/^s3:\/\/|\/+$/g, ''),
		/^[a-z\d][\w.-]*$/i,
		'Bucket',
		"Enter its name alone. A path within it goes in the node's Folder.",
	);
	const region = checked(
		text('region') || 'us-east-1',
		/^[\w-]+$/,
		'Region',
		'Enter its code, such as eu-central-1.',
	);
	const keyHint = 'Enter it as the store gave it.';
	return {
		name,
		region,
		url: urlOf(text('endpoint'), region, name),
		accessKeyId: checked(text('accessKeyId'), /^[!-~]+$/, 'Access Key ID', keyHint),
		secretAccessKey: checked(text('secretAccessKey'), /./, 'Secret Access Key', keyHint),
	};
}

type BucketResponse = Omit<BucketReply, 'status'> & { statusCode: number };
const replyOf = ({ statusCode, headers, body }: BucketResponse): BucketReply => ({
	status: statusCode,
	headers,
	body: Buffer.from(body ?? ''),
});

/** Requests go through n8n's helper, so its proxy settings and egress rules apply. */
export async function openLake(context: IExecuteFunctions): Promise<[Bucket, LakeOptions]> {
	refuseOldN8n();
	const { timeoutMs, signal } = sessionOptions(context, optionsOf(context).timeout);
	const settings = bucketSettings(await context.getCredentials('sapHanaS3TargetApi'));
	const bucket = new Bucket(settings, async (request) =>
		replyOf(
			await context.helpers.httpRequest({
				...request,
				abortSignal: signal,
				timeout: Math.min(timeoutMs ?? Infinity, REQUEST_TIMEOUT_MS),
				encoding: 'arraybuffer',
				returnFullResponse: true,
				disableFollowRedirect: true,
				ignoreHttpStatusErrors: true,
			}),
		),
	);
	const folder = parseFolder(String(context.getNodeParameter('folder', 0, '') ?? ''));
	return [bucket, { folder, mapping: mappingOf(context), afterCopy: afterCopyOf(context) }];
}

/** Does all that a run needs. */
export async function sapHanaS3TargetTest(
	this: ICredentialTestFunctions,
	{ data = {} }: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	return await testResult(async () => {
		const bucket = new Bucket(bucketSettings(data), async ({ url, ...request }) =>
			replyOf(
				// eslint-disable-next-line @n8n/community-nodes/no-deprecated-workflow-functions -- a credential test has no other
				await this.helpers.request({
					...request,
					uri: url,
					timeout: TEST_TIMEOUT_MS,
					encoding: null,
					resolveWithFullResponse: true,
					followRedirect: false,
					simple: false,
				}),
			),
		);
		// Amazon refuses this without s3:ListBucket. It comes first, as some stores create a bucket on a write.
		await bucket.get(`${TEST_FILE}_${randomUUID()}`);
		await bucket.put(TEST_FILE, Buffer.from('n8n'));
		await bucket.get(TEST_FILE);
		await bucket.discard(TEST_FILE);
		return `Wrote to ${bucket.addressOf('')} and read from it`;
	});
}
