import { until } from '../../fixtures/until';
import { brief, INSTALLED, never, numbered, ORDERS, replay, useCapture } from './harness';

const { admin, status, table, start, subscribe, sql, insert, objects, age, ...cdc } = useCapture();

const [HOUR, DAY] = [3600, 86_400];
const purge = async (name, more) => (await admin('purge', name, more)).purgedRows;
const purgeAll = (name) => purge(name, { purge: 'older', olderThan: 0 });

async function idleFor(key, seconds) {
	const past = `ADD_SECONDS(CURRENT_UTCTIMESTAMP, -${seconds})`;
	await sql(`UPDATE N8N_CDC_SUBSCRIPTIONS SET SEEN_AT = ${past} WHERE CHECKPOINT_KEY = '${key}'`);
	await sql(`UPDATE N8N_CDC_LEASES SET RENEWED_AT = ${past} WHERE NAME = '${key}'`);
}

describe('retention', () => {
	test('is 168 hours from the stamping, and the longest among the subscribers wins', async () => {
		const name = await table();
		await subscribe(name, { options: { retention: HOUR, checkpointKey: 'short' } });
		await subscribe(name);
		await insert(name, 1);
		await sql(`UPDATE ${cdc.log(name)} SET FIRED_AT = ADD_DAYS(FIRED_AT, -100)`);
		expect(await purge(name)).toBe(0);
		await age(name, 167 * HOUR);
		expect(await purge(name)).toBe(0);
		await age(name, HOUR);
		expect(await purge(name)).toBe(1);
	});

	test("is applied by any running trigger, also to a paused workflow's log", async () => {
		const [paused, name] = [await table(), await table()];
		await subscribe(paused, { options: { retention: 1 } });
		await insert(paused, 1);
		expect(await cdc.logRows(paused)).toBe(1);
		await start(name, { options: { cleanupInterval: 1 } });
		await until(async () => (await cdc.logRows(paused)) === 0);
	});

	test('is applied while a repair waits for the DBA', async () => {
		const name = await table();
		await admin('install', name);
		const options = { createTriggers: false, retention: 1, cleanupInterval: 1 };
		const active = await start(name, { options });
		await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
		await active.failure();
		await insert(name, 1);
		// It rises only when rows are deleted.
		const purged = `SELECT PURGED_THROUGH AS N FROM N8N_CDC_CAPTURES WHERE SOURCE_TABLE = '${name}'`;
		await until(async () => (await sql(purged))[0].N > 0);
		expect(await cdc.logRows(name)).toBe(0);
	});

	test('keeps a transaction whole until its last batch is due', async () => {
		const name = await table();
		await admin('install', name);
		await insert(name, 1);
		await sql(`INSERT INTO ${name} (ID) SELECT 2 FROM DUMMY UNION ALL SELECT 3 FROM DUMMY`);
		await purge(name);
		await age(name, 168 * HOUR);
		await sql(`UPDATE ${cdc.log(name)} SET BATCH = 0 WHERE N1 = 3`);
		expect(await purge(name)).toBe(1);
		await age(name, 168 * HOUR);
		expect(await purge(name)).toBe(2);
	});

	test('passes over a capture whose log was dropped', async () => {
		const name = await table();
		await admin('install', name);
		await sql(`DROP TABLE ${cdc.log(name)}`);
		expect(await purge(name)).toBe(0);
	});

	test('is held back by a full copy, for at most another 168 hours', async () => {
		const name = await table(ORDERS, numbered(1));
		await subscribe(name, {
			runMode: 'fullThenChanges',
			options: { retention: HOUR },
			onRun: () => never,
		});
		await insert(name, 2);
		await purge(name);
		await age(name, 168 * HOUR);
		expect(await purge(name)).toBe(0);
		await age(name, HOUR);
		expect(await purge(name)).toBe(1);
	});
});

test('Purge can delete just what every subscriber has received', async () => {
	const name = await table();
	const active = await start(name);
	await insert(name, 1);
	await active.seen('insert 1');
	await cdc.caughtUp(name);
	await active.close();
	await insert(name, 2);
	expect(await purge(name, { purge: 'delivered' })).toBe(1);
	expect(await purge(name, { purge: 'older', olderThan: HOUR })).toBe(0);
	const again = await start(name);
	expect(await again.seen('insert 2')).toEqual(['insert 2']);
	expect(again.failures).toEqual([]);
});

