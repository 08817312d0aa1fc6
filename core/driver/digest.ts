import { createHash } from 'node:crypto';

/** Tells one version of a credential from another, without keeping its secrets. */
export function credentialDigest(credential: unknown): string {
	return createHash('sha256').update(JSON.stringify(credential)).digest('hex');
}
