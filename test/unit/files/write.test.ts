import { DuckDBInstance } from '@duckdb/node-api';
import { parse } from 'csv-parse/sync';
import { strFromU8, unzipSync } from 'fflate';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { readSheet } from 'read-excel-file/node';

import { guardFormula, unguardFormula } from '../../../core/files/formula';
import { csvWriter } from '../../../core/files/write/csv';
import { parquetBytes, parquetWriter } from '../../../core/files/write/parquet';
import { WriteAgain } from '../../../core/files/write/writer';
import { xlsxWriter } from '../../../core/files/write/xlsx';
import { parseType } from '../../../core/sql/type';

const column = (type, name = 'A') => ({ name, type: parseType(type) });
const rowsOf = (values) => values.map((value) => [value]);
const ODD_TEXT = ['', ' a ', '007', '=1+1', 'a\r\nb\rc', '\0\x1b\uffff', '_x000D_', '<&>"😀'];

describe('CSV', () => {
	const csv = async (columns, rows, delimiter = ',', decimalSeparator = '.') =>
		String(await buffer(csvWriter({ delimiter, decimalSeparator })(columns, [rows])));

	test.each([
		['BIGINT', '-9223372036854775808', '-9223372036854775808'],
		['DECIMAL(15,2)', '-12.5', '-12.50'],
		['DECIMAL(38,0)', '1e+37', `1${'0'.repeat(37)}`],
		['DECIMAL', '1.2e-7', '0.00000012'],
		['REAL', Math.fround(-0.1), '-0.1'],
		['BOOLEAN', false, 'false'],
		['DATE', '0000-00-00', ''],
		['TIMESTAMP', '2026-03-01 10:00:00.1234567', '2026-03-01T10:00:00.1234567Z'],
		['BLOB', Buffer.from([0xf8]), "'+A=="],
		['NVARCHAR', null, ''],
		['NVARCHAR', '', '""'],
		['NVARCHAR', 'a;"b" ', '"a;""b"" "'],
		['NVARCHAR', '=1+1', "'=1+1"],
		['NVARCHAR', '-1+1', "'-1+1"],
		['NVARCHAR', '-1.5', '-1.5'],
	])('%s %p is %s', async (type, value, field) => {
		expect(await csv([column(type)], [[value]])).toBe(`\uFEFFA\r\n${field}\r\n`);
	});

	test.each([
		[';', "'=X;A;A_2\r\n-1,50;0,25;1.5\r\n"],
		[',', `'=X,A,A_2\r\n"-1,50","0,25",1.5\r\n`],
	])('a decimal comma between %s is for numbers alone', async (delimiter, text) => {
		const columns = [column('DECIMAL(9,2)', '=X'), column('DOUBLE'), column('NVARCHAR')];
		expect(await csv(columns, [['-1.50', 0.25, '1.5']], delimiter, ',')).toBe(`\uFEFF${text}`);
	});

	test('any text is read back as it was', async () => {
		const texts = [...ODD_TEXT, "'=1", "''@a", "'a", '\t=1', "'-5", '＝1', 'aä'.repeat(70_000)];
		const read = parse(await csv([column('NCLOB')], rowsOf(texts)), { bom: true, from: 2 });
		expect(read.flat().map(unguardFormula)).toEqual(texts);
		expect(texts.map(guardFormula).filter((text) => /^[=+\-@\t＝]/.test(text))).toEqual([]);
	});
});

describe('xlsx', () => {
	const xlsx = (columns, chunks) => buffer(xlsxWriter()(columns, chunks));
	const cells = async (type, values) => {
		const rows = values.map((value) => [value, 1]);
		const file = await xlsx([column(type), column('INTEGER')], [rows]);
		return (await readSheet(file, { trim: false })).slice(1).map(([cell]) => cell);
	};

	test.each([
		['BIGINT', -999_999_999_999_999, -999_999_999_999_999],
		['BIGINT', 1_000_000_000_000_000, '1000000000000000'],
		['DECIMAL(38,20)', '-0.00123456789012345', -0.00123456789012345],
		['DECIMAL(17,2)', '12345678901234.56', '12345678901234.56'],
		['DECIMAL', '1e-400', `0.${'0'.repeat(399)}1`],
		['DOUBLE', 0.1 + 0.2, 0.1 + 0.2],
		['BOOLEAN', true, true],
		['DATE', '1900-03-01', new Date('1900-03-01')],
		['DATE', '1900-02-28', '1900-02-28'],
		['DATE', null, null],
		['TIME', '18:00:00', new Date('1899-12-30T18:00:00Z')],
		['TIME', '24:00:00', '24:00:00'],
		['TIMESTAMP', '2026-03-01 10:00:00.1234', '2026-03-01T10:00:00.1234000Z'],
		['BLOB', Buffer.from([0xf8]), '+A=='],
	])('%s %p', async (type, value, cell) => {
		expect(await cells(type, [value])).toEqual([cell]);
	});

	test('timestamps are exact to the millisecond', async () => {
		const [first, last] = [Date.parse('1900-03-01'), Date.parse('9999-12-31T23:59:59.999Z')];
		const dates = Array.from(
			{ length: 1001 },
			(_, at) => new Date(first + Math.round((last - first) * (at / 1000) ** 3)),
		);
		const stored = dates.map((date) => date.toISOString().replace('T', ' ').slice(0, -1));
		expect(await cells('TIMESTAMP', stored)).toEqual(dates);
	});

	test('text stays as it is, and is never a formula', async () => {
		expect(await cells('NCLOB', ODD_TEXT.slice(1))).toEqual(ODD_TEXT.slice(1));
		const parts = unzipSync(await xlsx([column('NCLOB')], [rowsOf(['', null])]));
		expect(strFromU8(parts['xl/worksheets/sheet1.xml'])).toMatch(
			/"inlineStr"><is><t [^>]*><\/t><\/is><\/c><\/row><row r="3"><\/row>/,
		);
	});

	test('columns go on after Z', async () => {
		const row = Array.from({ length: 703 }, (_, at) => at);
		const columns = row.map((at) => column('INTEGER', `C${at}`));
		expect((await readSheet(await xlsx(columns, [[row]])))[1]).toEqual(row);
	});

	test('refuses what a sheet does not hold', async () => {
		const rows = [[[1]], Array(1_048_575).fill([1])];
		await expect(xlsx([column('INTEGER')], rows)).rejects.toThrow('1,048,575 rows');
		await expect(cells('NCLOB', ['', 'x'.repeat(32_768)])).rejects.toThrow(
			/"A" in row 2 .* 32,767 characters/,
		);
	});
});

