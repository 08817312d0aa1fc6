import { systemOf } from '../../../core/pipeline/schema';
import { columnsOf } from '../../fixtures/changeEvents';
import { runNode } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { COPY_NEEDED, entries, TARGETS, useRig } from './rig';

const hana = useHana();

/** Source type, a value as an item has it, the PostgreSQL type, and the value as that prints it. */
const TYPES = [
	['TINYINT', 255, 'smallint', '255'],
	['SMALLINT', -32768, 'smallint', '-32768'],
	['BIGINT', '9223372036854775807', 'bigint', '9223372036854775807'],
	['DECIMAL(38,5)', '123456789012345678901234567890123.12345', 'numeric(38,5)'],
	['DECIMAL', 1e-7, 'numeric', '0.0000001'],
	['SMALLDECIMAL', 12.5, 'numeric', '12.5'],
	['REAL', 0.1, 'real', '0.1'],
	['DOUBLE', 0.30000000000000004, 'double precision', '0.30000000000000004'],
	['BOOLEAN', false, 'boolean', 'false'],
	['NVARCHAR(12)', ' "a\\,{}😀\n ', 'character varying(12)'],
	['VARCHAR(4)', 'NULL', 'character varying(4)'],
	['ALPHANUM(8)', '0000A123', 'character varying(8)'],
	['NCLOB', 'é😀'.repeat(20_000), 'text'],
	['VARBINARY(4)', 'AP9cIg==', 'bytea', '\\x00ff5c22'],
	['BLOB', '', 'bytea', '\\x'],
	['DATE', '0001-01-01', 'date'],
	['TIME', '23:59:59', 'time(0) without time zone'],
	[
		'SECONDDATE',
		'9999-12-31T23:59:59.000Z',
		'timestamp(0) without time zone',
		'9999-12-31 23:59:59',
	],
	[
		'TIMESTAMP',
		'2026-03-01T10:00:00.1234560Z',
		'timestamp(6) without time zone',
		'2026-03-01 10:00:00.123456',
	],
];
const ALL_COLUMNS = `ID INTEGER PRIMARY KEY, ${TYPES.map(([type], at) => `C${at} ${type}`).join(', ')}`;
const rowOf = (ID, valueOf) => ({
	ID,
	...Object.fromEntries(TYPES.map((it, at) => [`C${at}`, valueOf(it)])),
});
const ALL_ROWS = [rowOf(1, ([, value]) => value), rowOf(2, () => null)];

