import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

import example from '../../../examples/load-spreadsheet.json';
import { registerNodeType, runWorkflow } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { raw, styled, workbook } from './workbook';
import { range, writerOn } from './writer';

const hana = useHana();
const { table, write, load, read, ids, name, types } = writerOn(hana);
const TEXT = 'NVARCHAR(5000)';
const valuesIn = async (t) => (await read(t)).map(Object.values);

/** Loads a file into a table of these columns or, without any, into a new one. */
async function loaded(file, { columns, ...options } = {}) {
	const t = columns ? await table(columns) : name();
	const { error, items } = await load(t, file, { options: { createTable: !columns, ...options } });
	const found = await types(t);
	const rows = Object.keys(found).length > 0 ? await valuesIn(t) : [];
	if (error) return { refusal: `${error.message} ${error.description}`, rows };
	return { rows, types: Object.values(found), summary: items[0] };
}

const COLUMNS = 'ID INTEGER PRIMARY KEY, NAME NVARCHAR(20), PRICE DECIMAL(9,2), DAY DATE';
const CLEAN =
	'ID,Name,Price,Day\n1,Müller,1500.5,2026-03-01\n2,"Bolt, 5"" €",-2,2026-12-24\n3,,,\n';
const GERMAN =
	'ID;Name;Price;Day\r\n1;Müller;1.500,50;01.03.2026\r\n2;Bolt, 5" €;2,00-;24.12.2026\r\n3;;;\r\n';
const ROWS = [
	[1, 'Müller', 1500.5, '2026-03-01'],
	[2, 'Bolt, 5" €', -2, '2026-12-24'],
	[3, null, null, null],
];
const HEADER = ['ID', 'Name', 'Price', 'Day'];
const sheetRows = (shift = 0) => [
	HEADER,
	[1, 'Müller', styled(1500.5, 'money'), styled(46082 - shift, 'date')],
	[2, 'Bolt, 5" €', raw('', '<f>0-2</f><v>-2</v>'), styled(46380 - shift, 'date')],
	[3],
];
const cp1252 = (text) => Buffer.from(text.replace('€', '\x80'), 'latin1');

