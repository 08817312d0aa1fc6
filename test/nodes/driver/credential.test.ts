/** The credential as n8n hands it over: its test button, sign-in methods and ways through. */
import nock from 'nock';
import { createPrivateKey } from 'node:crypto';

import { closeAllPools } from '../../../core/driver/database';
import { createAuthority } from '../../fixtures/certificates';
import { runNode, testCredential } from '../../fixtures/engine';
import { DRIVERS, startSim, type Sim } from '../../fixtures/hana';
import { until } from '../../fixtures/until';
import { issueAssertion, issueJwt } from '../../sim/signIn/tokens';
import { INNER_HOST, sshKey, startHttpProxy, startSocksProxy, startSshServer } from './gateways';

// n8n's SSH client logs the refusals that these tests provoke.
process.env.N8N_LOG_LEVEL = 'silent';

const tokenSecret = 'known to provider and database';
const PROVIDER = 'https://provider.invalid';
const authority = createAuthority();
let sim: Sim;
let user: string;

beforeAll(async () => {
	sim = await startSim({ databaseName: 'SYSTEMDB', version: '2.00.087.00' });
	user = sim.credential.user;
	nock.disableNetConnect();
	nock.enableNetConnect('127.0.0.1');
});
beforeEach(() => sim.configure({ tokenSecret, clientAuthority: authority.cert }));
afterEach(async () => {
	nock.cleanAll();
	if (!nock.isActive()) nock.activate();
	await closeAllPools();
	await until(async () => (await sim.held()).sockets === 0);
});
afterAll(async () => {
	nock.restore();
	await sim.close();
});

const lastSignIn = async () => (await sim.received()).signIns.at(-1);

