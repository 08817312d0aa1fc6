import { runJobs } from '../../fixtures/jobs';
import { until } from '../../fixtures/until';
import { useRig } from '../replicate/rig';
import { brief, INSTALLED, numbered, ORDERS, replay, useCapture } from './harness';

const { hana, status, table, start, subscribe, sql, insert, runAll, ...cdc } = useCapture();

const detectBy = 'keyTriggers';

test('logs only the key, and delivers each row as it is when it is read', async () => {
	const name = await table(ORDERS, numbered(2));
	await subscribe(name, { detectBy });
	await runAll([
		`INSERT INTO ${name} VALUES (3, 'SECRET', 1)`,
		`UPDATE ${name} SET STATUS = 'PAID' WHERE ID = 3`,
		`DELETE FROM ${name} WHERE ID = 1`,
		`UPDATE ${name} SET ID = 4 WHERE ID = 2`,
	]);
	const [logged] = await sql(`SELECT * FROM ${cdc.log(name)}`);
	expect(Object.keys(logged).filter((column) => /^[ON]\d/.test(column))).toEqual(['O1', 'N1']);
	const active = await start(name, { detectBy });
	expect(await active.seen('insert 4')).toEqual([
		'insert 3',
		'update 3',
		'delete 1',
		'delete 2',
		'insert 4',
	]);
	const paid = { ID: 3, STATUS: 'PAID', QTY: 1 };
	expect(active.events.map(({ after }) => after)).toEqual([
		paid,
		paid,
		null,
		null,
		{ ID: 4, STATUS: 'NEW', QTY: 1 },
	]);
	for (const event of active.events) expect(event).toMatchObject({ before: null, changed: null });
});

test('a dropped column harms neither writers nor triggers, also while n8n is down', async () => {
	const name = await table();
	await subscribe(name, { detectBy });
	await sql(`ALTER TABLE ${name} DROP (QTY)`);
	await insert(name, 1);
	await runJobs(hana);
	const active = await start(name, { detectBy });
	await active.seen('insert 1');
	await sql(`ALTER TABLE ${name} DROP (STATUS)`);
	await sql(`ALTER TABLE ${name} ADD (PRICE DECIMAL(9,2))`);
	await sql(`INSERT INTO ${name} VALUES (2, 1.25)`);
	await active.seen('insert 2');
	expect(active.events.map(({ after }) => after)).toEqual([
		{ ID: 1, STATUS: 'NEW' },
		{ ID: 2, PRICE: 1.25 },
	]);
	expect(await cdc.objects(name)).toEqual(INSTALLED);
	expect(active.failures).toEqual([]);
});

test('a filtered copy stays equal through key shifts, beside a subscriber with full triggers', async () => {
	const name = await table(ORDERS, numbered(6));
	const more = (checkpointKey) => ({
		runMode: 'fullThenChanges',
		settings: { filter: "STATUS <> 'DONE'" },
		options: { checkpointKey, pageSize: 2 },
	});
	const both = [await start(name, { ...more('keys'), detectBy }), await start(name, more('full'))];
	for (const active of both) await active.seen('copyEnd');
	await runAll([
		`UPDATE ${name} SET ID = ID + 1`,
		`UPDATE ${name} SET STATUS = 'DONE' WHERE ID IN (3, 4)`,
		`UPDATE ${name} SET ID = ID - 1`,
		`UPDATE ${name} SET STATUS = 'NEW' WHERE ID = 2`,
		`DELETE FROM ${name} WHERE ID = 5`,
	]);
	await insert(name, 99);
	const wanted = (await cdc.rows(name)).filter(({ STATUS }) => STATUS !== 'DONE');
	for (const active of both) {
		await active.seen('insert 99');
		expect(replay(active.events)).toEqual(wanted);
		expect(brief(active.events).lastIndexOf('copyStart')).toBe(0);
	}
});

test('delivers no key of another SAP client, also where the client is not in the key', async () => {
	const name = await table('RCLNT NVARCHAR(3), ID INTEGER, STATUS NVARCHAR(5)');
	const more = { detectBy, settings: { keyColumns: ['ID'] }, options: { sapClient: '100' } };
	await sql(`INSERT INTO ${name} VALUES (?, ?, 'NEW')`, [
		['100', 1],
		['200', 2],
	]);
	await subscribe(name, more);
	await runAll([
		`UPDATE ${name} SET STATUS = 'X'`,
		`DELETE FROM ${name}`,
		`INSERT INTO ${name} VALUES ('100', 3, 'NEW')`,
	]);
	expect(await (await start(name, more)).seen('insert 3')).toEqual(['delete 1', 'insert 3']);
	expect((await status(name)).columns).toEqual(['RCLNT', 'ID']);
});

test('changes that key triggers logged come whole after a switch to full triggers', async () => {
	const name = await table();
	await subscribe(name, { detectBy });
	await insert(name, 1);
	const active = await start(name);
	await sql(`UPDATE ${name} SET QTY = 5`);
	await active.seen('update 1');
	expect(active.events[0].after).toMatchObject({ ID: 1, STATUS: 'NEW' });
	expect(active.events[1].changed).toEqual(['QTY']);
});

test('needs a key', async () => {
	const name = await table('ID INTEGER');
	await expect(start(name, { detectBy })).rejects.toThrow(/no primary key, and Key Triggers need/);
	expect(await cdc.objects(name)).toEqual([]);
});

describe('into Replicate', () => {
	const rig = useRig(hana, 'postgres');

	test('the replica follows deletes, and a column that comes back empty', async () => {
		const name = await table(ORDERS, numbered(3));
		const more = { detectBy, runMode: 'fullThenChanges', then: [rig.node()] };
		const holds = (rows) =>
			until(async () => JSON.stringify(await rig.rows(name)) === JSON.stringify(rows));
		const active = await start(name, more);
		await active.seen('copyEnd');
		await runAll([`DELETE FROM ${name} WHERE ID = 1`, `UPDATE ${name} SET ID = ID + 1`]);
		await holds([
			[3, 'NEW', 1],
			[4, 'NEW', 2],
		]);
		expect(active.failures).toEqual([]);
		await active.close();
		await runAll([`ALTER TABLE ${name} DROP (QTY)`, `ALTER TABLE ${name} ADD (QTY INTEGER)`]);
		await (await start(name, more)).seen('copyEnd');
		await holds([
			[3, 'NEW', null],
			[4, 'NEW', null],
		]);
	});
});
