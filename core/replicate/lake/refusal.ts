import { Failure } from '../../errors';
import type { BucketReply } from './bucket';

const REGION = "Enter the bucket's own Region in the credential.";
const FULL = 'Free some space in the store, or raise its quota.';
const HINTS = new Map([
	['InvalidAccessKeyId', 'The store does not know this Access Key ID.'],
	['SignatureDoesNotMatch', 'The Secret Access Key does not belong to this Access Key ID.'],
	['NoSuchBucket', "Create the bucket, or correct the credential's Bucket."],
	[
		'AccessDenied',
		'The key needs s3:PutObject and s3:GetObject on the objects, and s3:ListBucket on the bucket.',
	],
	['AuthorizationHeaderMalformed', REGION],
	['PermanentRedirect', REGION],
	['RequestTimeTooSkewed', "Set the clock of n8n's machine."],
	['QuotaExceeded', FULL],
]);

const fieldOf = ({ body }: BucketReply, name: string): string | undefined =>
	new RegExp(`<${name}>([^<]{1,300})<`).exec(body.toString('utf8', 0, 4096))?.[1];

export const errorCodeOf = (reply: BucketReply): string | undefined => fieldOf(reply, 'Code');

function hintFor({ status }: BucketReply, code = ''): string | undefined {
	if (HINTS.has(code)) return HINTS.get(code);
	if (status === 507) return FULL;
	if (status >= 500) return 'The store may be full or down: see its log.';
	if (status >= 300 && status < 400) {
		return "Redirects are not followed. Check the credential's Endpoint and Region.";
	}
	return code ? undefined : "This is no reply of an S3 API. Check the credential's Endpoint.";
}

/** `action` is such as "write s3://bucket/key". */
export function refusalOf(reply: BucketReply, action: string): Failure {
	const { status, headers } = reply;
	const code = errorCodeOf(reply);
	const region = headers['x-amz-bucket-region'];
	const facts = [`HTTP ${status}`, code, fieldOf(reply, 'Message'), region && `region ${region}`];
	return new Failure(`Could not ${action} (${facts.filter(Boolean).join(', ')})`, {
		hint: hintFor(reply, code),
		temporary: status >= 500 || status === 429 || code === 'RequestTimeout',
	});
}
