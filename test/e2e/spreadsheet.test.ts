/** Files load into typed columns alike from Write itself and through n8n's own Extract From File. */
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { registerNodeType, runNode } from '../fixtures/engine';
import { useHana } from '../fixtures/hana';
import { writerOn } from '../nodes/write/writer';
import { n8nModules } from './n8nModules';

const fromN8n = createRequire(join(n8nModules(), 'n8n-nodes-base/package.json'));
const xlsx = fromN8n('@e965/xlsx');
const { ExtractFromFile } = fromN8n('./dist/nodes/Files/ExtractFromFile/ExtractFromFile.node');
registerNodeType('n8n-nodes-base.extractFromFile', new ExtractFromFile());

const hana = useHana();
const { table, read } = writerOn(hana);

const COLUMNS = `MATNR NVARCHAR(10) PRIMARY KEY, "DÉSIGNATION" NVARCHAR(30), "NET PRICE (€)" DECIMAL(11,2),
	QTY INTEGER, "VALID FROM" DATE, ACTIVE BOOLEAN`;
const HEADER = ['Matnr', 'Désignation', 'Net Price (€)', 'Qty', 'Valid from', 'Active'];
const EXPECTED = [
	['0000000042', 'Écrou; M8, "long"', 1500.5, 12, '2026-04-03', true],
	['0000000043', '007', -19.9, -3, null, false],
	['A-44', 'Washer', null, null, '2026-12-24', null],
];

/** Without `extracting`, the operation and options of Extract From File, Write reads the file. */
async function load(file, options = {}, extracting = undefined) {
	const name = await table(COLUMNS);
	const data = { data: file.toString('base64'), mimeType: 'application/octet-stream' };
	const extract = { type: 'n8n-nodes-base.extractFromFile', name: 'Extract', typeVersion: 1.1 };
	const { error } = await runNode({
		type: 'sapHanaWrite',
		parameters: {
			table: { __rl: true, mode: 'name', value: name },
			source: extracting ? 'items' : 'file',
			options: { zeroPad: { column: [{ name: 'MATNR' }] }, ...options },
		},
		credentials: { sapHanaApi: hana.credential },
		input: [{ json: {}, binary: { data } }],
		before: extracting ? [{ ...extract, parameters: extracting }] : [],
	});
	return { error: error?.message, rows: (await read(name)).map(Object.values) };
}

describe('a workbook', () => {
	const date = (serial) => ({ t: 'n', v: serial, z: 'dd/mm/yyyy' });
	const book = xlsx.utils.book_new();
	const sheet = xlsx.utils.aoa_to_sheet([
		[...HEADER, null],
		[42, 'Écrou; M8, "long"', 1500.499999, 12, date(46115), true, { t: 's', v: '' }],
		[],
		['', '', '', '', '', ''],
		['43', '007', '19.90-', '3-', '00000000', 'FALSE'],
		['A-44', 'Washer', null, null, 20261224],
	]);
	xlsx.utils.book_append_sheet(book, sheet);
	const file = xlsx.write(book, { type: 'buffer', bookType: 'xlsx' });

	test('loads', async () => {
		expect(await load(file, { roundToScale: true })).toEqual({ rows: EXPECTED });
	});

	test('is refused by its cell', async () => {
		expect((await load(file)).error).toMatch(
			/sheet "Sheet1", row 2, column C .*: 1500.499999 has more/,
		);
	});

	test.each([false, true])(
		'loads as items, with Include Empty Cells %s',
		async (includeEmptyCells) => {
			const options = { excelDates: true, roundToScale: true };
			const extracting = { operation: 'xlsx', options: { includeEmptyCells } };
			expect(await load(file, options, extracting)).toEqual({ rows: EXPECTED });
		},
	);
});

describe('a CSV file', () => {
	const cell = (text) => (/[";,]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

	/** The same three rows, with the spellings of two prices, a count, two dates and two booleans. */
	function csv({
		header = HEADER,
		delimiter = ',',
		end = '\n',
		start = '',
		blank = false,
		...spelt
	} = {}) {
		const { price = '1500.50', credit = '-19.9', qty = '-3', yes = 'true', no = 'false' } = spelt;
		const { april = '2026-04-03', none = '', december = '2026-12-24' } = spelt;
		const lines = [
			header,
			['42', 'Écrou; M8, "long"', price, '12', april, yes],
			...(blank ? [[], header.map(() => '')] : []),
			['0000000043', '007', credit, qty, none, no],
			['A-44', 'Washer', '', '', december, ''],
		];
		return Buffer.from(start + lines.map((line) => line.map(cell).join(delimiter) + end).join(''));
	}
	const GERMAN = {
		delimiter: ';',
		price: '1.500,50',
		credit: '-19,90',
		april: '03.04.2026',
		december: '24.12.2026',
		yes: 'WAHR',
		no: 'FALSCH',
	};
	const AMERICAN = {
		price: '1,500.50',
		april: '4/3/2026',
		december: '12/24/2026',
		yes: 'TRUE',
		no: 'No',
	};
	const SAP = {
		delimiter: '\t',
		credit: '19.90-',
		qty: '3-',
		april: '20260403',
		none: '00000000',
		december: '20261224',
		yes: 'X',
		no: '0',
	};

	test.each([
		['as a program writes it', {}, {}, {}],
		['with a byte order mark and CRLF', { start: '\uFEFF', end: '\r\n' }, {}, {}],
		['with empty lines and rows', { blank: true }, {}, {}],
		['with empty cells included', { blank: true }, { includeEmptyCells: true }, {}],
		['with a delimiter after the last cell', { end: ',\n' }, { includeEmptyCells: true }, {}],
		[
			'with padded headers in capitals',
			{ header: HEADER.map((name) => ` ${name.toUpperCase()} `) },
			{},
			{},
		],
		[
			'with decomposed accents in the header',
			{ header: HEADER.map((name) => name.normalize('NFD')) },
			{},
			{},
		],
		['from a German Excel', GERMAN, { delimiter: ';' }, {}],
		['from an American Excel', AMERICAN, {}, { dateFormat: 'MDY' }],
		['from SAP', SAP, { delimiter: '\t' }, {}],
	])('loads %s', async (_, spelling, extractOptions, options) => {
		const extracting = { operation: 'csv', options: extractOptions };
		expect(await load(csv(spelling), options)).toEqual({ rows: EXPECTED });
		expect(await load(csv(spelling), options, extracting)).toEqual({ rows: EXPECTED });
	});

	test.each([
		[{ april: '03/04/2026' }, /row 2, column E \("Valid from"\): "03\/04\/2026" is ambiguous/],
		[{ price: '1,500', credit: '-19' }, /row 2, column C .*: "1,500" is ambiguous/],
	])('is refused with %j', async (spelling, message) => {
		expect(await load(csv(spelling))).toEqual({
			error: expect.stringMatching(message),
			rows: [],
		});
	});
});
