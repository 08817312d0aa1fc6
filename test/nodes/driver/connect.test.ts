/** Getting a session from a stand-in that is told to behave in each way a real system can. */
import { closeAllPools } from '../../../core/driver/database';
import { createAuthority } from '../../fixtures/certificates';
import { DRIVERS, startSim, type Sim } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { until } from '../../fixtures/until';
import { ask, databaseFor, failureOf, scalar } from './database';
import { startListener } from './gateways';

const authority = createAuthority();
// The native driver looks for an IP address only in the common name.
const identity = authority.issue({ commonName: '127.0.0.1' });
let sim: Sim;
let closedPort: number;

beforeAll(async () => {
	sim = await startSim();
	await sim.sql('CREATE SCHEMA SALES');
	await sim.sql('CREATE SCHEMA "mixed ""Case"""');
	const listener = await startListener();
	closedPort = listener.port;
	await listener.close();
});
afterEach(async () => {
	await closeAllPools();
	await sim.configure({});
	await until(async () => (await sim.held()).sockets === 0);
});
afterAll(() => sim.close());

/** What the stand-in noted in one of its lists while `work` ran. */
async function noted(list, work) {
	const before = (await sim.received())[list].length;
	await work();
	return (await sim.received())[list].slice(before);
}

describe.each(DRIVERS)('%s', (driver) => {
	const open = (more?) => databaseFor({ ...sim.credential, driver, retryDelay: 0, ...more });
	const refusalOf = (more?) => failureOf(ask(open(more)));
	const signsIn = async (more?) => expect(await ask(open(more))).toBe(sim.credential.user);

	test('a host pasted with its port and spaces works', async () => {
		const { host, port, user } = sim.credential;
		await signsIn({ host: ` ${host}:${port} `, port: closedPort, user: ` ${user.toLowerCase()} ` });
	});

	test('a user whose name is not ASCII signs in', async () => {
		const user = `MÜLLER_${driver.toUpperCase()}`;
		await sim.sql(`CREATE USER ${user} PASSWORD "Pässwort 123" NO FORCE_FIRST_PASSWORD_CHANGE`);
		expect(await ask(open({ user, password: 'Pässwort 123', schema: '' }))).toBe(user);
	});

	test.each([
		[' sales ', 'SALES'],
		['mixed "Case"', 'mixed "Case"'],
		['"mixed ""Case"""', 'mixed "Case"'],
	])('the default schema %s is found', async (schema, found) => {
		expect(await ask(open({ schema }), 'SELECT CURRENT_SCHEMA FROM DUMMY')).toBe(found);
	});

	test('a default schema that does not exist is an error', async () => {
		const hint = expect.stringContaining('Default Schema');
		expect(await refusalOf({ schema: '"sales"' })).toMatchObject({ code: 362, hint });
	});

	test('SAP client, application and labels reach the session', async () => {
		const database = open({ sapClient: 1, applicationName: 'etl', labels: 'team = Einkäufe; a=b' });
		const names = ['CLIENT', 'CDS_CLIENT', 'APPLICATION', 'TEAM'];
		const sql = `SELECT ${names.map((name) => `SESSION_CONTEXT('${name}')`)} FROM DUMMY`;
		const { rows } = await database.withSession((session) => session.query(sql));
		expect(rows).toEqual([['001', '001', 'etl', 'Einkäufe; a=b']]);
	});

	test('a wrong password is tried once, however many ask at once and however often', async () => {
		const user = `WRONG_${driver.toUpperCase()}`;
		await sim.sql(`CREATE USER ${user} PASSWORD "Right12345" NO FORCE_FIRST_PASSWORD_CHANGE`);
		const database = open({ user, password: 'Wrong12345' });
		const signIns = await noted('signIns', async () => {
			const errors = await Promise.all([1, 2, 3, 4].map(() => failureOf(ask(database))));
			errors.push(await failureOf(ask(database)), await failureOf(database.openSession()));
			for (const error of errors) {
				expect(error).toMatchObject({ kind: 'connect', code: 10, temporary: false });
				expect(error.message).toBe('HANA error 10: authentication failed');
				expect(error.hint).toContain('locked');
			}
		});
		expect(signIns).toHaveLength(1);
	});

	test('a user who must change the password is told how to avoid that', async () => {
		const user = `FRESH_${driver.toUpperCase()}`;
		await sim.sql(`CREATE USER ${user} PASSWORD "First12345"`);
		expect(await refusalOf({ user, password: 'First12345', schema: '' })).toMatchObject({
			code: 414,
			hint: expect.stringContaining('NO FORCE_FIRST_PASSWORD_CHANGE'),
		});
	});

	test.each([
		[416, 1, 'RESET CONNECT ATTEMPTS'],
		[1890, 1, 'Cloud instance is stopped'],
		[1033, 1, 'SQL_PORT'],
		[1034, 3, 'Max Open Connections'],
	])('error %d at sign-in gets %d attempts and its fix', async (code, attempts, fix) => {
		await sim.configure({ signInError: { code, message: 'refused' } });
		const expected = { code, temporary: attempts > 1, hint: expect.stringContaining(fix) };
		const refused = async () =>
			expect(await refusalOf({ retries: 2, labels: `CASE=${code}` })).toMatchObject(expected);
		expect(await noted('signIns', refused)).toHaveLength(attempts);
	});

	test('a closed port is named', async () => {
		expect(await refusalOf({ port: closedPort })).toMatchObject({
			kind: 'connect',
			temporary: true,
			message: `Could not connect to SAP HANA at 127.0.0.1:${closedPort}: the connection was refused`,
		});
	});

	test('retries wait longer each time, and go on until the server is back', async () => {
		const relay = await startRelay(sim.credential);
		relay.refusing = true;
		const started = Date.now();
		await refusalOf({ port: relay.port, retries: 2, retryDelay: 0.05, retryMultiplier: 4 });
		expect(Date.now() - started).toBeGreaterThanOrEqual(245);
		expect(relay.accepted).toBe(3);
		const connecting = signsIn({ port: relay.port, retries: 10, retryDelay: 0.05 });
		await until(() => relay.accepted > 3);
		relay.refusing = false;
		await connecting;
		await relay.close();
	});

	test('a silent listener times out, with TLS or without, and its sockets are closed', async () => {
		const silent = await startListener();
		const fields = { port: silent.port, connectTimeout: 1, retries: 0 };
		const errors = await Promise.all(['off', 'on'].map((tls) => refusalOf({ ...fields, tls })));
		for (const error of errors) expect(error.message).toMatch(/the connection timed out \(1 s\)$/);
		await until(() => silent.sockets.size === 0);
		await silent.close();
	});

	test('the timeout covers sign-in', async () => {
		await sim.configure({ handshakeDelayMs: 600 });
		expect((await refusalOf({ connectTimeout: 1, retries: 0 })).message).toContain('timed out');
	});

	test('a stopped execution does not wait for a connection', async () => {
		const silent = await startListener();
		const stop = new AbortController();
		const database = open({ port: silent.port, connectTimeout: 300 });
		const asking = failureOf(ask(database, undefined, { signal: stop.signal }));
		await until(() => silent.sockets.size > 0);
		stop.abort();
		expect((await asking).kind).toBe('cancelled');
		await silent.close();
	});

	test('a socket dropped during TLS points to the allow list and a stopped instance', async () => {
		const gate = await startListener((socket) => socket.once('data', () => socket.destroy()));
		const error = await refusalOf({ port: gate.port, tls: 'on', retries: 0 });
		expect(error.message).toContain('closed the connection before sign-in');
		expect(error.hint).toMatch(/instance is running.*allow list/);
		await gate.close();
	});

	test('a web server in the place of HANA gives an error about the port', async () => {
		const answer = 'HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n';
		const web = await startListener((socket) => socket.once('data', () => socket.end(answer)));
		for (const tls of ['off', 'on']) {
			const error = await refusalOf({ port: web.port, retries: 0, tls });
			expect(error).toMatchObject({ kind: 'connect', hint: expect.stringContaining('SQL port') });
		}
		await web.close();
	});

	test('after a restart the pool serves again, and the interrupted session says it was lost', async () => {
		const database = open();
		const dedicated = await database.openSession();
		await ask(database);
		await sim.restart();
		expect((await failureOf(scalar(dedicated, 'SELECT 1 FROM DUMMY'))).kind).toBe('connectionLost');
		expect(await ask(database)).toBe(sim.credential.user);
		await dedicated.close();
	});

	test('statements are bounded while a session lasts, and dropped with its cursors after', async () => {
		await open().withSession(async (session) => {
			const first = await session.prepare('SELECT 0 FROM DUMMY');
			for (let n = 1; n <= 135; n++) await session.prepare(`SELECT ${n} FROM DUMMY`);
			expect((await sim.held()).statements).toBeLessThan(132);
			expect((await first.execute([])).resultSets[0].rows).toEqual([[0]]);
			const many = await session.prepare('SELECT * FROM SERIES_GENERATE_INTEGER(1, 0, 5000)');
			for await (const chunk of await many.open([])) if (chunk.length > 0) break;
		});
		expect(await sim.held()).toMatchObject({ sessions: 1, statements: 0, cursors: 0 });
	});

	describe('TLS', () => {
		const trusting = { tls: 'on', caCertificate: authority.cert };

		test.each([
			['whole', authority.cert],
			['with spaces for newlines', authority.cert.replaceAll('\n', ' ')],
			[
				'second of two on one line',
				(createAuthority('B').cert + authority.cert).replaceAll('\n', ''),
			],
		])('is really spoken, with the CA %s', async (_, caCertificate) => {
			await sim.configure({ tls: identity });
			const connections = await noted('connections', () => signsIn({ tls: 'on', caCertificate }));
			expect(connections).toMatchObject([{ tls: true }]);
		});

		test('never falls back to plain text', async () => {
			const refused = async () => expect((await refusalOf(trusting)).kind).toBe('connect');
			expect(await noted('signIns', refused)).toEqual([]);
		});

		test('an unknown authority is rejected for good, unless verification is skipped', async () => {
			await sim.configure({ tls: identity });
			expect(await refusalOf({ tls: 'on', retryDelay: 60 })).toMatchObject({
				temporary: false,
				message: expect.stringContaining('certificate was rejected'),
				hint: expect.stringContaining('CA Certificate'),
			});
			await signsIn({ tls: 'on', skipVerification: true });
		});

		test.each([
			[['DNS:db.invalid'], 'is for another name (DNS:db.invalid)'],
			[[], 'has no subject alternative name (CN=db.invalid)'],
		])('a certificate for %j needs the server name', async (altNames, fault) => {
			await sim.configure({ tls: authority.issue({ commonName: 'db.invalid', altNames }) });
			expect(await refusalOf(trusting)).toMatchObject({
				temporary: false,
				message: expect.stringContaining(fault),
				hint: expect.stringContaining('TLS Server Name'),
			});
			const named = () => signsIn({ ...trusting, serverName: 'db.invalid' });
			expect(await noted('connections', named)).toMatchObject([{ serverName: 'db.invalid' }]);
		});

		test('a service key brings address, user, schema and CA', async () => {
			await sim.configure({ tls: identity });
			const key = { ...sim.credential, schema: 'SALES', certificate: authority.cert };
			const serviceKey = JSON.stringify({ credentials: { ...key, port: String(key.port) } });
			const database = databaseFor({ authentication: 'serviceKey', serviceKey, driver });
			expect(await ask(database, 'SELECT CURRENT_SCHEMA FROM DUMMY')).toBe('SALES');
		});
	});

	describe('redirects', () => {
		test('a tenant is reached at the port that the system database names', async () => {
			const tenant = await startRelay(sim.credential);
			await sim.configure({ tenants: { HXE: { host: tenant.host, port: tenant.port } } });
			await signsIn({ database: ' hxe ' });
			expect(tenant.accepted).toBe(1);
			expect((await refusalOf({ database: 'NOPE' })).message).toContain(
				'No running tenant database NOPE',
			);
			await tenant.close();
		});

		test('an internal host name is explained, and Stay on Configured Host ignores it', async () => {
			// The stand-in listens on IPv4 alone, so this address is as good as an internal one.
			const internal = { host: '::1', port: sim.credential.port };
			await sim.configure({ tenants: { HXE: internal } });
			expect(await refusalOf({ database: 'HXE', retries: 0 })).toMatchObject({
				message: expect.stringMatching(/at \[::1\]:\d+, to which 127.0.0.1:\d+ redirected/),
				hint: expect.stringContaining('Stay on Configured Host'),
			});
			await signsIn({ database: 'HXE', stayOnHost: true });
		});

		test("SAP HANA Cloud's redirect is followed, declined, or given up if it leads nowhere", async () => {
			const gateway = await startRelay(sim.credential);
			await sim.configure({ redirect: { host: gateway.host, port: gateway.port } });
			await signsIn();
			expect(gateway.accepted).toBe(1);
			await signsIn({ stayOnHost: true });
			expect(gateway.accepted).toBe(1);
			await gateway.close();
			await signsIn({ retries: 0 });
		});
	});
});

test('an IP address that is only an alternative name needs the server name with the native driver', async () => {
	await sim.configure({ tls: authority.issue() });
	const fields = { ...sim.credential, tls: 'on', caCertificate: authority.cert };
	const native = { ...fields, driver: 'hanaClient' };
	expect((await failureOf(ask(databaseFor(native)))).hint).toContain('TLS Server Name');
	for (const working of [fields, { ...native, serverName: 'localhost' }]) {
		expect(await ask(databaseFor(working))).toBe(sim.credential.user);
	}
});

test('with hdb, a redirect to an address that stays silent is given up in time', async () => {
	const silent = await startListener();
	await sim.configure({ redirect: { host: '127.0.0.1', port: silent.port } });
	expect(await ask(databaseFor({ ...sim.credential, connectTimeout: 3 }))).toBe(
		sim.credential.user,
	);
	await until(() => silent.sockets.size === 0);
	await silent.close();
});

test('a server that cannot prove it knows the password is an error with hdb, not a crash', async () => {
	await sim.configure({ wrongServerProof: true });
	expect(await failureOf(ask(databaseFor(sim.credential)))).toMatchObject({
		temporary: false,
		message: expect.stringContaining("Server couldn't be authenticated"),
	});
});