describe('types on PostgreSQL', () => {
	const rig = useRig(hana, 'postgres');
	const typesOf = async (table) =>
		(
			await rig.sql(
				'SELECT format_type(atttypid, atttypmod) t FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum',
				[table],
			)
		).map(({ t }) => t);

	test('every type gets its exact counterpart and keeps its value', async () => {
		const t = rig.events(ALL_COLUMNS);
		expect(await rig.apply(ALL_ROWS.map(t.insert))).toMatchObject({
			timestampsCut: 0,
			charactersReplaced: 0,
		});
		expect(await typesOf(t.name)).toEqual(['integer', ...TYPES.map((it) => it[2])]);
		expect(await rig.rows(t.name, `id, ${TYPES.map((_, at) => `c${at}::text`)}`)).toEqual([
			[1, ...TYPES.map(([, value, , printed]) => printed ?? value)],
			[2, ...TYPES.map(() => null)],
		]);
	});

	test('a page that is large enough for COPY stores the same values, and a refusal stores none', async () => {
		const t = rig.events(ALL_COLUMNS);
		const rows = [...ALL_ROWS, { ...ALL_ROWS[1], ID: 3, C9: '\\N\t\r\n\\.', C10: '' }];
		await rig.apply(rows.map(t.insert));
		const many = (from) =>
			Array.from({ length: 600 }, (_, at) => ({ ...ALL_ROWS[1], ID: from + at }));
		await rig.apply([...rows.map((it) => ({ ...it, ID: it.ID + 10 })), ...many(100)].map(t.insert));
		const values = (where) =>
			rig.rows(`${t.name} WHERE ${where}`, `id % 10, ${TYPES.map((_, at) => `c${at}::text`)}`);
		expect(await values('id BETWEEN 11 AND 13')).toEqual(await values('id < 10'));
		await rig.sql(`ALTER TABLE ${t.name} ADD CHECK (id <> 1001)`);
		const page = many(1000).map((it) => t.insert({ ...it, C12: 'x'.repeat(5000) }));
		expect(await rig.refuse(page)).toMatch(/violates check constraint/);
		expect(await rig.rows(t.name, 'count(*)::int')).toEqual([[606]]);
	});

	test.each([
		['a collation of its own', ''],
		['row security', 'ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY'],
	])('large pages update and add rows in a table with %s', async (_, security) => {
		const t = rig.events('K NVARCHAR(9), N INTEGER, V INTEGER', ['K', 'N']);
		await rig.sql(`CREATE TABLE ${t.name} (k varchar(9) COLLATE "und-x-icu", n int, v int, PRIMARY KEY (k, n));
			CREATE POLICY everyone ON ${t.name} USING (true); ${security && `ALTER TABLE ${t.name} ${security}`}`);
		const page = (keys, V) =>
			keys.flatMap((K) => Array.from({ length: 300 }, (_, N) => t.upsert({ K, N, V })));
		await rig.applyAll([page(['a'], 1), page(['B', 'a'], 2), page(['c', 'D'], 3)]);
		expect(await rig.sql(`SELECT v, count(*)::int FROM ${t.name} GROUP BY v ORDER BY v`)).toEqual([
			{ v: 2, count: 600 },
			{ v: 3, count: 600 },
		]);
	});

	test('the seventh digit is cut, not rounded, a NUL is replaced, and both are counted', async () => {
		const t = rig.events('ID INTEGER PRIMARY KEY, TS TIMESTAMP, NOTE NVARCHAR(4)');
		const report = await rig.apply([
			t.insert({ ID: 1, TS: '9999-12-31T23:59:59.9999999Z', NOTE: 'a\0b\0' }),
		]);
		expect(report).toMatchObject({ timestampsCut: 1, charactersReplaced: 2 });
		expect(await rig.rows(t.name, 'ts::text, note')).toEqual([
			['9999-12-31 23:59:59.999999', 'a\uFFFDb\uFFFD'],
		]);
	});

	test('keys that differ only in a seventh digit, a NUL or an empty date stay apart', async () => {
		const t = rig.events('TS TIMESTAMP, K NVARCHAR(2), D DATE, PRIMARY KEY (TS, K, D)', [
			'TS',
			'K',
			'D',
		]);
		const base = { TS: '2026-03-01T10:00:00.1234567Z', K: 'a\0', D: null };
		const others = [
			{ TS: '2026-03-01T10:00:00.1234568Z' },
			{ K: 'a\uFFFD' },
			{ K: '\u{10F800}' },
			{ K: '\0' },
			{ D: '0001-01-01' },
		];
		const report = await rig.apply([{}, ...others].map((other) => t.insert({ ...base, ...other })));
		expect(report).toMatchObject({ upserted: 6, timestampsCut: 0, charactersReplaced: 0 });
		await rig.apply([t.delete(base)]);
		expect(await rig.rows(t.name, 'count(*)::int')).toEqual([[5]]);
		const options = { typeOverrides: entries({ column: 'TS', type: 'timestamp' }) };
		const { error } = await rig.run([t.copyStart(), t.snapshot(base)], {
			targetSchema: 'cut',
			options,
		});
		expect(error.message).toMatch(/more digits than timestamp holds/);
	});

	test('overrides convert values, and what PostgreSQL would round is refused', async () => {
		const t = rig.events(
			'ID INTEGER PRIMARY KEY, DATS NVARCHAR(8), NET DECIMAL(15,4), TS TIMESTAMP, G NVARCHAR(32)',
		);
		const types = { dats: ' DATE ', NET: 'Numeric (9, 2)', TS: 'timestamptz', G: 'uuid' };
		const options = {
			typeOverrides: entries(...Object.entries(types).map(([column, type]) => ({ column, type }))),
		};
		const values = {
			ID: 1,
			DATS: '20260301',
			NET: 1.25,
			TS: '2026-03-01T10:00:00.000Z',
			G: 'AB'.repeat(16),
		};
		await rig.sql(`ALTER DATABASE ${rig.target.credential.database} SET TimeZone = 'Asia/Tokyo'`);
		await rig.apply(
			[t.insert(values), t.insert({ ID: 2, DATS: '00000000' })],
			{ options },
			{ target: { maxConnections: 2 } },
		);
		expect(await rig.rows(t.name, 'id, dats::text, net, ts, left(g::text, 9)')).toEqual([
			[1, '2026-03-01', '1.25', new Date(values.TS), 'abababab-'],
			[2, null, null, null, null],
		]);
		const { error } = await rig.run([t.update({ ID: 1, NET: 1.255 })], { options });
		expect(error.message).toMatch(/column net .*more decimal places/);
	});

	test('an existing table may use domains, enums and identities', async () => {
		const t = rig.events();
		await rig.sql(`CREATE DOMAIN amount AS numeric(12,1); CREATE TYPE "Mood" AS ENUM ('ok');
			CREATE TABLE ${t.name} (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "Name" "Mood", qty amount, own int DEFAULT 3)`);
		expect(await rig.apply([t.insert({ ID: 5, NAME: 'ok', QTY: 2 })])).toMatchObject({
			columnsAdded: [],
		});
		expect(await rig.rows(t.name)).toEqual([[5, 'ok', '2.0', 3]]);
	});

	test('columns that nodes in between add get types that hold what later pages bring', async () => {
		const t = rig.events('ID BIGINT');
		const page = [
			t.insert({
				ID: 1,
				N: 2,
				CODE: '007',
				D: '2026-03-01',
				TS: '2026-03-01T10:00:00.000Z',
				B: true,
				NIL: null,
			}),
		];
		const later = [t.insert({ ID: '9223372036854775807', N: 0.125, NIL: 4 })];
		await rig.applyAll([page, later]);
		expect(await typesOf(t.name)).toEqual([
			'bigint',
			'numeric',
			'text',
			'date',
			'timestamp(6) without time zone',
			'boolean',
			'text',
		]);
		expect(await rig.rows(t.name, 'id, n, code, nil')).toEqual([
			['1', '2', '007', null],
			['9223372036854775807', '0.125', null, '4'],
		]);
	});

	test('names keep their case on request, in a schema made for them', async () => {
		const t = rig.events('ID INTEGER PRIMARY KEY, "a" INTEGER, "A" INTEGER');
		const page = [t.insert({ ID: 1, a: 2, A: 3 })];
		expect((await rig.run(page)).error.message).toMatch(/Both a and A .* column a/);
		await rig.apply(page, { targetSchema: ' My "DW" ', options: { nameCase: 'keep' } });
		expect(await rig.sql(`SELECT * FROM "My ""DW"""."${t.name}"`)).toEqual([{ ID: 1, a: 2, A: 3 }]);
	});

	test('a name that PostgreSQL would cut is refused', async () => {
		const long = 'Ä'.repeat(32);
		const t = rig.events(`ID INTEGER PRIMARY KEY, "${long}" INTEGER`);
		const { error } = await rig.run([t.insert({ ID: 1, [long]: 2 })]);
		expect(error.message).toMatch(/63 bytes/);
		expect(error.description).toMatch(/Column Renames/);
	});
});

