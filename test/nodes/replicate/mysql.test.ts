import { columnsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { useAudit } from './audit';
import { COLUMNS, entries, row } from './rig';

/** The server's own SQL mode, character set and time zone are hostile: see the fixture. */
const hana = useHana();
const rig = useAudit(hana, 'mysql');

const typesOf = async (table) =>
	(await rig.sql(`SHOW COLUMNS FROM ${table}`)).map(({ Type }) =>
		String(Type).replace(/int\(\d\d?\)(?<!\(1\))/, 'int'),
	);

/** Source type, a value as an item has it, the MySQL type, and the value as that prints it. */
const TYPES = [
	['TINYINT', 255, 'smallint'],
	['BIGINT', '-9223372036854775808', 'bigint'],
	['DECIMAL(38,4)', '-1234567890123456789012345678901234.1234', 'decimal(38,4)'],
	['DECIMAL(38,38)', `0.${'9'.repeat(38)}`, 'text'],
	['DECIMAL', `0.${'3'.repeat(34)}`, 'text'],
	['REAL', 0.1, 'float'],
	['DOUBLE', 0.30000000000000004, 'double'],
	['BOOLEAN', true, 'tinyint(1)', '1'],
	['NVARCHAR(14)', " '\\'\"?😀\0\n\\ ", 'varchar(14)'],
	['NVARCHAR(1)', '', 'varchar(1)'],
	['NVARCHAR(5000)', '漢'.repeat(5000), 'text'],
	['NCLOB', 'é😀'.repeat(20_000), 'longtext'],
	['VARBINARY(4)', 'J1wAQQ==', 'varbinary(4)', "'\\\0A"],
	['BLOB', '', 'longblob'],
	['DATE', '0001-01-01', 'date'],
	['TIME', '24:00:00', 'time'],
	['SECONDDATE', '9999-12-31T23:59:59.000Z', 'datetime', '9999-12-31 23:59:59'],
	['TIMESTAMP', '9999-12-31T23:59:59.9999999Z', 'datetime(6)', '9999-12-31 23:59:59.999999'],
];

test('every type gets its counterpart and keeps its value', async () => {
	const t = rig.events(`ID INTEGER, ${TYPES.map(([type], at) => `C${at} ${type}`).join(', ')}`);
	const values = Object.fromEntries(TYPES.map(([, value], at) => [`C${at}`, value]));
	expect(await rig.apply([t.insert({ ID: 0, ...values })])).toMatchObject({
		timestampsCut: 1,
		charactersReplaced: 0,
	});
	expect(await typesOf(t.name)).toEqual(['int', ...TYPES.map((it) => it[2])]);
	const [stored] = await rig.rows(t.name, `${TYPES.map((_, at) => `CONCAT(C${at})`)}`);
	expect(stored.map(String)).toEqual(TYPES.map(([, value, , printed]) => printed ?? `${value}`));
});

test.each([
	['NVARCHAR(4)', ['a', 'A', 'a ', 'ä', 'a\0', '', ' ', '😀', '😁', '\uD83D', '\uFFFD']],
	['BIGINT', ['9223372036854775807', '9223372036854775806']],
	['DECIMAL(38,4)', [`${'9'.repeat(34)}.0001`, `${'9'.repeat(34)}.0002`]],
	['REAL', [0.1, 0.10000001]],
	['VARBINARY(2)', ['QQ==', 'QQA=', 'QSA=', 'YQ==']],
	['NVARCHAR(5000)', ['x'.repeat(255), 'x'.repeat(254)]],
])('keys of %s stay apart, through a copy, a delete and History', async (type, keys) => {
	for (const parameters of [{}, { history: true }]) {
		const t = rig.events(`K ${type}, N INTEGER, V INTEGER`, ['K', 'N']);
		const rows = keys.map((K, V) => ({ K, N: 1, V }));
		await rig.apply([...t.copy(rows), ...t.copy(rows)].flat(), parameters);
		await rig.apply([t.delete(rows[0])], parameters);
		const current = parameters.history ? ' WHERE VALID_TO IS NULL' : '';
		expect((await rig.rows(t.name + current, 'V')).flat()).toEqual([...keys.keys()].slice(1));
	}
});

test.each([
	['COLLATE utf8mb4_bin', /two keys could become one/],
	['ENGINE MyISAM', /cannot take back half a page/],
])('a table with %s is refused, with an ALTER that works', async (option, cause) => {
	const t = rig.events('ID NVARCHAR(2)');
	await rig.sql(`CREATE TABLE ${t.name} (ID VARCHAR(2) PRIMARY KEY) ${option}`);
	const page = [t.insert({ ID: 'a' }), t.insert({ ID: 'a ' })];
	const refusal = await rig.refuse(page);
	expect(refusal).toMatch(cause);
	await rig.sql(/Run (ALTER .*)\.$/.exec(refusal)[1]);
	await rig.apply(page);
	expect(await rig.rows(t.name)).toEqual([['a'], ['a ']]);
});

test('a new row is not written over another that shares a unique value with it', async () => {
	const t = rig.events();
	await rig.apply([t.insert(row(1, 'same'))]);
	await rig.sql(`CREATE UNIQUE INDEX ONE_NAME ON ${t.name} (NAME)`);
	expect(await rig.refuse([t.insert(row(2, 'same'))])).toMatch(/Drop that unique index/);
	expect(await rig.rows(t.name)).toEqual([[1, 'same', 1]]);
});

test("someone else's table keeps a key of 0, gets times in UTC, and refuses what it would spoil", async () => {
	const t = rig.events('ID INTEGER, TS SECONDDATE, NAME NVARCHAR(300)');
	await rig.sql(`CREATE TABLE ${t.name} (ID INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
		TS TIMESTAMP NULL, NAME VARCHAR(300) CHARACTER SET latin1)`);
	await rig.apply([t.insert({ ID: 0, TS: '1970-01-02T00:00:00.000Z', NAME: 'ä' })]);
	expect(await rig.refuse([t.insert({ ID: 1, NAME: '😀' })])).toMatch(/Incorrect string value/);
	expect(await rig.rows(t.name, 'ID, UNIX_TIMESTAMP(TS), NAME')).toEqual([[0, 86_400, 'ä']]);
});

test('a column that is widened keeps its comment, default and NOT NULL', async () => {
	const t = rig.events();
	await rig.apply([t.insert(row(1))]);
	await rig.sql(
		`ALTER TABLE ${t.name} MODIFY NAME VARCHAR(20) NOT NULL DEFAULT 'it''s' COMMENT 'mine'`,
	);
	t.alter({ columns: columnsOf('ID INTEGER, NAME NVARCHAR(30), QTY INTEGER') });
	await rig.apply([t.insert({ ID: 2 })]);
	const [, name] = await rig.sql(`SHOW FULL COLUMNS FROM ${t.name}`);
	expect(name).toMatchObject({ Null: 'NO', Comment: 'mine' });
	expect(await typesOf(t.name)).toContain('varchar(30)');
	expect(await rig.rows(t.name, 'ID, NAME')).toContainEqual([2, "it's"]);
});

test('DDL that was committed before its page failed does no harm', async () => {
	const t = rig.events();
	const [start, page, end] = t.copy([row(1)]);
	const spoilt = (events, values) =>
		events.map((it) => ({ ...it, after: { ...it.after, ...values } }));
	await rig.refuse([...start, ...spoilt(page, { QTY: 'x' })]);
	expect(await rig.tables()).toContain(t.name);
	await rig.applyAll([start, page, end]);
	t.alter({ columns: columnsOf(`${COLUMNS.replace('(20)', '(30)')}, NET INTEGER`) });
	const change = [t.insert({ ...row(2), NET: 5 })];
	await rig.refuse(spoilt(change, { NET: 'x' }));
	expect(await typesOf(t.name)).toEqual(['int', 'varchar(30)', 'int', 'int']);
	await rig.apply(change);
	expect((await rig.rows(t.name, 'ID, NET')).join(' ')).toBe('1, 2,5');
});

test('a table as wide as ACDOCA is created, labelled, extended, filled and compared', async () => {
	const lengths = [1, 1, 2, 3, 4, 4, 4, 5, 6, 8, 10, 10, 10, 12, 16, 18, 24, 50];
	const fields = Array.from({ length: 520 }, (_, at) => {
		const length = lengths[at % lengths.length];
		return at % 7 === 0
			? [`C${at} DECIMAL(23,2)`, `${'9'.repeat(21)}.99`]
			: [`C${at} NVARCHAR(${length})`, 'x'.repeat(length)];
	});
	const ddl = `ID INTEGER PRIMARY KEY, ${fields.map(([column]) => column).join(', ')}`;
	const t = await rig.table(ddl);
	await hana.sql(`INSERT INTO ${t.name} VALUES (1, ${fields.map(([, value]) => `'${value}'`)})`);
	const values = Object.fromEntries(fields.map(([, value], at) => [`C${at}`, value]));
	t.alter({
		columns: columnsOf(ddl)
			.slice(0, -1)
			.map((it) => ({ ...it, label: `${it.name} 😀` })),
	});
	const start = [t.copyStart()];
	if (!rig.target.isMariaDb) {
		expect(await rig.refuse(start)).toMatch(/Row size too large.*GRANT SESSION_VARIABLES_ADMIN/);
		await rig.target.asAdmin(
			`GRANT SESSION_VARIABLES_ADMIN ON *.* TO ${rig.target.credential.user}`,
		);
	}
	await rig.apply(start);
	t.alter({ columns: columnsOf(ddl) });
	await rig.apply([t.snapshot({ ID: 1, ...values }), t.copyEnd()]);
	expect(await rig.compare(t)).toMatchObject({ equal: true, targetRows: 1 });
	expect((await rig.comments(t.name))[1]).toBe('C0 \uFFFD');
});

test('where most rows differ, Repair walks the table by its compound key', async () => {
	// So wide a key leaves room for few in memory.
	const t = await rig.filled(
		2400,
		'A NVARCHAR(5000), B NVARCHAR(5000), C BIGINT, QTY INTEGER, PRIMARY KEY (A, B, C)',
		"CASE MOD(N, 2) WHEN 0 THEN 'a' ELSE 'B' END, MOD(N, 3), 9223372036854770000 + N, N",
		['A', 'B', 'C'],
	);
	await rig.repair(t);
	await rig.sql(`UPDATE ${t.name} SET A = CONCAT(A, ' ') WHERE QTY > 100`);
	expect(await rig.repair(t)).toMatchObject({ missingCount: 2300, extraCount: 2300 });
	expect(await rig.rows(t.name, 'COUNT(*), MAX(LENGTH(A))')).toEqual([[2400, 1]]);
});

test('a missing database is created, and names that differ only in case are refused', async () => {
	const targetSchema = `${rig.target.credential.database}_Other`;
	const t = rig.events('ID INTEGER, "a" INTEGER, "A" INTEGER');
	const page = [t.insert({ ID: 1, a: 2, A: 3 })];
	const options = { nameCase: 'keep' };
	expect(await rig.refuse(page, { targetSchema, options })).toMatch(/Duplicate .* Column Renames/);
	const columnRenames = entries({ column: 'a', name: 'b`\\' });
	await rig.apply(page, { targetSchema, options: { ...options, columnRenames } });
	expect(await rig.sql(`SELECT * FROM "${targetSchema}"."${t.name}"`)).toEqual([
		{ ID: 1, 'b`\\': 2, A: 3 },
	]);
});
