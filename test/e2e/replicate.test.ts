import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Client } from 'pg';

import { phaseOf } from '../../core/pipeline/position';
import mirror from '../../examples/mirror-orders-to-postgres.json';
import { createPostgres, useHana } from '../fixtures/hana';
import { startRelay } from '../fixtures/network';
import { until } from '../fixtures/until';
import { startN8n } from './realN8n';

jest.setTimeout(900_000);

const ROWS = 3000;
const PATIENCE_MS = 240_000;
const COPY_LISTS = "SELECT FROM pg_tables WHERE tablename LIKE 'n8n_replicate_copy%'";
const hana = useHana();
let n8n;
let postgres;
let relay;

beforeAll(async () => {
	postgres = await createPostgres();
	relay = await startRelay(postgres.credential);
	n8n = await startN8n();
});
afterAll(async () => {
	await relay?.close();
	await n8n?.close();
	await postgres?.close();
});

const STATEMENTS = [
	(id, n) => `UPDATE ORDERS SET AMOUNT = AMOUNT + 0.01, NOTE = 'ü😀 ${n}' WHERE ID = ${id}`,
	(id) => `UPDATE ORDERS SET NOTE = NULL WHERE ID BETWEEN ${id} AND ${id + 3}`,
	(id) => `DELETE FROM ORDERS WHERE ID = ${id}`,
	(id, n) => `UPSERT ORDERS VALUES (${id}, ${n}.25, 'new') WITH PRIMARY KEY`,
	(id) => `UPDATE ORDERS SET ID = ID + 1 WHERE ID BETWEEN ${id} AND ${id + 2}`,
];
/** Writers that collide get a duplicate key or a deadlock, and go on. */
const COLLISIONS = [301, 133];

/** Transactions of three statements, some slow to commit and some rolled back. Gives the commits. */
async function write(seed, signal) {
	const connection = await hana.connect();
	const statement = fc.tuple(fc.constantFrom(...STATEMENTS), fc.noBias(fc.nat(ROWS)));
	const plans = fc.sample(fc.tuple(statement, statement, statement), { seed, numRuns: 1000 });
	let commits = 0;
	for (let n = 0; !signal.aborted; n++) {
		await connection.begin();
		const done = await (async () => {
			for (const [sql, id] of plans[n % plans.length]) await connection.sql(sql(id, n));
			return true;
		})().catch((error) => {
			if (!COLLISIONS.includes(error.code)) throw error;
		});
		await sleep(n % 20 === seed ? 2000 : 100);
		if (!done || n % 7 === 0) await connection.rollback();
		else commits += await connection.commit().then(() => 1);
	}
	return commits;
}

/** Waits until the ledger has moved that many times. */
async function pagesApplied(count) {
	const versions = new Set();
	await until(async () => {
		const rows = await postgres
			.sql('SELECT last_position FROM n8n_replicate_ledger WHERE last_position IS NOT NULL')
			.catch(() => []);
		for (const row of rows) versions.add(row.last_position);
		return versions.size > count;
	}, PATIENCE_MS);
}

/** Stops a run inside its transaction, with the ledger row locked, and strikes there. */
async function inMidPage(strike) {
	const holder = await createHolder();
	const waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'orders'::regclass";
	await until(async () => (await postgres.sql(waiting)).length > 0, PATIENCE_MS);
	await strike();
	await holder.end();
}

async function createHolder() {
	const holder = new Client(postgres.credential);
	await holder.connect();
	await holder.query('BEGIN; LOCK TABLE orders IN SHARE MODE');
	return holder;
}

async function kill() {
	await n8n.server.main.stop('SIGKILL');
}

/** Lasts until Replicate has tried to connect and been refused. */
async function cutOff() {
	const { accepted } = relay;
	relay.refusing = true;
	relay.cutAll();
	await until(() => relay.accepted > accepted, PATIENCE_MS);
	relay.refusing = false;
}

test('the mirror equals its source after three SIGKILLs and four outages under concurrent writes', async () => {
	await hana.sql(
		'CREATE COLUMN TABLE ORDERS (ID INTEGER PRIMARY KEY, AMOUNT DECIMAL(25,2), NOTE NVARCHAR(20))',
	);
	const rows = Array.from({ length: ROWS }, (_, id) => [
		id,
		`1234567890123456789${id}.50`,
		`row ${id}`,
	]);
	await hana.sql('INSERT INTO ORDERS VALUES (?, ?, ?)', rows);
	await n8n.editor.addCredential('sapHanaApi', hana.credential);
	const throughRelay = { ...postgres.credential, host: relay.host, port: relay.port };
	await n8n.editor.addCredential('sapHanaPostgresTargetApi', throughRelay);
	const workflow = structuredClone(mirror);
	workflow.nodes[0].parameters.options = { pageSize: 100 };
	await n8n.editor.publish(await n8n.editor.addWorkflow(workflow));

	const stop = new AbortController();
	const writers = Promise.all([1, 2, 3].map((seed) => write(seed, stop.signal)));
	const phases = [];
	try {
		for (let round = 0; round < 3; round++) {
			await pagesApplied(2);
			await inMidPage(cutOff);
			await pagesApplied(1);
			const [{ last_position }] = await postgres.sql(
				'SELECT last_position FROM n8n_replicate_ledger',
			);
			phases.push(phaseOf(last_position));
			await (round === 1 ? kill() : inMidPage(kill));
			await n8n.server.start();
			if (round === 0)
				await until(async () => !(await postgres.sql(COPY_LISTS)).length, PATIENCE_MS);
		}
		await pagesApplied(1);
		await cutOff();
	} finally {
		stop.abort();
	}
	expect(Math.min(...(await writers))).toBeGreaterThan(20);
	expect(phases).toEqual(['snapshot', 'changes', 'changes']);

	// Logged after every writer has ended, so it arrives last.
	await hana.sql("INSERT INTO ORDERS VALUES (-1, 0, 'end')");
	await until(
		async () => (await postgres.sql('SELECT FROM orders WHERE id = -1')).length,
		PATIENCE_MS,
	);
	const source = await hana.sql(
		'SELECT ID, TO_NVARCHAR(AMOUNT) AS AMOUNT, NOTE FROM ORDERS ORDER BY ID',
	);
	const target = await postgres.sql('SELECT id, amount, note FROM orders ORDER BY id');
	expect(source.length).toBeGreaterThan(ROWS / 2);
	expect(target.map(Object.values)).toEqual(source.map(Object.values));
});