describe.each([
	['an existing table', { columns: COLUMNS }],
	['a new table', {}],
])('into %s', (_, target) => {
	test.each(
		[
			['as a program writes it', CLEAN],
			['with semicolons and decimal commas', GERMAN],
			['with sep=', `sep=;\r\n${GERMAN}`],
			['with tabs', GERMAN.replaceAll(';', '\t')],
			[
				'with a byte-order mark and quotes',
				`\uFEFF${CLEAN.replace(/^.*/, '"ID","Name","Price","Day"').replace('3,,', '"3","",')}`,
			],
			['under a title', `Prices, March\nSupplier;ACME\n\n${GERMAN}`],
			['with blank rows and columns', `\n${GERMAN.replaceAll('\r', ';;\r')};;;;;\n\n`],
			['with short rows', CLEAN.replace('3,,,\n', '3,')],
			['with spaces after commas', CLEAN.replace(/,(?! )/g, ', ')],
			[
				'with American dates',
				CLEAN.replace('2026-03-01', '3/1/2026').replace('2026-12-24', '12/24/2026'),
			],
			['in Windows-1252', cp1252(GERMAN), { encoding: 'windows-1252' }],
			['in UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), { encoding: 'utf-16le' }],
			['as a workbook', workbook({ A: sheetRows() })],
			['in the 1904 date system', workbook({ A: sheetRows(1462) }, { date1904: 'true' })],
			[
				'behind a hidden sheet, a cover and a title',
				workbook({
					'(Old)': [HEADER, [9]],
					Cover: [['Prices']],
					B: [['March'], [], ...sheetRows()],
				}),
			],
			['in a chosen sheet', workbook({ A: [HEADER, [9]], B: sheetRows() }), { sheet: 'b' }],
		].map(([how, file, options]) => ({ how, file, options })),
	)('a file gives its rows $how', async ({ file, options }) => {
		const { rows, refusal, types } = await loaded(file, { ...target, ...options });
		expect([refusal, rows]).toEqual([undefined, ROWS]);
		if (!target.columns) expect(types).toEqual(['BIGINT', TEXT, 'DECIMAL', 'DATE']);
	});

	const withRow = (...cells) => workbook({ Q1: [...sheetRows(), cells] });

	test.each(
		[
			[
				CLEAN.replace('Day', 'Name'),
				/^File "f", row 1: the columns B and D are both headed "Name"/,
			],
			[`${CLEAN}Total,,1498.5,\n`, /^File "f", row 5: this looks like a totals row/],
			[`${GERMAN};;1.498,50;\n`, /row 5: this looks like a totals row/],
			[`${CLEAN}\nAll prices are net\n`, /row 6: this looks like a note/],
			[CLEAN.replace('\n', '\n,-,[EUR],\n'), /row 2: this looks like a row of units/],
			[CLEAN.replace('-2,', '#DIV/0!,'), /row 3, column C \("Price"\): "#DIV\/0!" is not a number/],
			[CLEAN + CLEAN, /row 5: the header comes again/],
			[CLEAN.replace(/^.*\n/, ''), /no header row was found.*"Header Row"/],
			[CLEAN.replace('1500.5', '1500,5'), /row 2: the row has more cells/],
			[`${CLEAN}4;Nut;1;\n`, /row 5: "4;Nut;1;" is one cell/],
			[CLEAN.replace('Müller', '"Müller'), /row 2: a quote in this row is not closed/],
			[`${CLEAN}4,"Nut`, /row 5: a quote in this row is not closed/],
			[CLEAN.replace('2,"', '4.00638E+12,"'), /row 3, column A \("ID"\): .* has lost digits/],
			['ID;Price\n1;1.500\n', /row 2, column B \("Price"\): .*"Decimal Separator"/],
			['ID,Day\n1,03/04/2026\n', /row 2, column B \("Day"\): .*"Date Format"/],
			[cp1252(CLEAN), /not text in the encoding UTF-8.*"Encoding"/],
			[Buffer.from('ID,Name\n1,a', 'utf16le'), /"Encoding"/],
			[CLEAN, /row 2, column B.*wrong encoding/, { encoding: 'windows-1252' }],
			['', /it is empty/],
			['{"ID":1,"NAME":"a"}\n{"ID":2,"NAME":"b"}', /JSON, XML or a web page/],
			[
				withRow(4, raw('t="e"', '<v>#N/A</v>')),
				/^File "f", sheet "Q1", row 5, column B \("Name"\): .* error #N\/A/,
			],
			[withRow(4, 'a', raw('', '<f>1+1</f>')), /row 5, column C .* never calculated/],
			[withRow(4, 'a', 1, null, 'check'), /row 5: column E holds "check" and has no header/],
			[withRow(4), /no sheet "Q2".*"Q1"/, { sheet: 'Q2' }],
			[withRow(4).subarray(0, 400), /the workbook cannot be read/],
			[workbook({ A: [] }, { parts: { 'xl/worksheets/s0.xml': '<a><b></a>' } }), /cannot be read/],
			[Buffer.from('d0cf11e0a1b11ae1', 'hex'), /old .xls workbook/],
			['PAR1 and no more', /the Parquet file cannot be read/],
		].map(([file, cause, options]) => ({ file, cause, options })),
	)('a file is refused whole: $cause', async ({ file, cause, options }) => {
		expect(await loaded(file, { ...target, ...options })).toEqual({
			refusal: expect.stringMatching(cause),
			rows: [],
		});
	});
});

test('a workbook that would unpack past the limit is refused by its directory', async () => {
	const file = workbook({ A: [[randomBytes(400_000).toString('hex')]] });
	file.writeUInt32LE(300 * 2 ** 20, file.lastIndexOf('PK\x01\x02') + 24);
	expect((await loaded(file)).refusal).toMatch(/unpacks to 301 MB, and the limit is 256 MB/);
});

describe('Create Table', () => {
	test('infers from CSV where a whole column agrees', async () => {
		const { types, rows } = await loaded(
			'zip,mixed,phone,long,ok,at,clock,excel\n' +
				'01067,1,+49301,12345678901234567890,TRUE,1.3.2026 10:00,10:00,"=""007"""\n' +
				'10115,a,+49302,1,false,2026-03-02,23:59:59,8\n',
		);
		expect(types).toEqual([TEXT, TEXT, TEXT, TEXT, 'BOOLEAN', 'TIMESTAMP', 'TIME', TEXT]);
		expect(rows[0]).toEqual([
			'01067',
			'1',
			'+49301',
			'12345678901234567890',
			true,
			'2026-03-01T10:00:00.000Z',
			'10:00:00',
			'007',
		]);
	});

	test("takes a workbook's cells as they are typed and shown", async () => {
		const rich = raw(
			't="inlineStr"',
			'<is><r><t>a&#128512;</t></r><r><t>_x000D_</t></r><rPh><t>x</t></rPh></is>',
		);
		const cells = [
			'12',
			styled(42, 'zeros'),
			true,
			styled(46082 + 1 / 3, 'dateTime'),
			styled(1 / 3, 'time'),
			rich,
		];
		const { types, rows } = await loaded(workbook({ A: [[...'abcdef'], cells] }));
		expect(types).toEqual([TEXT, TEXT, 'BOOLEAN', 'TIMESTAMP', 'TIME', TEXT]);
		expect(rows).toEqual([['12', '000042', true, '2026-03-01T08:00:00.000Z', '08:00:00', 'a😀\r']]);
	});

	test('takes a header of numbers where its row is given', async () => {
		const { summary } = await loaded('Plan\nPlant,2025,2026\nA,1,2\n', { headerRow: 2 });
		expect(summary).toMatchObject({
			columns: ['PLANT', '2025', '2026'],
			files: [{ headerRow: 2 }],
		});
	});

	test.each(['snappy', 'zstd', 'gzip'])(
		"takes the types of DuckDB's Parquet in %s",
		async (codec) => {
			const folder = mkdtempSync(join(tmpdir(), 'parquet-'));
			const instance = await DuckDBInstance.create();
			const duck = await instance.connect();
			await duck.run(`COPY (SELECT 1::INTEGER A, 9007199254740993::BIGINT B, 1.5::DECIMAL(9,3) C,
			'-12345678901234567890.12345'::DECIMAL(25,5) D, 0.1::FLOAT E, DATE '2026-03-01' F, TIME '24:00:00' G,
			TIMESTAMP_NS '1969-12-31 23:59:59.1234567' H, '1.500' I, 'hi'::BLOB J, [1, 2]::BIGINT[] K, NULL::DOUBLE L
			) TO '${folder}/f' (FORMAT parquet, COMPRESSION ${codec})`);
			duck.closeSync();
			instance.closeSync();
			const { types, rows, refusal } = await loaded(readFileSync(`${folder}/f`));
			rmSync(folder, { recursive: true });
			expect([refusal, types]).toEqual([
				undefined,
				[
					'INTEGER',
					'BIGINT',
					'DECIMAL(9,3)',
					'DECIMAL(25,5)',
					'REAL',
					'DATE',
					'TIME',
					'TIMESTAMP',
					TEXT,
					'VARBINARY',
					TEXT,
					'DOUBLE',
				],
			]);
			expect(rows).toEqual([
				[
					1,
					'9007199254740993',
					1.5,
					'-12345678901234567890.12345',
					0.1,
					'2026-03-01',
					'24:00:00',
					'1969-12-31T23:59:59.1234567Z',
					'1.500',
					'aGk=',
					'[1,2]',
					null,
				],
			]);
		},
	);
});

describe('a file of many parts', () => {
	const COUNT = 3000;
	const long = (end = '') =>
		`ID,PART,NOTE\n${range(COUNT)
			.map((id) => `${id},${id % 2},${'x'.repeat(50)}\n`)
			.join('')}${end}`;
	const target = (...rows) =>
		table('ID INTEGER PRIMARY KEY, PART INTEGER, NOTE NVARCHAR(50)', ...rows);
	const options = { batchSize: 1000 };

	test('writes nothing when its last row is bad', async () => {
		const t = await target();
		const { error } = await load(t, long('x,1,\n'), { options });
		expect([error.message, await ids(t)]).toEqual([
			expect.stringMatching(/row 3002, column A/),
			[],
		]);
	});

	test('says how far it came when HANA refuses a row, and is not written twice on a retry', async () => {
		const t = await target();
		const node = { retryOnFail: true, maxTries: 2, waitBetweenTries: 1 };
		const { error } = await load(t, long('5,1,\n'), { options, node });
		expect(error.message).toMatch(
			/row 3002, column A.*so far: 3000; written up to File "f", row 3001/s,
		);
	});

	test('can have its bad rows set aside', async () => {
		const t = await target();
		const { items } = await load(t, long('5,1,\n\nTotal,1500,\n'), {
			options: { ...options, transactions: 'setAside' },
		});
		expect(items).toMatchObject([{ rowsInserted: COUNT, totalRows: COUNT + 2, emptyRows: 1 }]);
		expect(items[0].setAside.map(({ details }) => details.position)).toEqual([3002, 3004]);
	});

	test('replaces the rows that it matches, together with a second file', async () => {
		const t = await target("-1, 1, ''", "-2, 2, ''", "-3, 3, ''");
		const replace = {
			operation: 'replace',
			replaceScope: 'matching',
			matchColumns: ['PART'],
			options,
		};
		const { items } = await load(t, [long(), 'part;id\n2;-9\n'], replace);
		expect([items[0].rowsDeleted, await ids(t)]).toEqual([2, [-9, -3, ...range(COUNT)]]);
	});

	test('is given up when nearly all of it is bad', async () => {
		const t = await table('ID INTEGER');
		const { error } = await load(t, `ID\n1\n${'x\n'.repeat(10_001)}`, {
			options: { transactions: 'setAside' },
		});
		expect([error.message, await ids(t)]).toEqual([
			expect.stringMatching(/first of more than 10000 bad rows/),
			[],
		]);
	});
});

test('files update, upsert and delete, and a blank cell is a value', async () => {
	const t = await table(
		'ID INTEGER PRIMARY KEY, A NVARCHAR(9), B NVARCHAR(9) NOT NULL, C INTEGER DEFAULT 7 NOT NULL',
	);
	await load(t, 'id,a,b,c\n1,x,,\n2,y,z,1\n3,"",z,1\n', { operation: 'upsert' });
	await load(t, 'id,a\n1,\n', { operation: 'update' });
	await load(t, 'id\n2\n', { operation: 'delete' });
	expect(await valuesIn(t)).toEqual([
		[1, null, '', 7],
		[3, '', 'z', 1],
	]);
	expect((await load(t, 'id,a\n', { operation: 'replace' })).error.message).toMatch(/has no rows/);
});

test('each file that was not written gives an error item', async () => {
	const t = await table('ID INTEGER PRIMARY KEY');
	const more = { onError: 'continueErrorOutput', options: { batchSize: 1, output: 'items' } };
	const { output, errorItems } = await load(t, ['id\n1\n', 'id\n2\n1\n3\n', 'id\n4\n'], more);
	expect(output).toMatchObject([{ pairedItem: { item: 0 }, binary: { data: { fileName: 'f' } } }]);
	expect(errorItems.map(({ details }) => details)).toMatchObject([
		{ item: 1, position: 3, status: 'failed', writtenUpToRow: 2 },
		{ item: 2, status: 'notAttempted' },
	]);
	expect((await write(t, [{}], { source: 'file' })).error.message).toMatch(/binary file 'data'/);
});

test('the example creates its table from an upload, and replaces its rows with the next', async () => {
	const [form] = example.nodes;
	registerNodeType(form.type, {
		description: {
			name: 'formTrigger',
			version: form.typeVersion,
			properties: [],
			inputs: [],
			outputs: ['main'],
		},
		async execute() {
			return [this.getInputData()];
		},
	});
	for (const file of [Buffer.from(`${CLEAN}4,Nut,1,\n`), workbook({ A: sheetRows() })]) {
		const input = [{ json: {}, binary: { File: { data: file.toString('base64'), mimeType: '' } } }];
		await runWorkflow(example, { credentials: { sapHanaApi: hana.credential }, input });
	}
	expect(await valuesIn('PRICE_LIST')).toEqual(ROWS);
});
