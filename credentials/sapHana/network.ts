import type { INodeProperties } from 'n8n-workflow';

import { choice, secret, shownWhen, text, toggle } from './field';
import { numberField } from './numbers';

const required = true;

const sshFields: INodeProperties[] = [
	text('SSH Host', 'sshHost', { required }),
	numberField('sshPort'),
	text('SSH User', 'sshUser', { required }),
	choice('SSH Sign-In', 'sshAuthenticateWith', { password: 'Password', privateKey: 'Private Key' }),
	...shownWhen({ sshAuthenticateWith: ['password'] }, secret('SSH Password', 'sshPassword')),
	...shownWhen(
		{ sshAuthenticateWith: ['privateKey'] },
		secret('SSH Private Key', 'sshPrivateKey', { required }),
		secret('SSH Passphrase', 'sshPassphrase'),
	),
];

export const networkFields: INodeProperties[] = [
	choice(
		'TLS',
		'tls',
		{ auto: 'Automatic (On, Except to Localhost)', on: 'On', off: 'Off' },
		{ description: 'Choose Off for a server without TLS' },
	),
	...shownWhen(
		{ tls: ['auto', 'on'] },
		text('CA Certificate', 'caCertificate', {
			typeOptions: { rows: 4 },
			placeholder: '-----BEGIN CERTIFICATE-----',
			description: 'One or more, as PEM. Empty trusts the public authorities.',
		}),
		text('TLS Server Name', 'serverName', {
			description: 'The name to expect in the certificate, if it is not the host',
		}),
	),
	...shownWhen(
		{ tls: ['on'] },
		toggle(
			'Skip Certificate Verification (Insecure)',
			'skipVerification',
			'Whether to accept any certificate, so that anyone on the way could pose as the server',
		),
	),
	choice('Connect Through', 'connectThrough', {
		direct: 'Nothing (Direct)',
		http: 'HTTP Proxy',
		socks: 'SOCKS5 Proxy',
		cloudConnector: 'SAP Cloud Connector',
		ssh: 'SSH Tunnel',
	}),
	...shownWhen(
		{ connectThrough: ['http', 'socks', 'cloudConnector'] },
		text('Proxy Host', 'proxyHost', { required }),
		numberField(
			'proxyPort',
			"For SAP Cloud Connector, the service key's onpremise_socks5_proxy_port",
		),
	),
	...shownWhen(
		{ connectThrough: ['http', 'socks'] },
		text('Proxy User', 'proxyUser'),
		secret('Proxy Password', 'proxyPassword'),
	),
	...shownWhen(
		{ connectThrough: ['cloudConnector'] },
		text('Connectivity Token URL', 'connectivityTokenUrl', {
			required,
			description: "The connectivity service key's token_service_url, followed by /oauth/token",
		}),
		text('Connectivity Client ID', 'connectivityClientId', { required }),
		secret('Connectivity Client Secret', 'connectivityClientSecret', { required }),
		text('Location ID', 'locationId', { description: 'If the subaccount has several connectors' }),
	),
	...shownWhen({ connectThrough: ['ssh'] }, ...sshFields),
];