describe.each(DRIVERS)('%s', (driver) => {
	const fields = (more) => ({ ...sim.credential, driver, ...more });
	const press = (more?) => testCredential('sapHanaQuery', 'sapHanaApi', fields(more));
	async function query(more?) {
		const parameters = { sql: 'SELECT CURRENT_USER AS U FROM DUMMY' };
		const credentials = { sapHanaApi: fields(more) };
		const { items, error } = await runNode({ type: 'sapHanaQuery', parameters, credentials });
		return error ? `${error.message} ${error.description}` : items[0].U;
	}

	test('the test button names what it reached, and warns of the system database', async () => {
		const reached = `Connected to database SYSTEMDB, version 2.00.087.00, as ${user}.`;
		expect(await press()).toEqual({
			status: 'Error',
			message: expect.stringContaining(`${reached} Warning: this is the system database`),
		});
		expect(await press({ database: 'systemdb' })).toEqual({ status: 'OK', message: reached });
	});

	test('it warns when the database is not the tenant named', async () => {
		await sim.configure({ tenants: { HXE: sim.credential } });
		expect((await press({ database: 'hxe' })).message).toContain('this is not the tenant HXE');
	});

	test('it gives the cause and the fix of a failure, and never the password', async () => {
		const { status, message } = await press({ user: 'NOBODY', password: 'Secret12345' });
		expect([status, message]).toEqual([
			'Error',
			expect.stringMatching(/^HANA error 10: .*\. Check/),
		]);
		expect(message).not.toContain('Secret12345');
		expect((await press({ port: 0 })).message).toContain('Port must be a whole number');
	});

	test.each(['SCRAMPBKDF2SHA256', 'SCRAMSHA256', 'LDAP'] as const)(
		'password by %s',
		async (method) => {
			await sim.configure({ passwordMethod: method });
			expect(await query()).toBe(user);
			expect(await lastSignIn()).toEqual({ user, method, succeeded: true });
		},
	);

	test('JWT, also when pasted with Bearer and beside a user left in the form', async () => {
		const jwt = `Bearer ${issueJwt(tokenSecret, user)}\n`;
		expect(await query({ authentication: 'jwt', jwt })).toBe(user);
		expect((await lastSignIn()).method).toBe('JWT');
		const expired = issueJwt(tokenSecret, user, -1);
		expect(await query({ authentication: 'jwt', jwt: expired })).toContain('HANA error 10');
	});

	test.each(['utf8', 'base64'] as const)('SAML assertion as %s', async (encoding) => {
		const samlAssertion = Buffer.from(issueAssertion(tokenSecret, user)).toString(encoding);
		expect(await query({ authentication: 'saml', samlAssertion })).toBe(user);
		expect((await lastSignIn()).method).toBe('SAML');
	});

	test('further SAML connections use the session cookie, where the driver gives it up', async () => {
		const samlAssertion = issueAssertion(tokenSecret, user);
		const saml = { authentication: 'saml', samlAssertion, advanced: true, maxIdle: 0 };
		expect([await query(saml), await query(saml)]).toEqual([user, user]);
		expect((await lastSignIn()).method).toBe(driver === 'hdb' ? 'SessionCookie' : 'SAML');
	});

	test('X.509 with an encrypted key that lost its newlines', async () => {
		const x509 = ({ cert, key }) => ({
			authentication: 'x509',
			clientCertificate: cert,
			clientKey: createPrivateKey(key)
				.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'open' })
				.toString()
				.replaceAll('\n', ' '),
			clientKeyPassphrase: 'open',
		});
		expect(await query(x509(authority.issue({ commonName: user })))).toBe(user);
		expect((await lastSignIn()).method).toBe('X509');
		const stranger = createAuthority('Other').issue({ commonName: user });
		expect(await query(x509(stranger))).toContain('HANA error 10');
	});

	describe('OAuth2', () => {
		// With no idle connections, every query signs in.
		const oauth2 = {
			...{ authentication: 'oauth2', tokenUrl: `${PROVIDER}/token`, scope: 'hana' },
			...{ clientId: 'n8n', clientSecret: 'hush-hush', advanced: true, maxIdle: 0, retryDelay: 0 },
		};
		const expectRequest = () =>
			nock(PROVIDER)
				.post('/token', { grant_type: 'client_credentials', scope: 'hana' })
				.basicAuth({ user: 'n8n', pass: 'hush-hush' });
		const grant = (life, secret = tokenSecret) =>
			expectRequest().reply(200, { access_token: issueJwt(secret, user), expires_in: life });

		test('a token is renewed when it runs out, and until then reused', async () => {
			const requests = [grant(0.001), grant(3600), grant(3600)];
			for (let run = 0; run < 3; run++) expect(await query(oauth2)).toBe(user);
			expect(nock.pendingMocks()).toHaveLength(1);
			expect(requests.map((request) => request.isDone())).toEqual([true, true, false]);
		});

		test('the client ID and secret are form-encoded in the header', async () => {
			nock(PROVIDER)
				.post('/token')
				.basicAuth({ user: 'sb%3An8n', pass: 'a%2Bb+%C3%A4' })
				.reply(200, { access_token: issueJwt(tokenSecret, user) });
			expect(await query({ ...oauth2, clientId: 'sb:n8n', clientSecret: 'a+b ä' })).toBe(user);
		});

		test("a provider user's wrong password is not sent again", async () => {
			const asked = jest.fn(() => [400, { error: 'invalid_grant' }]);
			nock(PROVIDER).post('/token').times(3).reply(asked);
			const owner = { grantType: 'password', providerUser: 'ann', providerPassword: 'no' };
			for (let run = 0; run < 3; run++)
				expect(await query({ ...oauth2, ...owner })).toContain('invalid_grant');
			expect(asked).toHaveBeenCalledTimes(1);
		});

		test('a token that HANA refuses is not kept', async () => {
			grant(3600, 'revoked');
			grant(3600);
			expect(await query(oauth2)).toContain('HANA error 10');
			expect(await query(oauth2)).toBe(user);
		});

		test("the provider's outage is retried, and its refusal is reported without the secret", async () => {
			expectRequest().reply(503, '<html>');
			expectRequest().reply(401, { error: 'invalid_client', error_description: 'Bad secret' });
			const message = await query(oauth2);
			expect(message).toContain('from provider.invalid: HTTP 401, invalid_client, Bad secret');
			expect(message).not.toContain('hush-hush');
		});

		test('the password grant can sign in with the ID token, from the test button too', async () => {
			const client = { client_id: 'n8n', client_secret: 'hush-hush', scope: 'hana' };
			nock(PROVIDER)
				.post('/token', { grant_type: 'password', username: 'ann', password: 'a&b=c', ...client })
				.reply(200, { access_token: 'opaque', id_token: issueJwt(tokenSecret, user) });
			const owner = { grantType: 'password', providerUser: 'ann', providerPassword: 'a&b=c' };
			const result = await press({
				...oauth2,
				...owner,
				tokenField: 'id_token',
				clientSecretIn: 'body',
			});
			expect(result.message).toContain(`as ${user}`);
		});
	});

	describe('through a gateway', () => {
		const inner = { host: INNER_HOST, retries: 0, tls: 'off' };
		const secure = { tls: 'on', caCertificate: authority.cert };
		const identity = authority.issue({ altNames: [`DNS:${INNER_HOST}`] });

		test.each([
			['http', () => startHttpProxy(sim.credential, 'ann:pw')],
			['socks', () => startSocksProxy(sim.credential, 2, 'ann:pw')],
		])('%s proxy', async (connectThrough, start) => {
			// nock cannot pass CONNECT on.
			nock.restore();
			const proxy = await start();
			const account = { proxyUser: 'ann', proxyPassword: 'pw' };
			const route = { ...inner, ...account, connectThrough, proxyHost: `127.0.0.1:${proxy.port}` };
			expect(await query(route)).toBe(user);
			expect(proxy.asked).toEqual([`${INNER_HOST}:${sim.credential.port}`]);
			expect(await query({ ...route, proxyPassword: 'no' })).toContain('proxy refused the sign-in');
			expect(await query({ ...route, port: 1 })).toContain('proxy did not make the connection');
			await sim.configure({ tls: identity });
			expect(await query({ ...route, ...secure })).toBe(user);
			await proxy.close();
		});

		test('TLS Automatic is on and verified, and the error says how to switch it off', async () => {
			nock.restore();
			const proxy = await startSocksProxy(sim.credential, 2, 'ann:pw');
			const route = {
				...{ ...inner, tls: 'auto', connectThrough: 'socks', proxyHost: `127.0.0.1:${proxy.port}` },
				...{ proxyUser: 'ann', proxyPassword: 'pw' },
			};
			const signIns = async () => (await sim.received()).signIns.length;
			const before = await signIns();
			expect(await query(route)).toContain('set TLS to Off');
			await sim.configure({ tls: identity });
			expect(await query(route)).toMatch(/certificate was rejected.*set TLS to Off/s);
			expect(await signIns()).toBe(before);
			expect(await query({ ...route, caCertificate: authority.cert })).toBe(user);
			await proxy.close();
		});

		test("SAP Cloud Connector, with the connectivity service's token and a location", async () => {
			const token = issueJwt('connectivity', 'n8n');
			const location = Buffer.from('plant-1').toString('base64');
			const proxy = await startSocksProxy(sim.credential, 0x80, `${token}:${location}`);
			nock(PROVIDER)
				.post('/oauth/token', {
					grant_type: 'client_credentials',
					client_id: 'a',
					client_secret: 'b',
				})
				.reply(200, { access_token: token });
			const route = {
				...{ connectThrough: 'cloudConnector', proxyHost: '127.0.0.1', proxyPort: proxy.port },
				...{ connectivityTokenUrl: `${PROVIDER}/oauth/token`, locationId: 'plant-1' },
				...{ connectivityClientId: 'a', connectivityClientSecret: 'b' },
			};
			expect(await query({ ...inner, ...route })).toBe(user);
			await proxy.close();
		});

		test('SSH tunnel, by password or key, to a tenant, and with TLS for the real host', async () => {
			const key = sshKey('open');
			const ssh = await startSshServer(sim.credential, { password: 'pw', key, passphrase: 'open' });
			const server = { connectThrough: 'ssh', sshHost: '127.0.0.1', sshPort: ssh.port };
			const route = { ...inner, ...server, sshUser: 'ann', sshPassword: 'pw' };
			expect(await query(route)).toBe(user);
			expect(await query({ ...route, sshPassword: 'no' })).toContain(
				'SSH server refused the sign-in',
			);
			expect(await query({ ...route, port: 1 })).toContain('SSH tunnel could not be opened');

			const tenants = { HXE: { host: INNER_HOST, port: sim.credential.port } };
			await sim.configure({ tls: identity, tenants });
			const byKey = { sshAuthenticateWith: 'privateKey', sshPassphrase: 'open' };
			const sshPrivateKey = key.replaceAll('\n', ' ');
			const result = await press({ ...route, ...secure, ...byKey, sshPrivateKey, database: 'HXE' });
			expect(result.message).toContain(`as ${user}`);
			await ssh.close();
		});
	});
});
