import { isIPv6 } from 'node:net';

import { boundedNumber } from '../../../core/bounds';
import type { Address } from '../../../core/driver/settings';
import { InputError } from '../../../core/errors';

const PASTED =
	/^(?:[a-z][a-z\d:+]*:\/\/)?(?:\[([\da-f:.]+)\]|([\p{L}\d._-]+))\s*(?::\s*(\d+))?\/?$/iu;

/** A host as people paste it: bare, with its port, or with a scheme in front. */
export function parseAddress(typed: string, port: number, label: string): Address {
	if (isIPv6(typed)) return { host: typed, port };
	const match = PASTED.exec(typed);
	if (!match) {
		// The text is not repeated, since a pasted URL may hold a password.
		throw new InputError(
			`The credential's ${label} is not a host name or IP address`,
			'Enter only the host, or host:port, for example hana.example.com:30015.',
		);
	}
	const bounds = { name: `The port in ${label}`, min: 1, max: 65535, fallback: port };
	return { host: match[1] ?? match[2], port: boundedNumber(match[3], bounds) };
}

export const isLocalhost = (host: string): boolean =>
	/^(localhost|127(\.\d+){3}|::1|\[::1\])$/i.test(host);

export function parseTokenUrl(typed: string, label: string): string {
	const url = URL.canParse(typed) ? new URL(typed) : undefined;
	const isLocal = isLocalhost(url?.hostname ?? '');
	if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLocal)) return url.href;
	throw new InputError(
		`The credential's ${label} must be an https:// address`,
		'The client secret is sent to it, so plain HTTP is taken only for localhost.',
	);
}
