/** What a session gives and takes. Every expectation holds for both drivers. */
import { closeAllPools } from '../../../core/driver/database';
import { DRIVERS, useHana } from '../../fixtures/hana';
import { createNumbers, databaseFor, failureOf, rowsOf, scalar } from './database';

const hana = useHana();
const LONG_TEXT = 'a😀é漢'.repeat(120_000);
const LONG_BYTES = Buffer.from(Array.from({ length: 2_500_000 }, (_, index) => index % 251));

// Declared type, the type reported, the value written, and the value read if it is spelled otherwise.
const VALUES = [
	['TINYINT', { name: 'TINYINT' }, 255],
	['SMALLINT', { name: 'SMALLINT' }, -32768],
	['INTEGER', { name: 'INTEGER' }, 2147483647],
	['BIGINT', { name: 'BIGINT' }, 9007199254740991],
	['BIGINT', { name: 'BIGINT' }, '9007199254740992'],
	['BIGINT', { name: 'BIGINT' }, '-9223372036854775808'],
	['DECIMAL(38,10)', { name: 'DECIMAL', length: 38, scale: 10 }, `${'9'.repeat(28)}.0123456789`],
	['DECIMAL(15,2)', { name: 'DECIMAL', length: 15, scale: 2 }, -12.5, '-12.50'],
	['DOUBLE', { name: 'DOUBLE' }, 0.1],
	['REAL', { name: 'REAL' }, 0.5],
	['BOOLEAN', { name: 'BOOLEAN' }, false],
	['DATE', { name: 'DATE' }, '0001-01-01'],
	['TIME', { name: 'TIME' }, '23:59:59'],
	['SECONDDATE', { name: 'SECONDDATE' }, '9999-12-31 23:59:59'],
	[
		'TIMESTAMP',
		{ name: 'TIMESTAMP' },
		'2026-03-01 10:00:00.1234567',
		'2026-03-01 10:00:00.123456700',
	],
	['NVARCHAR(20)', { name: 'NVARCHAR', length: 20 }, 'ü😀한\ufffd '],
	['NVARCHAR(20)', { name: 'NVARCHAR', length: 20 }, ''],
	['NVARCHAR(20)', { name: 'NVARCHAR', length: 20 }, 42, '42'],
	['ALPHANUM(8)', { name: 'ALPHANUM', length: 8 }, '123', '00000123'],
	['VARBINARY(4)', { name: 'VARBINARY', length: 4 }, Buffer.from([0, 255])],
	['NCLOB', { name: 'NCLOB' }, '😀'],
	['NCLOB', { name: 'NCLOB' }, ''],
	['CLOB', { name: 'CLOB' }, 'plain é 漢'],
	['BLOB', { name: 'BLOB' }, Buffer.from([1, 2, 3])],
	['BLOB', { name: 'BLOB' }, Buffer.alloc(0)],
] as const;

beforeAll(async () => {
	await createNumbers(hana.sql, 5000);
	await hana.sql(`CREATE PROCEDURE SPLIT (IN N INTEGER, INOUT TOTAL INTEGER, OUT NOTE NCLOB) AS BEGIN
		TOTAL := :TOTAL + :N; NOTE := 'done 😀';
		SELECT N FROM NUMBERS WHERE N < 2 ORDER BY N; SELECT N AS M FROM NUMBERS WHERE N < 0; SELECT 'x' AS X FROM DUMMY;
	END`);
	await hana.sql('CREATE PROCEDURE TWICE (IN N INTEGER, OUT R INTEGER) AS BEGIN R := :N * 2; END');
	await hana.sql('CREATE PROCEDURE NOTHING () AS BEGIN DECLARE N INTEGER; N := 1; END');
});
afterAll(closeAllPools);

