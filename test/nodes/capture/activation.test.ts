import { useCapture } from './harness';

const { hana, admin, status, table, start, subscribe, sql, ...cdc } = useCapture();

test('a sequence gets its cache once CATALOG READ is granted, unless one was chosen', async () => {
	const [name, chosen] = [await table(), await table()];
	const { user, as } = await cdc.stranger();
	for (const one of [name, chosen]) await sql(`GRANT SELECT, TRIGGER ON ${one} TO ${user}`);
	await admin('install', chosen, { ...as, options: { sequenceCache: 1 } });
	const cachesOnActivation = async () => {
		await subscribe([name, chosen], as);
		const query = 'SELECT CACHE_SIZE FROM SYS.SEQUENCES WHERE SEQUENCE_NAME = ?';
		const cacheOf = async (one) =>
			(await hana.admin.sql(query, [cdc.object(one, 'SEQ')]))[0].CACHE_SIZE;
		return [await cacheOf(name), await cacheOf(chosen)];
	};
	expect(await cachesOnActivation()).toEqual([1, 1]);
	await hana.admin.sql(`GRANT CATALOG READ TO ${user}`);
	expect(await cachesOnActivation()).toEqual([1000, 1]);
});

test('where HANA refuses the job, activation and Status say what that means', async () => {
	const name = await table();
	const options = { captureSchema: `R_${hana.schema}` };
	await sql(`CREATE SCHEMA ${options.captureSchema}`);
	await sql(`CREATE TABLE ${options.captureSchema}.N8N_CDC_JOB_RUN (SQUATTER INTEGER)`);
	const active = await start(name, { options });
	await active.logged(/HANA refused the scheduler job.*blocks writes.*nothing purges/);
	expect(await status(name, { options })).toMatchObject({
		valid: true,
		job: { state: 'missing', warning: expect.stringMatching(/blocks writes/) },
	});
});
