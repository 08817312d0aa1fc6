import { createPostgres, useHana } from '../fixtures/hana';
import { SERVICE, SET } from '../fixtures/odp/metadata';
import { order } from '../fixtures/odp/provider';
import { startOdp } from '../fixtures/odp/server';
import { until } from '../fixtures/until';
import { EditorPage } from './editorPage';
import { startN8n } from './realN8n';

jest.setTimeout(600_000);

const NODES = [
	'SAP HANA CDC Admin',
	'SAP HANA CDC Trigger',
	'SAP HANA Execute',
	'SAP HANA Query',
	'SAP HANA Replicate',
	'SAP HANA Write',
	'SAP ODP Admin',
	'SAP ODP Trigger',
];
const ORDERS = [
	[4711, '1000', 'Centrifugal pump', 12, '2026-03-02'],
	[4712, '1000', 'Gearbox housing', 40, '2026-03-04'],
	[4713, '2000', 'Drive shaft', 75, '2026-03-05'],
	[4714, '1000', 'Hydraulic oil', 220.5, '2026-03-09'],
	[4715, '1000', 'Bearing set', 160, '2026-03-11'],
];

const hana = useHana();
const target = useHana();
let n8n, sap, postgres, editor: EditorPage;

beforeAll(async () => {
	[n8n, sap, postgres] = await Promise.all([startN8n(), startOdp(), createPostgres()]);
	await hana.sql(
		'CREATE COLUMN TABLE ORDERS (ID INTEGER PRIMARY KEY, PLANT NVARCHAR(4), MATERIAL NVARCHAR(40), QUANTITY DECIMAL(13,3), DUE DATE)',
	);
	for (const row of ORDERS) await hana.sql('INSERT INTO ORDERS VALUES (?, ?, ?, ?, ?)', row);
	await hana.sql(
		'CREATE PROCEDURE TWICE (IN AMOUNT INTEGER, OUT DOUBLED INTEGER) AS BEGIN DOUBLED := :AMOUNT * 2; END',
	);
	editor = await EditorPage.signIn(n8n.server.url, n8n.editor.owner);
});
beforeEach(() => editor.newWorkflow());
afterAll(async () => {
	await editor?.close();
	await n8n?.close();
	await Promise.all([sap?.close(), postgres?.close()]);
});

const connect = (system) =>
	editor.page.getByRole('button', { name: `Connect to ${system}`, exact: true }).click();

// One user's first hour: the later tests find the credentials that the earlier ones saved.

test('every node is found by "HANA" and by "SAP"', async () => {
	for (const word of ['HANA', 'SAP']) {
		const earlier = (await editor.search('Airtable')).getByText('Airtable', { exact: true });
		await earlier.waitFor();
		const found = await editor.search(word);
		await earlier.waitFor({ state: 'hidden' });
		await until(async () => (await found.count()) >= NODES.length);
		expect(await found.allInnerTexts()).toEqual(expect.arrayContaining(NODES));
	}
});

test('a credential is tested on saving, and Query runs with a parameter', async () => {
	await editor.addNode('SAP HANA Query', 'Run a SQL query');
	await connect('SAP HANA');
	const { host, port, user, password } = hana.credential;
	expect(await editor.saveCredential({ host, port, user, password: `${password}x` })).toEqual({
		status: 'Error',
		message: expect.stringMatching(/authentication failed/i),
	});
	expect(await editor.saveCredential({ password })).toMatchObject({ status: 'OK' });

	await editor.typeSql(
		'SELECT ID, MATERIAL, QUANTITY, DUE\nFROM ORDERS\nWHERE PLANT = ((plant))\nORDER BY DUE',
	);
	await editor.fill({ plant: '1000' });
	const expected = ORDERS.filter(([, plant]) => plant === '1000').map((row) => row.toSpliced(1, 1));
	expect(await editor.execute()).toEqual(expected.flat().map(String));
	await editor.illustrate('query');
});

