import { brief, INSTALLED, numbered, ORDERS, useCapture } from './harness';

const { hana, admin, status, table, start, subscribe, sql, insert, ...cdc } = useCapture();

const logged = async (name) => (await status(name)).columns;
const statementsOf = (script) => script.slice(0, -1).split(';\n\n');

test('the log holds what is output, filtered, watched or in the key, and never the rest', async () => {
	const name = await table(`${ORDERS}, "Plant" NVARCHAR(4), IBAN NVARCHAR(34)`);
	const settings = { columns: ['status'], changedColumns: ['QTY'], filter: `"Plant" <> 'IBAN'` };
	const active = await start(name, { settings });
	await sql(`INSERT INTO ${name} VALUES (1, 'NEW', 5, 'A', 'DE89')`);
	await sql(`UPDATE ${name} SET QTY = 6`);
	await active.seen('update 1');
	expect(await logged(name)).toEqual(['ID', 'STATUS', 'QTY', 'Plant']);
	expect(JSON.stringify(await sql(`SELECT * FROM ${cdc.log(name)}`))).not.toContain('DE89');
});

test("one subscriber's wider or narrower need is nothing to the others", async () => {
	const name = await table(ORDERS, numbered(1));
	const narrow = (onSchemaChange) => ({
		runMode: 'fullThenChanges',
		settings: { columns: ['STATUS'] },
		options: { checkpointKey: onSchemaChange, onSchemaChange },
	});
	const others = [await start(name, narrow('reload')), await start(name, narrow('stop'))];
	for (const active of others) await active.seen('copyEnd');
	const wide = await start(name, { options: { checkpointKey: 'wide' } });
	await sql(`INSERT INTO ${name} VALUES (2, 'NEW', 7)`);
	await wide.seen('insert 2');
	expect(wide.events[0].after).toEqual({ ID: 2, STATUS: 'NEW', QTY: 7 });
	await wide.close();
	await admin('unsubscribe', name, { checkpointKey: 'wide' });
	expect(await logged(name)).toEqual(['ID', 'STATUS']);
	await insert(name, 3);
	for (const active of others) {
		expect(await active.seen('insert 3')).toEqual([
			'copyStart',
			'snapshot 1',
			'copyEnd',
			'insert 2',
			'insert 3',
		]);
		expect(new Set(active.events.map(({ description }) => description)).size).toBe(1);
		expect(active.failures).toEqual([]);
	}
});

describe('changes that were logged before a subscriber asked for more', () => {
	async function backlog(settings) {
		const name = await table();
		await subscribe(name, { settings: { columns: ['STATUS'] } });
		await sql(`INSERT INTO ${name} VALUES (?, 'NEW', ?)`, [
			[1, 5],
			[2, 0],
		]);
		const active = await start(name, { settings });
		await sql(`INSERT INTO ${name} VALUES (3, 'NEW', 5)`);
		await active.seen('insert 3');
		return active.events;
	}

	test('come without the new column', async () => {
		const events = await backlog({ columns: ['STATUS', 'QTY'] });
		expect(events.map(({ after }) => after.QTY)).toEqual([undefined, undefined, 5]);
	});

	test('are not lost to a filter on it', async () => {
		const events = await backlog({ columns: ['STATUS'], filter: 'QTY > 0' });
		expect(brief(events)).toEqual(['insert 1', 'insert 3']);
	});

	test.each([
		['Key Columns', { columns: ['STATUS'], filter: 'QTY > 0', keyColumns: ['ID'] }, [1, 3]],
		['the earlier settings', { columns: ['ID', 'STATUS', 'QTY'] }, [1, 2, 3]],
	])('stop a table without a key that filters on it, and come with %s', async (_, mended, ids) => {
		const name = await table('ID INTEGER, STATUS NVARCHAR(10), QTY INTEGER');
		const columns = ['ID', 'STATUS'];
		await subscribe(name, { settings: { columns } });
		for (const row of ['1, NULL, 5', '2, NULL, 0'])
			await sql(`INSERT INTO ${name} VALUES (${row})`);
		const stopped = await start(name, { settings: { columns, filter: 'QTY > 0' } });
		await sql(`INSERT INTO ${name} VALUES (3, NULL, 5)`);
		expect((await stopped.failure()).message).toMatch(/logged without QTY/);
		await stopped.close();
		expect(stopped.events).toEqual([]);

		const active = await start(name, { settings: mended });
		await active.waitFor(() => active.events.at(-1)?.after.ID === 3);
		expect(active.events.map(({ after }) => after.ID)).toEqual(ids);
	});
});

