import { runJobs } from '../../fixtures/jobs';
import { INSTALLED, useCapture } from './harness';

const { hana, admin, status, table, start, subscribe, sql, insert, ...cdc } = useCapture();

const DAY = 86_400;
let count = 0;

/** A table with a capture in a schema of its own, and so with a job of its own. */
async function captured(options = {}) {
	const [name, schema] = [await table(), `J${++count}_${hana.schema}`];
	await sql(`CREATE SCHEMA ${schema}`);
	const more = { options: { captureSchema: schema, ...options } };
	const inSchema = { options: { captureSchema: schema } };
	await admin('install', name, inSchema);
	await subscribe(name, more);
	const log = `${schema}.${cdc.object(name, 'LOG')}`;
	const run = async () => expect(await runJobs(hana, schema)).toBe(1);
	return { name, schema, more, inSchema, log, run, objects: () => cdc.objects(name, schema) };
}

test('frees the writers of a table whose column was dropped while n8n is down', async () => {
	const { name, more, inSchema, run, objects } = await captured();
	await run();
	expect(await objects()).toEqual(INSTALLED);
	await sql(`ALTER TABLE ${name} DROP (QTY)`);
	await expect(insert(name, 1)).rejects.toThrow();
	await run();
	await insert(name, 1);
	expect(await status(name, inSchema)).toMatchObject({ state: 'halted', valid: false });

	const active = await start(name, more);
	expect((await active.failure()).message).toMatch(/^Gap.*QTY was removed.*scheduler job dropped/);
	await insert(name, 2);
	expect(await active.seen('insert 2')).toEqual(['insert 2']);
});

test('frees the writers of a retyped column, and lets a widened one be', async () => {
	const { name, run, objects } = await captured();
	const write = () => sql(`INSERT INTO ${name} VALUES (1, 'NEW', 'many')`);
	await sql(`ALTER TABLE ${name} ALTER (QTY BIGINT, STATUS NVARCHAR(99))`);
	await run();
	expect(await objects()).toEqual(INSTALLED);
	await sql(`ALTER TABLE ${name} ALTER (QTY NVARCHAR(30))`);
	await expect(write()).rejects.toThrow();
	await run();
	await write();
});

test('gives a running reader one interval to mend a trigger, and no more', async () => {
	const { name, more, run } = await captured({ createTriggers: false });
	const active = await start(name, more);
	await sql(`ALTER TABLE ${name} DROP (QTY)`);
	await active.failure();
	await run();
	await expect(insert(name, 1)).rejects.toThrow();
	await run();
	await insert(name, 1);
});

test('purges by the retention, and leaves a log alone until a row is overdue', async () => {
	const { name, log, run } = await captured({ retention: DAY });
	const batches = async () =>
		(await sql(`SELECT BATCH FROM ${log}`)).map(({ BATCH }) => Math.sign(BATCH));
	const age = (column) => sql(`UPDATE ${log} SET ${column} = ADD_DAYS(${column}, -1)`);
	await insert(name, 1);
	await run();
	expect(await batches()).toEqual([0]);
	await age('FIRED_AT');
	await run();
	expect(await batches()).toEqual([1]);
	await age('STAMPED_AT');
	await insert(name, 2);
	await run();
	expect(await sql(`SELECT N1 FROM ${log}`)).toEqual([{ N1: 2 }]);
});

test('stops logging for a workflow that has expired, which hears of it if it returns', async () => {
	const { name, schema, more, run, objects } = await captured();
	const idle = async (days) => {
		const past = `ADD_DAYS(CURRENT_UTCTIMESTAMP, -${days})`;
		await sql(`UPDATE ${schema}.N8N_CDC_SUBSCRIPTIONS SET SEEN_AT = ${past}`);
		await sql(`UPDATE ${schema}.N8N_CDC_LEASES SET RENEWED_AT = ${past}`);
		await run();
		return await objects();
	};
	expect(await idle(29)).toEqual(INSTALLED);
	expect(await idle(31)).toEqual(['LOG', 'SEQ']);
	expect((await (await start(name, more)).failure()).message).toMatch(/^Gap.*had expired/);
});

test('goes with the last capture', async () => {
	const { name, schema, inSchema } = await captured();
	const other = await table();
	await admin('install', other, inSchema);
	const left = () =>
		sql(`SELECT OBJECT_NAME FROM SYS.OBJECTS WHERE SCHEMA_NAME = ? AND OBJECT_NAME LIKE '%JOB%'`, [
			schema,
		]);
	await admin('remove', other, inSchema);
	expect(await left()).toHaveLength(2);
	await admin('unsubscribe', name, inSchema);
	expect(await left()).toEqual([]);
});

test('is told of when it is disabled, and put back when it is gone', async () => {
	const { name, schema, inSchema } = await captured();
	const job = async () => (await admin('install', name, inSchema)).job;
	await sql(`ALTER SCHEDULER JOB ${schema}.N8N_CDC_JOB DISABLE`);
	expect(await job()).toEqual({
		state: 'stopped',
		warning: expect.stringMatching(/blocks writes/),
	});
	await sql(`DROP SCHEDULER JOB ${schema}.N8N_CDC_JOB`);
	expect(await job()).toEqual({ state: 'scheduled', warning: null });
	expect(await runJobs(hana, schema)).toBe(1);
});
