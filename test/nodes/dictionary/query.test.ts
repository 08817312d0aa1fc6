import { callMethod } from '../../fixtures/engine';
import { DRIVERS } from '../../fixtures/hana';
import { itemsOf, named, useNodes } from '../query/setup';
import { addAbapTable, createErp } from './erp';

const options = { sapValues: true };
const credential = { sapClient: '100' };

describe.each(DRIVERS)('SAP Values in SQL on %s', (driver) => {
	const { hana, query } = useNodes(driver);
	beforeAll(() => createErp(hana));
	const run = (sql) => query({ sql, options });

	test('converts the columns that come straight from a table, under any name', async () => {
		const sql = `SELECT K.ERDAT AS "day", K.NETWR AS TOTAL, K.WAERK, K.ERDAT || '' AS TEXT, S.WRBTR, F.WAERS
			FROM VBAK K, BSEG S JOIN BKPF F ON F.BUKRS = S.BUKRS WHERE K.WAERK = 'KWD' AND S.BUKRS = '1000'`;
		expect(await itemsOf(run(sql))).toEqual([
			{
				day: '2026-03-03',
				TOTAL: 12.345,
				WAERK: 'KWD',
				TEXT: '20260303',
				WRBTR: 1000,
				WAERS: 'JPY',
			},
		]);
		expect(await itemsOf(run('SELECT * FROM BSEG ORDER BY BUKRS'))).toMatchObject([
			{ WRBTR: 1000, DMBTR: 6.1 },
			{ WRBTR: 100, DMBTR: 16400 },
		]);
	});

	test.each([
		['SELECT NETWR FROM VBAK', 'without its currency'],
		['SELECT A.NETWR, B.WAERK FROM VBAK A, VBAK B', 'more than once'],
	])('does not guess the currency in %s', async (sql, cause) => {
		expect((await run(sql)).error.message).toContain(cause);
	});
});

