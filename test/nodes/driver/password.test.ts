/** A wrong password never locks the user, and a corrected one takes effect by itself. */
import { closeAllPools } from '../../../core/driver/database';
import { openTriggerDatabase } from '../../../nodes/shared/database';
import { runNode, testCredential } from '../../fixtures/engine';
import { startSim, type Sim } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { ask, databaseFor, failureOf } from './database';

let sim: Sim;
let users = 0;

beforeAll(async () => void (sim = await startSim()));
afterEach(async () => {
	jest.restoreAllMocks();
	await closeAllPools();
});
afterAll(() => sim.close());

const setPassword = (user, password, verb = 'ALTER') =>
	sim.sql(`${verb} USER ${user} PASSWORD "${password}" NO FORCE_FIRST_PASSWORD_CHANGE`);
const signIns = async () => (await sim.received()).signIns.length;

async function newCredential() {
	const user = `USER_${++users}`;
	await setPassword(user, 'First12345', 'CREATE');
	return { ...sim.credential, user, password: 'First12345', schema: '' };
}

const triggerWith = (fields) =>
	openTriggerDatabase({
		getNode: () => ({ credentials: { sapHanaApi: { id: fields.user } } }),
		getCredentials: async () => ({ ...fields }),
	});

test('executions and activations, over any length of time, send a wrong password twice', async () => {
	const credential = { ...(await newCredential()), password: 'Wrong12345' };
	const before = await signIns();
	for (const minutes of [0, 0, 0, 0, 0, 10, 10, 600, 6000]) {
		jest.restoreAllMocks();
		const now = Date.now;
		jest.spyOn(Date, 'now').mockImplementation(() => now() + minutes * 60_000);
		expect((await failureOf(ask(await triggerWith(credential)))).code).toBe(10);
		expect((await signIns()) - before).toBe(minutes === 0 ? 1 : 2);
	}
});

test('a burst after the password was changed in HANA sends it once', async () => {
	const credential = await newCredential();
	const database = databaseFor({ ...credential, maxIdle: 0 });
	await ask(database);
	await setPassword(credential.user, 'Second12345');
	const before = await signIns();
	await Promise.all(Array.from({ length: 8 }, () => failureOf(ask(database))));
	expect((await signIns()) - before).toBe(1);
});

test('a test of the credential that passes lets runs sign in again', async () => {
	const credential = { ...(await newCredential()), password: 'Second12345' };
	const query = () =>
		runNode({
			type: 'sapHanaQuery',
			parameters: { sql: 'SELECT 1 AS N FROM DUMMY' },
			credentials: { sapHanaApi: credential },
		});
	expect((await query()).error.description).toContain('test the credential');
	await setPassword(credential.user, 'Second12345');
	expect((await query()).error.message).toContain('HANA error 10');
	expect((await testCredential('sapHanaQuery', 'sapHanaApi', credential)).status).toBe('OK');
	expect((await query()).error).toBeUndefined();
});

describe("a trigger's database", () => {
	test('takes up an edited password', async () => {
		const credential = await newCredential();
		const database = await triggerWith(credential);
		await setPassword(credential.user, 'Second12345');
		expect((await failureOf(database.openSession())).code).toBe(10);
		credential.password = 'Second12345';
		expect(await ask(database)).toBe(credential.user);
	});

	test('ends its sessions when the credential names another server', async () => {
		const credential = await newCredential();
		const database = await triggerWith(credential);
		const session = await database.openSession();
		Object.assign(credential, { retries: 1 });
		await ask(database);
		expect(session.alive).toBe(true);
		const relay = await startRelay(sim.credential);
		credential.port = relay.port;
		await ask(database);
		expect([session.alive, relay.accepted]).toEqual([false, 1]);
		await relay.close();
	});

	test('refuses another SAP client', async () => {
		const credential = { ...(await newCredential()), sapClient: '100' };
		const database = await triggerWith(credential);
		credential.sapClient = '200';
		expect((await failureOf(ask(database))).hint).toContain('Unpublish');
	});
});
