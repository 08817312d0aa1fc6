import { captureId, controlTable, logTable } from '../../../core/sources/log/capture/names';
import { until } from '../../fixtures/until';
import { brief, never, numbered, ORDERS } from '../cdc/harness';
import { useRig } from '../replicate/rig';
import { succeeded, useGroups } from './harness';

const cdc = useGroups();
const { sql, commit } = cdc;
const rig = useRig(cdc.hana, 'postgres');

const start = (tables, more = {}) => cdc.start(tables, { deliver: 'transactions', ...more });
const pair = async (rows = []) => [await cdc.table(ORDERS, rows), await cdc.table(ORDERS, rows)];
const add = (table, id) => `INSERT INTO ${table} VALUES (${id}, 'NEW', 0)`;
const set = (table, id, qty) => `UPDATE ${table} SET QTY = ${qty} WHERE ID = ${id}`;
const keys = (events) => events.map(({ key }) => key?.ID);
const markers = (active, op) =>
	active.events.filter((event) => event.op === op).map(({ table }) => table);

/** Subscribes and unpublishes, so that what follows is a backlog. */
const subscribe = async (tables, more?) => await (await start(tables, more)).close();

async function expectMirrored(tables) {
	for (const table of tables) {
		const rows = (await cdc.rows(table)).map(Object.values);
		const isEqual = async () =>
			JSON.stringify(await rig.rows(table).catch(() => [])) === JSON.stringify(rows);
		await until(isEqual);
	}
}

test('runs hold whole transactions, however others have stamped the logs, and rows are not disturbed', async () => {
	const [a, b] = await pair();
	await subscribe([a, b]);
	await (await cdc.start(b)).close();
	await commit(add(a, 1), add(b, 2), add(b, 3), add(b, 4));
	await commit(add(b, 5), add(a, 6));
	await commit(add(a, 7));
	await commit(add(a, 8), add(b, 9));
	for (const table of [b, b, a]) await cdc.stamp(table);
	const active = await start([a, b], { options: { pageSize: 3 } });
	await active.seen('insert 9');
	const runs = succeeded(active).map(keys);
	expect(runs.flat()).toEqual([1, 2, 3, 4, 6, 5, 7, 8, 9]);
	expect(runs[0]).toEqual([1, 2, 3, 4]);
	for (const run of runs) expect([4, 5, 7, 9]).toContain(run.at(-1));
	expect(active.events.map(({ position }) => position)).toEqual(
		active.events.map(({ position }) => position).sort(),
	);
	expect(await (await cdc.start(b)).seen('insert 9')).toEqual(
		[2, 3, 4, 5, 9].map((id) => `insert ${id}`),
	);
});

test('a transaction that waited for a key comes second, although its last statement began first', async () => {
	const [a, b] = await pair(numbered(1));
	await subscribe([a, b]);
	const first = await cdc.transaction(set(a, 1, 10));
	const second = commit(add(b, 2), set(a, 1, 20));
	await until(
		async () => (await cdc.hana.admin.sql('SELECT 1 FROM SYS.M_BLOCKED_TRANSACTIONS')).length > 0,
	);
	await first.sql(add(b, 3));
	await first.commit();
	await second;
	const active = await start([a, b]);
	await active.seen('insert 2');
	expect(active.events.map(({ after }) => `${after.ID}:${after.QTY}`)).toEqual([
		'1:10',
		'3:0',
		'1:20',
		'2:0',
	]);
});

test('a long transaction holds up nothing, and a purge of what is delivered spares it', async () => {
	const [a, b] = await pair();
	const options = { pageSize: 1 };
	await subscribe([a, b], { options });
	const long = await cdc.transaction(add(a, 1000));
	for (let id = 1; id <= 25; id++) await commit(add(a, id), add(b, id));
	await long.sql(add(b, 1000));
	await long.commit();
	const stuck = await start([a, b], { options, onRun: ([{ key }]) => key.ID === 22 && never });
	await stuck.seen('insert 21');
	await until(async () => (await cdc.subscriber(b)).pendingChanges < 26);
	await stuck.close();
	await cdc.admin('purge', [a, b], { purge: 'delivered' });
	const active = await start([a, b], { options });
	await active.seen('insert 1000');
	const all = [
		...new Map([...stuck.events, ...active.events].map((one) => [one.id, one])).values(),
	];
	expect(keys(all)).toEqual([...numbered(25).map(([id]) => id), 1000].flatMap((id) => [id, id]));
	expect(active.events[0].key.ID).toBeGreaterThanOrEqual(21);
	for (const table of [a, b]) await cdc.caughtUp(table);
	expect(active.failures).toEqual([]);
});

