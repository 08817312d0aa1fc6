import type { SSHCredentials } from 'n8n-workflow';

import type { Address, ProxySettings, TlsSettings } from '../../../core/driver/settings';
import { isLocalhost, parseAddress, parseTokenUrl } from './address';
import type { Form } from './form';
import { parseCertificates, pemBlocks } from './pem';

const ROUTES = ['direct', 'http', 'socks', 'cloudConnector', 'ssh'] as const;

export function parseTls(
	form: Form,
	{ host, port }: Address,
	serviceKey?: Form,
): TlsSettings | undefined {
	const mode = form.choice('tls', 'auto', 'on', 'off');
	const keyCa = serviceKey?.text('certificate');
	const ownCa = form.text('caCertificate');
	const asked =
		port === 443 || ownCa || keyCa || /encrypt=true/i.test(serviceKey?.text('url') ?? '');
	// Behind a proxy, localhost is the proxy's, and the way there is in the open.
	const staysLocal =
		isLocalhost(host) && ['direct', 'ssh'].includes(form.choice('connectThrough', ...ROUTES));
	if (mode === 'off' || (mode === 'auto' && staysLocal && !asked)) return undefined;
	const ca = ownCa ?? keyCa;
	return {
		verify: mode === 'auto' || !form.flag('skipVerification'),
		ca: ca && parseCertificates(ca, ownCa ? 'CA Certificate' : "Service Key's certificate"),
		// A key holds the root that SAP used on the day it was made, and SAP has changed roots before.
		publicRoots: !ownCa,
		serverName: form.text('serverName'),
	};
}

export function parseProxy(form: Form): ProxySettings | undefined {
	const route = form.choice('connectThrough', ...ROUTES);
	if (route === 'direct' || route === 'ssh') return undefined;
	const host = form.required('proxyHost', 'Proxy Host');
	const address = parseAddress(host, form.number('proxyPort'), 'Proxy Host');
	if (route !== 'cloudConnector') {
		const password = form.secret('proxyPassword') || undefined;
		return { type: route, ...address, user: form.text('proxyUser'), password };
	}
	const label = 'Connectivity Token URL';
	return {
		type: 'socks',
		...address,
		locationId: form.text('locationId'),
		tokenProvider: {
			url: parseTokenUrl(form.required('connectivityTokenUrl', label), label),
			clientId: form.required('connectivityClientId', 'Connectivity Client ID'),
			clientSecret: form.required('connectivityClientSecret', 'Connectivity Client Secret'),
			secretIn: 'body',
			tokenField: 'access_token',
		},
	};
}

export function parseSsh(form: Form): SSHCredentials | undefined {
	if (form.choice('connectThrough', ...ROUTES) !== 'ssh') return undefined;
	const typed = form.required('sshHost', 'SSH Host');
	const { host, port } = parseAddress(typed, form.number('sshPort'), 'SSH Host');
	const server = { sshHost: host, sshPort: port, sshUser: form.required('sshUser', 'SSH User') };
	if (form.choice('sshAuthenticateWith', 'password', 'privateKey') === 'password') {
		return { ...server, sshAuthenticateWith: 'password', sshPassword: form.secret('sshPassword') };
	}
	const key = form.required('sshPrivateKey', 'SSH Private Key');
	return {
		...server,
		sshAuthenticateWith: 'privateKey',
		privateKey: pemBlocks(key, /PRIVATE KEY$/)[0] ?? key,
		passphrase: form.secret('sshPassphrase') || undefined,
	};
}
