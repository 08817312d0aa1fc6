import { until } from '../../fixtures/until';
import { brief } from '../cdc/harness';
import { STAMPED, useColumns } from './harness';

const cdc = useColumns();
const { hana, sql } = cdc;
const TEN = '2026-03-01 10:00:00';
const hoursAhead = (hours) => `ADD_SECONDS(CURRENT_UTCTIMESTAMP, ${hours * 3600})`;
const series = (from, to) =>
	`(SELECT GENERATED_PERIOD_START AS N FROM SERIES_GENERATE_INTEGER(1, ${from}, ${to}))`;

test.each([
	[
		'a timestamp',
		'C TIMESTAMP',
		["'2026-03-01 10:00:00.1234567'"],
		["'2026-03-01 10:00:01'"],
		['NULL'],
	],
	['a date', 'C DATE', ["'2026-03-01'"], ["'2026-03-02'"], ["'0000-00-00'"]],
	['a number', 'C BIGINT', ['9007199254740993'], ['9007199254740994'], ['NULL']],
	['a decimal timestamp', 'C DECIMAL(15,0)', ['20260301100000'], ['20260301100001'], ['0']],
	['a long one', 'C DECIMAL(21,7)', ['20260301100000.1234567'], ['20260301100000.1234568'], ['0']],
	[
		'DATS with TIMS',
		'C NVARCHAR(8), D NVARCHAR(6)',
		["'20260301'", "'235959'"],
		["'20260302'", "'000001'"],
		["'00000000'", "'000000'"],
	],
	[
		'UpdateDate with UpdateTS',
		'C TIMESTAMP, D INTEGER',
		["'2026-03-01'", 'NULL'],
		["'2026-03-01'", '93000'],
		['NULL', 'NULL'],
	],
	[
		'a date with a time',
		'C DATE, D TIME',
		["'2026-03-01'", 'NULL'],
		["'2026-03-01'", "'09:30:00'"],
		['NULL', 'NULL'],
	],
])('%s is followed, through ties and second updates', async (_, columns, early, late, empty) => {
	const name = await cdc.table(`ID INTEGER PRIMARY KEY, V NVARCHAR(9), ${columns}`);
	const put = (id, value, at) =>
		sql(`UPSERT ${name} VALUES (${id}, '${value}', ${at}) WITH PRIMARY KEY`);
	for (const [id, at] of [empty, early, early, early].entries()) await put(id, 'old', at);
	const active = await cdc.follow(name, ['d', 'c'].slice(-early.length), {
		runMode: 'fullThenChanges',
		options: { pageSize: 2 },
	});
	expect((await active.seen('copyEnd')).slice(1, -1)).toEqual(
		[0, 1, 2, 3].map((id) => `snapshot ${id}`),
	);
	await put(3, 'later', late);
	await active.got(1);
	await put(3, 'again', late);
	await active.got(2);
	await put(3, 'later', late);
	await active.got(3);
	await sql(`INSERT INTO ${name} SELECT -N, 'tie', ${early} FROM ${series(1, 4)}`);
	await active.got(6);
	await put(0, 'first', late);
	expect(await active.got(7)).toEqual([
		'3 later',
		'3 again',
		'3 later',
		'-3 tie',
		'-2 tie',
		'-1 tie',
		'0 first',
	]);
	expect(new Set(active.events.map(({ id }) => id)).size).toBe(active.events.length);
	expect(active.upserts()[0]).toMatchObject({ key: { ID: 3 }, before: null, changed: null });
	expect(active.failures).toEqual([]);
});

test.each([
	['DECIMAL(15,0)', '7', 'hdb'],
	['BIGINT', '20260301100000', 'hanaClient'],
])('an empty %s column may turn out to hold %s', async (type, value, driver) => {
	const name = await cdc.table(`ID INTEGER PRIMARY KEY, V NVARCHAR(9), C ${type}`);
	const first = await cdc.follow(name, ['C'], { credential: { driver } });
	await first.stored();
	await first.close();
	await sql(`INSERT INTO ${name} VALUES (1, 'new', ${value})`);
	const second = await cdc.follow(name, ['C'], {
		credential: { driver },
		staticData: first.staticData,
	});
	expect(await second.got(1)).toEqual(['1 new']);
});

