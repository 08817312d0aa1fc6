import example from '../../../examples/write-line-events.json';
import { runWorkflow } from '../../fixtures/engine';
import { DRIVERS, useHana } from '../../fixtures/hana';
import { range, writerOn } from './writer';

const hana = useHana();
const { table, write, read, ids, types, name } = writerOn(hana);
const INFERRED = "COMMENT 'Type inferred by SAP HANA Write'";
const create = { options: { createTable: true } };

describe('a missing table', () => {
	test('fails and names the option', async () => {
		const { error } = await write('NOWHERE', [{ id: 1 }]);
		expect(error.message).toMatch(/"NOWHERE" was not found.*"Create Table" is off/);
	});

	test('is inferred from all rows', async () => {
		const rows = [
			{ ok: true, n: 1, x: 1, at: '2026-03-01', day: '2026-03-01', zip: '0042', none: null },
			{ n: '', x: 1.5, at: '2026-03-01T10:00:00+02:00', doc: { a: [1] }, long: 'x'.repeat(5001) },
		];
		const { items } = await write(' line data ', rows, create);
		expect(items[0]).toMatchObject({ table: 'LINE DATA', tableCreated: true, rowsInserted: 2 });
		expect(await types('LINE DATA')).toEqual({
			OK: 'BOOLEAN',
			N: 'BIGINT',
			X: 'DOUBLE',
			AT: 'TIMESTAMP',
			DAY: 'DATE',
			ZIP: 'NVARCHAR(5000)',
			NONE: 'NVARCHAR(5000)',
			DOC: 'NVARCHAR(5000)',
			LONG: 'NCLOB',
		});
		expect(await read('LINE DATA', 'X')).toMatchObject([
			{ ZIP: '0042' },
			{ N: null, AT: '2026-03-01T08:00:00.000Z', DOC: '{"a":[1]}' },
		]);
	});

	test('can keep case, hold money, and take its primary key from Key Columns', async () => {
		const options = {
			createTable: true,
			keepCase: true,
			numbersAsDecimal: true,
			keyColumns: ['id'],
		};
		await write('Prices', [{ Id: 1, ' Preis (€)': 0.1 }], { operation: 'upsert', options });
		await write('prices', [{ id: 1, 'preis (€)': 19.99 }], { operation: 'upsert' });
		expect(await types('Prices')).toEqual({ Id: 'DECIMAL', 'Preis (€)': 'DECIMAL' });
		expect(await read('Prices')).toEqual([{ Id: 1, 'Preis (€)': 19.99 }]);
	});

	test('takes its primary key from Key Columns on a plain insert too', async () => {
		const t = name();
		await write(t, [{ id: 1, n: 1 }], { options: { createTable: true, keyColumns: ['id'] } });
		await write(t, [{ id: 1, n: 2 }], { operation: 'upsert' });
		expect(await read(t)).toEqual([{ ID: 1, N: 2 }]);
	});

	const DEFINITIONS = [
		{ name: 'id', type: 'integer', primaryKey: true },
		{ name: 'code', type: 'NVARCHAR(4)', unique: true },
		{ name: 'amount', type: 'decimal(9, 2)', index: true, nullable: false, default: '1.5' },
	];

	test('takes the defaults of the form for what a saved definition leaves out', async () => {
		const t = name();
		await write(t, [{ id: 1 }], { ...create, columnFields: { column: [{ name: 'note' }] } });
		expect(await types(t)).toMatchObject({ NOTE: 'NVARCHAR(5000)' });
		expect(await read(t)).toEqual([{ ID: 1, NOTE: null }]);
	});

	test.each(['insert', 'delete'])(
		'%s ignores definitions that the form hides',
		async (operation) => {
			const t = await table('ID INTEGER PRIMARY KEY');
			const { error } = await write(t, [{ ID: 1 }], { operation, columnDefinitions: '[{"name": ' });
			expect(error).toBeUndefined();
			expect(await ids(t)).toEqual(operation === 'insert' ? [1] : []);
		},
	);

	test.each([
		['JSON', { columnDefinitions: JSON.stringify(DEFINITIONS) }],
		['a list', { columnDefinitions: DEFINITIONS }],
		['an object', { columnDefinitions: { columns: DEFINITIONS } }],
		['an expression', { columnDefinitions: `={{ ${JSON.stringify(DEFINITIONS)} }}` }],
		['form fields', { columnFields: { column: DEFINITIONS } }],
	])('is defined by %s, and gets the other fields by inference', async (_, definitions) => {
		const t = name();
		await write(t, [{ id: '1', code: 'a', extra: true }], { ...create, ...definitions });
		expect(await types(t)).toEqual({
			ID: 'INTEGER',
			CODE: 'NVARCHAR(4)',
			AMOUNT: 'DECIMAL(9,2)',
			EXTRA: 'BOOLEAN',
		});
		expect(await read(t)).toEqual([{ ID: 1, CODE: 'a', AMOUNT: 1.5, EXTRA: true }]);
		const indexed = await hana.sql(
			'SELECT COLUMN_NAME C FROM SYS.INDEX_COLUMNS WHERE SCHEMA_NAME = ? AND TABLE_NAME = ? ORDER BY 1',
			[hana.schema, t],
		);
		expect(indexed.map(({ C }) => C)).toEqual(['AMOUNT', 'CODE', 'ID']);
		expect((await write(t, [{ id: 2, code: 'a' }])).error.message).toMatch(
			/^Item 0, column "CODE"/,
		);
	});

	test.each([
		['rows without fields', [{}, {}], {}, false],
		['a bad row', [{ id: 'x' }], { columnDefinitions: '{"id": "INTEGER"}' }, true],
		['an upsert without a key', [{ id: 1 }], { operation: 'upsert' }, true],
	])('is not created for %s', async (_, rows, more, fails) => {
		const t = name();
		const { error } = await write(t, rows, { ...create, ...more });
		expect([Boolean(error), await types(t)]).toEqual([fails, {}]);
	});
});

