/** The credential in real n8n, whose own helpers fetch its tokens and open its tunnels. */
import { createServer } from 'node:http';

import { startSim, type Sim } from '../fixtures/hana';
import { INNER_HOST, sshKey, startHttpProxy } from '../nodes/driver/gateways';
import { startListener, startSshServer } from '../nodes/driver/gateways';
import { issueJwt } from '../sim/signIn/tokens';
import { inARow, START, startN8n } from './realN8n';

const tokenSecret = 'known to provider and database';
let sim: Sim;
let n8n;

beforeAll(async () => {
	[sim, n8n] = await Promise.all([startSim({ databaseName: 'HXE', tokenSecret }), startN8n()]);
}, 600_000);
afterAll(() => Promise.all([n8n?.close(), sim?.close()]));

async function press(more = {}, type = 'sapHanaApi') {
	const credentials = { name: type, type, data: { ...sim.credential, ...more } };
	const { id } = await n8n.editor.call('POST', '/credentials', credentials);
	return await n8n.editor.call('POST', '/credentials/test', {
		credentials: { id, ...credentials },
	});
}

const connected = { status: 'OK', message: expect.stringMatching(/^Connected to database HXE, /) };

test.each(['sapHanaApi', 'sapHanaTargetApi'])('the test button of %s', async (type) => {
	expect(await press({}, type)).toEqual(connected);
	expect(await press({ user: 'NOBODY' }, type)).toEqual({
		status: 'Error',
		message: expect.stringContaining('HANA error 10'),
	});
});

test('Read Only holds in a credential that was saved with a few fields', async () => {
	const fields = {
		...sim.credential,
		driver: 'hdb',
		connectTimeout: 20,
		retries: 0,
		readOnly: true,
	};
	await n8n.editor.addCredential('sapHanaApi', fields);
	const nodes = [
		START,
		{ type: 'sapHanaQuery', parameters: { sql: 'SELECT 1 AS N FROM DUMMY' } },
		{ type: 'sapHanaExecute', parameters: { sql: 'CREATE TABLE T (N INTEGER)' } },
	];
	const run = await n8n.editor.run(await n8n.editor.addWorkflow(inARow('Read Only', nodes)));
	expect(run.items('sapHanaQuery')).toEqual([{ N: 1 }]);
	expect(run.error.message).toContain('Read Only');
});

test('the native driver is not installed with the package, and the error says how to add it', async () => {
	expect((await press({ driver: 'hanaClient' })).message).toContain('npm install @sap/hana-client');
});

test('a token, a proxy and an SSH tunnel', async () => {
	const answer = JSON.stringify({ access_token: issueJwt(tokenSecret, sim.credential.user) });
	const http = createServer((_request, response) => response.end(answer));
	const provider = await startListener((socket) => http.emit('connection', socket));
	const proxy = await startHttpProxy(sim.credential, 'ann:pw');
	const ssh = await startSshServer(sim.credential, { password: 'pw', key: sshKey() });
	const inner = {
		...{ authentication: 'oauth2', clientId: 'n8n', host: INNER_HOST, tls: 'off' },
		...{ tokenUrl: `http://127.0.0.1:${provider.port}/token` },
		...{ proxyHost: `127.0.0.1:${proxy.port}`, proxyUser: 'ann', proxyPassword: 'pw' },
		...{ sshHost: `127.0.0.1:${ssh.port}`, sshUser: 'ann', sshPassword: 'pw' },
	};
	const results = await Promise.all(
		['http', 'ssh'].map((connectThrough) => press({ ...inner, connectThrough })),
	).finally(() => Promise.all([provider.close(), proxy.close(), ssh.close()]));
	expect(results).toEqual([connected, connected]);
});
