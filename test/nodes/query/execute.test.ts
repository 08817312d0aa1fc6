import example from '../../../examples/latest-machine-state.json';
import { callMethod, runWorkflow } from '../../fixtures/engine';
import { DRIVERS } from '../../fixtures/hana';
import { itemsOf, mapped, named, paired, TO_ERROR_OUTPUT, useNodes } from './setup';

const INSERT = 'INSERT INTO T VALUES (((id)), ((text)))';
const IN_TRANSACTION = { sql: INSERT, options: { mode: 'transaction' } };
const RETRYING = { retryOnFail: true, maxTries: 2, waitBetweenTries: 1 };
const withIds = (...ids) => ids.map((id) => ({ id, text: 'x' }));
const range = (length) => Array.from({ length }, (_, id) => id);

describe.each(DRIVERS)('SAP HANA Execute on %s', (driver) => {
	const { hana, execute, query, credentials, closedPort, relay, sent } = useNodes(driver);
	const stored = async () => (await hana.sql('SELECT ID FROM T ORDER BY ID')).map(({ ID }) => ID);
	const counts = async (...args: Parameters<typeof execute>) =>
		(await itemsOf(execute(...args))).map(({ rowsAffected }) => rowsAffected);

	beforeAll(() => hana.sql('CREATE COLUMN TABLE T (ID INTEGER PRIMARY KEY, TXT NVARCHAR(30))'));
	beforeEach(() => hana.sql('DELETE FROM T'));

	test('runs DDL and DML, and counts rows', async () => {
		const statements = [
			['CREATE COLUMN TABLE "((t))" (A INTEGER PRIMARY KEY)', 0],
			[`ALTER TABLE "((t))" ADD (B NVARCHAR(9) DEFAULT '((b))')`, 0],
			['INSERT INTO "((t))" (A) VALUES (1);', 1],
			['UPSERT "((t))" VALUES (2, ((b))) WITH PRIMARY KEY', 1],
			['UPDATE "((t))" SET A = A + 10 WHERE B = ((b))', 2],
			[
				'MERGE INTO T USING "((t))" S ON T.ID = S.A WHEN NOT MATCHED THEN INSERT VALUES (S.A, S.B)',
				2,
			],
			['DELETE FROM "((t))" WHERE A IN (((none)))', 0],
			['DROP TABLE "((t))"', 0],
		];
		const items = statements.map(([sql]) => ({ sql, t: '@My"UDT', b: "it's", none: [] }));
		expect(await counts('{{ $json.sql }}', { items })).toEqual(
			statements.map(([, count]) => count),
		);
		expect(await stored()).toEqual([11, 12]);
	});

	test('commas, nulls and empty text stay what they are', async () => {
		const texts = ['Nuts, bolts', null, '', '"x"', '((id))'];
		await counts(`INSERT INTO T VALUES (((id)), '((text))')`, {
			items: texts.map((text, id) => ({ id, text })),
		});
		await counts({ sql: INSERT, parameters: mapped({ id: 8, text: null }) });
		await counts({ sql: INSERT, parameters: mapped({ id: 9, text: '' }) });
		expect((await hana.sql('SELECT TXT FROM T ORDER BY ID')).map(({ TXT }) => TXT)).toEqual([
			...texts,
			null,
			'',
		]);
	});

	test('every type comes back as it was written, and can be written again', async () => {
		const columns = [
			['TINYINT', 255],
			['BIGINT', '9007199254740993'],
			['BIGINT', 2 ** 53 - 1],
			['DECIMAL(25,5)', '12345678901234567890.12345'],
			['DECIMAL(15,2)', -12.5],
			['DECIMAL', 0],
			['DECIMAL', 1200],
			['DECIMAL', 1000],
			['SMALLDECIMAL', 0.001],
			['REAL', 0.1],
			['DOUBLE', 0.1 + 0.2],
			['NVARCHAR(10)', '007 😀'],
			['NCLOB', 'aä😀'.repeat(75_000)],
			['DATE', '0001-01-01'],
			['TIME', '13:14:15'],
			['SECONDDATE', '9999-12-31T23:59:59.000Z'],
			['TIMESTAMP', '2026-03-01T10:00:00.1234567Z'],
			['TIMESTAMP', '2026-03-01T10:00:00.120Z'],
			['BOOLEAN', false],
			['ST_GEOMETRY', 'AQEAAAAAAAAAAADwPwAAAAAAAABA'],
			['VARBINARY(4)', '/wA='],
			['BLOB', Buffer.alloc(70_000, 0xfe).toString('base64')],
		];
		const row = Object.fromEntries(columns.map(([, value], index) => [`C${index}`, value]));
		const empty = Object.fromEntries(Object.keys(row).map((name) => [name, null]));
		await hana.sql(
			`CREATE COLUMN TABLE V (${columns.map(([type], index) => `C${index} ${type}`).join(', ')})`,
		);
		await counts(
			`INSERT INTO V VALUES (${Object.keys(row)
				.map((name) => `((${name}))`)
				.join(', ')})`,
			{ items: [row, empty] },
		);
		expect(await itemsOf(query('SELECT * FROM V ORDER BY C0 NULLS LAST'))).toEqual([row, empty]);
		const options = { numbersAsText: true, datesAsTimestamps: true, binaryAsText: true };
		expect(
			await itemsOf(
				query({ sql: `SELECT C2, C4, C7, C14, X'6869' AS B FROM V WHERE C0 > 0`, options }),
			),
		).toEqual([
			{
				C2: '9007199254740991',
				C4: '-12.50',
				C7: '1000',
				C14: '0001-01-01T13:14:15.000Z',
				B: 'hi',
			},
		]);
	});

	test("ALPHANUM drops a number's leading zeros, and the empty date is null", async () => {
		await hana.sql('CREATE COLUMN TABLE E (A ALPHANUM(8), B ALPHANUM(8), D DATE, TS TIMESTAMP)');
		await counts(`INSERT INTO E VALUES ('007', '00A', '', '')`);
		expect(await itemsOf(query('SELECT * FROM E'))).toEqual([
			{ A: '7', B: '00A', D: null, TS: null },
		]);
	});

	test('draws from a sequence, which Query may not', async () => {
		await counts('CREATE SEQUENCE S');
		const sql = 'SELECT S.NEXTVAL AS N FROM DUMMY';
		expect((await query(sql)).error.description).toContain('Execute');
		expect(await itemsOf(execute(sql))).toMatchObject([{ resultSets: [[{ N: 1 }]] }]);
	});

	test('a read-only credential is refused', async () => {
		expect(
			(await execute('DELETE FROM T', { credential: { readOnly: true } })).error.message,
		).toContain('Read Only');
	});

	test('a ? for an input is refused', async () => {
		expect((await execute('DELETE FROM T WHERE ID = ?')).error.description).toContain('((name))');
	});

	test('what a statement leaves on its connection does not reach the next node', async () => {
		await counts('SET SCHEMA SYS');
		expect(await itemsOf(query('SELECT CURRENT_SCHEMA AS S FROM DUMMY'))).toEqual([
			{ S: hana.schema },
		]);
	});

	describe.each(['independent', 'transaction'])('in the mode %s', (mode) => {
		test('many items are prepared once and sent in bulk', async () => {
			const { output, items } = await execute(
				{ sql: INSERT, options: { mode } },
				{ items: withIds(...range(1200)) },
			);
			expect(paired(output)).toEqual(range(1200));
			expect(items).toEqual(Array(1200).fill({ rowsAffected: 1 }));
			expect([sent('prepare', /INSERT/), sent('execute', /INSERT/)]).toEqual([1, 2]);
			expect(await stored()).toEqual(range(1200));
		});

		test('each item has its own count', async () => {
			await hana.sql('INSERT INTO T (ID) VALUES (?)', [[1], [2], [3]]);
			const sql = 'UPDATE T SET ID = ID + 10 WHERE ID < ((id))';
			expect(await counts({ sql, options: { mode } }, { items: withIds(3, 0, 4) })).toEqual([
				2, 0, 1,
			]);
			expect(sent('execute', /UPDATE/)).toBe(1);
			expect(await stored()).toEqual([11, 12, 13]);
		});

		test('a value may be finer than its column in a condition, but not where it is stored', async () => {
			await hana.sql('INSERT INTO T (ID) VALUES (?)', [[1], [2], [3]]);
			const run = { items: withIds(1, 2.5) };
			const deleting = { sql: 'DELETE FROM T WHERE ID <= ((id))', options: { mode } };
			expect(await counts(deleting, run)).toEqual([1, 1]);
			const sql = 'UPDATE T SET ID = CASE WHEN ID > 0 THEN ((id)) ELSE ID END';
			const { error } = await execute({ sql, options: { mode } }, { items: withIds(2.5) });
			expect(error.message).toContain('not a whole number');
			expect(await stored()).toEqual([3]);
		});

		test('a commit with an unknown outcome is reported, and not sent again', async () => {
			void relay().dropAt({ message: 'commit', when: 'after' });
			const { errorItems } = await execute(
				{ sql: INSERT, options: { mode } },
				{ items: withIds(1, 2), ...TO_ERROR_OUTPUT, ...RETRYING },
			);
			expect(errorItems).toMatchObject(
				Array(2).fill({ error: expect.stringContaining('outcome is unknown') }),
			);
			expect(sent('execute', /INSERT/)).toBe(1);
		});

		test('without a connection every item fails', async () => {
			const credential = { port: await closedPort() };
			const { errorOutput } = await execute(
				{ sql: INSERT, options: { mode } },
				{ items: withIds(1, 2), credential, ...TO_ERROR_OUTPUT },
			);
			expect(paired(errorOutput)).toEqual([0, 1]);
		});
	});

	describe('each item on its own', () => {
		test('a duplicate key fails alone', async () => {
			const { output, errorOutput } = await execute(INSERT, {
				items: withIds(1, 1, 2),
				...TO_ERROR_OUTPUT,
			});
			expect([paired(output), paired(errorOutput)]).toEqual([[0, 2], [1]]);
			expect(await stored()).toEqual([1, 2]);
		});

		test('bad items are found among many without sending each singly', async () => {
			const items: object[] = withIds(...range(400));
			Object.assign(items, {
				7: { id: 7 },
				100: { id: 1.5, text: '' },
				200: { id: 200, text: 'x'.repeat(31) },
				333: { id: 3, text: '' },
			});
			const { errorOutput, errorItems } = await execute(INSERT, { items, ...TO_ERROR_OUTPUT });
			expect(paired(errorOutput)).toEqual([7, 100, 200, 333]);
			expect(errorItems[2].error).toMatch(/parameter "text".* has 31 characters/);
			expect(await stored()).toEqual(range(400).filter((id) => ![7, 100, 200, 333].includes(id)));
			expect(sent('execute', /INSERT/)).toBeLessThan(30);
		});

		test.each([1, 'abc'])(
			'on stopping at %p, earlier items stay and later ones are not saved',
			async (bad) => {
				const { error } = await execute(INSERT, { items: withIds(1, 2, bad, 3) });
				expect(error.context.itemIndex).toBe(2);
				expect(await stored()).toEqual([1, 2]);
			},
		);

		test('an item that waits for a lock times out alone', async () => {
			await hana.sql('INSERT INTO T (ID) VALUES (?)', [[1], [2], [3]]);
			const other = await hana.connect();
			await other.begin();
			await other.sql(`UPDATE T SET TXT = 'held' WHERE ID = 2`);
			const parameters = { sql: 'DELETE FROM T WHERE ID = ((id))', options: { timeout: 2 } };
			const { errorOutput } = await execute(parameters, {
				items: withIds(1, 2, 3),
				...TO_ERROR_OUTPUT,
			});
			await other.rollback();
			expect(paired(errorOutput)).toEqual([1]);
			expect(await stored()).toEqual([2]);
		});

		test('a lost connection fails the items that it held, and the next bulk goes on', async () => {
			void relay().dropAt({ sql: /INSERT/ });
			const items = withIds(...range(1002));
			const { errorOutput } = await execute(INSERT, { items, ...TO_ERROR_OUTPUT });
			expect(paired(errorOutput)).toEqual(range(1000));
			expect(await stored()).toEqual([1000, 1001]);
		});
	});

	describe('Retry On Fail', () => {
		const LOG = 'INSERT INTO LOG VALUES (((id)))';
		const logged = async () =>
			(await hana.sql('SELECT * FROM LOG ORDER BY ID')).map(({ ID }) => ID);
		beforeAll(() => hana.sql('CREATE COLUMN TABLE LOG (ID INTEGER NOT NULL)'));
		beforeEach(() => hana.sql('DELETE FROM LOG'));

		test.each([
			[[1, 2, null, 3], {}, [1, 2]],
			[[null, 1, 2], TO_ERROR_OUTPUT, [1, 2]],
		])('saves none of %j twice', async (ids, onError, expected) => {
			const { error, errorItems } = await execute(LOG, {
				items: withIds(...ids),
				...onError,
				...RETRYING,
			});
			expect(error?.message ?? errorItems[0].error).toContain('287');
			expect(await logged()).toEqual(expected);
		});

		test('goes on where the first try stopped, and gives every result', async () => {
			void relay().dropAt({ message: 'prepare', sql: /second/ });
			const items = [LOG, `/* second */ ${LOG}`].map((sql, id) => ({ sql, id }));
			expect(await counts('{{ $json.sql }}', { items, ...RETRYING })).toEqual([1, 1]);
			expect(sent('prepare', /second/)).toBe(2);
			expect(await logged()).toEqual([0, 1]);
		});

		test('repeats no call, which may have committed a part', async () => {
			const sql = 'DO BEGIN INSERT INTO LOG VALUES (1); INSERT INTO LOG VALUES (NULL); END';
			expect((await execute(sql, RETRYING)).error.message).toContain('287');
			expect(sent('execute', /^DO/)).toBe(1);
		});
	});

	describe('result sets', () => {
		const sql = `DO BEGIN INSERT INTO T VALUES (((id)), 'x');
			SELECT RPAD('x', 1000, 'x') AS X FROM SERIES_GENERATE_INTEGER(1, 0, ((rows))); SELECT 1 AS A FROM DUMMY; END`;

		test('past a default limit are an error that undoes the call', async () => {
			const { error } = await execute(sql, { items: [{ id: 1, rows: 60_000 }] });
			expect(error.message).toContain('limit of 40 MB (Max Size)');
			expect(await stored()).toEqual([]);
		});

		test.each([
			[{ maxRows: 3 }, [3, 0], [1, 1], undefined],
			[{ maxSize: 0.002 }, [2, 0], [0, 0], true],
		])('are cut at %j, and later items still run', async (options, first, second, isCut) => {
			const items = [
				{ id: 1, rows: 20_000 },
				{ id: 2, rows: 1 },
			];
			const results = await itemsOf(execute({ sql, options }, { items }));
			expect(results.map(({ resultSets }) => resultSets.map(({ length }) => length))).toEqual([
				first,
				second,
			]);
			expect(results.map(({ _truncated }) => _truncated)).toEqual([true, isCut]);
			expect(sent('fetch')).toBeLessThanOrEqual(1);
			expect(await stored()).toEqual([1, 2]);
		});
	});

	describe('all in one transaction', () => {
		test('the item at fault is named, and nothing stays', async () => {
			const { error } = await execute(IN_TRANSACTION, { items: withIds(1, 2, 1, 3) });
			expect(error.context.itemIndex).toBe(2);
			expect(await stored()).toEqual([]);
		});

		test.each([1, 'abc', undefined])(
			'with %p, every item goes to the error output',
			async (bad) => {
				const { items, errorItems } = await execute(IN_TRANSACTION, {
					items: withIds(1, bad, 2),
					...TO_ERROR_OUTPUT,
				});
				expect(errorItems.map(({ details }) => details?.rolledBack)).toEqual([
					true,
					undefined,
					true,
				]);
				expect([items, await stored()]).toEqual([[], []]);
			},
		);

		test('DDL is refused, since it would commit', async () => {
			expect((await execute({ ...IN_TRANSACTION, sql: 'DROP TABLE T' })).error.message).toContain(
				'one transaction',
			);
			expect(await stored()).toEqual([]);
		});
	});

	describe('procedures and blocks', () => {
		const calling = (name, more = {}) => ({ operation: 'call', procedure: named(name), ...more });
		beforeAll(async () => {
			await hana.sql(`CREATE PROCEDURE "Book" (IN ID INTEGER, IN NOTE NVARCHAR(9) DEFAULT 'none', INOUT TOTAL DECIMAL(15,2), OUT LABEL NVARCHAR(20))
				AS BEGIN
					INSERT INTO T VALUES (:ID, :NOTE); TOTAL = :TOTAL * 2; LABEL = 'saved ' || :NOTE;
					SELECT TXT FROM T WHERE ID = :ID; SELECT ID FROM T WHERE 1 = 0;
				END`);
			await hana.sql(`CREATE PROCEDURE PASS (IN SOURCE TABLE (ID INTEGER, TXT NVARCHAR(30)), OUT RESULT TABLE (ID INTEGER))
				AS BEGIN RESULT = SELECT ID FROM :SOURCE; END`);
		});
		const booked = (note) => ({
			rowsAffected: 0,
			out: { TOTAL: 2.5, LABEL: `saved ${note}` },
			resultSets: [[{ TXT: note }], []],
		});

		test('Call Procedure gives OUT values and every result set', async () => {
			const items = [{ id: 1 }, {}, { id: 2, note: 'mine' }];
			const result = await execute(calling('book', { parameters: mapped({ TOTAL: '1.25' }) }), {
				items,
				...TO_ERROR_OUTPUT,
			});
			expect(result.items).toEqual([booked('none'), booked('mine')]);
			expect(result.errorItems[0].error).toContain('"ID" of Book has no value');
		});

		test('a table parameter takes the name of a table', async () => {
			await hana.sql('INSERT INTO T (ID) VALUES (5)');
			const items = [{ source: 't' }, { source: `${hana.schema}."T"` }];
			expect(await itemsOf(execute(calling('PASS'), { items }))).toEqual(
				Array(2).fill({ rowsAffected: 0, out: {}, resultSets: [[{ ID: 5 }]] }),
			);
		});

		test('CALL in SQL gives the same', async () => {
			const items = [{ id: 1, total: 1.25 }];
			expect(await itemsOf(execute(`CALL "Book"(((id)), 'sql', ((total)), ?)`, { items }))).toEqual(
				[booked('sql')],
			);
		});

		test('a block takes values in its parameter list and in its body', async () => {
			const sql = `DO (IN A INTEGER => ((id)), OUT B INTEGER => ?) BEGIN
				INSERT INTO T VALUES (:A, ((text))); B = :A + 1; SELECT TXT FROM T; END;`;
			expect(await itemsOf(execute(sql, { items: [{ id: 1, text: "'); --" }] }))).toEqual([
				{ rowsAffected: 0, out: { B: 2 }, resultSets: [[{ TXT: "'); --" }]] },
			]);
		});

		test('calls in one transaction are undone together', async () => {
			const parameters = calling('Book', {
				options: { mode: 'transaction' },
				parameters: mapped({ TOTAL: 1 }),
			});
			expect((await execute(parameters, { items: withIds(1, 1) })).error.context.itemIndex).toBe(1);
			expect(await stored()).toEqual([]);
		});

		test('the editor lists procedures and their inputs', async () => {
			const node = {
				type: 'sapHanaExecute',
				parameters: calling('Book'),
				credentials: credentials(),
			};
			expect((await callMethod(node, 'listSearch.searchProcedures', 'boo')).results).toEqual([
				{ name: 'Book', value: 'Book' },
			]);
			const { fields } = await callMethod(node, 'resourceMapping.getProcedureParameters');
			expect(fields.map(({ displayName }) => displayName)).toEqual([
				'ID (INTEGER)',
				'NOTE (NVARCHAR(9))',
				'TOTAL (DECIMAL(15,2))',
			]);
		});
	});

	test('the example keeps the latest state of each machine', async () => {
		await hana.sql(/CREATE .*/.exec(example.nodes[1].parameters.sql)[0]);
		const items = [
			{ machine: 'A', state: 'IDLE', at: '2026-03-01T09:00:00Z' },
			{ machine: 'B', state: 'FAULT', at: '2026-03-01T09:00:00Z' },
			{
				machine: 'A',
				state: 'RUNNING',
				sensors: { spindleTemp: 61.5 },
				at: '2026-03-01T11:00:00+01:00',
			},
		];
		for (let run = 0; run < 2; run++)
			await itemsOf(runWorkflow(example, { credentials: credentials(), items }));
		expect(await itemsOf(query('SELECT * FROM MACHINE_STATE ORDER BY MACHINE'))).toEqual([
			{ MACHINE: 'A', STATE: 'RUNNING', SPINDLE_TEMP: 61.5, SEEN_AT: '2026-03-01T10:00:00.000Z' },
			{ MACHINE: 'B', STATE: 'FAULT', SPINDLE_TEMP: null, SEEN_AT: '2026-03-01T09:00:00.000Z' },
		]);
	});
});

describe('a bulk that times out on a silent connection', () => {
	const { hana, execute, relay } = useNodes('hdb');

	test('is sent again on another', async () => {
		await hana.sql('CREATE COLUMN TABLE T (ID INTEGER PRIMARY KEY, TXT NVARCHAR(30))');
		void relay().dropAt({ sql: /INSERT/, how: 'stall' });
		const running = execute({ sql: INSERT, options: { timeout: 2 } }, { items: withIds(1, 2) });
		expect(await itemsOf(running)).toEqual(Array(2).fill({ rowsAffected: 1 }));
	});
});
