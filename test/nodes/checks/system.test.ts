import { SCRATCH_CHECKS } from '../../../core/checks/hana/run';
import { closeAllPools } from '../../../core/driver/database';
import { runNode } from '../../fixtures/engine';
import { DRIVERS, useHana } from '../../fixtures/hana';
import { until } from '../../fixtures/until';

const hana = useHana();
beforeAll(async () => {
	await hana.sql('CREATE COLUMN TABLE ORDERS (ID INTEGER PRIMARY KEY, IBAN NVARCHAR(9))');
	await hana.sql("INSERT INTO ORDERS VALUES (1, 'DE4711')");
});
afterAll(closeAllPools);

const check = (credential, { tables = [], options = {}, signal } = {}) =>
	runNode({
		type: 'sapHanaCdcAdmin',
		credentials: { sapHanaApi: credential },
		parameters: {
			operation: 'check',
			schema: { __rl: true, mode: 'name', value: tables.length > 0 ? hana.schema : '' },
			tables,
			options,
		},
		signal,
	});

async function objectsIn(schema) {
	const queries = ['TABLE', 'SEQUENCE', 'TRIGGER', 'PROCEDURE', 'SCHEDULER_JOB'].map(
		(kind) => `SELECT ${kind}_NAME AS NAME FROM SYS.${kind}S WHERE SCHEMA_NAME = '${schema}'`,
	);
	return (await hana.admin.sql(queries.join(' UNION ALL '))).map(({ NAME }) => NAME).sort();
}

// This is how the suite confirms the assumptions, on the stand-in or on the system in HANA_TEST_URL.
test.each(DRIVERS)('%s: every check passes for a user of their own schema', async (driver) => {
	const as = await hana.createUser();
	await hana.sql(`GRANT SELECT, TRIGGER ON ORDERS TO ${as.user}`);
	await hana.admin.sql(`GRANT CATALOG READ TO ${as.user}`);
	const sql = (await hana.connect(as)).sql;
	const [{ ID }] = await sql('SELECT CURRENT_CONNECTION AS ID FROM DUMMY');
	const now = Math.floor(Date.now() / 1000);
	const [crashed, stuck, running] = [`1$${now}`, `${ID}$${now - 3600}`, `${ID}$${now}`].map(
		(run) => `N8N_CDC_CHECK$${run}$1`,
	);
	const kept = [running, 'N8N_CDC_CHECK_0123456789AB_LOG'];
	for (const name of [crashed, stuck, ...kept]) await sql(`CREATE TABLE "${name}" (A INTEGER)`);
	// A lock on the chosen table would make any use of it wait.
	const writer = await hana.connect();
	await writer.begin();
	await writer.sql('LOCK TABLE ORDERS IN EXCLUSIVE MODE');

	const { items, error } = await check({ ...as, driver }, { tables: ['orders'] });
	await writer.close();
	expect(error).toBeUndefined();
	expect(items.filter(({ result }) => result !== 'pass')).toEqual([]);
	expect(items.map((one) => one.check)).toEqual([
		...['version', 'captureSchemaPrivileges', 'tablePrivileges'],
		...Object.keys(SCRATCH_CHECKS),
		'leftNothing',
	]);
	const { seen } = items.find((one) => one.check === 'triggerCost');
	expect(Math.min(seen.msWithTriggers, seen.msWithoutTriggers, seen.ratio)).toBeGreaterThan(0);
	expect(await objectsIn(as.schema)).toEqual(kept);
	for (const secret of [as.user, as.password, as.host, hana.schema, 'DE4711', 'localhost']) {
		expect(JSON.stringify(items)).not.toContain(secret);
	}
});

test('a missing privilege is skipped, with its GRANT and no name of a user or schema', async () => {
	const as = await hana.createUser();
	await hana.sql("CREATE TABLE STAFF (IBAN NVARCHAR(9)) WITH MASK (IBAN USING '****')");
	await hana.sql('CREATE VIEW SEEN AS SELECT 1 AS ID FROM DUMMY');
	for (const name of ['STAFF', 'SEEN']) await hana.sql(`GRANT SELECT ON ${name} TO ${as.user}`);
	const options = { captureSchema: hana.schema };
	const { items } = await check(as, { tables: ['STAFF', 'ORDERS', 'SEEN'], options });
	expect([...new Set(items.map(({ result, grant }) => grant ?? result))]).toEqual([
		'pass',
		'GRANT CREATE ANY, SELECT, INSERT, UPDATE, DELETE ON SCHEMA "<capture schema>" TO "<user>"',
		'GRANT TRIGGER, UNMASKED ON "<schema>"."STAFF" TO "<user>"',
		'GRANT SELECT, TRIGGER ON "<schema>"."ORDERS" TO "<user>"',
		'fail',
		'GRANT CREATE ANY ON SCHEMA "<capture schema>" TO "<user>"',
	]);
	expect(items.filter(({ grant }) => grant).every(({ result }) => result === 'skipped')).toBe(true);
	expect(JSON.stringify(items)).not.toMatch(new RegExp(`${as.user}|${hana.schema}`));
});

test('a Read Only credential gets what the catalog tells, and creates nothing', async () => {
	const { items } = await check({ ...hana.credential, readOnly: true });
	expect(items[0]).toMatchObject({ check: 'version', result: 'pass' });
	expect(items.at(-1)).toMatchObject({
		result: 'skipped',
		reason: expect.stringMatching(/Read Only/),
	});
});

test('a stopped run leaves nothing', async () => {
	const as = await hana.createUser();
	const stop = new AbortController();
	const running = check(as, { signal: stop.signal }).catch(() => undefined);
	await until(async () => (await objectsIn(as.schema)).length > 1);
	stop.abort();
	await running;
	await until(async () => (await objectsIn(as.schema)).length === 0);
	expect(await objectsIn(as.schema)).toEqual([]);
});