test('a user with SELECT alone follows a view, and an idle poll is one statement', async () => {
	const name = await cdc.table(STAMPED, [[1, 'old', TEN]]);
	const reader = await hana.createUser();
	await sql(`CREATE VIEW SEEN AS SELECT * FROM ${name}`);
	await sql(`GRANT SELECT ON SEEN TO ${reader.user}`);
	const relay = await cdc.relay();
	const active = await cdc.follow('SEEN', ['STAMP'], {
		credential: { ...reader, ...relay.credential },
		settings: { keyColumns: ['ID'], filter: 'ID < 3', columns: ['V'] },
		options: { pollInterval: 0.2 },
	});
	await sql(`INSERT INTO ${name} SELECT N, 'new', '${TEN}' FROM ${series(2, 4)}`);
	expect(await active.got(1)).toEqual(['2 new']);
	expect(active.events[0].after).toEqual({ ID: 2, V: 'new' });
	await active.stored();
	const [before, start] = [relay.roundTrips, Date.now()];
	await until(() => relay.roundTrips >= before + 4);
	expect(relay.roundTrips - before).toBeLessThanOrEqual((Date.now() - start) / 200 + 2);
	expect(
		await hana.admin.sql('SELECT TABLE_NAME FROM SYS.TABLES WHERE SCHEMA_NAME = ?', [reader.user]),
	).toEqual([]);
});

test('a restart repeats nothing, and brings what changed meanwhile', async () => {
	const name = await cdc.table(STAMPED, [[1, 'old', TEN]]);
	const first = await cdc.follow(name);
	await sql(`INSERT INTO ${name} VALUES (2, 'new', '${TEN}')`);
	await first.got(1);
	await first.stored();
	await first.close();
	await sql(`INSERT INTO ${name} VALUES (3, 'meanwhile', '2026-03-01 09:30:00')`);
	const second = await cdc.follow(name, ['STAMP'], { staticData: first.staticData });
	expect(await second.got(1)).toEqual(['3 meanwhile']);
	expect(second.events[0].previous).toBe(first.events[0].position);
});

test('a failed run is repeated, shows in the static data, and resumes within its page', async () => {
	const name = await cdc.table(STAMPED);
	const options = { runPerChange: true };
	const onRun = ([{ key }]) => {
		if (key.ID === 2) throw new Error('secret');
	};
	const first = await cdc.follow(name, ['STAMP'], { options, onRun });
	await sql(`INSERT INTO ${name} SELECT N, 'new', '${TEN}' FROM ${series(1, 4)}`);
	await first.waitFor(() => first.checkpoint()?.health.failing);
	expect(first.checkpoint().health.lastError).toMatch(
		/The run for 1 event\(s\) of .* failed at "sapHanaCdcTrigger"$/,
	);
	await first.close();
	const second = await cdc.follow(name, ['STAMP'], { options, staticData: first.staticData });
	expect(await second.got(2)).toEqual(['2 new', '3 new']);
	expect(second.events[0].id).toBe(first.runs[1].events[0].id);
	await second.waitFor(() => second.checkpoint().health.failing === false);
});

