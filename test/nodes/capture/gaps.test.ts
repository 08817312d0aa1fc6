import { numbered, ORDERS, replay, useCapture } from './harness';

const { admin, status, table, start, subscribe, sql, insert, runAll, ...cdc } = useCapture();

const RANGES = 'PARTITION BY RANGE (ID) (PARTITION 1 <= VALUES < 3, PARTITION 3 <= VALUES < 99)';
const FIRST = '1 <= VALUES < 3';
const asRowTable = (name) => [`ALTER TABLE ${name} ROW`];
const partitioned = (name) => [
	`DROP TABLE ${name}`,
	`CREATE COLUMN TABLE ${name} (${ORDERS}) ${RANGES}`,
	...numbered(4).map(([id]) => `INSERT INTO ${name} VALUES (${id}, 'NEW', ${id})`),
];
const plain = () => [];
const readd = (name) => [`ALTER TABLE ${name} DROP (QTY)`, `ALTER TABLE ${name} ADD (QTY INTEGER)`];

/** What the message says, how the table is set up, and what happens to it. */
const GAPS = [
	['the table was truncated', plain, (name) => [`TRUNCATE TABLE ${name}`]],
	['the table was truncated, or rows', asRowTable, (name) => [`TRUNCATE TABLE ${name}`]],
	[
		'a partition was dropped',
		partitioned,
		(name) => [`ALTER TABLE ${name} DROP PARTITION ${FIRST}`],
	],
	[
		'another way that fires no trigger',
		partitioned,
		(name) =>
			['DROP PARTITION', 'ADD PARTITION (ID)'].map((how) => `ALTER TABLE ${name} ${how} ${FIRST}`),
	],
	['column QTY was dropped and added again', plain, readd],
	[
		'the log table was truncated',
		plain,
		(name) => [`DELETE FROM ${name} WHERE ID = 1`, `TRUNCATE TABLE ${cdc.log(name)}`],
	],
	[
		'_D1 was replaced',
		plain,
		(name) => [
			`CREATE OR REPLACE TRIGGER ${cdc.object(name, 'D1')} AFTER DELETE ON ${name}
			FOR EACH ROW BEGIN DECLARE X INTEGER; END`,
			`DELETE FROM ${name} WHERE ID = 1`,
		],
	],
] as const;

async function prepared(setUp) {
	const name = await table(ORDERS, numbered(4));
	await runAll(setUp(name));
	return name;
}

const endsEqual = (name, active, earlier = []) =>
	active.waitFor(async () => {
		const replica = replay([...earlier, ...active.events]);
		return JSON.stringify(replica) === JSON.stringify(await cdc.rows(name));
	});

test.each(GAPS)('while n8n is down, "%s" is a gap and a reload', async (cause, setUp, damage) => {
	const name = await prepared(setUp);
	const before = await start(name, { runMode: 'fullThenChanges' });
	await before.seen('copyEnd');
	await before.close();
	await runAll(damage(name));
	await insert(name, 9);
	expect(await status(name)).toMatchObject({
		valid: false,
		problems: [expect.stringContaining(cause)],
	});
	const active = await start(name, { runMode: 'fullThenChanges' });
	expect((await active.failure()).message).toMatch(new RegExp(`^Gap.*${cause}`));
	await endsEqual(name, active, before.events);
	expect((await status(name)).valid).toBe(true);
});

test('a running trigger sees each of them with its poll', async () => {
	// Between two polls, a range that comes back shows only to the hourly count.
	const seen = GAPS.filter(([cause]) => !cause.startsWith('another way'));
	const names = [];
	for (const [, setUp] of seen) names.push(await prepared(setUp));
	const active = await start(names);
	for (const [at, [, , damage]] of seen.entries()) await runAll(damage(names[at]));
	for (const [at, [cause]] of seen.entries()) {
		const report = new RegExp(`^Gap.*${names[at]},.*${cause}`);
		await active.waitFor(() => active.failures.some(({ message }) => report.test(message)));
	}
});

test('a row table that is refilled to the same size was still truncated', async () => {
	const name = await prepared(asRowTable);
	await admin('install', name);
	await sql(`TRUNCATE TABLE ${name}`);
	await sql(`INSERT INTO ${name} VALUES (?, ?, ?)`, numbered(4));
	expect((await status(name)).problems).toEqual([expect.stringContaining('truncated')]);
});

test.each([
	['row table', asRowTable, plain],
	[
		'partitioned table',
		partitioned,
		(name) => [
			`ALTER TABLE ${name} DROP PARTITION ${FIRST}`,
			`ALTER TABLE ${name} ADD PARTITION (ID) 99 <= VALUES < 200`,
		],
	],
])('logged changes of a %s, stamped, purged or still open, are no gap', async (_, setUp, more) => {
	const name = await prepared(setUp);
	await subscribe(name);
	const isValid = async () => expect(await status(name)).toMatchObject({ problems: [] });
	await runAll([`DELETE FROM ${name} WHERE ID < 3`, ...more(name)]);
	await admin('purge', name);
	await insert(name, 8);
	const open = await cdc.transaction(`DELETE FROM ${name} WHERE ID = 3`);
	await isValid();
	await open.commit();
	await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
	expect((await admin('install', name)).subscribers[0].gap).toBe(false);
	await insert(name, 9);
	await admin('purge', name, { purge: 'older', olderThan: 0 });
	await isValid();
});