describe('Parquet, as DuckDB reads it', () => {
	const folder = mkdtempSync(join(tmpdir(), 'parquet-'));
	let instance, duck;
	beforeAll(async () => {
		instance = await DuckDBInstance.create();
		duck = await instance.connect();
	});
	afterAll(() => {
		duck.closeSync();
		instance.closeSync();
		rmSync(folder, { recursive: true });
	});
	let files = 0;
	async function select(list, bytes, rest = '') {
		const path = join(folder, `${files++}.parquet`);
		writeFileSync(path, bytes);
		return (await duck.runAndReadAll(`SELECT ${list} FROM '${path}' ${rest}`)).getRowsJson();
	}
	const SEVEN_DIGITS = '2026-03-01 10:00:00.1234567';
	const WIDEST = `-${'9'.repeat(28)}.${'9'.repeat(10)}`;

	test.each([
		['TINYINT', [255], 'INTEGER', ['255']],
		['BIGINT', ['-9223372036854775808', 1], 'BIGINT', ['-9223372036854775808', '1']],
		[
			'DECIMAL(18,2)',
			['9999999999999999.99', '-0.5'],
			'DECIMAL(18,2)',
			['9999999999999999.99', '-0.50'],
		],
		['DECIMAL(38,10)', [WIDEST], 'DECIMAL(38,10)', [WIDEST]],
		['DECIMAL', ['1.5e+40'], 'VARCHAR', [`15${'0'.repeat(39)}`]],
		['REAL', [Math.fround(0.1)], 'FLOAT', ['0.1']],
		['DOUBLE', [0.1 + 0.2], 'DOUBLE', ['0.30000000000000004']],
		['BOOLEAN', [true, false], 'BOOLEAN', ['true', 'false']],
		[
			'DATE',
			['0001-01-01', '9999-12-31', '0000-00-00'],
			'DATE',
			['0001-01-01', '9999-12-31', null],
		],
		['DATE', ['1500-02-29'], 'VARCHAR', ['1500-02-29']],
		['TIME', ['13:14:15', '24:00:00'], 'TIME', ['13:14:15', '24:00:00']],
		['SECONDDATE', ['9999-12-31 23:59:59'], 'TIMESTAMP', ['9999-12-31 23:59:59']],
		['TIMESTAMP', ['0001-01-01 00:00:00.000001'], 'TIMESTAMP', ['0001-01-01 00:00:00.000001']],
		['TIMESTAMP', [SEVEN_DIGITS], 'TIMESTAMP_NS', [SEVEN_DIGITS]],
		['TIMESTAMP', ['9999-12-31 23:59:59.9999999'], 'VARCHAR', ['9999-12-31T23:59:59.9999999Z']],
		['NCLOB', ODD_TEXT, 'VARCHAR', ODD_TEXT],
		['BLOB', [Buffer.from([0xff, 0]), Buffer.alloc(0)], 'BLOB', ['\\xFF\\x00', '']],
	])('%s %j is %s', async (type, values, duckType, texts) => {
		const bytes = await parquetBytes([column(type)], rowsOf([...values, null]));
		expect(await select('typeof(A), A::VARCHAR', bytes)).toEqual(
			[...texts, null].map((text) => [duckType, text]),
		);
	});

	test('no rows make a file with the columns', async () => {
		const bytes = await parquetBytes([column('DATE', 'a.b'), column('DATE', 'a.b')], []);
		expect(await select('count("a.b"), count("a.b_2")', bytes)).toEqual([['0', '0']]);
	});

	test('a value that does not fit the row groups before it has the file written again', async () => {
		const columns = [column('INTEGER', 'ID'), column('TIMESTAMP')];
		const first = Array.from({ length: 17_000 }, (_, id) => [id, '2026-03-01 10:00:00']);
		const write = parquetWriter();
		const bytes = () => buffer(write(columns, [first, [[17_000, SEVEN_DIGITS]]]));
		await expect(bytes()).rejects.toThrow(WriteAgain);
		expect(await select('ID, A::VARCHAR', await bytes(), 'WHERE ID >= 16999')).toEqual([
			[16_999, '2026-03-01 10:00:00'],
			[17_000, SEVEN_DIGITS],
		]);
	});
});
