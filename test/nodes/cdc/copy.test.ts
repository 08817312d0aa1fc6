import { DRIVERS } from '../../fixtures/hana';
import { until } from '../../fixtures/until';
import { brief, never, numbered, replay, useCdc } from './harness';

const cdc = useCdc();
const { sql, insert } = cdc;

const runMode = 'fullThenChanges';
const COMPOUND = 'A NVARCHAR(3), B VARBINARY(2), C TIMESTAMP, ID INTEGER, PRIMARY KEY (A, B, C)';
const compound = numbered(24).map(([id]) => [
	`A${id % 2}`,
	Buffer.from([id % 3, 255]),
	`2026-03-01 10:00:00.00000${String(id).padStart(2, '0')}`,
	id,
]);
const copied = ({ events }) =>
	events
		.filter(({ op }) => op === 'snapshot')
		.map(({ after }) => after.ID)
		.sort((a, b) => a - b);
const upTo = (count) => numbered(count).map(([id]) => id);

test('is paged by a compound key and resumes in its generation', async () => {
	const t = await cdc.table(COMPOUND, compound);
	const options = { pageSize: 5 };
	let runs = 0;
	const first = await cdc.start(t, { runMode, options, onRun: () => ++runs > 3 && never });
	await until(() => runs > 3);
	expect(await cdc.subscriber(t)).toMatchObject({
		state: 'copying',
		copy: { rows: 10, totalRows: 24 },
	});
	await first.close();

	const second = await cdc.start(t, { runMode, options });
	await second.seen('copyEnd');
	const events = [...first.events, ...second.events];
	expect(copied({ events })).toEqual(upTo(24));
	expect(new Set(events.map(({ position }) => position.split('.')[0])).size).toBe(1);
	expect(brief([...first.runs[0].events, ...second.runs.at(-1).events])).toEqual([
		'copyStart',
		'copyEnd',
	]);
	await second.logged(/is complete: 24 rows/);
});

test('takes no lock, and converges with writes made meanwhile', async () => {
	const t = await cdc.table(undefined, numbered(20));
	let page = 0;
	const onRun = async ([{ op }]) => {
		if (op !== 'snapshot' || ++page !== 2) return;
		await sql(`DELETE FROM ${t} WHERE ID IN (1, 19)`);
		await sql(`UPDATE ${t} SET ID = 0 WHERE ID = 20`);
		await sql(`UPDATE ${t} SET QTY = -1 WHERE ID IN (2, 18)`);
		await insert(t, 50);
	};
	const trigger = await cdc.start(t, { runMode, options: { pageSize: 3 }, onRun });
	const stream = await trigger.seen('insert 50');
	expect(replay(trigger.events)).toEqual(await cdc.rows(t));
	expect(stream.indexOf('copyEnd')).toBe(stream.findIndex((one) => one.startsWith('delete')) - 1);
});

test.each([
	[
		'overlapping conditions and a remainder',
		{ partitions: 'ID < 9\n\nID < 15\r\nNULLIF(ID, 24) > 20' },
		2,
	],
	['key ranges', { keyRanges: 6 }, undefined],
])('runs %s concurrently, each row once', async (_, settings, copyConcurrency) => {
	const t = await cdc.table(COMPOUND, compound);
	const limit = copyConcurrency ?? 4;
	let [running, most] = [0, 0];
	const onRun = async ([{ op }]) => {
		most = Math.max(most, ++running);
		if (op === 'snapshot') await until(() => most >= limit);
		running--;
	};
	const options = { pageSize: 3, ...(copyConcurrency && { copyConcurrency }) };
	const trigger = await cdc.start(t, { runMode, settings, options, onRun });
	expect((await trigger.seen('copyEnd')).at(-1)).toBe('copyEnd');
	expect(copied(trigger)).toEqual(upTo(24));
	expect(most).toBe(limit);
});

test('keeps under its rows per second', async () => {
	const t = await cdc.table(undefined, numbered(15));
	const trigger = await cdc.start(t, { runMode, options: { maxRowsPerSecond: 10 } });
	await trigger.seen('copyEnd');
	const [start, first, second] = trigger.runs.map(({ events }) => events);
	expect([first.length, second.length]).toEqual([10, 5]);
	expect(Date.parse(second[0].timestamp) - Date.parse(start[0].timestamp)).toBeGreaterThan(990);
});

