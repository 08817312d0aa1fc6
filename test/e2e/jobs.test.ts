/** The jobs of the manual, each as a workflow in one real n8n. */
import loadSpreadsheet from '../../examples/load-spreadsheet.json';
import { createPostgres, useHana } from '../fixtures/hana';
import { until } from '../fixtures/until';
import { runOnce } from './mainJob';
import { inARow, named, startN8n } from './realN8n';

jest.setTimeout(300_000);

const PATIENCE_MS = 120_000;
const TO_POSTGRES = {
	sapHanaApi: 'sapHanaApi',
	sapHanaPostgresTargetApi: 'sapHanaPostgresTargetApi',
};
const hana = useHana();
let n8n, postgres;

beforeAll(async () => {
	[n8n, postgres] = await Promise.all([startN8n(), createPostgres()]);
	await n8n.editor.addCredential('sapHanaApi', hana.credential);
	await n8n.editor.addCredential('sapHanaPostgresTargetApi', postgres.credential);
});
afterAll(() => Promise.all([n8n?.close(), postgres?.close()]));

async function publish(...nodes) {
	const id = await n8n.editor.addWorkflow(inARow('Published', nodes));
	await n8n.editor.publish(id);
	return id;
}

/** The trigger's row events so far, once there are that many. */
const received = (id, count) =>
	until(async () => {
		const runs = await n8n.editor.executions(id);
		const events = runs.flatMap((run) => run.items('sapHanaCdcTrigger')).filter(({ key }) => key);
		return events.length >= count && events;
	}, PATIENCE_MS);

async function outputOf(node) {
	const execution = await runOnce(n8n.editor, node);
	expect(execution.error?.message).toBeUndefined();
	return execution.items(node.type);
}

const replicate = (parameters = {}) => ({
	type: 'sapHanaReplicate',
	parameters,
	credentials: TO_POSTGRES,
});

test('Check System passes all that the user may check, and leaves nothing behind', async () => {
	const findings = await outputOf({ type: 'sapHanaCdcAdmin', parameters: { operation: 'check' } });
	expect(findings.filter(({ result }) => result !== 'pass')).toMatchObject([
		{ check: 'openWriters', result: 'skipped', reason: 'The user lacks CATALOG READ' },
	]);
	expect(findings.map(({ check }) => check)).toEqual(
		expect.arrayContaining(['version', 'rowTriggers', 'leftNothing']),
	);
});

test('an uploaded file replaces a table, and a bad one leaves it as it was', async () => {
	const id = await n8n.editor.addWorkflow(loadSpreadsheet);
	await n8n.editor.publish(id);
	async function upload(text) {
		const earlier = new Set((await n8n.editor.executions(id)).map((run) => run.id));
		const body = new FormData();
		body.set('field-0', new Blob([text], { type: 'text/csv' }), 'prices.csv');
		const form = `${n8n.server.url}/form/${loadSpreadsheet.nodes[0].webhookId}`;
		expect((await fetch(form, { method: 'POST', body })).status).toBe(200);
		return await until(async () => (await n8n.editor.executions(id, earlier))[0], PATIENCE_MS);
	}
	await hana.sql(
		'CREATE COLUMN TABLE PRICE_LIST (MATNR NVARCHAR(10) PRIMARY KEY, PRICE DECIMAL(11,2))',
	);
	await hana.sql("INSERT INTO PRICE_LIST VALUES ('old', 1)");
	const stored = () =>
		hana.sql('SELECT MATNR, TO_NVARCHAR(PRICE) AS PRICE FROM PRICE_LIST ORDER BY MATNR');
	const prices = [
		{ MATNR: '0042', PRICE: '1500.50' },
		{ MATNR: 'Écrou', PRICE: '19.90' },
	];

	const good = await upload('\uFEFFMatnr;Price\r\n0042;1.500,50\r\nÉcrou;19,90\r\n');
	expect(good.error?.message).toBeUndefined();
	expect(await stored()).toEqual(prices);
	const bad = await upload('Matnr;Price\r\n0043;2,50\r\n0044;on request\r\n');
	expect(bad.error.message).toMatch(/row 3, column B/);
	expect(await stored()).toEqual(prices);
});