describe('types on SAP HANA', () => {
	const rig = useRig(hana, 'hana');

	test.each(['hdb', 'hanaClient'])(
		'%s gives the target the types and values of the source',
		async (driver) => {
			const t = await rig.table(ALL_COLUMNS);
			const precise = { ID: 3, C9: 'a', C18: '2026-03-01T10:00:00.1234567Z' };
			await rig.apply([...ALL_ROWS, precise].map(t.insert), {}, { target: { driver } });
			const catalog = `SELECT REPLACE(DATA_TYPE_NAME, 'ALPHANUM', 'NVARCHAR') AS T, LENGTH, SCALE FROM SYS.TABLE_COLUMNS
			WHERE SCHEMA_NAME = CURRENT_SCHEMA AND TABLE_NAME = '${t.name}' ORDER BY POSITION`;
			expect(await rig.sql(catalog)).toEqual(await hana.sql(catalog));
			const read = {
				type: 'sapHanaQuery',
				parameters: { sql: `SELECT * FROM ${t.name} ORDER BY ID` },
			};
			const { items } = await runNode({
				...read,
				credentials: { sapHanaApi: rig.target.credential },
			});
			expect(items).toEqual([...ALL_ROWS, { ...ALL_ROWS[1], ...precise }]);
		},
	);

	test('the source table itself and a read-only credential are refused', async () => {
		const t = await rig.table();
		t.alter({ system: systemOf(hana.credential.host, hana.credential.port, undefined) });
		const page = [t.insert({ ID: 1 })];
		expect((await rig.run(page, {}, { target: hana.credential })).error.message).toMatch(
			/that table itself/,
		);
		expect((await rig.run(page, {}, { target: { readOnly: true } })).error.message).toMatch(
			/Read Only/,
		);
	});
});

