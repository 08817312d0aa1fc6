import { NodeHelpers } from 'n8n-workflow';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { loadHanaClient } from '../../../core/driver/hanaClient/library';
import { SapHanaApi } from '../../../credentials/SapHanaApi.credentials';
import { Form } from '../../../nodes/shared/connection/form';
import { parseSsh } from '../../../nodes/shared/connection/network';
import { parseSettings } from '../../../nodes/shared/connection/settings';
import { createAuthority } from '../../fixtures/certificates';

const least = { host: 'db.invalid', user: 'U', password: ' secret ' };
const parse = (more?) => parseSettings(new Form({ ...least, ...more }));
const { properties } = new SapHanaApi();
const asN8nGives = (fields) =>
	NodeHelpers.getNodeParameters(properties, fields, true, false, null, null);
const authority = createAuthority();

test('host, user and password alone are enough, and the form has the same defaults', () => {
	expect(parse()).toEqual({
		tls: { verify: true, publicRoots: true },
		quietMs: 20_000,
		host: 'db.invalid',
		port: 30015,
		driver: 'hdb',
		signIn: { method: 'password', user: 'U', password: ' secret ' },
		stayOnHost: false,
		connectTimeoutMs: 30_000,
		retry: { retries: 3, delayMs: 200, multiplier: 2 },
		pool: { maxOpen: 100, maxIdle: 25, lifetimeMs: 900_000, idleMs: 300_000 },
		variables: [['APPLICATION', 'n8n']],
		session: { readOnly: false, includeSystemObjects: false, labelLanguage: 'E' },
	});
	expect(parseSettings(new Form(asN8nGives({ ...least, advanced: true })))).toEqual(parse());
});

test('the form begins with the four usual fields, and hides none of the public ones', () => {
	expect(properties.slice(0, 4).map(({ name }) => name)).toEqual([
		'host',
		'port',
		'user',
		'password',
	]);
	const more = { port: 1, schema: 'S', driver: 'hanaClient', connectTimeout: 5, retries: 0 };
	const fields = { ...least, ...more, readOnly: true };
	expect(asN8nGives(fields)).toMatchObject(fields);
});

test('every field of the form is read', () => {
	const identity = authority.issue();
	const url = 'https://provider.invalid';
	const typed = {
		...Object.fromEntries(properties.map(({ name, default: value }) => [name, value || undefined])),
		...{ ...least, driver: 'hanaClient', tls: 'on', grantType: 'password' },
		...{ serviceKey: { ...least, port: 1 }, jwt: 'eyA.b.c', samlAssertion: '<a/>' },
		...{ clientCertificate: identity.cert, clientKey: identity.key },
		...{ tokenUrl: url, clientId: 'a', providerUser: 'a', providerPassword: 'a' },
		...{ connectivityTokenUrl: url, connectivityClientId: 'a', connectivityClientSecret: 'a' },
		...{ proxyHost: 'a', sshHost: 'a', sshUser: 'a', sshPrivateKey: 'a' },
	};
	const unread = new Set(
		properties.filter(({ type }) => type !== 'notice').map(({ name }) => name),
	);
	for (const { name, options = [] } of properties) {
		for (const { value } of options) {
			const ssh = name === 'sshAuthenticateWith' && { connectThrough: 'ssh' };
			const shown = asN8nGives({ ...typed, ...ssh, advanced: true, [name]: value });
			const get = (fields, key) => (key in fields && unread.delete(key), fields[key]);
			const form = new Form(new Proxy(shown, { get }));
			parseSettings(form);
			parseSsh(form);
		}
	}
	// This one acts through n8n, which withholds the fields that it hides.
	expect([...unread]).toEqual(['advanced']);
});

test.each([
	[' db.invalid:39041 ', 'db.invalid', 39041],
	['db.invalid : 39041', 'db.invalid', 39041],
	['https://db.invalid:443/', 'db.invalid', 443],
	['jdbc:sap://db.invalid:30013', 'db.invalid', 30013],
	['[::1]:30041', '::1', 30041],
	['::1', '::1', 30015],
])('the host %j is understood', (typed, host, port) => {
	expect(parse({ host: typed, port: ' 30015 ' })).toMatchObject({ host, port });
});

test.each([
	[{ host: 'db.invalid' }, true],
	[{ host: '10.0.0.1', skipVerification: true }, true],
	[{ host: 'localhost.invalid' }, true],
	[{ host: 'localhost:443' }, true],
	[{ host: 'localhost', caCertificate: authority.cert }, true],
	[{ host: 'localhost', connectThrough: 'socks', proxyHost: 'proxy.invalid' }, true],
	[{ host: 'LOCALHOST' }, undefined],
	[{ host: '127.0.0.2' }, undefined],
	[{ host: '[::1]:39041' }, undefined],
])('TLS Automatic is on and verified, except to localhost (%#)', (fields, verify) => {
	expect(parse(fields).tls?.verify).toBe(verify);
});