test('a preview returns the DDL and changes nothing, even with a read-only credential', async () => {
	const preview = { options: { createTable: true, preview: true }, credential: { readOnly: true } };
	const [fresh, old] = [name(), await table('ID INTEGER')];
	const rows = [{ id: 1, ok: true }];
	expect((await write(fresh, rows, preview)).items[0]).toMatchObject({
		preview: true,
		tableCreated: false,
		rowsInserted: 0,
		ddl: [
			`CREATE COLUMN TABLE "${hana.schema}"."${fresh}" ("ID" BIGINT ${INFERRED}, "OK" BOOLEAN ${INFERRED})`,
		],
	});
	expect((await write(old, rows, preview)).items[0].ddl).toEqual([
		`ALTER TABLE "${hana.schema}"."${old}" ADD ("OK" BOOLEAN ${INFERRED})`,
	]);
	expect([await types(fresh), await types(old), await ids(old)]).toEqual([
		{},
		{ ID: 'INTEGER' },
		[],
	]);
});

describe('unknown fields', () => {
	const rows = [{ id: 1 }, { id: 2, speed: 3, Größe: 'L' }];

	test.each([{ createTable: true }, { evolveSchema: true }])(
		'become columns with %j',
		async (options) => {
			const t = await table('ID SMALLINT');
			const { items } = await write(t, rows, { options });
			expect(items[0].schemaEvolution).toEqual({
				enabled: true,
				columnsAdded: ['SPEED', 'GRÖSSE'],
			});
			expect((await write(t, rows, { options })).items[0].schemaEvolution.columnsAdded).toEqual([]);
			expect(await types(t)).toEqual({ ID: 'SMALLINT', SPEED: 'BIGINT', GRÖSSE: 'NVARCHAR(5000)' });
		},
	);

	test.each([{}, { createTable: true, evolveSchema: false }])(
		'are named with %j',
		async (options) => {
			const t = await table('ID SMALLINT');
			const { error } = await write(t, rows, { options: { ...options, batchSize: 1 } });
			expect(error.message).toContain('no column for the fields "speed", "Größe"');
			expect(await ids(t)).toEqual([]);
		},
	);

	test('can be ignored', async () => {
		const t = await table('ID SMALLINT');
		const { items } = await write(t, rows, { options: { ignoreUnknownFields: true } });
		expect(items[0]).toMatchObject({ rowsInserted: 2, skippedFields: ['speed', 'Größe'] });
	});
});

test.each(DRIVERS)(
	'executions that create and evolve one table at once all succeed on %s',
	async (driver) => {
		const t = name();
		const runs = await Promise.all(
			range(8).map((id) =>
				writerOn(hana, driver).write(
					t,
					[{ id, [`own${id}`]: id, [`shared${id % 2}`]: id }],
					create,
				),
			),
		);
		expect(runs.map(({ error }) => error?.message)).toEqual(range(8).map(() => undefined));
		expect(runs.filter(({ items }) => items[0].tableCreated)).toHaveLength(1);
		expect(await read(t)).toMatchObject(
			range(8).map((ID) => ({ ID, [`OWN${ID}`]: ID, [`SHARED${ID % 2}`]: ID })),
		);
	},
);

test('the example grows its table as events bring new fields', async () => {
	const credentials = { sapHanaApi: hana.credential };
	const { items, error } = await runWorkflow(example, { credentials });
	expect(error).toBeUndefined();
	expect(items[0]).toMatchObject({
		tableCreated: false,
		schemaEvolution: { columnsAdded: ['VIBRATION'] },
	});
	expect(await read('LINE_EVENTS')).toMatchObject([
		{ SPINDLETEMP: 61.5, VIBRATION: null },
		{ SPINDLETEMP: 63, VIBRATION: null },
		{ SPINDLETEMP: 64.2, VIBRATION: 0.18 },
	]);
});
