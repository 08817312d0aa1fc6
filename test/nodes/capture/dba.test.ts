import { until } from '../../fixtures/until';
import { INSTALLED, useCapture } from './harness';

const { hana, admin, tryAdmin, table, start, sql, insert, objects, runAll, ...cdc } = useCapture();

const statementsOf = (script) => script.slice(script.indexOf('SET '), -1).split(';\n\n');
const grantsIn = ({ message }) => message.split('Ask a DBA to run: ')[1].slice(0, -1).split('; ');
const refusal = (activation) =>
	activation.then(
		() => undefined,
		(error) => error,
	);

/** The fixture's user as the DBA of a table, and a user for n8n who may only read it. */
async function site() {
	const name = await table();
	const { user, as } = await cdc.stranger();
	await sql(`GRANT SELECT ON ${name} TO ${user}`);
	const options = { captureSchema: `cdc_${user.toLowerCase()}` };
	const script = async () => (await admin('script', name, { ...as, options })).statements;
	await hana.admin.sql(`GRANT CATALOG READ TO ${hana.schema} WITH ADMIN OPTION`);
	return { name, user, as, options, script, dba: await hana.connect(), schema: `CDC_${user}` };
}

describe('missing privileges', () => {
	test('are printed as exactly the GRANTs that make it work', async () => {
		const { name, user, as, options, schema } = await site();
		const second = await table();
		await sql(`GRANT TRIGGER ON ${second} TO ${user}`);
		await sql(`CREATE SCHEMA ${schema}`);
		await sql(`GRANT SELECT, UPDATE ON SCHEMA ${schema} TO ${user}`);
		const grants = grantsIn(await refusal(start([name, second], { ...as, options })));
		expect(grants).toEqual([
			`GRANT CREATE ANY, INSERT, DELETE ON SCHEMA "${schema}" TO "${user}"`,
			`GRANT TRIGGER ON "${hana.schema}"."${name}" TO "${user}"`,
			`GRANT SELECT ON "${hana.schema}"."${second}" TO "${user}"`,
		]);
		expect(await sql(`SELECT 1 FROM SYS.TABLES WHERE SCHEMA_NAME = '${schema}'`)).toEqual([]);
		await runAll(grants);
		const active = await start([name, second], { ...as, options });
		// The writer has no grant of its own on the log.
		const writer = await cdc.stranger();
		await sql(`GRANT INSERT ON ${name} TO ${writer.user}`);
		const connection = await hana.connect(writer.as.credential);
		await connection.sql(`INSERT INTO ${hana.schema}.${name} (ID) VALUES (1)`);
		await active.seen('insert 1');
		expect(active.events[0].user).toBe(writer.user);
	});

	test('are printed all at once for tables that the user cannot even see', async () => {
		const names = [await table(), await table()].map((name) => name.toLowerCase());
		const { as } = await cdc.stranger();
		const error = await refusal(start(names, as));
		expect(await cdc.refusal('install', names, as)).toBe(error.message);
		await runAll(grantsIn(error));
		expect((await tryAdmin('install', names, as)).items).toMatchObject([
			{ valid: true },
			{ valid: true },
		]);
	});

	test('are not reported when a role holds them', async () => {
		const { name, user, as } = await site();
		await hana.admin.sql(`CREATE ROLE R_${user}`);
		await hana.admin.sql(`GRANT R_${user} TO ${user}`);
		const { statements } = await admin('script', name, {
			...as,
			options: { grantee: `R_${user}` },
		});
		await runAll(statements.grants.filter((grant) => grant.includes(name)));
		expect(await admin('install', name, as)).toMatchObject({ valid: true });
	});

	test('make Remove Capture name what is left, with SQL that drops it', async () => {
		const { name, user, as, options, script, dba, schema } = await site();
		const { readerGrants, install } = await script();
		await runAll([...readerGrants, ...install], dba);
		const { error } = await tryAdmin('remove', name, { ...as, options });
		for (const suffix of INSTALLED) expect(error.message).toContain(cdc.object(name, suffix));
		expect(grantsIn(error)).toContain(`GRANT TRIGGER ON "${hana.schema}"."${name}" TO "${user}"`);
		await insert(name, 1);
		await runAll(statementsOf(error.description), dba);
		expect(await objects(name, schema)).toEqual([]);
	});
});

