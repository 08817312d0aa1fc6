import { until } from '../../fixtures/until';
import { useCdc } from '../cdc/harness';

const cdc = useCdc();
const { sql } = cdc;

const create = (name, columns = 'ID INTEGER PRIMARY KEY') =>
	sql(`CREATE COLUMN TABLE ${name} (${columns})`);

function start(tablePatterns, { mode, ...more } = {}) {
	const options = { pollInterval: 0.05, checkpointKey: tablePatterns };
	return cdc.start([], {
		mode,
		parameters: { tablePatterns, runMode: 'fullThenChanges', options, ...more },
	});
}

const arrived = (active, table, op = 'copyEnd') =>
	active.waitFor(() => active.events.find((event) => event.table === table && event.op === op));
const reported = (active, text) =>
	active.waitFor(() => active.failures.find(({ message }) => message.includes(text)));

test('tables are followed as they come and go, and one that cannot be holds back no other', async () => {
	for (const name of ['VBAK', 'VBAK_BAK', 'LIKP', 'LIPS']) await create(name);
	await create('VBKEYLESS', 'ID INTEGER NOT NULL');
	const tableSettings = { values: [{ table: 'vbap', filter: 'ID > 1' }] };
	const active = await start('vb*, !*_BAK', { tables: ['LIKP'], tableSettings });
	await reported(active, 'VBKEYLESS matches the patterns but cannot be followed');
	for (const name of ['VBAK', 'LIKP']) await arrived(active, name);

	await create('VBAP');
	await arrived(active, 'VBAP');
	await sql('INSERT INTO VBAP SELECT 1 FROM DUMMY UNION ALL SELECT 2 FROM DUMMY');
	expect((await arrived(active, 'VBAP', 'insert')).key).toEqual({ ID: 2 });
	await sql('ALTER TABLE VBKEYLESS ADD PRIMARY KEY (ID)');
	await arrived(active, 'VBKEYLESS');

	await sql('DROP TABLE VBAK');
	await reported(active, 'VBAK was dropped or renamed, and is no longer followed');
	await until(async () => (await cdc.objects('VBAK')).length === 0);
	await sql('INSERT INTO LIKP VALUES (1)');
	await arrived(active, 'LIKP', 'insert');
	expect(new Set(active.events.map(({ table }) => table))).toEqual(
		new Set(['VBAK', 'VBAP', 'VBKEYLESS', 'LIKP']),
	);
});

test('a table that was dropped meanwhile still delivers its log, even as the only match', async () => {
	const active = await start('ONLY*');
	await create('ONLY1');
	await arrived(active, 'ONLY1');
	await sql('INSERT INTO ONLY1 VALUES (1)');
	await arrived(active, 'ONLY1', 'insert');
	await active.close();
	await sql('INSERT INTO ONLY1 VALUES (2)');
	await sql('DROP TABLE ONLY1');

	const again = await start('ONLY*');
	await again.seen('insert 2');
	await reported(again, 'ONLY1 was dropped or renamed, and is no longer followed');
	await until(async () => (await cdc.objects('ONLY1')).length === 0);
});

test('Execute step shows what matches, which is never one of our own tables', async () => {
	await create('A_1');
	await create('AB1');
	await create('A_KEYLESS', 'ID INTEGER');
	await (await start('AB*')).close();
	const sample = await start('A_*, N8N*', { mode: 'manual' });
	await sample.waitFor(() => sample.events.length > 0);
	expect(sample.events[0].matchingTables).toEqual([
		{ table: 'A_1' },
		{ table: 'A_KEYLESS', problem: expect.stringContaining('no primary key') },
	]);
	await expect(start('NONE*', { mode: 'manual' })).rejects.toThrow('No table matches');
	await expect(start('A_1*', { deliver: 'documents' })).rejects.toThrow('come and go');
	await expect(start('A_K*')).rejects.toThrow('no primary key');
	const tableSettings = { values: [{ table: 'B1' }] };
	await expect(start('A*', { tableSettings })).rejects.toThrow('not among');
});

test('more tables than the limit are refused before anything is installed', async () => {
	await create('MANY1');
	await create('MANY2');
	const tables = Array.from({ length: 499 }, (_, at) => `LISTED${at}`);
	await expect(start('MANY*', { tables })).rejects.toThrow('more than the 500 tables');
	expect(await cdc.objects('MANY1')).toEqual([]);
});
