import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import nock from 'nock';

import { serviceName } from '../../../core/sources/odp/address';
import { ODataClient } from '../../../core/sources/odp/client';
import { readAll, readPage } from '../../../core/sources/odp/pages';
import { directTransport } from '../../../nodes/shared/odpTransport';
import { createAuthority } from '../../fixtures/certificates';
import { callMethod, runNode, testCredential } from '../../fixtures/engine';
import { metadataOf, SERVICE, SET } from '../../fixtures/odp/metadata';
import { sapError, startOdp } from '../../fixtures/odp/server';
import { SOURCE } from '../../fixtures/odp/trigger';
import { helpersOfN8n, testOAuth2Credential } from '../../fixtures/odp/n8n';

const mockWaits = [];
jest.mock('node:timers/promises', () => ({ setTimeout: async (ms) => mockWaits.push(ms) }));

const ORIGIN = 'https://erp.test';
const credential = {
	baseUrl: ORIGIN,
	user: 'EXTRACT',
	password: String(Math.random()),
	client: '100',
};
const gateway = (path) => nock(ORIGIN).get(`/sap/opu/odata/${path}`).query(true);
const page = (results, links = {}) => ({ d: { results, ...links } });
const CATALOG = 'iwfnd/catalogservice;v=2/ServiceCollection';

const clientOf = (system = {}, options = {}) =>
	new ODataClient(
		directTransport({ helpers: helpersOfN8n() }, credential),
		{ ...credential, ...system },
		{ timeoutMs: 30_000, retries: 0, ...options },
	);

beforeAll(() => {
	nock.disableNetConnect();
	nock.enableNetConnect('127.0.0.1');
});
afterEach(() => {
	nock.abortPendingRequests();
	nock.cleanAll();
	mockWaits.length = 0;
});
afterAll(() => nock.restore());

describe('addresses', () => {
	test.each([
		[' zorders_srv ', 'ZORDERS_SRV'],
		['/acme/orders_srv', '/ACME/ORDERS_SRV'],
		['ZORDERS_SRV;v=0002', 'ZORDERS_SRV;v=2'],
		['https://a.test/sap/opu/odata/SAP/ZORDERS_SRV/$metadata?sap-client=1', 'ZORDERS_SRV'],
	])('%s is the service %s', (typed, name) => expect(serviceName(typed)).toBe(name));

	test("keep a proxy's prefix, and carry the client and language", async () => {
		nock(ORIGIN)
			.get('/erp/sap/opu/odata/Set?$format=json&sap-client=001&sap-language=DE')
			.basicAuth({ user: credential.user, pass: credential.password })
			.reply(200, page([{ A: 1 }]));
		const baseUrl = ` ${ORIGIN}/erp/sap/opu/odata/sap/X/ `;
		const client = clientOf({ baseUrl, client: '1', language: 'de' });
		expect(await readAll(client, 'Set')).toEqual([{ A: 1 }]);
	});

	test.each([
		[{ baseUrl: 'erp.test:44300' }, 'must start with https://'],
		[{ baseUrl: 'https://me:word@erp.test' }, 'no user or password'],
		[{ client: '100&x=1' }, 'must be three digits'],
		[{ language: 'German' }, 'such as EN or DE'],
	])('%j is refused', (system, message) => expect(() => clientOf(system)).toThrow(message));

	test.each([
		'http://internal.test:8000/sap/opu/odata/Set?$skiptoken=a%2Bb',
		'//other.test/elsewhere?$skiptoken=a%2Bb&sap-client=100',
		'Set?$format=json?$skiptoken=a%2Bb',
	])('the link %s is followed on the configured origin', async (link) => {
		gateway('Set').reply(200, page([{ A: 1 }], { __next: link }));
		nock(ORIGIN)
			.get('/sap/opu/odata/Set')
			.query({ $skiptoken: 'a+b', $format: 'json', 'sap-client': '100' })
			.reply(200, page([{ A: 2 }]));
		expect(await readAll(clientOf(), 'Set')).toEqual([{ A: 1 }, { A: 2 }]);
	});

	test.each([
		{ __delta: "Set?!deltatoken='D1_2'" },
		{ __delta: 'Set?$format=json&%21deltatoken=%27D1_2%27' },
		{ __delta: "DeltaLinksOfSet('D1_2')/ChangesAfter" },
		{ __next: 'Set?!deltatoken=D1_2' },
	])('%j gives the token', async (links) => {
		gateway('Set').reply(200, page([], links));
		expect(await readPage(clientOf(), 'Set', [])).toEqual({ entries: [], token: 'D1_2' });
	});

	test('a redirect is not followed', async () => {
		gateway('Set').reply(302, '', { Location: 'https://other.test/' });
		const other = nock('https://other.test').get('/').reply(200, page([]));
		await expect(readAll(clientOf(), 'Set')).rejects.toThrow('HTTP 302');
		expect(other.isDone()).toBe(false);
	});
});