describe('Generate Script', () => {
	test('installs, purges and removes in a schema that the DBA owns, without n8n', async () => {
		const { name, user, as, options, dba, schema } = await site();
		const item = await admin('script', name, {
			credential: { ...as.credential, readOnly: true },
			options,
		});
		const { readerGrants, install, purge, removal } = item.statements;
		expect(statementsOf(item.install)).toEqual(install);
		expect(readerGrants).toEqual([
			`CREATE SCHEMA "${schema}"`,
			`GRANT SELECT, INSERT, UPDATE, DELETE ON SCHEMA "${schema}" TO "${user}"`,
			`GRANT SELECT ON "${hana.schema}"."${name}" TO "${user}"`,
			`GRANT CATALOG READ TO "${user}"`,
		]);
		await runAll([...readerGrants, ...install], dba);
		const active = await start(name, { ...as, options: { ...options, createTriggers: false } });
		await insert(name, 1);
		await active.seen('insert 1');
		await active.close();
		expect(active.failures).toEqual([]);

		const log = `${schema}.${cdc.object(name, 'LOG')}`;
		await sql(`UPDATE ${log} SET STAMPED_AT = ADD_DAYS(STAMPED_AT, -8)`);
		await insert(name, 2);
		await runAll(purge, dba);
		expect(await sql(`SELECT N1, SIGN(BATCH) AS STAMPED FROM ${log}`)).toEqual([
			{ N1: 2, STAMPED: 1 },
		]);

		await runAll(removal, dba);
		expect(await objects(name, schema)).toEqual([]);
		expect((await admin('status', name, { ...as, options })).state).toBe('notInstalled');
	});

	test("has grants with which n8n repairs and removes the DBA's objects", async () => {
		const { name, as, options, script, dba, schema } = await site();
		const { grants, install } = await script();
		await runAll([...grants, ...install], dba);
		await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
		expect((await admin('install', name, { ...as, options })).columns).toContain('NOTE');
		await admin('remove', name, { ...as, options });
		expect(await objects(name, schema)).toEqual([]);
	});

	test('has a removal that keeps the log when newer triggers need it', async () => {
		const name = await table();
		const { removal } = (await admin('script', name)).statements;
		await admin('install', name);
		await admin('install', name, { options: { excludedColumns: 'QTY' } });
		// As a console does that goes on after errors.
		const dba = await hana.connect();
		for (const statement of removal) await dba.sql(statement).catch(() => undefined);
		await insert(name, 1);
		expect(await cdc.logRows(name)).toBe(1);
		expect((await admin('remove', name)).dropped).toHaveLength(5);
	});

	test('has DDL that waits only briefly for a lock', async () => {
		const name = await table();
		const { install } = (await admin('script', name)).statements;
		await cdc.transaction(`INSERT INTO ${name} (ID) VALUES (1)`);
		await expect(runAll(install, await hana.connect())).rejects.toMatchObject({ code: 131 });
	});
});

test('with automatic trigger creation off, every change to objects is reported as SQL', async () => {
	const [name, other] = [await table(), await table()];
	const dba = await hana.connect();
	const manual = { options: { createTriggers: false } };
	const error = await refusal(start([name, other], manual));
	expect(error.message).toMatch(/automatic trigger creation is off/);
	expect(await objects(name)).toEqual([]);
	await runAll(statementsOf(error.description), dba);

	const active = await start([name, other], manual);
	await sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(5))`);
	const repair = await active.failure();
	expect(repair.message).toMatch(/column NOTE was added/);
	await insert(name, 1);
	await active.seen('insert 1');
	expect(await objects(name)).toEqual(INSTALLED);
	await runAll(statementsOf(repair.description), dba);
	await insert(name, 2);
	await active.seen('insert 2');
	expect(active.events.map(({ after }) => 'NOTE' in after)).toEqual([false, true]);

	// Switching the trigger back on leaves no trace in the catalog.
	await sql(`ALTER TABLE ${other} DISABLE TRIGGER`);
	expect((await active.failure(1)).message).toMatch(/trigger was disabled/);
	await sql(`ALTER TABLE ${other} ENABLE TRIGGER`);
	expect((await active.failure(2)).message).toMatch(/Gap.*trigger was disabled/);
	await active.close();

	const next = await start(name, manual);
	const removal = await until(() =>
		next.failures.find(({ message }) => /Nobody follows/.test(message)),
	);
	expect(await objects(other)).toEqual(INSTALLED);
	await runAll(statementsOf(removal.description), dba);
	expect(await objects(other)).toEqual([]);
});

test('a newer stored format is refused by every part, and nothing of it is touched', async () => {
	const name = await table();
	await sql(`CREATE SCHEMA F_${hana.schema}`);
	const options = { captureSchema: `F_${hana.schema}` };
	const active = await start(name, { options });
	expect(await sql(`SELECT * FROM ${options.captureSchema}.N8N_CDC_FORMAT`)).toEqual([
		{ VERSION: 2 },
	]);
	await sql(`UPDATE ${options.captureSchema}.N8N_CDC_FORMAT SET VERSION = 3`);
	const newer = /has format 3, and this version of the package knows only format 2/;
	expect((await active.failure()).message).toMatch(newer);
	await expect(start(name, { options })).rejects.toThrow(newer);
	for (const operation of 'status script install suspend resume reset purge unsubscribe remove'.split(
		' ',
	)) {
		expect(await cdc.refusal(operation, name, { options })).toMatch(newer);
	}
	expect(await objects(name, options.captureSchema)).toEqual(INSTALLED);
});
