import example from '../../../examples/open-production-orders.json';
import { SapHanaQuery } from '../../../nodes/SapHanaQuery/SapHanaQuery.node';
import { callMethod, registerNodeType, runNode, runWorkflow } from '../../fixtures/engine';
import { DRIVERS } from '../../fixtures/hana';
import { itemsOf, mapped, paired, TO_ERROR_OUTPUT, useNodes } from './setup';

registerNodeType('n8n-nodes-sap-hana.sapHanaQueryTool', new SapHanaQuery());

describe.each(DRIVERS)('SAP HANA Query on %s', (driver) => {
	const { hana, query, credentials, closedPort, relay, sent } = useNodes(driver);
	const ids = async (...args: Parameters<typeof query>) =>
		(await itemsOf(query(...args))).map(({ ID }) => ID);
	const where = (condition) => `SELECT ID FROM O WHERE ${condition} ORDER BY ID`;
	const MANY = 'SELECT A.ID * 100 + B.ID AS ID FROM N A, N B';

	beforeAll(async () => {
		await hana.sql(
			'CREATE COLUMN TABLE O (ID INTEGER PRIMARY KEY, WERKS NVARCHAR(4), AMOUNT DECIMAL(15,2))',
		);
		await hana.sql('INSERT INTO O VALUES (?, ?, ?)', [
			[1, '1000', '1.50'],
			[2, '1000', '2'],
			[3, '2000', '3'],
			[4, null, null],
		]);
		await hana.sql('CREATE VIEW "pkg/CV" (IN P NVARCHAR(9)) AS SELECT :P AS SEEN FROM DUMMY');
		await hana.sql('CREATE COLUMN TABLE N (ID INTEGER)');
		await hana.sql(
			'INSERT INTO N VALUES (?)',
			Array.from({ length: 100 }, (_, id) => [id]),
		);
	});

	describe('rows', () => {
		test('runs once for each item, and pairs its rows with it', async () => {
			const items = [{ plant: '1000' }, { plant: 'none' }, { PLANT: 2000 }];
			const result = await query(where('WERKS = ((plant))'), { items });
			expect(result.items).toEqual([{ ID: 1 }, { ID: 2 }, { ID: 3 }]);
			expect(paired(result.output)).toEqual([0, 0, 2]);
			expect(sent('prepare', /WERKS/)).toBe(1);
		});

		test('gives no items for no rows', async () => expect(await ids(where('1 = 0'))).toEqual([]));

		test('keeps names as HANA has them, and duplicates apart', async () => {
			const sql =
				'WITH X AS (SELECT ID FROM O WHERE ID = 1) SELECT ID, ID + 1 AS ID, 3 AS "/BIC/Az" FROM X;';
			expect(await itemsOf(query(sql))).toEqual([{ ID: 1, ID_2: 2, '/BIC/Az': 3 }]);
		});

		test.each([`'x' AS "error"`, `'x' AS "error", 1 AS "message", 2 AS "details"`])(
			'%s is data, and no failed item',
			async (columns) => {
				const { items, errorItems } = await query(`SELECT ${columns} FROM DUMMY`, TO_ERROR_OUTPUT);
				const { items: plain } = await query(`SELECT ${columns} FROM DUMMY`);
				expect([JSON.stringify(items), errorItems]).toEqual([JSON.stringify(plain), []]);
				expect(items).toMatchObject([{ error: 'x' }]);
			},
		);

		test('refuses the columns whose values n8n would drop', async () => {
			const { error } = await query('SELECT 1 AS "$error", 2 AS "$json" FROM DUMMY');
			expect(error.description).toContain('another name');
		});

		test('runs a statement of 200 KiB', async () => {
			expect(await ids(where(`/* ${'x'.repeat(200 * 1024)} */ ID = 1`))).toEqual([1]);
		});

		test('gives binary values as files', async () => {
			const sql = `SELECT 1 AS ID, X'2550' AS "scan.pdf", CAST(NULL AS BLOB) AS NOTHING FROM DUMMY`;
			const { output } = await query({ sql, options: { binaryAsFiles: true } });
			expect(output[0].json).toEqual({ ID: 1 });
			expect(output[0].binary).toEqual({
				'scan.pdf': expect.objectContaining({ data: 'JVA=', mimeType: 'application/pdf' }),
			});
		});

		test.each(['DELETE FROM O', 'SELECT 1 FROM DUMMY; DELETE FROM O', '{{ "DELETE FROM O" }}'])(
			'does not send %s',
			async (sql) => {
				expect((await query(sql)).error.message).toMatch(/Only SELECT|more than one/);
				expect(relay().requests).toEqual([]);
			},
		);

		test('runs in a session that HANA keeps from changing anything', async () => {
			await ids(where('ID = 1'), { credential: { connectTimeout: 29 } });
			expect(sent('executeDirect', /READ ONLY/)).toBe(1);
		});
	});

	describe('parameters', () => {
		test.each([
			['WERKS IN (((p)))', ['1000', '2000'], [1, 2, 3]],
			['WERKS IN (((p)))', [], []],
			['ID NOT IN (((p)))', [], [1, 2, 3, 4]],
			['WERKS NOT IN (((p)))', [], [1, 2, 3, 4]],
			["WERKS LIKE '%((p))%'", '2000', [3]],
			["WERKS = '((p))'", "' OR ''='", []],
			['"((p))" IS NULL', 'WERKS', [4]],
			['AMOUNT = ((p.a[0]))', { a: ['1,5'] }, [1]],
			['AMOUNT > ((p))', 1.499, [1, 2, 3]],
			['AMOUNT = ((p))', '1.501', []],
			['((p)) < AMOUNT', 1.999, [2, 3]],
			['AMOUNT < ((p))', 1e20, [1, 2, 3]],
			['ID BETWEEN ((p[0])) AND ((p[1]))', [1.5, 3], [2, 3]],
			["'?' = '?' AND ID IN (((p)))", [1, 2.5, 2 ** 40], [1]],
			["ADD_DAYS(DATE '2026-03-01', ID) >= ((p))", '2026-03-04T00:00:01Z', [4]],
			['ID = {{ $json.p + 1 }} -- {{ missing.field }}\n', 1, [2]],
			["WERKS = '{{ $json.p }}'", "x' OR 1=1 --", []],
			['ID IN ({{ [{a:{b:2}}].map((x) => x.a.b) }})', 0, [2]],
		])('%s with %j', async (condition, p, expected) => {
			expect(await ids(where(condition), { items: [{ p }] })).toEqual(expected);
		});

		test('the list comes before the item, and the item before the default', async () => {
			const parameters = {
				sql: where('ID IN (((a)), ((b)), ((c)))'),
				parameters: mapped({ a: '={{ $json.next }}', b: '={{ $json.absent }}' }),
				parameterRules: { rules: ['b', 'c'].map((name) => ({ name, defaultValue: '4' })) },
			};
			expect(await ids(parameters, { items: [{ a: 1, next: 2, b: 3 }] })).toEqual([2, 3, 4]);
		});

		test.each([
			[{ mappingMode: 'defineBelow', value: { id: 2 }, schema: [{ id: 'id', type: 'string' }] }, 2],
			[{ mappingMode: 'defineBelow', value: {}, schema: [{ id: 'id', type: 'string' }] }, 1],
			[{ mappingMode: 'autoMapInputData', value: { id: 2 } }, 1],
			[{ value: { id: 2 } }, 2],
			[{ ID: 2 }, 2],
			['{"id": 2}', 2],
			['={{ { id: $json.id + 1 } }}', 2],
			[[{ name: 'id', value: 2 }], 2],
			[{ values: [{ name: 'id', value: 2 }] }, 2],
		])('Parameters saved as %j', async (parameters, id) => {
			const node = { sql: where('ID = ((id))'), parameters };
			expect(await ids(node, { items: [{ id: 1 }] })).toEqual([id]);
		});

		test('Parameters without names are refused', async () => {
			const node = { sql: where('ID = ((id))'), parameters: [2] };
			expect((await query(node, { items: [{ id: 1 }] })).error.message).toContain('no names');
		});

		test.each([`'PLACEHOLDER' = ('$$P$$', '((p))')`, 'PLACEHOLDER."$$P$$" => ((p))', 'P => ((p))'])(
			'a view gets its input from %s',
			async (input) => {
				const rows = await itemsOf(
					query(`SELECT * FROM "pkg/CV"(${input})`, { items: [{ p: "a'b" }] }),
				);
				expect(rows).toEqual([{ SEEN: "a'b" }]);
			},
		);

		test.each(['', '='])(
			'a field that is one expression is the statement (prefix %p)',
			async (prefix) => {
				const items = [{ sql: `SELECT '{{ 1 + 1 }}' AS A, ID FROM O WHERE ID = ((id))`, id: 2 }];
				expect(await itemsOf(query(`${prefix}{{ $json.sql }};`, { items }))).toEqual([
					{ A: '{{ 1 + 1 }}', ID: 2 },
				]);
			},
		);

		test.each([
			['ID = ((plant))', {}, /"plant" has no value.*spaces/],
			['ID = ((constructor))', {}, /"constructor" has no value/],
			['ID = {{ $json.typo }}', {}, /\$json.typo.* has no value/],
			['ID = ((id))', { name: 'id', maximum: '3' }, /parameter "id": 7 is above the maximum of 3/],
			['ID = {{ 1 + }}', {}, /expression {{ 1 \+ }}: invalid syntax/],
			['ID = ((id))', { name: 'di' }, /rule for "di", but no/],
		])('%s with the rule %j goes to the error output unsent', async (condition, rule, message) => {
			const parameters = {
				sql: where(condition),
				parameterRules: { rules: 'name' in rule ? [rule] : [] },
			};
			const { items, errorItems } = await query(parameters, {
				items: [{ id: 7 }],
				...TO_ERROR_OUTPUT,
			});
			expect(items).toEqual([]);
			expect(errorItems).toEqual([
				expect.objectContaining({ error: expect.stringMatching(message) }),
			]);
			expect(relay().requests).toEqual([]);
		});

		test('refuses a value that the driver would cut', async () => {
			const { error } = await query('SELECT CAST(((id)) AS INTEGER) FROM O', {
				items: [{ id: 1 }, { id: 1.5 }],
			});
			expect(error.message).toContain('parameter "id": 1.5 is not a whole number');
			expect(error.context.itemIndex).toBe(1);
		});

		test('the editor gets a field for each name', async () => {
			const parameters = {
				sql: where(
					`ID = ((id)) AND WERKS IN ('((plant))', {{ $json.x }}) AND ID > ((id)) -- ((not))\n`,
				),
				parameterRules: { rules: [{ name: 'plant', allowedValues: '1000, 2000' }] },
			};
			const { fields } = await callMethod(
				{ type: 'sapHanaQuery', parameters },
				'resourceMapping.getSqlParameters',
			);
			expect(fields).toMatchObject([
				{ id: 'id', required: false },
				{ id: 'plant', options: [{ value: '1000' }, { value: '2000' }] },
			]);
		});
	});

	describe('limits', () => {
		const marked = (items) => items.flatMap((item, index) => (item._truncated ? [index] : []));

		test('a cut result is marked and warned of, and the rest is not fetched', async () => {
			const sql = 'SELECT A.ID FROM N A, N B, N C WHERE C.ID < 30';
			const { items, hints } = await query({ sql, options: { maxRows: 10 } });
			expect([items.length, marked(items)]).toEqual([10, [9]]);
			expect(hints).toMatchObject([
				{ type: 'warning', message: expect.stringContaining('10 rows') },
			]);
			expect(sent('fetch')).toBeLessThanOrEqual(1);
		});

		test('a result that just fits is not marked', async () => {
			const { items, hints } = await query({ sql: 'SELECT ID FROM N', options: { maxRows: 100 } });
			expect([items.length, marked(items), hints]).toEqual([100, [], []]);
		});

		test('the size limit holds for all input items together', async () => {
			const sql = `SELECT '${'ä'.repeat(500)}' AS T FROM N`;
			const { items, hints } = await query(
				{ sql, options: { maxSize: 0.15 } },
				{ items: [{}, {}, {}] },
			);
			expect(Buffer.byteLength(JSON.stringify(items)) / 2 ** 20).toBeCloseTo(0.15, 2);
			expect(marked(items)).toEqual([items.length - 1]);
			expect(hints[0].message).toContain('later input items gave no rows');
			expect(sent('execute')).toBe(2);
		});

		test.each([
			['SELECT A.ID FROM N A, N B, N C WHERE C.ID < 6', {}, 'limit of 50,000 rows (Max Rows)'],
			[`SELECT RPAD('x', 5000, 'x') FROM N A, N B`, { maxRows: 9999 }, '40 MB (Max Size)'],
			[MANY, { maxRows: 5, failAtLimit: true }, 'limit of 5 rows'],
			[`SELECT '${'x'.repeat(2000)}' FROM DUMMY`, { maxSize: 0.001 }, 'limit of 0.001 MB'],
			[MANY, { maxRows: 0 }, 'Max Rows must be'],
		])('is an error: %#', async (sql, options, message) => {
			expect((await query({ sql, options })).error.message).toContain(message);
		});

		test("an agent's tool fails past 100 rows", async () => {
			const tool = { type: 'sapHanaQueryTool', credentials: credentials() };
			const { error } = await runNode({ ...tool, parameters: { sql: MANY } });
			expect(error.message).toContain('limit of 100 rows (Max Rows)');
		});
	});

	describe('failures', () => {
		test('only the failed item goes to the error output', async () => {
			const items = [{ t: 'O' }, { t: 'GONE' }, { t: 'N' }];
			const result = await query('SELECT MAX(ID) AS ID FROM "((t))"', {
				items,
				...TO_ERROR_OUTPUT,
			});
			expect([paired(result.output), paired(result.errorOutput)]).toEqual([[0, 2], [1]]);
			expect(result.errorItems[0].details.code).toBe(259);
		});

		test('a lost connection fails its item, and the next gets a new one', async () => {
			void relay().dropAt({ sql: /FROM O/, skip: 1 });
			const items = [1, 2, 3].map((id) => ({ id }));
			const result = await query(where('ID = ((id))'), { items, onError: 'continueRegularOutput' });
			expect(result.items).toMatchObject([
				{ ID: 1 },
				{ error: expect.stringContaining('lost') },
				{ ID: 3 },
			]);
		});

		test('a closed port fails every item', async () => {
			const { errorOutput } = await query(MANY, {
				items: [{}, {}],
				credential: { port: await closedPort() },
				...TO_ERROR_OUTPUT,
			});
			expect(paired(errorOutput)).toEqual([0, 1]);
		});

		test('a timeout in the middle of a fetch is an error, not a short result', async () => {
			relay().delayMs = 100;
			const sql = `SELECT RPAD('x', 1000, 'x') AS T FROM N A, N B, N C`;
			const options = { timeout: 1, maxRows: 1_000_000, maxSize: 2000 };
			const { error } = await query({ sql, options });
			relay().delayMs = 0;
			expect(error.message).toContain('timed out');
			expect(await ids(where('ID = 1'))).toEqual([1]);
		});
	});

	test('the example finds the open production orders of a plant', async () => {
		const text = (names) =>
			names
				.split(' ')
				.map((name) => `${name} NVARCHAR(40)`)
				.join(', ');
		await hana.sql(`CREATE TABLE AUFK (${text('MANDT AUFNR KTEXT WERKS AUTYP OBJNR')})`);
		await hana.sql(`CREATE TABLE AFKO (${text('MANDT AUFNR PLNBEZ GLTRP')}, GAMNG DECIMAL(13,3))`);
		await hana.sql(`CREATE TABLE JEST (${text('MANDT OBJNR STAT INACT')})`);
		await hana.sql(`INSERT INTO AUFK VALUES ('100', ?, 'Pump', ?, '10', ?)`, [
			['001', '1000', 'a'],
			['002', '1000', 'b'],
			['003', '2000', 'c'],
		]);
		await hana.sql(`INSERT INTO AFKO SELECT MANDT, AUFNR, 'P-100', '20260301', 12.5 FROM AUFK`);
		await hana.sql(`INSERT INTO JEST SELECT MANDT, OBJNR, 'I0002', '' FROM AUFK`);
		await hana.sql(`INSERT INTO JEST VALUES ('100', 'b', 'I0045', '')`);
		const run = (items) => itemsOf(runWorkflow(example, { credentials: credentials(), items }));
		expect(await run([{}])).toEqual([
			{ AUFNR: '001', KTEXT: 'Pump', PLNBEZ: 'P-100', GAMNG: 12.5, GLTRP: '20260301' },
		]);
		expect(await run([{ plant: 2000 }])).toMatchObject([{ AUFNR: '003' }]);
	});
});