describe('replies', () => {
	const failureOf = async (client = clientOf()) =>
		await readAll(client, 'Set').catch((error) => error);

	test('429 and 5xx are tried again after a growing wait, or the one that SAP asks for', async () => {
		gateway('Set').reply(500);
		gateway('Set').reply(429, '', { 'Retry-After': '90' });
		gateway('Set').reply(502);
		gateway('Set').reply(200, page([]));
		expect(await readAll(clientOf({}, { retries: 3 }), 'Set')).toEqual([]);
		expect(mockWaits).toEqual([1000, 90_000, 4000]);
	});

	test.each([
		[403, sapError(403, '/IWFND/MED/170', 'Kein Service').body, '(/IWFND/MED/170: Kein Service)'],
		[400, '<error><code>005056</code><message xml:lang="en">No</message></error>', '(005056: No)'],
		[401, '<html><title>Logon failed</title><input value="hidden">', 'titled "Logon failed")'],
		[200, '<!DOCTYPE html><html><body>Sign in</body></html>', 'it is an HTML page'],
		[200, '{"d":{"results":[{"A":', 'cut short'],
		[200, { value: [] }, 'not OData v2 JSON'],
		[200, { d: { results: [null] } }, 'no list of rows'],
		[200, page([], { __next: {} }), 'is not text'],
		[200, page([], { __next: 'Set' }), 'names no page'],
		[200, Buffer.from('{"d":{"results":[{"A":"ä"}]}}', 'latin1'), 'not UTF-8'],
	])('%d is explained and not tried again (%#)', async (status, body, message) => {
		gateway('Set').reply(status, body);
		const failure = await failureOf(clientOf({}, { retries: 3 }));
		expect(failure.message).toContain(message);
		expect(failure.message).not.toContain('hidden');
		expect(mockWaits).toEqual([]);
	});

	test('pages that go round in a circle are refused', async () => {
		gateway('Set')
			.twice()
			.reply(200, page([], { __next: 'Set?$skiptoken=1' }));
		expect((await failureOf()).message).toContain('already sent');
	});

	test('an oversized one is refused', async () => {
		const megabyte = Buffer.alloc(2 ** 20, ' ');
		gateway('Set').reply(200, () => Readable.from(Array(65).fill(megabyte)));
		expect(await failureOf()).toMatchObject({
			message: "SAP's reply is larger than 64 MB",
			hint: expect.stringContaining('Page Size'),
		});
	});

	test('one that stalls half-way times out', async () => {
		const body = new Readable({ read() {} });
		body.push('{"d":');
		gateway('Set').reply(200, () => body);
		const failure = await failureOf(clientOf({}, { timeoutMs: 200 }));
		expect(failure.message).toBe(`${ORIGIN} did not answer within 0.2 s`);
	});

	test('a network error names the origin and holds no secret', async () => {
		gateway('Set').replyWithError(new Error('read ECONNRESET'));
		const failure = await failureOf();
		expect(failure.message).toBe(`The request to ${ORIGIN} failed: read ECONNRESET`);
		expect(inspect(failure, { depth: null })).not.toContain(credential.password);
	});
});

describe('pickers', () => {
	const node = {
		type: 'sapOdpTrigger',
		parameters: SOURCE,
		credentials: { sapOdpApi: credential },
	};

	test('list the services of every page of the catalogue', async () => {
		const service = (path, Description) => ({
			ServiceUrl: `http://internal.test${path}`,
			Description,
		});
		const first = [service('/sap/opu/odata/sap/ZB_SRV', 'Orders'), service('/sap/opu/sdata/OLD')];
		gateway(CATALOG).reply(200, page(first, { __next: '?$skiptoken=2' }));
		gateway(CATALOG).reply(
			200,
			page([service('/sap/opu/odata/ACME/ORDERS;v=0002'), service('/sap/opu/odata/sap/ZC')]),
		);
		const { results } = await callMethod(
			{ ...node, parameters: {} },
			'listSearch.searchServices',
			'order',
		);
		expect(results).toEqual([
			{ name: '/ACME/ORDERS;v=2', value: '/ACME/ORDERS;v=2' },
			{ name: 'ZB_SRV (Orders)', value: 'ZB_SRV' },
		]);
	});

	test('list no columns, and give no error, until an entity set is chosen', async () => {
		expect(await callMethod({ ...node, parameters: {} }, 'loadOptions.getColumns')).toEqual([]);
	});

	test('list the entity sets and columns that hold data', async () => {
		const metadata = metadataOf({}, { name: 'AttrOfZC', deltas: false });
		gateway(`sap/${SERVICE}/$metadata`).twice().reply(200, metadata);
		const { results } = await callMethod(node, 'listSearch.searchEntitySets');
		expect(results.map(({ name }) => name)).toEqual([SET, 'AttrOfZC (full loads only)']);
		const columns = await callMethod(node, 'loadOptions.getColumns');
		expect(columns.map(({ name }) => name)).toEqual([
			'ID (Order & Item)',
			'PLANT',
			'AMOUNT',
			'DUE',
		]);
	});
});