test("a DBA's capture is asked only for more, and a refusal leaves it as it was", async () => {
	const name = await table();
	const dba = await hana.connect();
	const manual = (checkpointKey, columns) => ({
		settings: { columns },
		options: { checkpointKey, createTriggers: false },
	});
	const refusal = (more) => start(name, more).catch((error) => error);
	await cdc.runAll(statementsOf((await refusal(manual('a', ['STATUS']))).description), dba);
	await subscribe(name, manual('a', ['STATUS']));
	await subscribe(name, manual('b', ['ID']));
	expect(await cdc.objects(name)).toEqual(INSTALLED);

	const error = await refusal(manual('c', ['QTY']));
	expect(error.message).toMatch(/needs columns that are not logged/);
	expect(await status(name)).toMatchObject({ valid: true, columns: ['ID', 'STATUS'] });
	await cdc.runAll(statementsOf(error.description), dba);
	await subscribe(name, manual('c', ['QTY']));
	expect(await status(name)).toMatchObject({ valid: true, columns: ['ID', 'STATUS', 'QTY'] });
});

test('a user who may not replace the triggers joins a wider log as it is', async () => {
	const name = await table();
	const { user, as } = await cdc.stranger();
	await admin('install', name);
	await sql(`GRANT SELECT, INSERT, UPDATE, DELETE ON SCHEMA ${hana.schema} TO ${user}`);
	await subscribe(name, {
		...as,
		settings: { columns: ['QTY'] },
		options: { captureSchema: hana.schema },
	});
	expect(await status(name)).toMatchObject({ valid: true, columns: ['ID', 'STATUS', 'QTY'] });
});

describe('a retyped column never delivers a cut value', () => {
	const retype = (name, column = 'QTY') =>
		sql(`ALTER TABLE ${name} ALTER (${column} DECIMAL(15,2))`);

	test('before the capture has noticed', async () => {
		const name = await table();
		const active = await start(name);
		const lease = `'capture', '${cdc.idOf(name)}', 'other', ADD_DAYS(CURRENT_UTCTIMESTAMP, 1)`;
		await insert(name, 1);
		await active.seen('insert 1');
		await sql(`UPSERT N8N_CDC_LEASES VALUES (${lease}) WITH PRIMARY KEY`);
		await retype(name);
		await sql(`INSERT INTO ${name} VALUES (2, 'NEW', 1.25)`);
		await active.seen('insert 2');
		expect(active.events[1].after).toEqual({ ID: 2, STATUS: 'NEW' });
		await sql("DELETE FROM N8N_CDC_LEASES WHERE HOLDER = 'other'");
		await admin('install', name);
		expect((await active.failure()).message).toMatch(/^Gap.*may have cut/);
	});

	test('as a key', async () => {
		const name = await table();
		await subscribe(name);
		await retype(name, 'ID');
		await insert(name, 1.25);
		const active = await start(name);
		await insert(name, 2.5);
		expect(await active.seen('insert 2.5')).toEqual(['insert 2.5']);
		expect((await active.failure()).message).toMatch(/^Gap/);
	});

	test('when numbers are text and the scale has grown', async () => {
		const name = await table('ID INTEGER PRIMARY KEY, QTY DECIMAL(5,1)');
		const more = { options: { numbersAsText: true } };
		await subscribe(name, more);
		await retype(name);
		await sql(`INSERT INTO ${name} VALUES (1, 1.25)`);
		const active = await start(name, more);
		await active.seen('insert 1');
		expect(active.events[0].after.QTY).toBe('1.25');
	});
});