test('rows are selected, and a procedure is called, with pickers alone', async () => {
	await editor.addNode('SAP HANA Query', 'Select rows');
	await editor.pick('schema', hana.schema);
	await editor.pick('table', 'ORDERS');
	await editor.choose('columns', 'ID', 'MATERIAL');
	await editor.addRow('where');
	await editor.choose('column', 'PLANT');
	await editor.fill({ value: '1000' });
	await editor.addRow('sort');
	await editor.choose('column', 'MATERIAL');
	await editor.fill({ limit: 2 });
	expect(await editor.execute()).toEqual(['4715', 'Bearing set', '4711', 'Centrifugal pump']);

	await editor.newWorkflow();
	await editor.addNode('SAP HANA Query', 'Select rows');
	await editor.pick('table', 'ORDERS');
	await editor.choose('columns', 'MATERIAL');
	await editor.field('pageByKey').locator('.el-switch').click();
	await editor.choose('keyColumns', 'MATERIAL');
	await editor.fill({ after: '{"MATERIAL": "Gearbox housing"}' });
	expect(await editor.execute()).toEqual(['Hydraulic oil']);

	await editor.addNode('SAP HANA Execute', 'Call a procedure');
	await editor.pick('procedure', 'TWICE');
	await editor.fill({ AMOUNT: 21 });
	expect(await editor.execute()).toContain('DOUBLED:42');
});

test('Write stores what is typed into the column mapper', async () => {
	await editor.addNode('SAP HANA Write', 'Insert rows');
	await editor.pick('table', 'ORDERS');
	await editor.choose('source', 'Column Mapper');
	await editor.fill({ ID: 4716, PLANT: '2000', MATERIAL: 'Valve block', QUANTITY: '18.5' });
	await editor.execute();
	expect(await hana.sql('SELECT PLANT, MATERIAL, DUE FROM ORDERS WHERE QUANTITY = 18.5')).toEqual([
		{ PLANT: '2000', MATERIAL: 'Valve block', DUE: null },
	]);
	await editor.showOutputAs('json');
	await editor.illustrate('write');
});

test('Write updates and replaces by picked columns', async () => {
	await hana.sql('CREATE COLUMN TABLE STOCK (PLANT NVARCHAR(4), UNITS INTEGER)');
	for (const plant of ['1000', '2000']) await hana.sql('INSERT INTO STOCK VALUES (?, 1)', [plant]);
	const units = async () =>
		(await hana.sql('SELECT UNITS FROM STOCK ORDER BY PLANT')).map(({ UNITS }) => UNITS);

	await editor.addNode('SAP HANA Write', /^Update rows/);
	await editor.pick('table', 'STOCK');
	await editor.fill({ data: '{"plant": "1000", "units": 5}' });
	await editor.addOption('Key Column Names or IDs');
	await editor.choose('keyColumns', 'PLANT');
	await editor.execute();
	expect(await units()).toEqual([5, 1]);

	await editor.addNode('SAP HANA Write', 'Replace rows');
	await editor.pick('table', 'STOCK');
	await editor.choose('replaceScope', 'Rows That Match the Input');
	await editor.choose('matchColumns', 'PLANT');
	await editor.fill({ data: '{"plant": "2000", "units": 7}' });
	await editor.execute();
	expect(await units()).toEqual([5, 7]);
});

test('Write offers Column Definitions once it may add a column', async () => {
	await editor.addNode('SAP HANA Write', 'Insert rows');
	await editor.pick('table', 'STOCK');
	await editor.fill({ data: '{"plant": "3000", "price": 2}' });
	expect(await editor.field('columnDefinitions').count()).toBe(0);
	await editor.addOption('Evolve Schema');
	await editor.addRow('columnFields');
	await editor.fill({ name: 'price', type: 'DECIMAL(9,2)' });
	await editor.execute();
	const types = await hana.sql(
		"SELECT DATA_TYPE_NAME T FROM SYS.TABLE_COLUMNS WHERE SCHEMA_NAME = ? AND COLUMN_NAME = 'PRICE'",
		[hana.schema],
	);
	expect(types).toEqual([{ T: 'DECIMAL' }]);
});

