import type { ICredentialDataDecryptedObject } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { InputError } from '../../core/errors';
import type { ServerSettings } from '../../core/replicate/sql/server';
import { isLocalhost } from '../shared/connection/address';
import { parseCertificates, parseIdentity } from '../shared/connection/pem';

type Credential = ICredentialDataDecryptedObject;

const TLS_FIELDS = ['caCertificate', 'clientCertificate', 'clientKey', 'clientKeyPassphrase'];

export const TEST_LIMITS = { timeoutMs: 30_000 };

/** pg would fill an empty field from the environment, which may describe n8n's own database. */
function required(value: unknown, label: string): string {
	const text = String(value ?? '').trim();
	if (text) return text;
	throw new InputError(`The target credential has no ${label}`, `Fill in ${label}.`);
}

function hostOf(credential: Credential): string {
	const host = required(credential.host, 'Host').replace(/^\[(.*)\]$/, '$1');
	if (!/[/@\s]|^[^:]*:[^:]*$/.test(host)) return host;
	throw new InputError(
		'Host in the target credential must be a host name or an IP address alone',
		'Port, database, user and password have their own fields.',
	);
}

function tlsOf(credential: Credential, host: string): ServerSettings['tls'] {
	const { tls = 'auto' } = credential;
	if (tls === 'off') return false;
	const [ca, certificate, key, passphrase] = TLS_FIELDS.map((name) =>
		String(credential[name] ?? ''),
	);
	const trusted = ca.trim() ? parseCertificates(ca, 'CA Certificate') : undefined;
	const identity = (certificate + key).trim()
		? parseIdentity(certificate, key, passphrase)
		: undefined;
	if (tls === 'auto' && isLocalhost(host) && !trusted && !identity) return false;
	return { verify: tls !== 'unverified', ca: trusted, identity };
}

export function serverSettings(credential: Credential, defaultPort: number): ServerSettings {
	const host = hostOf(credential);
	const number = (field: string, name: string, max: number, fallback: number) =>
		boundedNumber(credential[field], { name, min: 1, max, fallback, whole: true });
	return {
		host,
		port: number('port', 'Port', 65_535, defaultPort),
		database: required(credential.database, 'Database'),
		user: required(credential.user, 'User'),
		password: String(credential.password ?? ''),
		tls: tlsOf(credential, host),
		maxConnections: number('maxConnections', 'Max Connections', 100, 10),
		connectTimeoutMs: number('connectTimeout', 'Connect Timeout', 3600, 30) * 1000,
	};
}
