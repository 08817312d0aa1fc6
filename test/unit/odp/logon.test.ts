/** What the client does over many requests: its session, a wrong password, and silence. */
import { Readable } from 'node:stream';

import { ODataClient } from '../../../core/sources/odp/client';
import { readEntitySets } from '../../../core/sources/odp/metadata';
import { readAll } from '../../../core/sources/odp/pages';
import { openOdp } from '../../../nodes/shared/odp';
import { testCredential } from '../../fixtures/engine';
import { SERVICE, SET } from '../../fixtures/odp/metadata';
import { helpersOfN8n } from '../../fixtures/odp/n8n';
import { startOdp } from '../../fixtures/odp/server';
import { until } from '../../fixtures/until';

const PATH = `sap/${SERVICE}/${SET}`;
const never = new Promise(() => undefined);
let sap;

beforeEach(async () => void (sap = await startOdp()));
afterEach(async () => {
	jest.restoreAllMocks();
	await sap.close();
});

const triggerWith = (credential) => ({
	helpers: helpersOfN8n(),
	getCredentials: async () => ({ ...credential }),
});
const clientOf = (trigger = triggerWith(sap.credential), options = {}) =>
	openOdp(trigger, 'sapOdpApi', { timeoutMs: 60_000, retries: 0, ...options });
const poll = async (trigger) => await readEntitySets(await clientOf(trigger), SERVICE);
const withPassword = () => sap.requests.filter(({ headers }) => headers.authorization);
const testOf = async (credential) => await testCredential('sapOdpAdmin', 'sapOdpApi', credential);
const allRefused = async (requests) =>
	await Promise.all(requests.map((request) => expect(request).rejects.toThrow('HTTP 401')));

function changePasswordInSap() {
	sap.credential.password = 'changed';
	sap.sessions.clear();
	sap.requests.length = 0;
}

describe('the security session', () => {
	test('is one for each trigger, over all its polls', async () => {
		for (const trigger of [triggerWith(sap.credential), triggerWith(sap.credential)]) {
			for (let polls = 0; polls < 3; polls++) await poll(trigger);
		}
		expect(sap.sessions.size).toBe(2);
	});

	test('is dropped on 401, and the request is sent again without it', async () => {
		const trigger = triggerWith(sap.credential);
		await poll(trigger);
		for (let ends = 0; ends < 3; ends++) {
			const [ended] = sap.sessions;
			sap.sessions.clear();
			sap.intercept = ({ headers }) =>
				headers.cookie?.includes(ended) ? { status: 401 } : undefined;
			await poll(trigger);
			expect(sap.requests.at(-1).headers.cookie).toBeUndefined();
		}
	});

	test.each([
		['a redirect', { status: 302, headers: { Location: '/sign-in' } }],
		['a sign-in page', { body: '<html><title>Logon</title></html>' }],
	])('is opened again where single sign-on answers its end with %s', async (_, reply) => {
		const trigger = triggerWith(sap.credential);
		await poll(trigger);
		sap.sessions.clear();
		sap.intercept = ({ headers }) => (headers.authorization ? undefined : reply);
		expect(await poll(trigger)).toHaveLength(1);
		expect(sap.sessions.size).toBe(1);
	});

	test('outlasts a refusal that is not about the sign-in', async () => {
		const trigger = triggerWith(sap.credential);
		await poll(trigger);
		await expect(readAll(await clientOf(trigger), `${PATH}X`)).rejects.toThrow('HTTP 403');
		await poll(trigger);
		expect(sap.sessions.size).toBe(1);
	});

	test('is not carried over to an edited credential', async () => {
		const credential = { ...sap.credential };
		const trigger = triggerWith(credential);
		await poll(trigger);
		credential.user = 'OTHER';
		await expect(poll(trigger)).rejects.toThrow('HTTP 401');
		expect(sap.requests.at(-1).headers.cookie).toBeUndefined();
	});
});