test('an option that either of two others brings up shows once, and keeps its value', async () => {
	await editor.addNode('SAP HANA Query', 'Run a SQL query');
	await editor.typeSql('SELECT ID FROM ORDERS');
	await editor.addOption('Max Size (MB)');
	await editor.addOption('Fail at a Limit');
	await editor.field('failAtLimit').locator('.el-switch').click();
	await editor.addOption('Max Rows');
	await editor.fill({ maxRows: 2 });
	expect(await editor.part('parameter-input-failAtLimit').count()).toBe(1);
	await expect(editor.execute()).rejects.toThrow('larger than the limit of 2 rows');
});

test('Replicate asks for no Source Credential to write to S3', async () => {
	await editor.addNode('SAP HANA Replicate', 'Apply changes');
	const label = editor.part('node-parameters').getByText('Source Credential', { exact: true });
	await label.waitFor();
	await editor.choose('target', 'Parquet on S3');
	await editor.field('folder').waitFor();
	await until(async () => (await label.count()) === 0);
	await editor.choose('target', 'PostgreSQL');
	await until(async () => (await label.count()) === 1);
});

test('the CDC Trigger shows a sample, and once published passes changes to Replicate', async () => {
	await editor.addNode('SAP HANA CDC Trigger');
	await editor.choose('tables', 'ORDERS');
	await editor.choose('runMode', 'Full Copy, Then Changes');
	expect((await editor.execute()).join()).toContain('Centrifugal pump');
	await editor.showOutputAs('json');
	await editor.illustrate('trigger');
	await editor.addRow('tableSettings');
	await editor.choose('table', 'ORDERS');
	await editor.addSetting('Output Columns');
	await editor.choose('columns', 'MATERIAL');
	await editor.addSetting('Only When These Columns Change');
	await editor.choose('changedColumns', 'MATERIAL');

	await editor.addNode('SAP HANA Replicate', 'Apply changes');
	// n8n hides a field that it takes for the choice of a sign-in method.
	await editor.field('target').waitFor();
	await connect('SAP HANA PostgreSQL Target');
	expect(await editor.saveCredential(postgres.credential)).toMatchObject({ status: 'OK' });
	await editor.publish();

	const mirrored = async (material) =>
		await until(async () => {
			const rows = await postgres.sql('SELECT * FROM orders WHERE id = 4711').catch(() => []);
			return rows[0]?.material === material;
		}, 120_000);
	await mirrored('Centrifugal pump');
	await hana.sql("UPDATE ORDERS SET MATERIAL = 'Piston pump' WHERE ID = 4711");
	await mirrored('Piston pump');
	expect(await postgres.sql('SELECT * FROM orders')).not.toContainEqual(
		expect.objectContaining({ plant: '1000' }),
	);
	await editor.illustrateCanvas('mirror');
});

test('Compare lists a row that was changed in that mirror', async () => {
	await postgres.sql("UPDATE orders SET material = 'Tampered' WHERE id = 4712");
	await editor.addNode('SAP HANA Replicate', 'Compare source and target');
	await editor.chooseCredential('SAP HANA account');
	await editor.pick('table', 'ORDERS');
	expect((await editor.execute()).join()).toMatch(/Gearbox housing.*Tampered/s);
});

test('a table is exported to a file, and the file is loaded into another', async () => {
	await hana.sql('CREATE COLUMN TABLE ARCHIVE (ID INTEGER PRIMARY KEY, MATERIAL NVARCHAR(40))');
	await editor.addNode('SAP HANA Query', 'Run a SQL query');
	await editor.typeSql('SELECT ID, MATERIAL FROM ORDERS');
	await editor.addOption('Output as File');
	await editor.choose('file', 'Excel (XLSX)');
	await editor.addNode('SAP HANA Write', 'Insert rows');
	await editor.pick('table', 'ARCHIVE');
	await editor.choose('source', 'File');
	await editor.execute();
	const rowsOf = (table) => hana.sql(`SELECT ID, MATERIAL FROM ${table} ORDER BY ID`);
	expect(await rowsOf('ARCHIVE')).toEqual(await rowsOf('ORDERS'));
});

