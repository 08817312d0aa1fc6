import { callMethod } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { writerOn } from './writer';

const hana = useHana();
const { table, write, read, ids, name, types } = writerOn(hana);

describe('where rows come from', () => {
	const item = {
		n: 7,
		text: 'a "((n))" b',
		body: { rows: [{ id: 7 }, { id: 8 }] },
		json: '[{"id": 9}]',
	};

	test.each([
		['{"id": 1}', [{ ID: 1 }]],
		['[{"id": 1}, {"id": 9007199254740993}]', [{ ID: 1 }, { ID: '9007199254740993' }]],
		['((body.rows))', [{ ID: 7 }, { ID: 8 }]],
		['((json))', [{ ID: 9 }]],
		['={{ $json.body.rows }}', [{ ID: 7 }, { ID: 8 }]],
		['={{ { id: 1, v: $json.text } }}', [{ ID: 1, V: item.text }]],
		['{"id": ((n)), "v": "<((text))>"}', [{ ID: 7, V: `<${item.text}>` }]],
		[
			[{ id: 1, v: '=A1' }, { id: '((n))' }],
			[{ ID: 1, V: '=A1' }, { ID: 7 }],
		],
		[{ id: '={{ $json.n }}' }, [{ ID: 7 }]],
		['={"id": {{ $json.n }}}', [{ ID: 7 }]],
	])('Data %j', async (data, expected) => {
		const t = await table('ID BIGINT, V NVARCHAR(20)');
		await write(t, [item], { data });
		expect(await read(t)).toMatchObject(expected);
	});

	test.each([
		['((data))', /^Item 0: Data names \(\(data\)\)/],
		['={{ $json.data }}', /^Item 0: (null|undefined) is not a row/],
		['[{"id": 1}, 2]', /^Item 0, row 1: 2 is not a row/],
		['{id: 1}', /^Item 0: Data is not valid JSON/],
	])('Data %s is refused', async (data, message) => {
		const t = await table('ID BIGINT');
		expect((await write(t, [{ id: 1 }], { data })).error.message).toMatch(message);
		expect(await ids(t)).toEqual([]);
	});

	test('Data counts in a workflow that was saved with the source "auto"', async () => {
		const t = await table('ID BIGINT');
		await write(t, [{ id: 1 }], { source: 'auto', data: '{"id": 2}' });
		expect(await ids(t)).toEqual([2]);
	});

	test('the column mapper', async () => {
		const t = await table(
			'ID BIGINT PRIMARY KEY, V NVARCHAR(9), G BIGINT GENERATED ALWAYS AS ID + 1',
		);
		const { fields } = await callMethod(
			{
				type: 'sapHanaWrite',
				parameters: { table: { __rl: true, mode: 'name', value: t }, source: 'mapper' },
				credentials: { sapHanaApi: hana.credential },
			},
			'resourceMapping.getMappingColumns',
		);
		expect(fields).toMatchObject([
			{ id: 'ID', required: true },
			{ id: 'V', required: false },
		]);
		const value = { ID: '={{ $json.n }}', V: 'fixed' };
		const columns = { mappingMode: 'defineBelow', value, schema: fields };
		await write(t, [{ n: 1 }, { n: 2 }], { source: 'mapper', columns });
		expect(await read(t)).toEqual([
			{ ID: 1, V: 'fixed', G: 2 },
			{ ID: 2, V: 'fixed', G: 3 },
		]);
	});

	test('an expression may send each item to its own table', async () => {
		const [a, b] = [await table('ID INTEGER'), await table('ID INTEGER')];
		const rows = [a, b, a].map((to, id) => ({ id, to }));
		const { output } = await write('={{ $json.to }}', rows, {
			options: { ignoreUnknownFields: true },
		});
		expect(output.map(({ pairedItem }) => pairedItem)).toEqual([
			[{ item: 0 }, { item: 2 }],
			[{ item: 1 }],
		]);
		expect([await ids(a), await ids(b)]).toEqual([[0, 2], [1]]);
	});

	test('the rows of all tables are checked before any is written', async () => {
		const [a, b] = [await table('ID INTEGER'), await table('ID INTEGER')];
		const rows = [
			{ to: a, row: { id: 1 } },
			{ to: b, row: { id: 'x' } },
		];
		const { error } = await write('={{ $json.to }}', rows, { data: '((row))' });
		expect([error.context.itemIndex, await ids(a)]).toEqual([1, []]);
	});

	test('a table is not replaced twice under two spellings', async () => {
		const t = await table('ID INTEGER', '9');
		const rows = [t, t.toLowerCase()].map((to, id) => ({ to, row: { id } }));
		const { error } = await write('={{ $json.to }}', rows, {
			operation: 'replace',
			data: '((row))',
		});
		expect([error.message, await ids(t)]).toEqual([
			expect.stringMatching(/more than one way/),
			[9],
		]);
	});

	test('the rows of a list are failed one by one, and paired with their item', async () => {
		const t = await table('ID INTEGER PRIMARY KEY');
		const lists = [{ data: [{ id: 1 }] }, { data: [{ id: 2 }, { id: 1 }, { id: 3 }] }];
		const more = { data: '((data))', onError: 'continueErrorOutput', options: { batchSize: 2 } };
		const { items, errorOutput } = await write(t, lists, more);
		expect(items).toMatchObject([{ rowsInserted: 2, totalRows: 4 }]);
		expect(errorOutput).toMatchObject([
			{ pairedItem: { item: 1 }, json: { details: { position: 1, status: 'failed' } } },
			{ pairedItem: { item: 1 }, json: { details: { row: { id: 3 }, status: 'notAttempted' } } },
		]);
	});
});