test('TLS can be switched off, or given an authority', () => {
	expect(parse({ port: 443, tls: 'off' }).tls).toBeUndefined();
	expect(parse({ tls: 'on', caCertificate: authority.cert.replaceAll('\n', '\\n') }).tls).toEqual({
		verify: true,
		publicRoots: false,
		ca: authority.cert,
	});
});

describe('a service key', () => {
	const key = { host: 'k.invalid', port: '30015', user: 'RT', password: 'p', schema: 'HDI' };
	const credentials = { ...key, url: 'jdbc:sap://k.invalid:30015?encrypt=true' };

	test.each([
		JSON.stringify(credentials),
		`Getting key k for service instance db...\n\n${JSON.stringify({ credentials }, null, 2)}`,
		JSON.stringify({ hana: [{ credentials }] }),
		credentials,
	])('is read in the form %#', (serviceKey) => {
		expect(parse({ authentication: 'serviceKey', serviceKey })).toMatchObject({
			host: 'k.invalid',
			schema: 'HDI',
			signIn: { user: 'RT', password: 'p' },
			tls: { verify: true },
		});
	});
});

const x509 = { authentication: 'x509', clientCertificate: authority.issue().cert };

test.each([
	[{ host: ' ' }, 'has no Host'],
	[{ password: '' }, 'has no Password'],
	[{ host: 'hana://me:hunter2@db.invalid' }, 'Host is not a host name'],
	[{ host: 'a.invalid;b.invalid' }, 'Host is not a host name'],
	[{ host: 'db.invalid:70000' }, 'The port in Host must be'],
	[{ connectTimeout: 301 }, 'from 1 to 300'],
	[{ retries: 11 }, 'from 0 to 10'],
	[{ retryDelay: 61 }, 'from 0 to 60'],
	[{ retryMultiplier: 0.5 }, 'from 1 to 10'],
	[{ maxOpen: 0 }, 'from 1 to 1000'],
	[{ maxIdle: 101 }, 'from 0 to 100'],
	[{ maxLifetime: 86_401 }, 'from 0 to 86400'],
	[{ maxIdleTime: -1 }, 'from 0 to 86400'],
	[{ readOnly: 'yes' }, 'readOnly must be one of false, true'],
	[{ driver: 'odbc' }, 'driver must be one of hdb, hanaClient'],
	[{ sapClient: '1000' }, 'three digits'],
	[{ labels: 'A=1\n'.repeat(11) }, 'at most 10'],
	[{ labels: '__proto__=x' }, 'is not NAME=value'],
	[{ labels: 'client=200' }, 'cannot be named client'],
	[{ tls: 'on', caCertificate: '/etc/ssl/ca.pem' }, 'CA Certificate is not a PEM certificate'],
	[{ tls: 'on', caCertificate: authority.cert.replace(/\n.*\n/, '\n') }, 'not a PEM certificate'],
	[{ authentication: 'serviceKey', serviceKey: '{"password": hunter2}' }, 'not valid JSON'],
	[{ authentication: 'serviceKey', serviceKey: '{"host":"h","port":443}' }, 'no user, password'],
	[{ authentication: 'jwt', jwt: 'hunter2' }, 'not a JSON Web Token'],
	[{ authentication: 'saml', samlAssertion: 'hunter2' }, 'neither XML nor base64'],
	[{ authentication: 'oauth2', tokenUrl: 'http://provider.invalid' }, 'must be an https://'],
	[{ ...x509, clientKey: 'hunter2' }, 'Client Key could not be read'],
	[{ ...x509, clientKey: authority.issue().key }, 'does not belong to'],
	[{ authentication: 'kerberos' }, 'needs the native driver'],
	[{ connectThrough: 'socks' }, 'has no Proxy Host'],
])('bad settings %# are refused without repeating a secret', (fields, message) => {
	expect(() => parse(fields)).toThrow(message);
	expect(() => parse(fields)).not.toThrow('hunter2');
});

test('where the native driver is not installed, the error says how to add it', () => {
	expect(() => loadHanaClient(join(tmpdir(), 'elsewhere', 'index.js'))).toThrow(
		expect.objectContaining({
			message: 'The native driver @sap/hana-client is not installed',
			hint: expect.stringContaining('npm install @sap/hana-client'),
		}),
	);
});