test('a transaction arrives without a later change if its rest is stamped while it is planned', async () => {
	const [a, b] = await pair();
	await subscribe([a, b]);
	await commit(add(a, 1), add(b, 2), add(b, 3));
	for (const table of [a, b]) await cdc.stamp(table, 1);
	const log = logTable(cdc.hana.schema, captureId({ schema: cdc.hana.schema, name: b }));
	const lock = await cdc.transaction(`UPDATE ${log} SET "BATCH" = 0 WHERE "BATCH" = 0`);
	const relay = await cdc.relay();
	// The first plan leaves the transaction open, and the second finds nothing to add to it.
	const stamped = relay.holdAt({ sql: /^SELECT DISTINCT "TX"/, skip: 1 }, async () => {
		await lock.rollback();
		await until(async () => (await sql(`SELECT 1 FROM ${log} WHERE "BATCH" = 0`)).length === 0);
		const requests = relay.roundTrips;
		await until(() => relay.roundTrips > requests);
	});
	const active = await start([a, b], { credential: relay.credential });
	await stamped;
	expect(await active.seen('insert 3')).toEqual(['insert 1', 'insert 2', 'insert 3']);
});

test('a transaction past the limit goes in marked parts, which resume', async () => {
	const [a, b] = await pair(numbered(12));
	const options = { pageSize: 4, pageMegabytes: 0.004 };
	await subscribe([a, b], { options });
	await commit(add(a, 20));
	await commit(`UPDATE ${a} SET QTY = -1 WHERE ID < 20`, `UPDATE ${b} SET QTY = -1`);
	await commit(add(b, 21));
	let runs = 0;
	const stuck = await start([a, b], { options, onRun: () => ++runs > 2 && never });
	await until(() => runs > 2);
	await stuck.close();
	const active = await start([a, b], { options });
	await active.seen('insert 21');
	const parts = [...succeeded(stuck), ...succeeded(active)].map((events) => [
		events.length,
		...new Set(events.map(({ transactionPart }) => transactionPart)),
	]);
	expect(parts).toEqual([
		[1, undefined],
		[8, 'first'],
		[8, 'middle'],
		[8, 'last'],
		[1, undefined],
	]);
});

test('One Run per Change and skipping go by transactions', async () => {
	const [a, b] = await pair();
	await subscribe([a, b]);
	const backlog = async (from) => {
		for (const id of [from, from + 1, from + 2]) await commit(add(a, id), add(b, id));
	};
	await backlog(1);
	const single = await start([a, b], { options: { runPerChange: true } });
	await single.seen('insert 3');
	expect(succeeded(single).map(keys)).toEqual([
		[1, 1],
		[2, 2],
		[3, 3],
	]);
	await cdc.caughtUp(b);
	await single.close();
	await backlog(4);
	const onRun = (events) => {
		if (events.some(({ table, key }) => table === b && key.ID === 5)) throw new Error('No');
	};
	const skipping = await start([a, b], { options: { skipAfterFailures: 1 }, onRun });
	await skipping.seen('insert 6');
	expect(keys(skipping.events)).toEqual([4, 4, 6, 6]);
	expect(skipping.failures[0].message).toMatch(/^Skipped transaction \d+/);
	expect(keys(skipping.failures[0].context.events)).toEqual([5, 5]);
});

test('switching between rows and transactions loses nothing and copies nothing', async () => {
	const tables = await pair(numbered(2));
	const [a, b] = tables;
	let staticData;
	for (const [round, deliver] of ['rows', 'transactions', 'rows', 'transactions'].entries()) {
		await commit(add(a, 10 + round), set(b, 1, 10 + round));
		const options = { checkpointKey: '' };
		const active = await start(tables, {
			deliver,
			options,
			staticData,
			runMode: 'fullThenChanges',
			then: [rig.node()],
		});
		await commit(add(b, 20 + round), set(a, 1, 20 + round));
		await expectMirrored(tables);
		for (const table of tables) await cdc.caughtUp(table);
		await active.close();
		expect(markers(active, 'copyStart')).toHaveLength(round === 0 ? 2 : 0);
		expect(active.failures).toEqual([]);
		({ staticData } = active);
	}
});