test('Compare finds what was changed in a mirror, and Repair mends it', async () => {
	await hana.sql('CREATE COLUMN TABLE STOCK (ID INTEGER PRIMARY KEY, UNITS INTEGER)');
	const rows = Array.from({ length: 300 }, (_, id) => [id, id * 2]);
	await hana.sql('INSERT INTO STOCK VALUES (?, ?)', rows);
	const parameters = { tables: ['STOCK'], runMode: 'fullThenChanges' };
	const id = await publish({ type: 'sapHanaCdcTrigger', parameters }, replicate());
	const ends = async () =>
		(await n8n.editor.executions(id)).flatMap((run) => run.items('sapHanaCdcTrigger'));
	await until(async () => (await ends()).some(({ op }) => op === 'copyEnd'), PATIENCE_MS);
	await postgres.sql('DELETE FROM stock WHERE id = 7');
	await postgres.sql('UPDATE stock SET units = -1 WHERE id = 8');
	await postgres.sql('INSERT INTO stock (id, units) VALUES (999, 0)');

	const audit = (operation) => outputOf(replicate({ operation, table: named('STOCK') }));
	expect(await audit('compare')).toMatchObject([
		{
			equal: false,
			missing: [{ ID: 7 }],
			extra: [{ ID: 999 }],
			different: [{ key: { ID: 8 }, columns: { UNITS: { source: 16, target: -1 } } }],
		},
	]);
	expect(await audit('repair')).toMatchObject([{ equal: true, repairedCount: 3 }]);
	const mirrored = await postgres.sql('SELECT id, units FROM stock ORDER BY id');
	expect(mirrored.map(Object.values)).toEqual(rows);
	await n8n.editor.unpublish(id);
});

test('a view is followed by a column, and a killed n8n goes on where it was', async () => {
	await hana.sql(
		'CREATE COLUMN TABLE PARTS (ID INTEGER PRIMARY KEY, NOTE NVARCHAR(9), STAMP TIMESTAMP)',
	);
	await hana.sql('CREATE VIEW PARTS_VIEW AS SELECT * FROM PARTS');
	const put = (id, note, time) =>
		hana.sql(`UPSERT PARTS VALUES (${id}, '${note}', '2026-03-01 ${time}') WITH PRIMARY KEY`);
	await put(1, 'first', '10:00:00');
	const id = await publish({
		type: 'sapHanaCdcTrigger',
		parameters: {
			tables: ['PARTS_VIEW'],
			runMode: 'fullThenChanges',
			detectBy: 'column',
			tableSettings: {
				values: [{ table: 'PARTS_VIEW', cursorColumns: ['STAMP'], keyColumns: ['ID'] }],
			},
			options: { pollInterval: 0.3 },
		},
	});
	await received(id, 1);
	await put(1, 'changed', '10:10:00');
	await received(id, 2);
	await put(2, 'late', '10:05:00');
	await received(id, 3);

	await n8n.server.main.stop('SIGKILL');
	await put(3, 'meanwhile', '10:20:00');
	await n8n.server.start();
	const told = async () => (await received(id, 4)).map(({ op, after }) => `${op} ${after.NOTE}`);
	await until(async () => (await told()).includes('upsert meanwhile'), PATIENCE_MS);
	// The last page before the kill may come again, since its checkpoint follows its run.
	const events = await told();
	expect(events.slice(0, 3)).toEqual(['snapshot first', 'upsert changed', 'upsert late']);
	expect(events.slice(3).filter((one) => one !== 'upsert late')).toEqual(['upsert meanwhile']);
	await n8n.editor.unpublish(id);
});

test('an order and its items arrive as one document', async () => {
	await hana.sql('CREATE COLUMN TABLE VBAK (VBELN NVARCHAR(10) PRIMARY KEY, KUNNR NVARCHAR(10))');
	await hana.sql(
		'CREATE COLUMN TABLE VBAP (VBELN NVARCHAR(10), POSNR INTEGER, KWMENG INTEGER, PRIMARY KEY (VBELN, POSNR))',
	);
	const id = await publish({
		type: 'sapHanaCdcTrigger',
		parameters: {
			tables: ['VBAK', 'VBAP'],
			deliver: 'documents',
			tableSettings: { values: [{ table: 'VBAP', parent: 'VBAK' }] },
		},
	});
	const writer = await hana.connect();
	await writer.begin();
	await writer.sql("INSERT INTO VBAK VALUES ('4711', 'MEIER')");
	await writer.sql("INSERT INTO VBAP VALUES ('4711', 10, 1)");
	await writer.sql("INSERT INTO VBAP VALUES ('4711', 20, 2)");
	await writer.commit();
	await received(id, 1);
	await hana.sql('UPDATE VBAP SET KWMENG = 5 WHERE POSNR = 20');
	await received(id, 2);
	await n8n.editor.unpublish(id);

	const order = (op, second) => ({
		op,
		table: 'VBAK',
		key: { VBELN: '4711' },
		after: { KUNNR: 'MEIER', VBAP: [{ KWMENG: 1 }, { KWMENG: second }] },
	});
	expect(await received(id, 2)).toMatchObject([
		order('insert', 2),
		{ ...order('update', 5), changes: [{ table: 'VBAP', changed: ['KWMENG'] }] },
	]);
});
