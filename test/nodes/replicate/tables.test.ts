import { columnsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { COPY_NEEDED, entries, TARGETS, useRig } from './rig';

const hana = useHana();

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
