import { systemOf } from '../../../core/pipeline/schema';
import { runNode } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { entries, useRig } from './rig';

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
