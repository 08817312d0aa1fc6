import { until } from '../../fixtures/until';
import { brief, INSTALLED, ORDERS, replay, useCapture } from './harness';

const { admin, status, table, start, sql, insert, objects, transaction, ...cdc } = useCapture();

const openWrite = (name, id = 100) => transaction(`INSERT INTO ${name} (ID) VALUES (${id})`);

test('an activation that meets an open transaction gives up soon and leaves nothing', async () => {
	const [free, locked] = [await table(), await table()];
	const open = await openWrite(locked);
	const relay = await cdc.relay();
	const activation = start([free, locked], { credential: relay.credential });
	const refused = expect(activation).rejects.toThrow(/locked by an open transaction/);
	await until(() => relay.requests.some((one) => one.sql?.match(`CREATE TRIGGER.*_${locked}_`)));
	// This writer queues behind the waiting CREATE TRIGGER, and gets through while the other is still open.
	await insert(locked, 1);
	await refused;
	expect([await objects(free), await objects(locked)]).toEqual([[], []]);
	expect((await cdc.tryAdmin('status', [])).items).toEqual([]);
	await open.commit();
	expect(await admin('install', locked)).toMatchObject({ valid: true });
});

test('an Install that HANA refuses halfway is taken back', async () => {
	const name = await table();
	await sql(`CREATE COLUMN TABLE SQUATTER (ID INTEGER)`);
	await sql(`CREATE VIEW ${cdc.object(name, 'LOG')} AS SELECT * FROM SQUATTER`);
	expect(await cdc.refusal('install', name)).toMatch(/Could not set up the triggers/);
	expect(await objects(name)).toEqual([]);
	expect((await status(name)).state).toBe('notInstalled');
});

test('a removal that meets an open transaction keeps the log, and a running trigger finishes it', async () => {
	const [name, other] = [await table(), await table()];
	await admin('install', name);
	const open = await openWrite(name);
	const { error } = await cdc.tryAdmin('remove', name);
	expect(error.message).toMatch(/Could not drop .*_LOG.*locked by an open transaction/);
	expect(error.description).toContain('DROP TRIGGER');
	await insert(name, 1);
	await open.commit();
	await start(other);
	await cdc.settled(name, []);
});

test('stamping and purging neither wait for an open writer nor touch its rows', async () => {
	const name = await table();
	const active = await start(name);
	const open = await openWrite(name);
	await insert(name, 1);
	await active.seen('insert 1');
	await cdc.caughtUp(name);
	expect((await admin('purge', name, { purge: 'older', olderThan: 0 })).purgedRows).toBe(1);
	await open.commit();
	expect(await active.seen('insert 100')).toEqual(['insert 1', 'insert 100']);
	expect(active.failures).toEqual([]);
});

test('a busy writer neither fails nor loses a change while two workflows replace the triggers', async () => {
	const name = await table();
	const both = [await start(name), await start(name, { options: { checkpointKey: 'second' } })];
	const writer = await cdc.hana.connect();
	let [written, isOver] = [0, false];
	const writing = (async () => {
		while (!isOver) await writer.sql(`INSERT INTO ${name} (ID) VALUES (${++written})`);
	})();
	await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
	await cdc.settled(name, ['D2', 'I2', 'LOG', 'SEQ', 'U2']).finally(() => (isOver = true));
	await writing;
	const all = Array.from({ length: written }, (_, at) => `insert ${at + 1}`);
	for (const active of both) {
		expect(await active.seen(all.at(-1))).toEqual(all);
		expect(active.failures).toEqual([]);
	}
});

test('invalid triggers that cannot be replaced are dropped, and the gap is reported later', async () => {
	const name = await table();
	const { user, as } = await cdc.stranger();
	await sql(`CREATE SCHEMA C_${user}`);
	await sql(`GRANT SELECT, TRIGGER ON ${name} TO ${user}`);
	await sql(`GRANT CREATE ANY, SELECT, INSERT, UPDATE, DELETE ON SCHEMA C_${user} TO ${user}`);
	const more = { ...as, options: { captureSchema: `C_${user}` } };
	const active = await start(name, more);
	await sql(`REVOKE CREATE ANY ON SCHEMA C_${user} FROM ${user}`);
	await sql(`ALTER TABLE ${name} DROP (QTY)`);
	expect((await active.failure()).message).toMatch(/could not be repaired.*GRANT CREATE ANY/);
	await insert(name, 1);
	await sql(`GRANT CREATE ANY ON SCHEMA C_${user} TO ${user}`);
	await admin('install', name, more);
	expect((await active.failure(1)).message).toMatch(/^Gap.*trigger was missing/);
});