describe('with the ABAP dictionary', () => {
	const { hana, query, credentials, sent } = useNodes('hdb');
	beforeAll(() => createErp(hana));
	const select = (table, more = {}, run = {}) =>
		query({ operation: 'select', table: named(table), options, ...more }, { credential, ...run });
	const where = (column, operator, value?) => ({
		where: { conditions: [{ column, operator, value }] },
	});

	test('Select Rows converts, also by a currency that is not selected, and counts the invalid', async () => {
		const parameters = {
			columns: ['AEDAT', 'NETWR'],
			sort: { rules: [{ column: 'NETWR', direction: 'ASC' }] },
		};
		expect(await itemsOf(select('VBAK', parameters))).toEqual([
			{ AEDAT: null, NETWR: 12.345, _invalidValues: 1 },
			{ AEDAT: null, NETWR: 1000 },
			{ AEDAT: '2026-03-02', NETWR: 1250.5 },
		]);
		const file = { ...parameters, options: { ...options, file: 'csv' } };
		const [{ json, binary }] = (await select('VBAK', file)).output;
		expect(json).toEqual({ rowCount: 3, _invalidValues: 1 });
		expect(Buffer.from(binary.data.data, 'base64').toString()).toContain('2026-03-02,1250.50000');
	});

	test('the dictionary is read once for all items', async () => {
		await itemsOf(select('BSEG', {}, { items: [{}, {}, {}] }));
		expect(sent('execute', /TCURX/) + sent('executeDirect', /TCURX/)).toBe(1);
	});

	test.each([
		['MATNR', 'equal', 42, 'VBAP', [4711, 4713]],
		['MATNR', 'notEqual', '42', 'VBAP', [4712]],
		['MATNR', 'in', ['PUMP-7', 43], 'VBAP', [4712]],
		['POSNR', 'equal', 10, 'VBAP', [4711, 4712, 4713]],
		['VBELN', 'greater', 4711, 'VBAK', [4712, 4713]],
		['ERDAT', 'atLeast', '2026-03-02', 'VBAK', [4712, 4713]],
		['ERDAT', 'equal', '20260301', 'VBAK', [4711]],
		['AEDAT', 'less', '2026-02-01', 'VBAK', []],
		['AEDAT', 'isNull', undefined, 'VBAK', [4712]],
		['AEDAT', 'startsWith', '2026-03', 'VBAK', [4711]],
		['ERZET', 'equal', '00:00:00', 'VBAK', [4713]],
		['UPD_TMSTMP', 'atMost', '2026-03-02T10:11:13Z', 'VBAK', [4711]],
		['NETWR', 'greater', 100, 'VBAK', [4711, 4712]],
	])(
		'the condition %s %s %s is on the values shown',
		async (column, operator, value, table, found) => {
			const rows = await itemsOf(select(table, where(column, operator, value)));
			expect(rows.map(({ VBELN }) => Number(VBELN)).sort()).toEqual(found);
		},
	);

	test('pages go on after a converted key, even an empty one', async () => {
		const rows = [
			['', 'A'],
			['', 'B'],
			['00000000', 'C'],
			['20260301', 'D'],
			['20260301', 'E'],
		];
		await addAbapTable(hana, 'ZPAGES', { key: 'BUDAT BUKRS', rows });
		const read = [];
		for (let page = 0; page <= rows.length; page++) {
			read.push(
				...(await itemsOf(
					select('ZPAGES', { pageByKey: true, limit: 1, after: read.at(-1) ?? '' }),
				)),
			);
		}
		expect(read.map(({ BUKRS }) => BUKRS).join('')).toBe('ABCDE');
	});

	test('a view that the dictionary lacks is refused, not passed off as converted', async () => {
		await hana.sql('CREATE VIEW ORDER_VALUES AS SELECT NETWR FROM VBAK');
		expect((await select('ORDER_VALUES')).error.message).toContain('not in the ABAP dictionary');
	});

	test('List finds tables by their description or comment, after those found by name', async () => {
		await hana.sql('CREATE TABLE RAW_MATERIAL (ID INT)');
		await hana.sql("CREATE TABLE BOM (ID INT COMMENT 'Number') COMMENT 'Bill of materials'");
		const found = await itemsOf(query({ operation: 'list', kind: 'table', search: 'material' }));
		expect(found.map(({ name, label }) => [name, label])).toEqual([
			['RAW_MATERIAL', undefined],
			['BOM', 'Bill of materials'],
			['MARA', 'General material data'],
			['MBEW', 'Material valuation'],
		]);
	});

	test('Describe gives labels, SAP types, and currency and unit columns', async () => {
		const describe = (table) => itemsOf(query({ operation: 'describe', table: named(table) }));
		expect((await describe('VBAP')).slice(4, 7)).toMatchObject([
			{ label: 'Order quantity', sapType: 'QUAN', unitColumn: 'VRKME', currencyColumn: null },
			{ label: 'Unit of measure', tableLabel: 'Sales document item' },
			{ label: 'Net value', sapType: 'CURR', unitColumn: null, currencyColumn: 'WAERK' },
		]);
		expect((await describe('BSEG')).at(-1).currencyColumn).toBe('T001.WAERS');
		expect(await describe('BOM')).toMatchObject([{ label: 'Number' }]);
	});

	test("pickers show labels in the credential's language, else in English", async () => {
		const pick = (method, labelLanguage, ...more) => {
			const parameters = { operation: 'select', table: named('VBAK') };
			const node = {
				type: 'sapHanaQuery',
				parameters,
				credentials: credentials({ labelLanguage }),
			};
			return callMethod(node, method, ...more);
		};
		expect((await pick('listSearch.searchTables', '', 'vbak')).results).toEqual([
			{ name: 'VBAK – Sales document header', value: 'VBAK' },
		]);
		expect((await pick('listSearch.searchTables', 'D', 'beleg: kopf')).results).toEqual([
			{ name: 'VBAK – Verkaufsbeleg: Kopf', value: 'VBAK' },
		]);
		expect((await pick('loadOptions.getColumns', 'D')).map(({ name }) => name)).toEqual(
			expect.arrayContaining(['ERDAT – Angelegt am', 'UPD_TMSTMP – Time of the last change']),
		);
	});
});