test('needs Key Columns without a primary key, and checks them', async () => {
	const t = await cdc.table('ID INTEGER, TWICE INTEGER, GAP INTEGER, NOTE NCLOB');
	await sql(
		`INSERT INTO ${t} SELECT 1, 7, 1, '' FROM DUMMY UNION ALL SELECT 2, 7, NULL, '' FROM DUMMY`,
	);
	const start = (keyColumns) => cdc.start(t, { runMode, settings: { keyColumns } });
	await expect(start('')).rejects.toThrow(/no primary key/);
	await expect(start('twice')).rejects.toMatchObject({
		message: expect.stringMatching(/have duplicates$/),
		description: expect.stringMatching(/TWICE = 7/),
	});
	await expect(start('GAP')).rejects.toThrow(/hold NULL/);
	await expect(start('NOTE')).rejects.toThrow(/is a LOB/);
	expect(await cdc.objects(t)).toEqual([]);

	const trigger = await start('id');
	await trigger.seen('copyEnd');
	await sql(`UPDATE ${t} SET ID = 3 WHERE ID = 2`);
	expect((await trigger.seen('insert 3')).slice(-2)).toEqual(['delete 2', 'insert 3']);
});

test('is repeated when the filter is edited, after the changes that were waiting', async () => {
	const t = await cdc.table(undefined, numbered(3));
	const first = await cdc.start(t, { runMode, settings: { filter: 'ID < 3' } });
	await first.seen('copyEnd');
	await until(async () => (await cdc.subscriber(t)).state === 'streaming');
	await first.close();
	await sql(`DELETE FROM ${t} WHERE ID = 2`);
	await sql(`ALTER TABLE ${t} ADD (ADDED INTEGER)`);
	const second = await cdc.start(t, { runMode, settings: { filter: 'ID > 1 AND ADDED IS NULL' } });
	expect(await second.seen('copyEnd')).toEqual(['delete 2', 'copyStart', 'snapshot 3', 'copyEnd']);
	expect(second.events[1].position > second.events[0].position).toBe(true);
});

test('of an empty table is its two markers', async () => {
	const trigger = await cdc.start(await cdc.table(), { runMode, settings: { keyRanges: 4 } });
	expect(await trigger.seen('copyEnd')).toEqual(['copyStart', 'copyEnd']);
});

test.each(DRIVERS)('%s: pages by keys that JavaScript cannot hold exactly', async (driver) => {
	const keys = {
		BIGINT: ['9007199254740992', '9007199254740993', '9007199254740994'],
		'DECIMAL(38,20)': ['0.10000000000000000001', '0.10000000000000000002', '1000'],
		DECIMAL: ['0', '1000', '1000.000000000000000000001'],
		REAL: ['0.1', '0.3', '0.7'],
		'NVARCHAR(9)': [`''`, `'😀'`, `'\uFFFD '`],
	};
	const tables = [];
	for (const [type, values] of Object.entries(keys)) {
		const t = await cdc.table(`K ${type} PRIMARY KEY, ID INTEGER`);
		for (const [at, value] of values.entries())
			await sql(`INSERT INTO ${t} VALUES (${value}, ${at + 1})`);
		tables.push(t);
	}
	const options = { pageSize: 1, pollInterval: 3600 };
	const trigger = await cdc.start(tables, {
		runMode: 'fullEveryRun',
		options,
		credential: { driver },
	});
	await trigger.waitFor(
		() => trigger.events.filter(({ op }) => op === 'copyEnd').length === tables.length,
	);
	for (const t of tables) {
		expect(copied({ events: trigger.events.filter(({ table }) => table === t) })).toEqual(upTo(3));
	}
});

test('on every run reads a view with a read-only credential and stores nothing', async () => {
	const t = await cdc.table(undefined, numbered(2));
	await sql(`CREATE VIEW V_${t} AS SELECT ID, STATUS FROM ${t}`);
	const reader = await cdc.hana.createUser();
	await sql(`GRANT SELECT ON V_${t} TO ${reader.user}`);
	const trigger = await cdc.start(`V_${t}`, {
		runMode: 'fullEveryRun',
		credential: { ...reader, readOnly: true },
		settings: { keyColumns: 'ID' },
	});
	await trigger.waitFor(() => trigger.events.length >= 8);
	const copy = ['copyStart', 'snapshot 1', 'snapshot 2', 'copyEnd'];
	expect(brief(trigger.events.slice(0, 8))).toEqual([...copy, ...copy]);
	expect(trigger.events[4].position > trigger.events[3].position).toBe(true);
	const own = `SELECT * FROM SYS.TABLES WHERE SCHEMA_NAME = '${reader.user}'`;
	expect(await cdc.hana.admin.sql(own)).toEqual([]);
});
