import { Client } from 'pg';

import mirror from '../../examples/mirror-orders-to-postgres.json';
import { freePort, Service } from '../../scripts/n8n/process';
import { createPostgres, useHana } from '../fixtures/hana';
import { until } from '../fixtures/until';
import { expectMainJob } from './mainJob';
import { inARow, startN8n } from './realN8n';

jest.setTimeout(900_000);

const ROWS = 6000;
const PATIENCE_MS = 300_000;
const hana = useHana();
let redis;
let postgres;
let n8n;
let workers;

beforeAll(async () => {
	const port = String(await freePort());
	const flags = ['--port', port, '--bind', '127.0.0.1', '--save', ''];
	redis = new Service('Redis', ['redis-server', ...flags]);
	await redis.until('it to start', () => redis.log.includes('Ready to accept connections'));
	postgres = await createPostgres();
	n8n = await startN8n({
		env: {
			EXECUTIONS_MODE: 'queue',
			OFFLOAD_MANUAL_EXECUTIONS_TO_WORKERS: 'true',
			QUEUE_BULL_REDIS_HOST: '127.0.0.1',
			QUEUE_BULL_REDIS_PORT: port,
			// So that n8n notices a dead worker in half a minute, not in a minute and a half.
			QUEUE_WORKER_LOCK_DURATION: '20000',
			QUEUE_WORKER_LOCK_RENEW_TIME: '4000',
			QUEUE_WORKER_STALLED_INTERVAL: '5000',
		},
	});
	workers = await Promise.all([1, 2].map(() => n8n.server.startWorker('--concurrency=2')));
	await n8n.editor.addCredential('sapHanaApi', hana.credential);
	await n8n.editor.addCredential('sapHanaPostgresTargetApi', postgres.credential);
});
afterAll(async () => {
	await n8n?.close();
	await redis?.stop();
	await postgres?.close();
});

const count = (worker, line) => worker.log.split(line).length - 1;
const finished = (worker) => count(worker, 'Worker finished execution');
const running = (worker) => count(worker, 'Worker started execution') - finished(worker);

/** Holds up every page at the target, so that the worker dies with pages in hand. */
async function killInMidPage(worker) {
	const holder = new Client(postgres.credential);
	await holder.connect();
	try {
		await holder.query('BEGIN; LOCK TABLE orders IN SHARE MODE');
		await until(() => workers.every((one) => running(one) === 2), PATIENCE_MS);
		const { rows } = await holder.query('SELECT count(*)::int AS copied FROM orders');
		await worker.stop('SIGKILL');
		return rows[0].copied;
	} finally {
		await holder.end();
	}
}

test('a partitioned copy spreads over both workers, and killing one loses nothing', async () => {
	await hana.sql('CREATE COLUMN TABLE ORDERS (ID INTEGER PRIMARY KEY, NOTE NVARCHAR(20))');
	const rows = Array.from({ length: ROWS }, (_, id) => [id, `row ${id}`]);
	await hana.sql('INSERT INTO ORDERS VALUES (?, ?)', rows);
	const workflow = structuredClone(mirror);
	Object.assign(workflow.nodes[0].parameters, {
		tableSettings: { values: [{ keyRanges: 4 }] },
		options: { pageSize: 100 },
	});
	const id = await n8n.editor.addWorkflow(workflow);
	await n8n.editor.publish(id);

	await until(() => workers.every((worker) => finished(worker) >= 3), PATIENCE_MS);
	expect(await killInMidPage(workers[0])).toBeLessThan(ROWS);
	await hana.sql("UPDATE ORDERS SET NOTE = 'changed' WHERE MOD(ID, 100) = 0");
	await hana.sql('DELETE FROM ORDERS WHERE MOD(ID, 100) = 1');
	await hana.sql("INSERT INTO ORDERS VALUES (-1, 'end')");

	const mirrored = () => postgres.sql('SELECT id AS "ID", note AS "NOTE" FROM orders ORDER BY id');
	const source = await hana.sql('SELECT * FROM ORDERS ORDER BY ID');
	await until(async () => {
		const [first] = await postgres.sql('SELECT FROM orders WHERE id = -1');
		return first && (await mirrored()).length === source.length;
	}, PATIENCE_MS);
	expect(await mirrored()).toEqual(source);
	const statuses = (await n8n.editor.executions(id)).map(({ status }) => status);
	expect(statuses.filter((status) => status !== 'success').length).toBeGreaterThanOrEqual(2);
	await n8n.editor.unpublish(id);
});

test('the main job runs on a worker', async () => {
	const before = finished(workers[1]);
	await expectMainJob(n8n.editor, 'QUEUED');
	expect(finished(workers[1]) - before).toBeGreaterThan(5);
});

test('a page that Replicate loses under On Error "Continue" is made up for', async () => {
	await hana.sql('CREATE COLUMN TABLE STOCK (ID INTEGER PRIMARY KEY, UNITS INTEGER)');
	await hana.sql('INSERT INTO STOCK VALUES (?, 0)', [[1], [2]]);
	const id = await n8n.editor.addWorkflow(
		inARow('Continue', [
			{ type: 'sapHanaCdcTrigger', parameters: { tables: ['STOCK'], runMode: 'fullThenChanges' } },
			{
				type: 'sapHanaReplicate',
				onError: 'continueRegularOutput',
				credentials: {
					sapHanaApi: 'sapHanaApi',
					sapHanaPostgresTargetApi: 'sapHanaPostgresTargetApi',
				},
			},
			{ type: 'n8n-nodes-base.noOp', name: 'After' },
		]),
	);
	const runsWith = async (op) =>
		(await n8n.editor.executions(id)).filter((run) =>
			run.items('sapHanaCdcTrigger').some((event) => event.op === op),
		);
	const mirrored = async () =>
		(await postgres.sql('SELECT units FROM stock ORDER BY id')).map(({ units }) => units);
	await n8n.editor.publish(id);
	await until(async () => (await runsWith('copyEnd')).length, PATIENCE_MS);

	await postgres.sql('ALTER TABLE stock ADD CONSTRAINT refusing CHECK (units = 0)');
	await hana.sql('UPDATE STOCK SET UNITS = 5 WHERE ID = 1');
	const lost = await until(async () => (await runsWith('update'))[0], PATIENCE_MS);
	expect([lost.status, lost.items('After').length]).toEqual(['success', 1]);
	await postgres.sql('ALTER TABLE stock DROP CONSTRAINT refusing');
	expect(await mirrored()).toEqual([0, 0]);

	await hana.sql('INSERT INTO STOCK VALUES (3, 7)');
	await until(async () => (await runsWith('insert')).length, PATIENCE_MS);
	expect(await mirrored()).toEqual([5, 0, 7]);
	expect(await runsWith('copyStart')).toHaveLength(1);
	await n8n.editor.unpublish(id);
});