describe('a wrong password', () => {
	test('is sent twice, whatever the number of triggers and polls, until it is edited', async () => {
		const credential = { ...sap.credential, password: 'wrong' };
		const triggers = [1, 2, 3].map(() => triggerWith(credential));
		for (const hours of [0, 0, 1, 2, 3]) {
			jest.restoreAllMocks();
			const now = Date.now;
			jest.spyOn(Date, 'now').mockImplementation(() => now() + hours * 3_600_000);
			await Promise.all(
				triggers.map((trigger) => expect(poll(trigger)).rejects.toThrow('HTTP 401')),
			);
		}
		expect(sap.requests).toHaveLength(2);
		credential.password = sap.credential.password;
		expect(await poll(triggers[0])).toHaveLength(1);
	});

	test('is held back after a change in SAP, until a test has passed', async () => {
		const credential = { ...sap.credential };
		const trigger = triggerWith(credential);
		await poll(trigger);
		changePasswordInSap();
		for (let polls = 0; polls < 3; polls++) await expect(poll(trigger)).rejects.toThrow('HTTP 401');
		expect(withPassword()).toHaveLength(1);
		sap.credential.password = credential.password;
		expect((await testOf(credential)).status).toBe('OK');
		expect(await poll(trigger)).toHaveLength(1);
	});

	test.each([
		['whose sessions end together', undefined],
		['to which SAP gives no session', () => ({ body: sap.metadata })],
	])('is sent once by triggers %s', async (_, intercept) => {
		const triggers = [1, 2, 3, 4].map(() => triggerWith({ ...sap.credential }));
		sap.intercept = intercept;
		await Promise.all(triggers.map(poll));
		sap.intercept = undefined;
		changePasswordInSap();
		await allRefused(triggers.map(poll));
		expect(withPassword()).toHaveLength(1);
	});

	test('is sent once by partitions whose session ends in the middle of a poll', async () => {
		const client = await clientOf(triggerWith({ ...sap.credential }));
		await readEntitySets(client, SERVICE);
		changePasswordInSap();
		await allRefused([1, 2, 3, 4].map(() => readAll(client, PATH)));
		expect(withPassword()).toHaveLength(1);
	});
});

test.each([
	['a session', { 'Set-Cookie': 'SAP_SESSIONID_ERP_100=1; path=/' }],
	['no session', {}],
])('a long extraction with %s holds up no other trigger', async (_, headers) => {
	let finish;
	const extracted = new Promise((resolve) => (finish = resolve));
	sap.intercept = ({ member }) => (member === SET ? extracted : { headers, body: sap.metadata });
	const client = await clientOf();
	await readEntitySets(client, SERVICE);
	const rows = readAll(client, PATH);
	await until(() => sap.requests.length === 2);
	expect(await poll(triggerWith(sap.credential))).toHaveLength(1);
	finish({ body: { d: { results: [] } } });
	expect(await rows).toEqual([]);
});

describe('silence', () => {
	const SILENT = { message: expect.stringContaining('fell silent'), temporary: true };
	const isPing = ({ member }) => member === '/sap/public/ping';

	test('of the whole system is an outage', async () => {
		sap.intercept = () => never;
		await expect(readAll(await clientOf(undefined, { quietMs: 50 }), PATH)).rejects.toMatchObject(
			SILENT,
		);
	});

	test('in the middle of a reply, or over $metadata, is one even if SAP answers others', async () => {
		const client = await clientOf(undefined, { quietMs: 50 });
		sap.intercept = (request) => (isPing(request) ? undefined : 'stall');
		await expect(readAll(client, PATH)).rejects.toMatchObject(SILENT);
		sap.intercept = (request) => (isPing(request) ? undefined : never);
		await expect(readEntitySets(client, SERVICE)).rejects.toMatchObject(SILENT);
	});

	test('during a long extraction is none, while SAP answers others', async () => {
		sap.intercept = async (request) => {
			if (!isPing(request)) await until(() => sap.requests.filter(isPing).length > 1);
		};
		expect(await readAll(await clientOf(undefined, { quietMs: 600 }), PATH)).toEqual([]);
		expect(withPassword().filter(isPing)).toEqual([]);
	});
});

describe('empty pages', () => {
	function clientWith(rowsOn, lastPage) {
		let page = 0;
		const transport = async () => {
			const d = {
				results: rowsOn(++page),
				__next: page < lastPage ? `Set?$skiptoken=${page}` : null,
			};
			return {
				status: 200,
				headers: {},
				body: Readable.from([Buffer.from(JSON.stringify({ d }))]),
			};
		};
		return new ODataClient(transport, sap.credential, { timeoutMs: 60_000, retries: 0 });
	}

	test('without end are reported', async () => {
		await expect(
			readAll(
				clientWith(() => [], Infinity),
				'Set',
			),
		).rejects.toThrow('200 pages in a row');
	});

	test('between rows are read', async () => {
		const client = clientWith((page) => (page % 150 ? [] : [{ page }]), 450);
		expect(await readAll(client, 'Set')).toHaveLength(3);
	});
});
