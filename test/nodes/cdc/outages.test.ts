import { DRIVERS } from '../../fixtures/hana';
import { until } from '../../fixtures/until';
import { numbered, useCdc } from './harness';

const cdc = useCdc();
const { sql, insert } = cdc;

test('a dropped idle connection and a long outage heal, with one report for the outage', async () => {
	const [a, b] = [await cdc.table(), await cdc.table()];
	const relay = await cdc.relay();
	const trigger = await cdc.start([a, b], { credential: { ...relay.credential, retries: 0 } });
	await insert(a, 1);
	await cdc.caughtUp(a);

	relay.refusing = true;
	relay.cutAll();
	await insert(a, 2);
	const attempts = relay.accepted;
	await until(() => relay.accepted > attempts + 5);
	relay.refusing = false;
	await trigger.seen('insert 2');
	expect(trigger.failures).toHaveLength(1);

	await cdc.caughtUp(a);
	relay.cutAll();
	await insert(b, 3);
	expect(await trigger.seen('insert 3')).toEqual(['insert 1', 'insert 2', 'insert 3']);
});

test('a capture that stays locked is reported once, and stops neither writers nor other tables', async () => {
	const [a, b] = [await cdc.table(), await cdc.table()];
	const trigger = await cdc.start([a, b]);
	await insert(a, 1);
	await cdc.caughtUp(a);
	const lock = await cdc.transaction(
		`UPDATE N8N_CDC_CAPTURES SET LAST_BATCH = LAST_BATCH WHERE SOURCE_TABLE = '${a}'`,
	);
	await insert(a, 2);
	await insert(b, 3);
	await trigger.seen('insert 3');
	// The first cleanup may meet the lock too, and speaks for itself.
	const reports = () => trigger.failures.filter(({ message }) => !/cleanup/.test(message));
	expect(await trigger.waitFor(() => reports()[0])).toMatchObject({
		message: expect.stringMatching(`${a} .*keeps its row in .*N8N_CDC_CAPTURES" locked`),
		description: expect.stringContaining('commit or roll back'),
	});
	await trigger.logged(/Still failing: The log/);
	await lock.rollback();
	expect(await trigger.seen('insert 2')).toEqual(['insert 1', 'insert 3', 'insert 2']);
	expect(reports()).toHaveLength(1);
});

test.each([
	['the answer to the stamping', /^DO BEGIN[^]*v_first/, 'after'],
	['a page', /ORDER BY "BATCH", "SEQ"/, 'after'],
	['a checkpoint write', /SET "BATCH" = \?/, 'before'],
	['the answer to a checkpoint write', /SET "BATCH" = \?/, 'after'],
])('losing %s neither loses nor repeats a change', async (_, statement, when) => {
	const t = await cdc.table();
	const relay = await cdc.relay();
	const trigger = await cdc.start(t, { credential: relay.credential });
	const dropped = relay.dropAt({ sql: statement, when });
	await insert(t, 1);
	await dropped;
	await insert(t, 2);
	expect(await trigger.seen('insert 2')).toEqual(['insert 1', 'insert 2']);
});

test('a change that old and new triggers both log, in a repair cut short, arrives once', async () => {
	const t = await cdc.table();
	const relay = await cdc.relay();
	const trigger = await cdc.start(t, { credential: relay.credential });
	await insert(t, 1);
	const stalled = relay.dropAt({ sql: /^DROP TRIGGER/, how: 'stall' });
	await sql(`ALTER TABLE ${t} ADD (ADDED INTEGER)`);
	await stalled;
	await sql(`UPDATE ${t} SET ADDED = 7`);
	await insert(t, 2);
	expect(await trigger.seen('insert 2')).toEqual(['insert 1', 'update 1', 'insert 2']);
	expect(trigger.events[1].changed).toEqual(['ADDED']);
	expect((await cdc.admin('status', t)).log.rows).toBe(5);
	relay.cutAll();
});

test.each(['fullThenChanges', 'fullEveryRun'])(
	'%s: a copy that is cut off resumes',
	async (runMode) => {
		const t = await cdc.table(undefined, numbered(3));
		const relay = await cdc.relay();
		void relay.dropAt({ sql: /"ID" > \?/, skip: 1 });
		const options = { pageSize: 1, pollInterval: runMode === 'fullEveryRun' ? 3600 : 0.1 };
		const trigger = await cdc.start(t, { runMode, options, credential: relay.credential });
		const rows = ['snapshot 1', 'snapshot 2', 'snapshot 3'];
		expect(await trigger.seen('copyEnd')).toEqual(['copyStart', ...rows, 'copyEnd']);
		expect(trigger.failures.map(String)).toEqual([expect.stringMatching(/connection/)]);
	},
);

test('activating and deactivating 20 times leaves no session', async () => {
	const t = await cdc.table();
	const relay = await cdc.relay();
	for (let round = 0; round < 20; round++) {
		const trigger = await cdc.start(t, { credential: relay.credential });
		if (round % 5 === 0) await insert(t, round).then(() => trigger.seen(`insert ${round}`));
		await trigger.close();
		expect(trigger.failures).toEqual([]);
	}
	await until(() => relay.open === 0, 5000);
});

test.each(DRIVERS)(
	'%s: an idle poll is one round trip for all tables, their catalog included',
	async (driver) => {
		const tables = [await cdc.table(), await cdc.table()];
		const relay = await cdc.relay();
		await cdc.start(tables, { credential: { ...relay.credential, driver } });
		const isFullPoll = ({ message, sql }) =>
			message.startsWith('execute') && /"STATES"[^]*HASH_SHA256/.test(sql);
		const latest = () =>
			relay.requests.filter(({ sql }) => !/^UPDATE \S+LEASES/.test(sql)).slice(-10);
		await until(() => latest().filter(isFullPoll).length === 10);
		expect(new Set(latest().map(({ sql }) => sql)).size).toBe(1);
	},
);