describe('signing in', () => {
	const authority = createAuthority();
	const press = async (data) => await testCredential('sapOdpTrigger', 'sapOdpApi', data);
	const status = async (credentials, parameters = {}) =>
		await runNode({ type: 'sapOdpAdmin', parameters: { ...SOURCE, ...parameters }, credentials });
	let sap;
	beforeAll(async () => {
		const tls = { ca: authority.cert, requestCert: true, rejectUnauthorized: false };
		sap = await startOdp({ ...authority.issue(), ...tls });
	});
	afterAll(async () => await sap.close());

	test('with a password, to a server of a private CA', async () => {
		const trusting = { ...sap.credential, caCertificate: authority.cert };
		expect((await press(trusting)).status).toBe('OK');
		expect((await press({ ...trusting, password: '' })).message).toMatch(
			/HTTP 401.*sign-in details/,
		);
		expect((await press(sap.credential)).message).toMatch(/certificate.*CA Certificate/);
		expect((await status({ sapOdpApi: trusting })).items).toMatchObject([{ subscribed: false }]);
	});

	test('with a client certificate that was pasted into one line', async () => {
		const { cert, key } = authority.issue({ commonName: 'EXTRACT' });
		const data = {
			...sap.credential,
			signIn: 'certificate',
			caCertificate: authority.cert,
			clientCertificate: cert.replaceAll('\n', ' '),
			privateKey: key.replaceAll('\n', ' '),
		};
		expect((await press(data)).status).toBe('OK');
		expect((await status({ sapOdpApi: data })).items).toHaveLength(1);
		expect(sap.requests.at(-1).headers.authorization).toBeUndefined();
		expect((await press({ ...data, baseUrl: 'http://erp.test' })).message).toContain('https://');
	});

	describe('with OAuth2', () => {
		const oAuth2 = {
			baseUrl: `${ORIGIN}/`,
			client: '1',
			grantType: 'authorizationCode',
			clientId: 'N8N',
			clientSecret: credential.password,
			accessTokenUrl: `${ORIGIN}/sap/bc/sec/oauth2/token`,
			oauthTokenData: { access_token: 'old', refresh_token: 'again' },
		};
		const metadata = (token) =>
			gateway(`sap/${SERVICE}/$metadata`).matchHeader('authorization', `Bearer ${token}`);
		const renewal = () => nock(ORIGIN).post('/sap/bc/sec/oauth2/token', /refresh_token=again/);
		const run = async () =>
			await status(
				{ sapOdpOAuth2Api: structuredClone(oAuth2) },
				{ authentication: 'sapOdpOAuth2Api' },
			);

		test('an expired token is renewed', async () => {
			metadata('old').reply(401);
			renewal().reply(200, { access_token: 'new' });
			metadata('new').reply(200, metadataOf({ deltas: false }));
			expect((await run()).items).toMatchObject([{ deliversChanges: false }]);
		});

		test('a token that is still refused is not tried again', async () => {
			metadata('old').reply(401);
			renewal().reply(200, { access_token: 'new' });
			metadata('new').reply(401);
			expect((await run()).error.message).toBe('Authorization failed: SAP answered HTTP 401');
		});

		test('a revoked grant says to connect again', async () => {
			metadata('old').reply(401);
			renewal().reply(400, { error: 'invalid_grant' });
			expect((await run()).error.message).toMatch(/reconnect/i);
			expect(mockWaits).toEqual([]);
		});

		test('a private CA is trusted by its certificate, or by ignoring SSL issues', async () => {
			const oauthTokenData = { access_token: sap.bearer, token_type: 'Bearer' };
			const untrusting = { ...oAuth2, ...sap.credential, oauthTokenData };
			const parameters = { authentication: 'sapOdpOAuth2Api' };
			const caCertificate = authority.cert.replaceAll('\n', ' ');
			for (const trust of [{ caCertificate }, { ignoreSSLIssues: true }]) {
				const data = { ...untrusting, ...trust };
				expect((await status({ sapOdpOAuth2Api: data }, parameters)).items).toHaveLength(1);
				expect(await testOAuth2Credential(data)).toHaveProperty('d.results');
			}
			const { error } = await status({ sapOdpOAuth2Api: untrusting }, parameters);
			expect(error.description).toContain('CA Certificate');
			expect(await testOAuth2Credential(untrusting)).not.toHaveProperty('d');
		});

		test('the test button reads the catalogue', async () => {
			nock(ORIGIN)
				.get(`/sap/opu/odata/${CATALOG}`)
				.query({ $top: 1, $format: 'json', 'sap-client': '001' })
				.matchHeader('authorization', 'Bearer old')
				.reply(200, page([]));
			const connected = {
				...oAuth2,
				oauthTokenData: { access_token: 'old', token_type: 'Bearer' },
			};
			expect(await testOAuth2Credential(connected)).toEqual(page([]));
		});
	});
});
