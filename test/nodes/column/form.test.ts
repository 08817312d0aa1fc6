import { NodeHelpers } from 'n8n-workflow';

import { SapHanaCdcTrigger } from '../../../nodes/SapHanaCdcTrigger/SapHanaCdcTrigger.node';
import { callMethod } from '../../fixtures/engine';
import { STAMPED, useColumns } from './harness';

const cdc = useColumns();
const { hana, sql } = cdc;

beforeAll(async () => {
	await sql(`CREATE COLUMN TABLE DOCS (ID INTEGER PRIMARY KEY, NAME NVARCHAR(40), CODE NVARCHAR(8), RATE DOUBLE,
		"DocDate" TIMESTAMP, "UpdateTS" INTEGER, "UpdateDate" TIMESTAMP)`);
	await sql("INSERT INTO DOCS (ID, CODE, \"UpdateDate\") VALUES (1, 'ABC', '2026-03-01')");
	await sql('CREATE VIEW DOCVIEW AS SELECT * FROM DOCS');
});

test.each([
	['DOCS', [], /has no Cursor Columns.*such as UpdateDate, UpdateTS.*under Table Settings/],
	['DOCS', ['NOPE'], /has no column "NOPE".*Choose a timestamp/],
	['DOCS', ['NAME'], /cannot be followed by NAME \(NVARCHAR\(40\)\). Choose a timestamp/],
	['DOCS', ['RATE'], /cannot be followed by RATE/],
	['DOCS', ['CODE'], /CODE .* holds no dates. Choose a timestamp/],
	['DOCS', ['DocDate', 'UpdateDate'], /DocDate \(TIMESTAMP\) with UpdateDate/],
	['DOCS', ['ID', 'UpdateTS', 'UpdateDate'], /more than two/],
	['DOCVIEW', ['UpdateDate'], /no primary key.*Key Columns/],
])('%s by %j is refused at activation', async (name, columns, message) => {
	await expect(cdc.follow(name, columns)).rejects.toThrow(message);
});

test('a node that would overwrite the static data is refused', async () => {
	const parameters = { sql: "SELECT '$getWorkflowStaticData' FROM DUMMY" };
	const then = [
		{ type: 'sapHanaExecute', parameters, credentials: { sapHanaApi: hana.credential } },
	];
	await expect(cdc.follow('DOCS', ['ID'], { then })).rejects.toThrow(/static data/);
});

test('the pickers offer views, and likely cursor columns first', async () => {
	const node = {
		type: 'sapHanaCdcTrigger',
		credentials: { sapHanaApi: hana.credential },
		parameters: {
			detectBy: 'column',
			tables: ['DOCVIEW'],
			tableSettings: { values: [{ table: 'DOCVIEW' }] },
		},
		path: 'parameters.tableSettings.values[0].cursorColumns',
	};
	const values = async (method) =>
		(await callMethod(node, `loadOptions.${method}`)).map(({ value }) => value);
	expect(await values('getTables')).toContain('DOCVIEW');
	expect(await values('getCursorColumns')).toEqual([
		'UpdateDate',
		'UpdateTS',
		'DocDate',
		'CODE',
		'ID',
	]);
});

test('the form shows nothing that only triggers read', () => {
	const { properties } = new SapHanaCdcTrigger().description;
	const values = { runMode: 'changesOnly', detectBy: 'column' };
	const field = (name) => properties.find((one) => one.name === name);
	const all = [
		...properties,
		...field('options').options,
		...field('tableSettings').options[0].values,
	];
	const shown = all
		.filter((one) => one.type !== 'hidden' && NodeHelpers.displayParameter(values, one, null, null))
		.map(({ name }) => name);
	expect(shown).toEqual([...new Set(shown)]);
	expect(shown).toEqual(
		expect.arrayContaining([
			'cursorColumns',
			'inputParameters',
			'overlap',
			'checkInterval',
			'cursorNotice',
			// Shown so that it can be refused: n8n drops a hidden value.
			'ignoreUsers',
		]),
	);
	const others =
		'captureNotice captureSchema changedColumns cleanupInterval createTriggers deliver idleExpiry onSchemaChange operations parent retention';
	expect(shown.filter((name) => others.split(' ').includes(name))).toEqual([]);
});

test('Test step gives upserts of a view', async () => {
	const { events, waitFor } = await cdc.follow('DOCVIEW', ['UpdateDate'], {
		mode: 'manual',
		settings: { keyColumns: ['ID'] },
	});
	await waitFor(() => events.length > 0);
	expect(events).toMatchObject([{ op: 'upsert', key: { ID: 1 }, before: null }]);
});

test.each(['fullThenChanges', 'fullEveryRun'])(
	'%s passes input parameters to a calculation view',
	async (runMode) => {
		const at = '2026-03-01 10:00:00';
		const name = await cdc.table(STAMPED, [
			[1, "it's", at],
			[2, 'other', at],
			[3, "it's", at],
		]);
		const [{ U: owner }] = await hana.admin.sql('SELECT CURRENT_USER AS U FROM DUMMY');
		const view = `${hana.schema}/${name}`;
		await sql(`GRANT SELECT ON ${name} TO ${owner} WITH GRANT OPTION`);
		await hana.admin.sql(
			`CREATE VIEW _SYS_BIC."${view}" (IN P NVARCHAR(9)) AS SELECT * FROM ${hana.schema}.${name} WHERE V = :P`,
		);
		await hana.admin.sql(`GRANT SELECT ON _SYS_BIC."${view}" TO ${hana.credential.user}`);
		const active = await cdc.follow(view, ['STAMP'], {
			schema: '_SYS_BIC',
			runMode,
			settings: {
				keyColumns: ['ID'],
				keyRanges: 2,
				filter: 'ID > 0',
				inputParameters: "$$P$$ = 'it''s'\r\n",
			},
		});
		expect((await active.seen('copyEnd')).slice(1, 3).sort()).toEqual(['snapshot 1', 'snapshot 3']);
		await sql(`UPDATE ${name} SET V = 'it''s' WHERE ID = 2`);
		await active.seen(runMode === 'fullEveryRun' ? 'snapshot 2' : 'upsert 2');
	},
);
