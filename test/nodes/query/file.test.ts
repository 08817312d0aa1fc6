import { parquetReadObjects } from 'hyparquet';
import { readdirSync } from 'node:fs';
import { readSheet } from 'read-excel-file/node';

import { binaryDataOnDisk } from '../../fixtures/engine/binaryData';
import { DRIVERS } from '../../fixtures/hana';
import { named, paired, TO_ERROR_OUTPUT, useNodes } from './setup';

const numbers = (count, columns = 'N') =>
	`SELECT ${columns} FROM (SELECT GENERATED_PERIOD_START AS N FROM SERIES_GENERATE_INTEGER(1, 0, ${count})) S ORDER BY N`;

describe.each(DRIVERS)('Query into a file on %s', (driver) => {
	const { hana, query, relay } = useNodes(driver);
	let disk;
	beforeEach(async () => void (disk = await binaryDataOnDisk()));
	afterEach(() => disk.close());
	const filesOnDisk = () =>
		readdirSync(disk.folder, { recursive: true, withFileTypes: true }).filter((one) =>
			one.isFile(),
		);
	async function exported(parameters, options) {
		const given = typeof parameters === 'string' ? { sql: parameters } : parameters;
		const { error, output } = await query({ ...given, options });
		if (error) throw error;
		const [{ json, binary }] = output;
		return { json, ...binary.data, bytes: await disk.read(binary.data) };
	}
	const parquetRows = ({ bytes }) => parquetReadObjects({ file: new Uint8Array(bytes).buffer });
	const TABLE = { operation: 'select', table: named('/BIC/A') };

	beforeAll(async () => {
		await hana.sql(
			'CREATE COLUMN TABLE "/BIC/A" (ID BIGINT, MATNR NVARCHAR(9), NETWR DECIMAL(9,2), DUE DATE)',
		);
		await hana.sql('INSERT INTO "/BIC/A" VALUES (?, ?, ?, ?)', [
			['9007199254740993', '007', '-1.5', '2026-03-01'],
			[2, '=1+1', '0', null],
		]);
	});

	test('CSV for a German Excel', async () => {
		const file = await exported(TABLE, { file: 'csv', decimalSeparator: ',' });
		expect(file).toMatchObject({
			json: { rowCount: 2 },
			fileName: '_BIC_A.csv',
			mimeType: 'text/csv',
		});
		expect(String(file.bytes)).toBe(
			"\uFEFFID;MATNR;NETWR;DUE\r\n9007199254740993;007;-1,50;2026-03-01\r\n2;'=1+1;0,00;\r\n",
		);
	});

	test('xlsx and Parquet', async () => {
		expect(await readSheet((await exported(TABLE, { file: 'xlsx' })).bytes)).toEqual([
			['ID', 'MATNR', 'NETWR', 'DUE'],
			['9007199254740993', '007', -1.5, new Date('2026-03-01')],
			[2, '=1+1', 0, null],
		]);
		expect(await parquetRows(await exported(TABLE, { file: 'parquet' }))).toEqual([
			{ ID: 9007199254740993n, MATNR: '007', NETWR: -1.5, DUE: new Date('2026-03-01') },
			{ ID: 2n, MATNR: '=1+1', NETWR: 0, DUE: null },
		]);
	});

	test('each input item gets a file, with a header even for no rows', async () => {
		const options = { file: 'csv', delimiter: '|', fileName: '={{ $json.name }}' };
		const items = [
			{ id: 2, name: 'two' },
			{ id: 3, name: 'none.CSV' },
		];
		const sql = 'SELECT ID, NETWR FROM "/BIC/A" WHERE ID = ((id))';
		const { output } = await query({ sql, options }, { items });
		expect(paired(output)).toEqual([0, 1]);
		expect(output).toMatchObject([
			{ json: { rowCount: 1 }, binary: { data: { fileName: 'two.csv' } } },
			{ json: { rowCount: 0 }, binary: { data: { fileName: 'none.CSV' } } },
		]);
		expect(String(await disk.read(output[1].binary.data))).toBe('\uFEFFID|NETWR\r\n');
	});

	test('no default limit applies, and one that is set cuts', async () => {
		const all = await exported(numbers(50_010), { file: 'csv' });
		expect([all.json, String(all.bytes).slice(-7)]).toEqual([{ rowCount: 50_010 }, '50009\r\n']);
		const cut = await exported(numbers(9), { file: 'csv', maxRows: 2 });
		expect(cut.json).toEqual({ rowCount: 2, _truncated: true });
		expect(String(cut.bytes)).toBe('\uFEFFN\r\n0\r\n1\r\n');
	});

	test('a late timestamp that needs another Parquet type is still exact', async () => {
		const end = `CASE WHEN N < 19999 THEN TIMESTAMP '2026-03-01 00:00:00' ELSE TIMESTAMP '9999-12-31 23:59:59.9999999' END AS T`;
		const file = await exported(numbers(20_000, end), { file: 'parquet' });
		const rows = await parquetRows(file);
		expect([file.json.rowCount, rows.length, rows.at(-1).T]).toEqual([
			20_000,
			20_000,
			'9999-12-31T23:59:59.9999999Z',
		]);
		expect(filesOnDisk().filter(({ name }) => !name.endsWith('.metadata'))).toHaveLength(1);
	});

	test.each(['csv', 'xlsx', 'parquet'])('a failure halfway leaves no %s file', async (file) => {
		void relay().dropAt({ message: 'fetch' });
		const sql = numbers(5000, `RPAD('x', 1000, 'x')`);
		const { output, errorOutput } = await query({ sql, options: { file } }, TO_ERROR_OUTPUT);
		expect(errorOutput).toMatchObject([{ json: { error: expect.stringContaining('was lost') } }]);
		expect([output, errorOutput[0].binary, filesOnDisk()]).toEqual([[], undefined, []]);
	});

	test.each([
		[{ file: 'csv', maxRows: 1, failAtLimit: true }, '(Max Rows)'],
		[{ file: 'pdf' }, 'not a file format'],
		[{ file: 'csv', delimiter: '"' }, 'not a delimiter'],
	])('%j is an error, and leaves no file', async (options, message) => {
		expect((await query({ ...TABLE, options })).error.message).toContain(message);
		expect(filesOnDisk()).toEqual([]);
	});
});