test('a schema change, a copy request, a Reset and a new table each copy that table alone', async () => {
	const tables = await pair(numbered(2));
	const [a, b] = tables;
	const mirror = { runMode: 'fullThenChanges', then: [rig.node()] };
	const active = await start(tables, mirror);
	let id = 10;
	async function expectCopies(...copied) {
		await commit(add(a, ++id), `INSERT INTO ${b} (ID) VALUES (${id})`);
		await active.waitFor(() => markers(active, 'copyEnd').length === copied.length);
		await expectMirrored(tables);
		expect(markers(active, 'copyStart')).toEqual(copied);
	}
	await expectCopies(a, b);
	await sql(`ALTER TABLE ${b} ADD (NOTE NVARCHAR(5))`);
	await expectCopies(a, b, b);
	await rig.sql(`DROP TABLE ${a}`);
	await expectCopies(a, b, b, a);
	await cdc.admin('reset', b, { resetTo: 'reload' });
	await expectCopies(a, b, b, a, b);
	await until(async () => (await cdc.subscriber(b)).healthy);
	expect(await cdc.subscriber(b)).toMatchObject({
		state: 'streaming',
		copy: { partitionsDone: 1 },
	});
	await active.close();

	const c = await cdc.table(ORDERS, numbered(1));
	await sql(add(a, ++id));
	const grown = await start([a, b, c], mirror);
	await expectMirrored([a, b, c]);
	expect(markers(grown, 'copyStart')).toEqual([c]);
});

test('a stop holds the whole group, and a Reset of its cause frees it', async () => {
	const [a, b] = await pair();
	const active = await start([a, b], { options: { onSchemaChange: 'stop' } });
	await sql(`ALTER TABLE ${b} ADD (NOTE NVARCHAR(5))`);
	expect((await active.failure()).message).toContain(
		`column NOTE was added (${cdc.hana.schema}.${b})`,
	);
	await sql(add(a, 1));
	expect(await cdc.subscriber(a)).toMatchObject({ state: 'stopped', pendingChanges: 1 });
	await cdc.admin('reset', b, { resetTo: 'now' });
	expect(await active.seen('insert 1')).toEqual(['insert 1']);
});

test('a purge of undelivered changes is a gap, and the other table loses nothing', async () => {
	const [a, b] = await pair();
	await subscribe([a, b]);
	await commit(add(a, 1), add(b, 2));
	await cdc.admin('purge', b, { purge: 'older', olderThan: 0 });
	const active = await start([a, b]);
	expect((await active.failure()).message).toMatch(/^Gap .* purged/);
	await sql(add(b, 3));
	await active.seen('insert 3');
	expect(brief(active.events)).toEqual(['insert 1', 'insert 3']);
});

test('a restore of the database is a gap, and delivery goes on', async () => {
	const [a, b] = await pair();
	const { schema } = cdc.hana;
	const options = { checkpointKey: '' };
	await subscribe([a, b], { options, workflowId: a });
	const controls = ['SUBSCRIPTIONS', 'CAPTURES'].map((name) => controlTable(schema, name));
	for (const [at, table] of controls.entries())
		await sql(`CREATE COLUMN TABLE BACKUP${at} AS (SELECT * FROM ${table})`);
	const before = await start([a, b], { options, workflowId: a });
	await commit(add(a, 1), add(b, 1));
	await before.seen('insert 1');
	await before.close();
	await commit(
		...controls.flatMap((table, at) => [
			`DELETE FROM ${table}`,
			`INSERT INTO ${table} SELECT * FROM BACKUP${at}`,
		]),
		...[a, b].map((name) => `DELETE FROM ${logTable(schema, captureId({ schema, name }))}`),
	);
	const active = await start([a, b], { options, workflowId: a, staticData: before.staticData });
	expect((await active.failure()).message).toMatch(/^Gap .* went back to an earlier state/);
	await commit(add(a, 2), add(b, 2));
	expect(await active.seen('insert 2')).toEqual(['insert 2', 'insert 2']);
	expect(active.events[0].position > before.events[1].position).toBe(true);
});

test('a transaction that commits while the tables are being subscribed is not delivered by half', async () => {
	const [a, b] = await pair();
	const holder = await cdc.transaction(add(b, 1));
	const starting = start([a, b]);
	await until(async () => (await cdc.objects(a)).length === 5 && (await cdc.subscriber(a)));
	await holder.sql(add(a, 1));
	await holder.commit();
	const active = await starting;
	await commit(add(a, 2), add(b, 2));
	expect(await active.seen('insert 2')).toEqual(['insert 2', 'insert 2']);
});

test.each([{ detectBy: 'keyTriggers' }, { detectBy: 'column' }, { runMode: 'fullEveryRun' }])(
	'an imported workflow with %j is refused',
	async (mode) => {
		await expect(start(['ANY'], mode)).rejects.toThrow('Delivering transactions needs triggers');
	},
);