describe.each(DRIVERS)('%s', (driver) => {
	const inSession = (work, options?) =>
		databaseFor({ ...hana.credential, driver }, driver).withSession(work, options);
	let tables = 0;
	async function createTable(columns) {
		const name = `${driver}_${++tables}`.toUpperCase();
		await hana.sql(`CREATE TABLE ${name} (${columns})`);
		return name;
	}
	const count = async (table) => (await hana.sql(`SELECT COUNT(*) AS N FROM ${table}`))[0].N;

	test('every type goes in and comes out in the agreed form, prepared or direct', async () => {
		const table = await createTable(`ID INTEGER, ${VALUES.map(([type], at) => `C${at} ${type}`)}`);
		const types = [{ name: 'INTEGER' }, ...VALUES.map(([, type]) => type)];
		const nulls = [2, ...VALUES.map(() => null)];
		const rows = [[1, ...VALUES.map(([, , written, read = written]) => read)], nulls];
		await inSession(async (session) => {
			const insert = await session.prepare(`INSERT INTO ${table} VALUES (${types.map(() => '?')})`);
			expect(insert.parameters.map(({ type }) => type)).toEqual(types);
			await insert.execute([1, ...VALUES.map(([, , written]) => written)]);
			await insert.execute(nulls);
			const select = `SELECT * FROM ${table} ORDER BY ID`;
			const direct = await session.query(select);
			expect(direct.rows).toEqual(rows);
			expect(direct.columns.map(({ type }) => type)).toEqual(types);
			const cursor = await (await session.prepare(select)).open([]);
			expect(cursor.columns).toEqual(direct.columns);
			expect(await rowsOf(cursor)).toEqual(rows);
		});
	});

	test.each(['DECIMAL', 'SMALLDECIMAL'])('a floating %s keeps its magnitude', async (name) => {
		const table = await createTable(`ID INTEGER, V ${name}`);
		const values = ['1000', '-20', '0', '123.45', '0.001', '1200'];
		await inSession(async (session) => {
			const insert = await session.prepare(`INSERT INTO ${table} VALUES (?, ?)`);
			for (const row of values.entries()) await insert.execute(row);
			const { columns, rows } = await session.query(`SELECT V FROM ${table} ORDER BY ID`);
			expect([insert.parameters[1].type, columns[0].type]).toEqual([{ name }, { name }]);
			expect(rows.flat().map(Number)).toEqual(values.map(Number));
		});
	});

	test('the empty date is null', async () => {
		const table = await createTable('D DATE, S SECONDDATE, TS TIMESTAMP');
		await hana.sql(`INSERT INTO ${table} VALUES ('', '', '')`);
		await inSession(async (session) => {
			const empty = [[null, null, null]];
			expect((await session.query(`SELECT * FROM ${table}`)).rows).toEqual(empty);
			expect((await session.query(`SELECT * FROM ${table} WHERE 1 = ?`, [1])).rows).toEqual(empty);
		});
	});

	test('LOBs larger than a packet arrive whole, alone and in a batch', async () => {
		const table = await createTable('ID INTEGER, T NCLOB, B BLOB');
		await inSession(async (session) => {
			const insert = await session.prepare(`INSERT INTO ${table} VALUES (?, ?, ?)`);
			const [first, ...others] = [1, 2, 3].map((id) => [id, LONG_TEXT, LONG_BYTES]);
			expect((await insert.execute(first)).rowsAffected).toBe(1);
			expect((await session.transaction(() => insert.executeBatch(others))).rowsAffected).toBe(2);
			const { rows } = await session.query(`SELECT T, B FROM ${table} WHERE ID > ?`, [0]);
			const intact = rows.map(([text, bytes]) => text === LONG_TEXT && LONG_BYTES.equals(bytes));
			expect(intact).toEqual([true, true, true]);
		});
	});

	test('column names are kept, also repeated ones and emoji', async () => {
		const sql = 'SELECT 1 AS A, 2 AS A, 3 AS "ü😀", 4 AS "__proto__" FROM DUMMY';
		await inSession(async (session) => {
			const cursor = await (await session.prepare(sql)).open([]);
			const prepared = { columns: cursor.columns, rows: await rowsOf(cursor) };
			for (const { columns, rows } of [prepared, await session.query(sql)]) {
				expect(columns.map(({ name }) => name)).toEqual(['A', 'A', 'ü😀', '__proto__']);
				expect(rows).toEqual([[1, 2, 3, 4]]);
			}
		});
	});

	test('a result with no rows still has its columns', async () => {
		const origin = { table: { schema: hana.schema, name: 'NUMBERS' }, column: 'N' };
		const empty = { columns: [{ name: 'N', type: { name: 'INTEGER' }, origin }], rows: [] };
		await inSession(async (session) => {
			expect(await session.query('SELECT N FROM NUMBERS WHERE N < 0')).toEqual(empty);
			expect(await session.query('SELECT N FROM NUMBERS WHERE N < ?', [0])).toEqual(empty);
		});
	});

	test('a result of many fetches is complete and in order, with other calls in between', async () => {
		const seen = await inSession(async (session) => {
			const statement = await session.prepare('SELECT N, PAD FROM NUMBERS ORDER BY N');
			const numbers = [];
			for await (const chunk of await statement.open([], { fetchSize: 700 })) {
				numbers.push(...chunk.map(([n]) => n));
				expect(await scalar(session, 'SELECT 7 FROM DUMMY')).toBe(7);
			}
			return numbers;
		});
		expect(seen).toEqual(Array.from({ length: 5000 }, (_, n) => n));
	});

	test('a statement of 200 KiB runs', async () => {
		const sql = `SELECT /* ${'x'.repeat(200 * 1024)} */ 1 FROM DUMMY`;
		expect(await inSession((session) => scalar(session, sql))).toBe(1);
	});

	test('changes report their rows, and DDL none', async () => {
		const table = `${driver}_COUNTS`;
		const outcomes = await inSession(async (session) => [
			await session.execute(`CREATE TABLE ${table} (N INTEGER)`),
			await session.execute(`INSERT INTO ${table} SELECT N FROM NUMBERS WHERE N < 3`),
			await session.execute(`UPDATE ${table} SET N = 9 WHERE N > ?`, [0]),
			await session.execute(`DELETE FROM ${table} WHERE N = 5`),
			await (await session.prepare(`DROP TABLE ${table}`)).execute([]),
		]);
		expect(outcomes).toEqual(
			[0, 3, 2, 0, 0].map((rowsAffected) => ({ rowsAffected, outValues: [], resultSets: [] })),
		);
	});

	test('a call gives its OUT values in order, and every result', async () => {
		await inSession(async (session) => {
			const call = await session.prepare('CALL SPLIT(?, ?, ?)');
			expect(call.parameters.map(({ name, direction }) => `${direction} ${name}`)).toEqual([
				'in N',
				'inout TOTAL',
				'out NOTE',
			]);
			const { outValues, resultSets } = await call.execute([2, 40]);
			expect(outValues).toEqual([42, 'done 😀']);
			expect(resultSets.map(({ columns, rows }) => [columns[0].name, rows])).toEqual([
				['N', [[0], [1]]],
				['M', []],
				['X', [['x']]],
			]);
			const nothing = { rowsAffected: 0, outValues: [], resultSets: [] };
			expect(await session.execute('CALL TWICE(?, ?)', [4])).toEqual({
				...nothing,
				outValues: [8],
			});
			const noInput = await session.prepare('CALL TWICE(3, ?)');
			expect(await noInput.execute([])).toEqual({ ...nothing, outValues: [6] });
			expect(await session.execute('CALL NOTHING()')).toEqual(nothing);
			const block = await session.execute('DO BEGIN SELECT 1 FROM DUMMY; SELECT 2 FROM DUMMY; END');
			expect(block.resultSets.map(({ rows }) => rows)).toEqual([[[1]], [[2]]]);
		});
	});

	test('a batch of more rows than a packet can count is stored', async () => {
		const table = await createTable('N INTEGER');
		const rows = Array.from({ length: 33_000 }, (_, n) => [n]);
		await inSession(async (session) => {
			const insert = await session.prepare(`INSERT INTO ${table} VALUES (?)`);
			await expect(insert.executeBatch(rows)).rejects.toThrow('inside a transaction');
			const { rowsAffected, perRow } = await session.transaction(() => insert.executeBatch(rows));
			expect([rowsAffected, perRow.length]).toEqual([33_000, 33_000]);
		});
		expect(await count(table)).toBe(33_000);
	});

	test('a batch counts the changes of each row', async () => {
		const table = await createTable('N INTEGER');
		await hana.sql(`INSERT INTO ${table} SELECT N FROM NUMBERS WHERE N < 3`);
		await inSession(async (session) => {
			const update = await session.prepare(`UPDATE ${table} SET N = N WHERE N < ?`);
			const run = (rows) => session.transaction(() => update.executeBatch(rows));
			expect(await run([[2], [0], [3]])).toEqual({ rowsAffected: 5, perRow: [2, 0, 3] });
			expect(await run([[2]])).toEqual({ rowsAffected: 2, perRow: [2] });
			expect(await run([[0]])).toEqual({ rowsAffected: 0, perRow: [0] });
			expect(await run([])).toEqual({ rowsAffected: 0, perRow: [] });
		});
	});

	describe('18 MB of rows, more than the largest packet takes', () => {
		const ids = Array.from({ length: 60 }, (_, at) => at + 1);
		const texts = Array(60).fill('x'.repeat(5000));
		async function insertWide(ids) {
			const table = await createTable(
				`ID INTEGER PRIMARY KEY, ${texts.map((_, at) => `C${at} NVARCHAR(5000)`)}`,
			);
			const outcome = await inSession(async (session) => {
				const insert = await session.prepare(
					`INSERT INTO ${table} VALUES (?, ${texts.map(() => '?')})`,
				);
				const rows = ids.map((id) => [id, ...texts]);
				return await session.transaction(() => insert.executeBatch(rows)).catch((error) => error);
			});
			return { outcome, stored: await count(table) };
		}

		test('are all stored and counted', async () => {
			const outcome = { rowsAffected: 60, perRow: ids.map(() => 1) };
			expect(await insertWide(ids)).toEqual({ outcome, stored: 60 });
		});

		test.each([
			['HANA refuses one in the first packet', [1, ...ids], 301],
			['the driver refuses one in the last', [...ids, 'last'], undefined],
		])('leave nothing if %s', async (_, ids, code) => {
			expect(await insertWide(ids)).toMatchObject({ outcome: { kind: 'sql', code }, stored: 0 });
		});
	});

	test('a batch with one bad row leaves nothing, and autocommit is back after it', async () => {
		const table = await createTable('N INTEGER PRIMARY KEY');
		await inSession(async (session) => {
			const insert = await session.prepare(`INSERT INTO ${table} VALUES (?)`);
			const failing = session.transaction(() => insert.executeBatch([[1], [1], [2]]));
			expect(await failureOf(failing)).toMatchObject({ kind: 'sql', code: 301, temporary: false });
			expect(await count(table)).toBe(0);
			await insert.execute([3]);
			expect(await count(table)).toBe(1);
		});
	});

	test('a transaction is unseen until it commits', async () => {
		const table = await createTable('N INTEGER');
		const during = await inSession((session) =>
			session.transaction(async () => {
				await session.execute(`INSERT INTO ${table} VALUES (1)`);
				return await count(table);
			}),
		);
		expect([during, await count(table)]).toEqual([0, 1]);
	});

	test('after DDL a value is encoded for the new type, not cut to the old', async () => {
		const table = await createTable('V DECIMAL(10,2)');
		await inSession(async (session) => {
			const insert = `INSERT INTO ${table} VALUES (?)`;
			await session.prepare(insert);
			await session.execute(`ALTER TABLE ${table} ALTER (V DECIMAL(12,4))`);
			await session.execute(insert, ['1.2345']);
			expect(await scalar(session, `SELECT V FROM ${table}`)).toBe('1.2345');
		});
	});

	test('calls made at once each get their own answer', async () => {
		const sql = 'SELECT N FROM NUMBERS WHERE N = ?';
		const numbers = [5, 4, 3, 2, 1];
		const answers = await inSession((s) => Promise.all(numbers.map((n) => scalar(s, sql, [n]))));
		expect(answers).toEqual(numbers);
	});

	test('a wrong number of values, or one that the driver refuses, leaves the session usable', async () => {
		await inSession(async (session) => {
			const sql = 'SELECT N FROM NUMBERS WHERE N = ?';
			await expect(session.query(sql, [1, 2])).rejects.toThrow('1 parameter(s), and 2 value(s)');
			const refused = await failureOf(session.query(sql, ['abc']));
			expect(refused).toMatchObject({ kind: 'sql', code: undefined, temporary: false });
			expect(await scalar(session, sql, [1])).toBe(1);
		});
	});
});

test.each([
	['SELEC 1', 257, undefined],
	['SELECT * FROM "missing😀"', 259, /Default Schema.*upper case.*SYSTEMDB/],
	['SELECT * FROM SYS.USERS WHERE NOPE = 1', 260, undefined],
	['CREATE USER NOBODY PASSWORD "Unused12345"', 258, /GRANT/],
])('both drivers give the same error for %s', async (sql, code, hint) => {
	const errors = [];
	for (const driver of DRIVERS) {
		const database = databaseFor({ ...hana.credential, driver }, driver);
		const error = await failureOf(database.withSession((session) => session.execute(sql)));
		errors.push({ ...error, message: error.message });
	}
	expect(errors[0]).toMatchObject({
		kind: 'sql',
		code,
		temporary: false,
		message: expect.stringMatching(`^HANA error ${code}: \\w`),
		hint: hint && expect.stringMatching(hint),
	});
	expect(errors[1]).toEqual(errors[0]);
});
