/** Ten minutes of every node at once. Nothing is closed by hand: what is left afterwards has leaked. */
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { named } from '../e2e/realN8n';
import { activate, runNode } from '../fixtures/engine';
import { createPostgres, DRIVERS, openHana } from '../fixtures/hana';
import { startMySql } from '../fixtures/mysql';
import { startOdp } from '../fixtures/odp/server';
import { triggerOn } from '../fixtures/odp/trigger';
import { startS3 } from '../fixtures/s3';
import { liveMegabytes, type Figure } from './measure';

const SOAK_MS = Number(process.env.SOAK_SECONDS ?? 600) * 1000;
const WARM_UP_MS = Math.min(90_000, SOAK_MS);
const ACTIVE_MS = 4000;
/** Past the idle time of the HANA pools, as set below, and of the PostgreSQL pool. */
const REST_MS = 40_000;
const KEYS = 500;
const MIRRORS = [
	['checked', { options: { checkInterval: 3 } }, {}],
	['keyed', { detectBy: 'keyTriggers' }, { history: true }],
	['whole', { deliver: 'transactions' }, {}],
	['cursor', { detectBy: 'column' }, { target: 'mysql', targetSchema: '' }],
	['lake', {}, { target: 's3' }],
];

/** Steps to repeat side by side, on a table of the driver's own. */
async function loadOn(driver, hana, targets, tally) {
	const table = `SOAK_${driver.toUpperCase()}`;
	await hana.sql(
		`CREATE COLUMN TABLE ${table} (ID INTEGER PRIMARY KEY, N INTEGER, CHANGED TIMESTAMP, NOTE NCLOB)`,
	);
	const credentials = {
		sapHanaApi: { ...hana.credential, driver, advanced: true, maxIdleTime: 20 },
	};
	const account = { credentials, credentialId: driver };

	async function run(type, parameters, { items = [{}], fails = false } = {}) {
		const { error } = await runNode({ type, parameters, items, ...account });
		if (Boolean(error) !== fails) throw error ?? new Error(`${parameters.sql} did not fail`);
		tally.executions++;
	}

	async function change(n) {
		const row = (_, at) => ({
			ID: (n * 20 + at) % KEYS,
			N: n,
			CHANGED: new Date().toISOString(),
			NOTE: 'x'.repeat(n % 3000),
		});
		const items = Array.from({ length: 20 }, row);
		await run('sapHanaWrite', { operation: 'upsert', table: named(table) }, { items });
		await run('sapHanaExecute', { sql: `DELETE FROM ${table} WHERE ID = ${n % KEYS}` });
		await sleep(100);
	}

	async function read(n) {
		// A new text each time, which a statement cache must let go of.
		await run(
			'sapHanaQuery',
			{ sql: `SELECT * FROM ${table} WHERE N <> ${n} AND ID < ((id))` },
			{ items: [{ id: 50 }] },
		);
		const file = ['csv', 'xlsx', 'parquet'][n % 3];
		await run('sapHanaQuery', {
			sql: `SELECT ID, N FROM ${table} WHERE ID < 50`,
			options: { file },
		});
		await run('sapHanaQuery', { sql: `SELECT 1 / (N - N) FROM NOWHERE_${n}` }, { fails: true });
		await sleep(100);
	}

	/** Each kind of mirror has a workflow and a target schema of its own, and they take turns. */
	function mirror(n) {
		const [name, { options, ...trigger }, replicate] = MIRRORS[n % MIRRORS.length];
		const tableSettings = { values: [{ table, cursorColumns: ['CHANGED'] }] };
		return activeForAWhile(tally, {
			type: 'sapHanaCdcTrigger',
			workflowId: `${table} ${name}`,
			parameters: {
				...{ tables: [table], runMode: 'fullThenChanges', tableSettings, ...trigger },
				options: { pollInterval: 0.2, ...options },
			},
			...account,
			then: [
				{
					type: 'sapHanaReplicate',
					parameters: { targetSchema: name, ...replicate },
					credentialId: driver,
					credentials: { ...credentials, ...targets },
				},
			],
		});
	}
	return [change, read, mirror];
}

async function activeForAWhile(tally, trigger) {
	const onRun = (events) => void (tally.events += events.length);
	const active = await activate({ ...trigger, keep: false, onRun });
	await sleep(ACTIVE_MS);
	await active.close();
	if (active.failures.length > 0) throw active.failures[0];
	tally.activations++;
}

async function repeat(steps, durationMs) {
	const end = Date.now() + durationMs;
	await Promise.all(
		steps.map(async (step) => {
			for (let n = 0; Date.now() < end; n++) await step(n);
		}),
	);
}

export default async (): Promise<Figure[]> => {
	const [hana, postgres, sap] = await Promise.all([openHana(), createPostgres(), startOdp()]);
	const [mysql, s3] = await Promise.all([startMySql(), startS3()]);
	const targets = {
		sapHanaPostgresTargetApi: postgres.credential,
		sapHanaMySqlTargetApi: mysql.credential,
		sapHanaS3TargetApi: s3.credential,
	};
	const tally = { executions: 0, activations: 0, events: 0 };
	const statements = () =>
		hana.sql('SELECT COUNT(*) AS N FROM SYS.M_PREPARED_STATEMENTS GROUP BY CONNECTION_ID');
	let mostStatements = 0;
	const steps = [
		async () => {
			await activeForAWhile(tally, triggerOn(sap.credential, { runMode: 'fullEveryRun' }));
			sap.requests.length = 0;
		},
		async () => {
			mostStatements = Math.max(mostStatements, ...(await statements()).map(({ N }) => Number(N)));
			await sleep(2000);
		},
	];
	for (const driver of DRIVERS) steps.push(...(await loadOn(driver, hana, targets, tally)));

	async function levelAfter(durationMs) {
		await repeat(steps, durationMs);
		await sleep(REST_MS);
		return {
			'HANA sessions': await hana.sessionCount(),
			'prepared statements': (await statements()).reduce((sum, { N }) => sum + Number(N), 0),
			'file descriptors': readdirSync('/dev/fd').length,
			'timers and handles': process.getActiveResourcesInfo().length,
			'live MB': liveMegabytes(),
		};
	}
	const before = await levelAfter(WARM_UP_MS);
	Object.assign(tally, { executions: 0, activations: 0, events: 0 });
	const after = await levelAfter(SOAK_MS);
	await Promise.all([sap, postgres, mysql, s3].map((server) => server.close())).then(hana.close);

	return [
		{
			name: 'Soak, change events delivered',
			value: tally.events,
			atLeast: 1000,
			detail: `beside ${tally.executions} other executions, over ${tally.activations} activations`,
		},
		{ name: 'Soak, most prepared statements on one session', value: mostStatements, atMost: 128 },
		...Object.keys(before).map((name) => ({
			name: `Soak, growth in ${name}`,
			value: after[name] - before[name],
			atMost: name === 'live MB' ? 5 : 0,
			detail: `${Number(before[name].toFixed(1))} before, ${Number(after[name].toFixed(1))} after`,
		})),
	];
};
