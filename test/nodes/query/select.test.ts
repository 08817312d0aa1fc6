import { callMethod } from '../../fixtures/engine';
import { DRIVERS } from '../../fixtures/hana';
import { itemsOf, named, paired, TO_ERROR_OUTPUT, useNodes } from './setup';

describe.each(DRIVERS)('Select Rows and the catalog on %s', (driver) => {
	const { hana, query, execute, credentials } = useNodes(driver);
	const selecting = (parameters) => ({ operation: 'select', table: named('ocrd'), ...parameters });
	const select = (parameters = {}, more = {}) => itemsOf(query(selecting(parameters), more));
	const codes = async (parameters, more?) =>
		(await select(parameters, more)).map((row) => row.CardCode).join('');
	const byCode = { rules: [{ column: 'cardcode' }] };
	const pick = (method, parameters, ...args) =>
		callMethod(
			{ type: 'sapHanaQuery', parameters: selecting(parameters), credentials: credentials() },
			method,
			...args,
		);
	const ODD = ['/BIC/AZSALES', '@MY_UDT', 'Twin', 'TWIN'];

	beforeAll(async () => {
		await hana.sql(`CREATE COLUMN TABLE OCRD ("CardCode" NVARCHAR(4), GRP INTEGER, "Name" NVARCHAR(20) DEFAULT 'x',
			BALANCE DECIMAL(15,2), PRIMARY KEY (GRP, "CardCode"))`);
		await hana.sql(`COMMENT ON COLUMN OCRD."Name" IS 'Trading name'`);
		await hana.sql('INSERT INTO OCRD VALUES (?, ?, ?, ?)', [
			['a', 2, '100% Co', '1'],
			['b', 1, '100 Ltd', '2'],
			['c', 2, null, '3'],
			['d', 1, 'A_B', '4'],
			['e', 3, 'AxB', '5'],
		]);
		await hana.sql('CREATE VIEW "pkg/CV" AS SELECT "CardCode" FROM OCRD');
		await hana.sql('CREATE SYNONYM PARTNERS FOR OCRD');
		await hana.sql('CREATE PROCEDURE PING () AS BEGIN SELECT 1 AS A FROM DUMMY; END');
		for (const name of ODD) {
			await hana.sql(`CREATE COLUMN TABLE "${name}" (N NVARCHAR(20))`);
			await hana.sql(`INSERT INTO "${name}" VALUES (?)`, [name]);
		}
	});

	test('columns, sort and limit', async () => {
		const sort = { rules: [{ column: 'grp', direction: 'desc' }, { column: 'BALANCE' }] };
		expect(await select({ columns: ['balance', 'CardCode'], sort, limit: 2 })).toEqual([
			{ BALANCE: 5, CardCode: 'e' },
			{ BALANCE: 1, CardCode: 'a' },
		]);
	});

	test('Return All still stops at Max Rows, and says so', async () => {
		const rows = await select({ returnAll: true, options: { maxRows: 2 } });
		expect(rows.map((row) => row._truncated)).toEqual([undefined, true]);
	});

	describe('of a table with 60 rows in two SAP clients', () => {
		const table = named('ACDOCA');
		const credential = { sapClient: '100' };
		beforeAll(async () => {
			await hana.sql(`CREATE VIEW ACDOCA AS SELECT TO_NVARCHAR(100 + 100 * MOD(N, 2)) AS RCLNT, N,
				CASE WHEN N < 7 THEN '100' END AS Z FROM (SELECT GENERATED_PERIOD_START AS N FROM SERIES_GENERATE_INTEGER(1, 0, 60)) S`);
		});
		afterAll(() => hana.sql('DROP VIEW ACDOCA'));

		test('the default Limit is an error, and never a cut', async () => {
			const { error } = await query(selecting({ table }));
			expect(error.message).toContain('limit of 50 rows (Limit)');
			expect(await select({ table, options: { file: 'csv' } })).toEqual([{ rowCount: 60 }]);
		});

		test.each([
			[{ limit: 50 }, 50],
			[{ limit: 7, options: { file: 'csv' } }, 7],
			[{ options: { maxRows: 55 } }, 55],
			[{ pageByKey: true, keyColumns: ['N'] }, 50],
		])('%j cuts', async (parameters, count) => {
			const rows = await select({ table, ...parameters });
			expect(rows[0].rowCount ?? rows.length).toBe(count);
		});

		test.each([
			[{}, 30, ['100']],
			[{ sapClient: '200' }, 30, ['200']],
			[{ sapClient: '*' }, 60, ['100', '200']],
			[{ clientColumn: 'z' }, 7, ['100', '200']],
		])("the credential's client with %j", async (options, count, clients) => {
			const conditions = ['less', 'atLeast'].map((operator) => ({
				column: 'N',
				operator,
				value: '9',
			}));
			const all = { table, returnAll: true, where: { conditions }, combine: 'or', options };
			const rows = await select(all, { credential });
			expect(rows).toHaveLength(count);
			expect([...new Set(rows.map(({ RCLNT }) => RCLNT))].sort()).toEqual(clients);
		});
	});

	test.each([
		[query, 'SELECT CardCode FROM OCRD'],
		[query, 'SELECT V."cardcode" FROM "pkg/CV" V'],
		[execute, 'UPDATE ocrd SET GRP = 1 WHERE cardcode = ((a))'],
	])('a mixed-case name is spelt out: %#', async (run, sql) => {
		const { error } = await run(sql, { items: [{ a: 1 }, { a: 2 }] });
		expect(error.message).toMatch(/invalid column name.*Write "CardCode"$/);
	});

	test.each([
		['BALANCE', 'greater', '3.999', 'de'],
		['GRP', 'equal', '2', 'ac'],
		['GRP', 'notEqual', '2', 'bde'],
		['BALANCE', 'greater', '4', 'e'],
		['BALANCE', 'atLeast', '4', 'de'],
		['BALANCE', 'less', '2', 'a'],
		['BALANCE', 'atMost', '2', 'ab'],
		['name', 'like', 'A_B', 'de'],
		['name', 'contains', '0%', 'a'],
		['name', 'startsWith', 'A_', 'd'],
		['GRP', 'in', '1, 3', 'bde'],
		['GRP', 'in', '={{ [] }}', ''],
		['GRP', 'notIn', '={{ [1, 2] }}', 'e'],
		['name', 'isNull', '', 'c'],
		['name', 'equal', '={{ null }}', 'c'],
		['name', 'isNotNull', '', 'abde'],
	])('%s %s %s', async (column, operator, value, expected) => {
		expect(
			await codes({ where: { conditions: [{ column, operator, value }] }, sort: byCode }),
		).toBe(expected);
	});

	test('pages by a key of two columns, within its conditions', async () => {
		const conditions = ['1', '2'].map((value) => ({ column: 'GRP', value }));
		const page = {
			where: { conditions },
			combine: 'or',
			pageByKey: true,
			after: '={{ $json }}',
			limit: 1,
			columns: ['Name'],
		};
		const seen = [];
		for (
			let rows = await select(page);
			rows.length > 0;
			rows = await select(page, { items: rows })
		) {
			seen.push(rows[0].CardCode);
		}
		expect(seen).toEqual(['b', 'd', 'a', 'c']);
		expect(await codes({ where: { conditions }, combine: 'and' })).toBe('');
	});

	test('pages a view by chosen columns', async () => {
		const page = { table: named('PKG/cv'), pageByKey: true, keyColumns: ['CardCode'] };
		expect(await codes({ ...page, after: 'c' })).toBe('de');
		expect(await codes({ ...page, after: '{"cardcode": "d"}' })).toBe('e');
	});

	test.each(ODD)('reads %s', async (name) => {
		const schema = named(` ${hana.schema.toLowerCase()}`);
		expect(await select({ schema, table: named(name) })).toEqual([{ N: name }]);
	});

	test('follows a synonym', async () => {
		expect(await codes({ table: named('partners'), sort: byCode })).toBe('abcde');
	});

	test.each([
		[{ table: named('twin') }, 'ambiguous'],
		[{ table: named('GONE') }, '"GONE" was not found in the schema'],
		[{ schema: named('GONE') }, 'schema "GONE" was not found'],
		[{ columns: ['x"; --'] }, 'has no column'],
		[
			{ where: { conditions: [{ column: 'GRP', value: 'abc' }] } },
			'column "GRP": "abc" is not a number',
		],
		[{ where: { conditions: [{ column: 'GRP', value: '={{ $json.typo }}' }] } }, 'is missing'],
		[{ table: named('pkg/CV'), pageByKey: true }, 'no primary key'],
		[{ pageByKey: true, after: '{"GRP": 1}' }, 'no value for the key column "CardCode"'],
	])('refuses %j', async (parameters, message) => {
		expect((await query(selecting(parameters))).error.message).toContain(message);
	});

	test('lists schemas, tables, views and procedures', async () => {
		const list = (kind, search = '', more = {}) =>
			itemsOf(query({ operation: 'list', kind, search }, more));
		const names = async (...args: Parameters<typeof list>) =>
			(await list(...args)).map(({ name }) => name);
		expect(await names('schema')).toContain(hana.schema);
		expect(await names('schema')).not.toContain('SYS');
		expect(
			await names('schema', 'sys', { credential: { advanced: true, includeSystemObjects: true } }),
		).toContain('SYS');
		expect(await list('table', 'ocr')).toEqual([
			{ schema: hana.schema, name: 'OCRD', kind: 'table', type: 'COLUMN', comment: null },
		]);
		expect(await names('table', '_')).toEqual(['@MY_UDT']);
		expect(await names('view')).toEqual(['pkg/CV']);
		expect(await names('procedure')).toEqual(['PING']);
	});

	test.each([
		[{ operation: 'select', limit: 1 }],
		[{ operation: 'describe' }],
		[{ operation: 'list', schema: named('={{ $json.schema }}'), search: '/BIC' }],
	])('%j pairs its rows and its errors with their items', async (parameters) => {
		const items = ['@MY_UDT', 'GONE', 'Twin'].map((table, at) => ({
			table,
			schema: at === 1 ? 'GONE' : '',
		}));
		const node = { table: named('={{ $json.table }}'), ...parameters };
		const { output, errorOutput } = await query(node, { items, ...TO_ERROR_OUTPUT });
		expect([paired(output), paired(errorOutput)]).toEqual([[0, 2], [1]]);
	});

	test('describes columns', async () => {
		expect(await select({ operation: 'describe' })).toMatchObject([
			{
				table: 'OCRD',
				name: 'CardCode',
				type: 'NVARCHAR(4)',
				nullable: false,
				primaryKey: true,
				keyPosition: 2,
			},
			{ name: 'GRP', type: 'INTEGER', keyPosition: 1, position: 2 },
			{ name: 'Name', nullable: true, primaryKey: false, default: 'x', comment: 'Trading name' },
			{ name: 'BALANCE', type: 'DECIMAL(15,2)', keyPosition: null, comment: null },
		]);
	});

	test('pickers search without regard to case', async () => {
		const values = (list) => (list.results ?? list).map(({ value }) => value);
		expect(values(await pick('listSearch.searchSchemas', {}, hana.schema.toLowerCase()))).toEqual([
			hana.schema,
		]);
		expect(values(await pick('listSearch.searchTables', {}, '/'))).toEqual([
			'/BIC/AZSALES',
			'pkg/CV',
		]);
		expect(values(await pick('listSearch.searchTables', {}, '/', '1'))).toEqual(['pkg/CV']);
		expect(values(await pick('loadOptions.getTables', {})).sort()).toEqual([...ODD, 'OCRD'].sort());
		expect(values(await pick('loadOptions.getColumns', {}))).toEqual([
			'CardCode',
			'GRP',
			'Name',
			'BALANCE',
		]);
	});
});
