import { requireTable } from '../../../core/catalog/lookup';
import { Converter } from '../../../core/dictionary/converter';
import { qualify, quote } from '../../../core/sql/identifier';
import { typeSql } from '../../../core/sql/type';
import { rowReader } from '../../../core/values/read';
import { useHana } from '../../fixtures/hana';
import { databaseFor, failureOf } from '../driver/database';
import { addAbapTable, createErp, runAll } from './erp';

const hana = useHana();
beforeAll(() => createErp(hana));

/** Reads some columns of a table, lets `meanwhile` happen, and converts them. */
const convert = (name, names, { as = hana.credential, meanwhile = '' } = {}) =>
	databaseFor(as).withSession(async (session) => {
		const table = await requireTable(session, hana.schema, name);
		const columns = names.map((wanted) => table.columns.find((one) => one.name === wanted));
		const converter = await Converter.open(session, { table, columns, key: table.primaryKey });
		const select = async (list) =>
			(await session.query(`SELECT ${list} FROM ${qualify(table)} ORDER BY ${table.primaryKey}`))
				.rows;
		const stored = await select([...names, ...converter.extra].map(quote));
		if (meanwhile) await hana.sql(meanwhile);
		const { rows, invalid } = await converter.convert(session, stored);
		const inSql = await select(names.map((one) => converter.amountSql(one) ?? 'NULL'));
		return {
			converter,
			rows: rows.map(rowReader(converter.columns)).map(Object.values),
			inSql: inSql.map((row) => row.map(Number)),
			invalid: [...invalid],
			types: converter.columns.map(({ type }) => typeSql(type)),
		};
	});

test('dates, times and timestamps are converted, and an invalid one is counted', async () => {
	const { rows, types, invalid } = await convert('VBAK', ['AEDAT', 'ERZET', 'UPD_TMSTMP']);
	expect(types).toEqual(['DATE', 'TIME', 'TIMESTAMP']);
	expect(rows.slice(0, 3)).toEqual([
		['2026-03-02', '09:15:00', '2026-03-02T10:11:12.1234567Z'],
		[null, '24:00:00', null],
		[null, '00:00:00', null],
	]);
	expect(invalid).toEqual([[2, ['AEDAT']]]);
});

test.each([
	['its own row', 'VBAK', ['NETWR'], [[1250.5], [1000], [12.345], [1]]],
	[
		'header and company',
		'BSEG',
		['WRBTR', 'DMBTR'],
		[
			[1000, 6.1],
			[100, 16400],
		],
	],
	['the valuation area', 'MBEW', ['STPRS'], [[31.5], [5200]]],
])('an amount is shifted by the currency of %s, also in SQL', async (_, table, names, amounts) => {
	expect(await convert(table, names)).toMatchObject({ rows: amounts, inSql: amounts });
});

test('a currency is also found by a plant, by a check table, and in an included structure', async () => {
	await addAbapTable(hana, 'T001W', {
		key: 'MANDT WERKS:BWKEY',
		fields: 'BWKEY',
		rows: [['100', 'OSA', '5010']],
	});
	await addAbapTable(hana, 'ZPLANT', {
		key: 'MANDT WERKS:BWKEY',
		fields: 'STPRS>T001.WAERS',
		rows: [['100', 'OSA', 1]],
	});
	await addAbapTable(hana, 'ZLEDGER', {
		key: 'RCLNT:MANDT RBUKRS:BUKRS',
		fields: 'DMBTR>T001.WAERS WRBTR>ZPART.WAERS WAERS',
		rows: [['100', '5000', 1, 1, 'KWD']],
	});
	await runAll(hana, [
		"UPDATE DD03L SET CHECKTABLE = 'T001' WHERE FIELDNAME = 'RBUKRS'",
		"INSERT INTO DD03L (TABNAME, FIELDNAME, AS4LOCAL, PRECFIELD) VALUES ('ZLEDGER', '.INCLUDE', 'A', 'ZPART')",
	]);
	expect(await convert('ZPLANT', ['STPRS'])).toMatchObject({ rows: [[100]], inSql: [[100]] });
	expect((await convert('ZLEDGER', ['DMBTR', 'WRBTR'])).rows).toEqual([[100, 0.1]]);
});

test('the greatest amounts keep every digit, and fit their type', async () => {
	const most = `-${'9'.repeat(21)}.99`;
	await addAbapTable(hana, 'ZLARGE', {
		key: 'WAERS',
		fields: 'WRBTR>ZLARGE.WAERS',
		rows: [
			['JPY', most],
			['KWD', most],
		],
	});
	expect(await convert('ZLARGE', ['WRBTR'])).toMatchObject({
		rows: [[`-${'9'.repeat(23)}`], [`-${'9'.repeat(20)}.999`]],
		types: ['DECIMAL(28,5)'],
	});
});

test('an amount without a currency is an error, unless it is zero or its row has gone', async () => {
	await addAbapTable(hana, 'ZLINE', {
		key: 'MANDT BUKRS BELNR GJAHR',
		fields: 'WRBTR>BKPF.WAERS DMBTR>SYST.WAERS',
		rows: [['100', '1000', 'NO HEADER', '2026', 0, 5]],
	});
	expect(await convert('ZLINE', ['WRBTR'])).toMatchObject({ rows: [[0]], invalid: [] });
	expect((await failureOf(convert('ZLINE', ['DMBTR']))).hint).toContain('SYST.WAERS');
	await hana.sql('UPDATE ZLINE SET WRBTR = 7');
	expect(await failureOf(convert('ZLINE', ['WRBTR']))).toMatchObject({
		message: expect.stringMatching(/currency of the amount WRBTR in .*ZLINE was not found/),
		hint: expect.stringMatching(/BKPF.WAERS.*BELNR = NO HEADER/),
	});
	expect(await convert('ZLINE', ['WRBTR'], { meanwhile: 'DELETE FROM ZLINE' })).toMatchObject({
		rows: [[null]],
		invalid: [[0, ['WRBTR']]],
	});
});

test('keys are converted, and never merged', async () => {
	const rows = [
		['A', '00000000'],
		['A', '20260301'],
		['B', ''],
	];
	await addAbapTable(hana, 'ZKEYS', { key: 'BUKRS BUDAT', rows });
	const converted = await convert('ZKEYS', ['BUKRS', 'BUDAT']);
	expect(converted.rows).toEqual([
		['A', null],
		['A', '2026-03-01'],
		['B', null],
	]);
	for (const [index, key] of converted.rows.entries())
		expect(converted.converter.storedKeys(key)).toContainEqual(rows[index]);

	const twin = { meanwhile: "INSERT INTO ZKEYS VALUES ('A', ' ')" };
	await expect(convert('ZKEYS', ['BUDAT'], twin)).rejects.toThrow('would become one');
	await hana.sql("UPDATE ZKEYS SET BUDAT = '20260231' WHERE BUDAT = ' '");
	await expect(convert('ZKEYS', ['BUDAT'])).rejects.toThrow('holds an invalid date');
});

test('each missing privilege is answered with a GRANT that cures it', async () => {
	const as = await hana.createUser();
	await hana.sql(`GRANT SELECT ON BSEG TO ${as.user}`);
	for (const missing of ['DD03L', 'BKPF']) {
		const { message, hint } = await failureOf(convert('BSEG', ['WRBTR'], { as }));
		expect(message).toContain(missing);
		for (const grant of hint.match(/GRANT [^;]+/g)) await hana.sql(grant);
	}
	expect((await convert('BSEG', ['WRBTR'], { as })).rows).toEqual([[1000], [100]]);
});