test('old rows leave the window, but not for a future value, a western zone or an open transaction', async () => {
	const name = await cdc.table(STAMPED);
	const active = await cdc.follow(name, ['STAMP'], { options: { overlap: 0 } });
	const window = () => active.checkpoint().cursor.window;
	const open = await cdc.transaction(`INSERT INTO ${name} VALUES (-1, 'late', '2020-01-01')`);
	await sql(`INSERT INTO ${name} SELECT N, 'bulk', CASE WHEN N < 2000 THEN ADD_SECONDS('${TEN}', N)
		WHEN N < 4000 THEN ADD_SECONDS(CURRENT_UTCTIMESTAMP, N - 9000) ELSE TO_TIMESTAMP('9999-12-31') END FROM ${series(0, 4001)}`);
	await active.got(4001);
	// Each change takes a poll, and has the state stored.
	let count = 4001;
	const poll = async () => {
		await sql(`INSERT INTO ${name} VALUES (${count}, 'tick', ${hoursAhead(0)})`);
		await active.got(++count);
		await active.stored();
	};
	for (let polls = 0; polls < 4; polls++) await poll();
	expect(window().after).toBeUndefined();
	await open.commit();
	expect((await active.got(++count)).at(-1)).toBe('-1 late');
	while (!window().after) await poll();
	await sql(`INSERT INTO ${name} VALUES (-2, 'west', ${hoursAhead(-11.9)})`);
	expect((await active.got(++count)).at(-1)).toBe('-2 west');
	expect(active.upserts()).toHaveLength(count);
});

test('past the bound, a restart repeats some rows and drops none', async () => {
	const name = await cdc.table(STAMPED);
	await sql(`INSERT INTO ${name} SELECT N, 'old', '${TEN}' FROM ${series(0, 23_000)}`);
	const first = await cdc.follow(name);
	await sql(`UPDATE ${name} SET V = 'one' WHERE ID = 7`);
	expect(await first.got(1)).toEqual(['7 one']);
	await first.stored();
	await first.close();
	expect(JSON.stringify(first.staticData).length).toBeLessThan(170_000);
	await sql(`UPDATE ${name} SET V = 'two' WHERE ID IN (1500, 22000)`);
	const second = await cdc.follow(name, ['STAMP'], { staticData: first.staticData });
	await second.seen('upsert 22000');
	expect(await second.got(0)).toContain('1500 two');
	expect(second.events).toHaveLength(1001);
});

test('wide rows and LOBs come in pages within the size limit', async () => {
	const name = await cdc.table(`${STAMPED}, NOTE NCLOB, SCAN BLOB, RATE DOUBLE, OK BOOLEAN`);
	const active = await cdc.follow(name, ['STAMP'], { options: { pageMegabytes: 0.015 } });
	const rows = [1, 2, 3, 4, 5].map((id) => [
		id,
		'new',
		TEN,
		'x'.repeat(6000),
		Buffer.from('a'),
		0.1,
		true,
	]);
	await sql(`INSERT INTO ${name} VALUES (${rows[0].map(() => '?')})`, rows);
	await active.got(5);
	await sql(`UPDATE ${name} SET NOTE = ? WHERE ID = 2`, ['y'.repeat(6001)]);
	expect(await active.got(6)).toEqual([1, 2, 3, 4, 5, 2].map((id) => `${id} new`));
	expect(Math.max(...active.runs.map(({ events }) => events.length))).toBeLessThanOrEqual(2);
});

test('a new column, and then other Cursor Columns, each have the table copied again', async () => {
	const name = await cdc.table(STAMPED, [[1, 'old', TEN]]);
	const runMode = 'fullThenChanges';
	const first = await cdc.follow(name, ['STAMP'], { runMode });
	await first.seen('copyEnd');
	await first.stored();
	await sql(`ALTER TABLE ${name} ADD (MORE INTEGER DEFAULT 7)`);
	await sql(`UPDATE ${name} SET V = 'new'`);
	await first.waitFor(() => first.events.length >= 6);
	expect(first.events[4].after).toMatchObject({ ID: 1, MORE: 7 });
	await first.stored();
	await first.close();
	const second = await cdc.follow(name, ['ID'], { runMode, staticData: first.staticData });
	await second.seen('copyEnd');
	await sql(`INSERT INTO ${name} (ID) VALUES (2)`);
	await second.got(1);
	expect(brief(second.events)).toEqual(['copyStart', 'snapshot 1', 'copyEnd', 'upsert 2']);
	expect([...first.failures, ...second.failures]).toEqual([]);
});