test('a repair whose connection is cut halfway goes on by itself', async () => {
	const name = await table();
	const relay = await cdc.relay();
	const active = await start(name, { credential: relay.credential });
	const cut = relay.dropAt({ sql: /^CREATE TRIGGER/, when: 'after', skip: 1 });
	await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
	await cut;
	await insert(name, 1);
	await sql(`DELETE FROM ${name}`);
	await cdc.settled(name, ['D2', 'I2', 'LOG', 'SEQ', 'U2']);
	await insert(name, 2);
	await active.seen('insert 2');
	expect(brief(active.events)).toEqual(['insert 1', 'delete 1', 'insert 2']);
});

test("waiting for another workflow's repair is no failure, however many steps that takes", async () => {
	const name = await table();
	const relay = await cdc.relay();
	const active = await start(name, { credential: relay.credential });
	const lease = `'capture', '${cdc.idOf(name)}', 'other', ADD_DAYS(CURRENT_UTCTIMESTAMP, 1)`;
	await sql(`UPSERT N8N_CDC_LEASES VALUES (${lease}) WITH PRIMARY KEY`);
	await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
	const attempts = () =>
		relay.requests.filter(
			(one) => one.message === 'execute' && one.sql?.match(/^INSERT INTO .*LEASES/),
		).length;
	for (let step = 0; step < 6; step++) {
		const before = attempts();
		await sql(`UPDATE N8N_CDC_CAPTURES SET REVISION = REVISION + 1 WHERE ID = '${cdc.idOf(name)}'`);
		await until(() => attempts() > before);
	}
	await sql("DELETE FROM N8N_CDC_LEASES WHERE HOLDER = 'other'");
	await admin('install', name);
	await active.logged(/NOTE was added/);
	expect(active.failures).toEqual([]);
});

test('workflows that activate at the same moment share one installation', async () => {
	const name = await table();
	await sql(`CREATE SCHEMA N_${cdc.hana.schema}`);
	const captureSchema = `N_${cdc.hana.schema}`;
	const all = await Promise.all(
		[...'abc'].map((checkpointKey) => start(name, { options: { captureSchema, checkpointKey } })),
	);
	expect(await objects(name, captureSchema)).toEqual(INSTALLED);
	await insert(name, 1);
	for (const active of all) expect(await active.seen('insert 1')).toEqual(['insert 1']);
});

test.each([
	['counts the INSERT in the trigger', 'SEQ'],
	['gives a whole transaction one number', '1'],
])('key shifts arrive right if HANA %s', async (_, number) => {
	const name = await table(
		ORDERS,
		[1, 2, 3].map((id) => [id, 'SAME', 0]),
	);
	const earlier = await start(name, { runMode: 'fullThenChanges' });
	await earlier.seen('copyEnd');
	await earlier.close();
	const move = (from, to) => `UPDATE ${name} SET ID = ${to} WHERE ID = ${from}`;
	await sql(`UPDATE ${name} SET ID = ID + 1`);
	await sql(`DO BEGIN ${move(4, 10)}; ${move(10, 11)}; END`);
	// What becomes of the keys later must not change what these statements are taken to mean.
	await sql(`DELETE FROM ${name} WHERE ID = 2`);
	await insert(name, 10);
	await insert(name, 99);
	await sql(`UPDATE ${cdc.log(name)} SET STMT = ${number}`);
	const active = await start(name, { runMode: 'fullThenChanges', options: { pageSize: 2 } });
	const deletes = (await active.seen('insert 99')).filter((event) => event.startsWith('delete'));
	expect(deletes).toEqual(['delete 1', 'delete 4', 'delete 10', 'delete 2']);
	expect(replay([...earlier.events, ...active.events])).toEqual(await cdc.rows(name));
});