describe.each(TARGETS)('tables on %s', (kind) => {
	const rig = useRig(hana, kind);
	const cased = (name) => (kind === 'hana' ? name : name.toLowerCase());

	test('a new column is added once by concurrent pages, and a wider one is widened', async () => {
		const t = rig.events('ID INTEGER PRIMARY KEY, NAME NVARCHAR(2)');
		await rig.apply([t.copyStart(), t.snapshot({ ID: 1, NAME: 'a' })]);
		t.alter({ columns: columnsOf('ID INTEGER, NAME NVARCHAR(2), NET DECIMAL(5,2)') });
		const reports = await Promise.all(
			[2, 3, 4].map((ID) => rig.apply([t.snapshot({ ID, NET: 1.25 }, ID)])),
		);
		expect(reports.flatMap((report) => report.columnsAdded)).toEqual([cased('NET')]);
		t.alter({ columns: columnsOf('ID INTEGER, NAME NVARCHAR(9), NET DECIMAL(5,2)') });
		const report = await rig.apply([t.snapshot({ ID: 2, NAME: 'much more' })]);
		expect(report.columnsWidened).toEqual([cased('NAME')]);
		expect((await rig.rows(t.name)).slice(0, 2)).toEqual([
			[1, 'a', null],
			[2, 'much more', '1.25'],
		]);
	});

	test('a key column is widened in the middle of a copy', async () => {
		const t = rig.events('ID NVARCHAR(1) PRIMARY KEY');
		await rig.apply([t.insert({ ID: 'z' }), t.copyStart(), t.snapshot({ ID: 'a' })]);
		t.alter({ columns: columnsOf('ID NVARCHAR(3)') });
		await rig.applyAll([[t.snapshot({ ID: 'abc' })], [t.copyEnd()]]);
		expect(await rig.rows(t.name)).toEqual([['a'], ['abc']]);
	});

	test('labels become comments, and leave those of the user alone', async () => {
		const t = rig.events();
		await rig.apply([t.insert({ ID: 1 })]);
		await rig.sql(
			kind === 'mysql'
				? `ALTER TABLE ${t.name} MODIFY QTY INTEGER COMMENT 'mine'`
				: `COMMENT ON COLUMN ${t.name}.QTY IS 'mine'`,
		);
		const columns = columnsOf('ID INTEGER, NAME NVARCHAR(20), QTY INTEGER, NET INTEGER');
		t.alter({ columns: columns.map((it) => ({ ...it, label: `${it.name}'s \ ü` })) });
		await rig.apply([t.insert({ ID: 2 })]);
		expect(await rig.comments(t.name)).toEqual(["ID's \ ü", "NAME's \ ü", 'mine', "NET's \ ü"]);
	});

	test('the empty date in a key, 24:00:00 and an impossible SAP date stop nothing', async () => {
		const t = rig.events('D DATE, TS TIMESTAMP, DATS NVARCHAR(8), TIMS NVARCHAR(6), T TIME', [
			'D',
			'TS',
		]);
		const options = {
			typeOverrides: entries({ column: 'DATS', type: 'date' }, { column: 'TIMS', type: 'time' }),
		};
		const empty = { D: null, TS: null, DATS: '20260231', TIMS: '240000', T: '24:00:00' };
		const first = { D: '0001-01-01', TS: null, DATS: '20260228', TIMS: '999999' };
		const report = await rig.apply(
			[t.copyStart(), t.snapshot(empty), t.snapshot(first), t.copyEnd()],
			{ options },
		);
		expect(report).toMatchObject({ upserted: 2, invalidDates: 2, deletedAfterCopy: 0 });
		const columns = 'D, CAST(DATS AS VARCHAR(10)) AS A, TIMS, T';
		expect((await rig.rows(t.name, columns)).map((values) => values.slice(1))).toEqual([
			[null, '24:00:00', '24:00:00'],
			['2026-02-28', null, null],
		]);
		await rig.apply([t.delete(empty)], { options });
		expect(await rig.rows(t.name, 'CAST(DATS AS VARCHAR(10)) AS A')).toEqual([['2026-02-28']]);
	});

	test.each([
		['NVARCHAR(8)', '20260301', 'DATE', '2026-03-01'],
		['NVARCHAR(2)', 'ab', 'INTEGER', 1000],
		['DATE', '2026-03-01', 'INTEGER', 1000],
	])(
		'%s that comes back as another type is set aside by the advice, then copied',
		async (type, old, newType, value) => {
			const t = rig.events(`ID INTEGER, V ${type}`);
			await rig.apply([t.insert({ ID: 1, V: old })]);
			t.alter({ columns: columnsOf(`ID INTEGER, V ${newType}`) });
			const page = [t.insert({ ID: 2, V: value })];
			await rig.sql(/Set it aside \((.*)\), and/.exec(await rig.refuse(page))[1]);
			expect(await rig.refuse(page)).toMatch(COPY_NEEDED);
			await rig.applyAll(t.copy([{ ID: 1, V: value }]));
			const columns = `CAST(V AS VARCHAR(10)) AS A, CAST("${cased('V')}_old" AS VARCHAR(10)) AS B`;
			expect(await rig.rows(t.name, columns)).toEqual([[String(value), old]]);
		},
	);

	test("a narrower column of someone else's table is refused, with an ALTER that works", async () => {
		const t = rig.events();
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY, NAME VARCHAR(5), QTY SMALLINT)`);
		const page = [t.insert({ ID: 1, NAME: 'a', QTY: 1 })];
		const { error } = await rig.run(page);
		expect(error.message).toMatch(/Column name .*\(5\), which does not hold the n?varchar\(20\)/i);
		await rig.sql(/\((ALTER .*)\)\. If/.exec(error.description)[1]);
		expect((await rig.run(page)).error.message).toMatch(/Column qty .* does not hold/i);
		const options = { typeOverrides: entries({ table: t.name, column: 'QTY', type: 'smallint' }) };
		await rig.apply(page, { options });
		expect((await rig.run([t.update({ ID: 1, QTY: 40_000 })], { options })).error.message).toMatch(
			/outside the range/,
		);
		expect(await rig.rows(t.name)).toEqual([[1, 'a', 1]]);
	});

	test('a decimal that trades whole digits for places gets a type that holds both', async () => {
		const t = rig.events('ID INTEGER, NET DECIMAL(9,2)');
		await rig.apply([t.insert({ ID: 1, NET: 1234567.25 })]);
		t.alter({ columns: columnsOf('ID INTEGER, NET DECIMAL(9,4)') });
		await rig.apply([t.insert({ ID: 2, NET: 0.0001 })]);
		expect(await rig.rows(t.name)).toEqual([
			[1, '1234567.2500'],
			[2, '0.0001'],
		]);
	});

	test.each(['ID INTEGER', 'ID INTEGER, QTY INTEGER PRIMARY KEY'])(
		'the table (%s) is refused for its key',
		async (columns) => {
			const t = rig.events();
			await rig.sql(`CREATE TABLE ${t.name} (${columns})`);
			expect((await rig.run([t.insert({ ID: 1 })])).error.message).toMatch(
				/but the changes have the key \(["`]id["`]\)/i,
			);
		},
	);

	test('renames and left-out columns match names as typed, and odd names stay text', async () => {
		const t = rig.events(
			'ID INTEGER PRIMARY KEY, NAME NVARCHAR(9), SECRET INTEGER, "__proto__" INTEGER, "/BIC/""?$1" INTEGER',
		);
		const options = {
			tableRenames: entries({ table: ` ${t.name.toLowerCase()} `, name: 'Or"ders; --' }, {}),
			columnRenames: entries(
				{ table: t.name, column: 'id', name: 'No' },
				{ column: 'ID', name: 'general' },
				{ table: t.name, column: 'TYPO', name: 'x' },
			),
			leftOutColumns: entries({ column: 'secret ' }, { table: 'OTHER', column: 'NAME' }),
		};
		const values = JSON.parse('{"ID":1,"NAME":"a","SECRET":2,"__proto__":3,"/BIC/\\"?$1":4}');
		const report = await rig.apply([t.insert(values), t.insert({ ID: 2 })], { options });
		expect(report).toMatchObject({
			targetTable: 'Or"ders; --',
			warnings: [expect.stringMatching(/TYPO/)],
		});
		const columns = `"No", NAME, "__proto__" AS P, "${cased('/BIC/')}""?$1" AS Q`;
		expect(await rig.rows('"Or""ders; --"', columns)).toEqual([
			[1, 'a', 3, 4],
			[2, null, null, null],
		]);
		await expect(rig.rows('"Or""ders; --"', 'SECRET')).rejects.toThrow(/secret/i);
	});

	test.each([
		[{ leftOutColumns: entries({ column: 'ID' }) }, /part of the key/],
		[{ afterCopy: 'drop' }, /Did Not Bring cannot be "drop"/],
		[{ columnRenames: entries({ column: 'NAME' }) }, /Column Renames is not complete/],
		[{ typeOverrides: entries({ column: 'NAME', type: 'integer default 1' }) }, /is not a .* type/],
	])('the options %j are refused', async (options, message) => {
		const t = rig.events();
		expect((await rig.run([t.insert({ ID: 1, NAME: 'a' })], { options })).error.message).toMatch(
			message,
		);
		expect(await rig.tables()).not.toContain(t.name);
	});

	test('a text key cannot be overridden with a type in which two keys become one', async () => {
		const t = rig.events('ID NVARCHAR(3) PRIMARY KEY');
		const options = { typeOverrides: entries({ column: 'ID', type: 'integer' }) };
		const { error } = await rig.run([t.insert({ ID: '007' })], { options });
		expect(error.message).toMatch(/two keys could become one/);
	});

	test('Preview runs nothing, and its statement makes the table that Apply needs', async () => {
		const t = await rig.table();
		const before = await rig.tables();
		const page = [t.insert({ ID: 1, NAME: 'a', QTY: 1 })];
		const preview = await rig.apply(page, { operation: 'preview' });
		expect(preview).toMatchObject({
			targetTable: cased(t.name),
			exists: false,
			sql: expect.stringMatching(/^CREATE/),
		});
		const table = { __rl: true, mode: 'name', value: t.name.toLowerCase() };
		expect(await rig.apply([{}], { operation: 'preview', table })).toEqual(preview);
		expect(await rig.tables()).toEqual(before);
		await rig.sql(preview.sql.replace(/;$/, ''));
		expect(await rig.apply(page, { operation: 'preview' })).toMatchObject({
			exists: true,
			sql: '',
		});
		expect(await rig.apply(page)).toMatchObject({
			tableCreated: false,
			columnsAdded: [],
			upserted: 1,
		});
	});
});