describe('a checkpoint behind the purge', () => {
	async function overrun(name, id) {
		await insert(name, id);
		expect(await purgeAll(name)).toBeGreaterThan(0);
	}

	test('is a gap, after which each subscriber follows its policy', async () => {
		const name = await table();
		const withPolicy = (policy) => ({ options: { checkpointKey: policy, onSchemaChange: policy } });
		const policies = ['carryOn', 'reload', 'stop'];
		for (const policy of policies) await subscribe(name, withPolicy(policy));
		await overrun(name, 1);
		await insert(name, 2);
		expect((await status(name)).subscribers.map(({ gap }) => gap)).toEqual([true, true, true]);
		const all = await Promise.all(policies.map((policy) => start(name, withPolicy(policy))));
		for (const one of all) expect((await one.failure()).message).toMatch(/^Gap.*log was purged/);
		const [carrier, reloader, stopper] = all;
		expect(await carrier.seen('insert 2')).toEqual(['insert 2']);
		await reloader.seen('copyEnd');
		expect(replay(reloader.events)).toEqual(await cdc.rows(name));
		expect(stopper.failures[0].message).toMatch(/The table is stopped/);
		expect(stopper.events).toEqual([]);
	});

	test('stops the table the second time in a row, but not after it has caught up', async () => {
		const name = await table();
		await subscribe(name);
		await overrun(name, 1);
		const recovered = await start(name);
		await recovered.failure();
		const overruns = `SELECT OVERRUNS FROM N8N_CDC_SUBSCRIPTIONS WHERE CHECKPOINT_KEY = '${name}'`;
		await insert(name, 2);
		await recovered.seen('insert 2');
		await until(async () => (await sql(overruns))[0].OVERRUNS === 0);
		await recovered.close();

		await overrun(name, 3);
		await insert(name, 4);
		let isRunning = false;
		const stuck = await start(name, { onRun: () => ((isRunning = true), never) });
		await until(() => isRunning);
		await stuck.close();
		expect(stuck.failures.map(({ message }) => message)).toEqual([
			expect.not.stringMatching(/stopped/),
		]);

		await overrun(name, 5);
		const stopped = await start(name);
		expect((await stopped.failure()).message).toMatch(/twice in a row.*The table is stopped/);
		await admin('reset', name);
		await insert(name, 6);
		expect(await stopped.seen('insert 6')).toEqual(['insert 6']);
	});
});

describe('letting go', () => {
	test('a table taken off its last node loses its capture, and a deactivation changes nothing', async () => {
		const [kept, shared, own] = [await table(), await table(), await table()];
		await subscribe([kept, shared, own]);
		await subscribe(shared);
		expect(await objects(own)).toEqual(INSTALLED);
		const active = await start(kept);
		await active.logged(new RegExp(`no longer follows .*${own}:`));
		await active.logged(new RegExp(`no longer follows .*${shared}:`));
		expect(await objects(own)).toEqual([]);
		expect(await status(shared)).toMatchObject({
			valid: true,
			subscribers: [{ checkpointKey: shared }],
		});
		expect(active.failures).toEqual([]);
	});

	test('an idle subscription shows as abandoned, expires after 30 days, and learns of it', async () => {
		const [gone, patient, name] = [await table(), await table(), await table()];
		await subscribe(gone);
		await subscribe(patient, { options: { idleExpiry: 60 * DAY } });
		await idleFor(gone, 29 * DAY);
		await idleFor(patient, 31 * DAY);
		const subscriber = await cdc.subscriber(gone);
		expect(subscriber.abandoned).toBe(true);
		expect(Math.round(subscriber.expiresInSeconds / HOUR)).toBe(24);

		await idleFor(gone, 30 * DAY);
		await start(name, { options: { cleanupInterval: 1 } });
		await cdc.settled(gone, []);
		const back = await start(gone);
		expect((await back.failure()).message).toMatch(/^Gap.*expired/);
		await insert(gone, 1);
		await back.seen('insert 1');
		expect(brief(back.events)).toEqual(['insert 1']);
		expect(await objects(patient)).toEqual(INSTALLED);
	});

	test('a running subscription never expires', async () => {
		const [name, other] = [await table(), await table()];
		await start(name, { options: { idleExpiry: 1 } });
		await subscribe(other, { options: { idleExpiry: 2 } });
		await start(await table(), { options: { cleanupInterval: 1 } });
		await cdc.settled(other, []);
		expect(await cdc.subscriber(name)).toMatchObject({ running: true, expiresInSeconds: null });
	});
});