test('the output can be the input items, binary data included', async () => {
	const t = await table('ID INTEGER');
	const binary = { file: { data: 'aGk=', mimeType: 'text/plain' } };
	const input = [{ json: { id: 1 }, binary }, { json: { id: 2 } }];
	const { output } = await write(t, undefined, { input, options: { output: 'items' } });
	expect(output).toMatchObject(input.map((one, item) => ({ ...one, pairedItem: { item } })));
});

describe('spreadsheet rows', () => {
	test('load into typed columns, and text stays as it is', async () => {
		const t = await table(
			'MATNR NVARCHAR(8), "PREIS (€)" DECIMAL(9,2), TAG DATE, OK BOOLEAN, TXT NVARCHAR(12)',
		);
		const cells = (...values) =>
			Object.fromEntries(
				['MatNr ', 'Preis (€)', 'Tag', 'ok', 'txt', '__EMPTY'].map((f, at) => [
					f,
					values[at] ?? '',
				]),
			);
		const rows = [
			cells(42, '1.500,256-', '03/04/2026', 'TRUE', ' 1,500 '),
			cells(),
			cells('A-7', '', '00000000', '', '00000000'),
			cells('43', 2, 46082, 0),
		];
		const settled = {
			dateFormat: 'DMY',
			decimalSeparator: ',',
			roundToScale: true,
			excelDates: true,
		};
		const zeroPad = { column: [{ name: 'matnr' }] };
		const { items } = await write(t, rows, { options: { ...settled, zeroPad } });
		expect(items[0]).toMatchObject({ rowsInserted: 3, emptyRows: 1, skippedFields: ['__EMPTY'] });
		expect((await read(t)).map(Object.values)).toEqual([
			['00000042', -1500.26, '2026-04-03', true, ' 1,500 '],
			['00000043', 2, '2026-03-01', false, ''],
			['A-7', null, null, null, '00000000'],
		]);
	});

	test('load without options where they are not ambiguous', async () => {
		const t = await table(
			'"N° D’ORDRE" INTEGER, "NET PRICE (€)" DECIMAL(9,2), DAY DATE, OK BOOLEAN',
		);
		const header = ['n° d’ordre', 'Net\r\nPrice\u00a0（€）', 'Day', 'OK'];
		const rows = [
			['1', '19.90-', '20260301', 'X'],
			[' 2 ', '1,234.50', '24.12.2026', 'false'],
			['3.0', ' ', '00000000', ''],
			[4, 7.5, 20260301, 1],
		].map((cells) => Object.fromEntries(header.map((field, at) => [field, cells[at]])));
		await write(t, rows);
		expect((await read(t)).map(Object.values)).toEqual([
			[1, -19.9, '2026-03-01', true],
			[2, 1234.5, '2026-12-24', false],
			[3, null, null, null],
			[4, 7.5, '2026-03-01', true],
		]);
	});

	test.each([
		[{ day: '03/04/2026' }, /is ambiguous/, { dateFormat: 'MDY' }, { DAY: '2026-03-04' }],
		[{ day: 46082 }, /is a number/, { excelDates: true }, { DAY: '2026-03-01' }],
		[{ qty: '1,500' }, /is ambiguous/, { decimalSeparator: '.' }, { QTY: 1500 }],
		[{ qty: '1,500' }, /is ambiguous/, { decimalSeparator: ',' }, { QTY: 1.5 }],
		[{ price: '1.234' }, /is ambiguous/, { decimalSeparator: ',' }, { PRICE: 1234 }],
		[{ price: 1.005 }, /more decimal places/, { roundToScale: true }, { PRICE: 1.01 }],
	])('%j needs an option', async (row, message, options, stored) => {
		const t = await table('DAY DATE, QTY DECIMAL(13,3), PRICE DECIMAL(9,2)');
		expect((await write(t, [row])).error.message).toMatch(message);
		await write(t, [row], { options });
		expect(await read(t)).toMatchObject([stored]);
	});

	test('a zero-padded key finds its row', async () => {
		const t = await table('MATNR NVARCHAR(40) PRIMARY KEY, N INTEGER', "'000042', 1");
		const zeroPad = { column: [{ name: 'MATNR', length: 6 }] };
		await write(t, [{ matnr: 42, n: 2 }], { operation: 'upsert', options: { zeroPad } });
		expect(await read(t)).toEqual([{ MATNR: '000042', N: 2 }]);
	});

	test.each([
		[{ 'id;qty': '1;5' }, /set the delimiter/],
		[{ 'Stock report': 'id', __EMPTY: 'qty' }, /not in the first row/],
	])('the misread file %j creates no table', async (row, advice) => {
		const t = name();
		const { error } = await write(t, [row], { options: { createTable: true } });
		expect([error.description, await types(t)]).toEqual([expect.stringMatching(advice), {}]);
	});
});