test('the CDC Trigger offers a view and its cursor columns', async () => {
	await hana.sql('CREATE VIEW DUE_ORDERS AS SELECT ID, MATERIAL, DUE FROM ORDERS WHERE ID = 4713');
	await editor.addNode('SAP HANA CDC Trigger');
	await editor.choose('detectBy', 'Cursor Columns');
	await editor.choose('tables', 'DUE_ORDERS');
	await editor.addRow('tableSettings');
	await editor.choose('table', 'DUE_ORDERS');
	await editor.choose('cursorColumns', 'DUE');
	await editor.addSetting('Key Columns');
	await editor.choose('keyColumns', 'ID');
	expect((await editor.execute()).join()).toMatch(/upsert.*Drive shaft/s);
});

test('the CDC Trigger shows an order with its items', async () => {
	await hana.sql(
		'CREATE COLUMN TABLE PARTS (ID INTEGER, PART NVARCHAR(9), PRIMARY KEY (ID, PART))',
	);
	await hana.sql("INSERT INTO PARTS SELECT ID, 'Gasket' FROM ORDERS");
	await editor.addNode('SAP HANA CDC Trigger');
	await editor.choose('tables', 'ORDERS', 'PARTS');
	await editor.choose('deliver', 'Documents');
	await editor.addRow('tableSettings');
	await editor.choose('table', 'PARTS');
	await editor.choose('parent', 'ORDERS');
	expect((await editor.execute()).join()).toMatch(/MATERIAL.*PARTS.*Gasket/s);
});

test('Replicate previews a picked table for a HANA target', async () => {
	await editor.addNode('SAP HANA Replicate', 'Preview the target table');
	await editor.choose('target', 'SAP HANA');
	await connect('SAP HANA Target');
	const { host, port, user, password } = target.credential;
	expect(await editor.saveCredential({ host, port, user, password })).toMatchObject({
		status: 'OK',
	});
	await editor.part('resource-locator-schema').getByTestId('rlc-input').click();
	await editor.page.getByText('An SAP HANA credential is not set').waitFor();
	await editor.part('tab-params').click();
	await editor.chooseCredential('SAP HANA account');
	await editor.pick('schema', hana.schema);
	await editor.pick('table', 'ORDERS');
	expect((await editor.execute()).join()).toMatch(/CREATE .*"QUANTITY" DECIMAL\(13, ?3\)/s);
});

test('CDC Admin shows the capture of a picked table', async () => {
	await editor.addNode('SAP HANA CDC Admin', 'Get the status');
	await editor.choose('tables', 'ORDERS');
	expect(await editor.execute()).toEqual(expect.arrayContaining(['ORDERS', 'active']));
});

test('the ODP nodes list services, entity sets and columns, and a test does not subscribe', async () => {
	sap.put(order(7));
	await editor.addNode('SAP ODP Trigger');
	await connect('SAP ODP');
	expect(await editor.saveCredential(sap.credential)).toMatchObject({ status: 'OK' });
	await editor.pick('service', SERVICE);
	await editor.pick('entitySet', SET);
	await editor.choose('keyColumns', 'ID (Order & Item)');
	await editor.addOption('Column Names or IDs');
	await editor.choose('columns', 'DUE');
	const sample = (await editor.execute()).join();
	expect(sample).toMatch(/0000000007.*2026-03-01/s);
	expect(sample).not.toContain('PLANT');
	expect(sap.initialLoads).toBe(0);

	const { token } = sap.subscribe();
	await editor.addNode('SAP ODP Admin', 'Get the status');
	await editor.pick('service', SERVICE);
	await editor.pick('entitySet', SET);
	expect(await editor.execute()).toContain(token);
});
