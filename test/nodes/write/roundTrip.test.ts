import fc from 'fast-check';

import { runNode } from '../../fixtures/engine';
import { binaryDataOnDisk } from '../../fixtures/engine/binaryData';
import { DRIVERS, useHana } from '../../fixtures/hana';
import { numbered, writerOn } from './writer';

const hana = useHana();

const digits = (length) => fc.stringMatching(new RegExp(`^[1-9]\\d{${length - 2}}[1-9]$`));
const moment = fc
	.date({ min: new Date('1600-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
	.map((date) => date.toISOString());
const text = fc.string({ unit: 'binary', maxLength: 20 }).filter((one) => !one.includes('\0'));
const bytes = fc.uint8Array().map((array) => Buffer.from(array).toString('base64'));
const double = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number || 0);
const TYPES = {
	TINYINT: fc.nat(255),
	INTEGER: fc.integer(),
	BIGINT: fc.oneof(
		fc.maxSafeInteger(),
		digits(18).map((number) => `-1${number}`),
	),
	'DECIMAL(15,2)': fc.integer().map((cents) => cents / 100),
	'DECIMAL(25,5)': digits(25).map((all) => `${all.slice(0, 20)}.${all.slice(20)}`),
	DECIMAL: digits(34),
	SMALLDECIMAL: digits(15).map(Number),
	REAL: fc.integer({ min: -99_999, max: 99_999 }).map((cents) => cents / 100),
	DOUBLE: double,
	BOOLEAN: fc.boolean(),
	DATE: moment.map((iso) => iso.slice(0, 10)),
	TIME: moment.map((iso) => iso.slice(11, 19)),
	SECONDDATE: moment.map((iso) => `${iso.slice(0, 19)}.000Z`),
	TIMESTAMP: fc.tuple(moment, digits(4)).map(([iso, more]) => iso.replace('Z', `${more}Z`)),
	'NVARCHAR(40)': text,
	NCLOB: text,
	'VARBINARY(40)': bytes,
	BLOB: bytes,
};
const rowsOf = (values) =>
	fc
		.array(fc.record(values, { requiredKeys: [], noNullPrototype: true }), {
			minLength: 15,
			maxLength: 25,
		})
		.map((rows) => rows.map((row, ID) => ({ ID, ...row })));
const withoutNulls = (rows) =>
	rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)));

describe.each(DRIVERS)('on %s', (driver) => {
	const { table, write, read, name } = writerOn(hana, driver);

	test.each(['insert', 'upsert', 'update'])(
		'any rows come back equal after %s',
		async (operation) => {
			const types = Object.entries(TYPES);
			const t = await table(
				`ID INTEGER PRIMARY KEY, ${types.map(([type], at) => `C${at} ${type}`)}`,
			);
			const values = Object.fromEntries(types.map(([, value], at) => [`C${at}`, fc.option(value)]));
			const property = fc.asyncProperty(rowsOf(values), async (rows) => {
				await hana.sql(`DELETE FROM ${t}`);
				if (operation === 'update') await write(t, numbered(rows.length));
				expect((await write(t, rows, { operation })).error).toBeUndefined();
				expect(withoutNulls(await read(t))).toEqual(withoutNulls(rows));
			});
			await fc.assert(property, { seed: 11, numRuns: 4, endOnFailure: true });
		},
	);

	test('any rows come back equal from the table that was inferred for them', async () => {
		const { BOOLEAN, DATE, TIMESTAMP, INTEGER, DECIMAL } = TYPES;
		const values = {
			A: BOOLEAN,
			B: DATE,
			C: TIMESTAMP,
			D: fc.oneof(INTEGER, double),
			E: DECIMAL,
			F: text,
		};
		const property = fc.asyncProperty(rowsOf(values), async (rows) => {
			const t = name();
			await write(t, rows, { options: { createTable: true } });
			expect(withoutNulls(await read(t))).toEqual(rows);
		});
		await fc.assert(property, { seed: 12, numRuns: 4, endOnFailure: true });
	});

	test.each(['insert', 'upsert'])('%s keeps a long text with emoji', async (operation) => {
		const t = await table('ID INTEGER PRIMARY KEY, BODY NCLOB, OTHER INTEGER');
		const BODY = 'ab😀ü'.repeat(60_000);
		await write(t, [{ id: 1, BODY }], { operation });
		expect((await read(t))[0].BODY === BODY).toBe(true);
	});

	test.each([
		['TIMESTAMP', '2026-03-01T10:00:00.1234567Z'],
		['DECIMAL(25,5)', '12345678901234567890.12345'],
		['DECIMAL(15,2)', 0.1 + 0.2, 0.3],
		['TIMESTAMP', '2026-03-01T00:30:00+02:00', '2026-02-28T22:30:00.000Z'],
		['NVARCHAR(20)', "'); --, ((id)) ?"],
	])('%s takes %j', async (type, ...values) => {
		const t = await table(`V ${type}`);
		await write(t, [{ v: values[0] }]);
		expect(await read(t)).toEqual([{ V: values.at(-1) }]);
	});
});

describe('what Query exports, Write loads back unchanged', () => {
	const { table, write, read } = writerOn(hana);
	const awkward = fc.constantFrom(
		...['', ' ', ' a ', '007', '=1+1', "'=1", '-5', '-a', '="7"', '#N/A', '1.500', 'true', 'Total'],
		...[
			'"',
			'""',
			'a,b;c\t|',
			'a\r\nb\rc\n',
			'_x000D_',
			'&#65;<',
			'\uFFFD',
			'\uFEFFa',
			'2026-03-01',
		],
	);
	const wkb = fc.tuple(fc.integer(), fc.integer()).map((point) => {
		const coordinates = Buffer.from(Float64Array.from(point).buffer);
		return Buffer.concat([Buffer.from('0101000000', 'hex'), coordinates]).toString('base64');
	});
	const edged = (type, ...edges) => [type, fc.oneof(TYPES[type], fc.constantFrom(...edges))];
	const types = Object.entries({
		...TYPES,
		...Object.fromEntries([
			edged('DATE', '0001-01-01', '1900-02-28', '1900-03-01', '9999-12-31'),
			edged('TIME', '00:00:00', '24:00:00'),
			edged('TIMESTAMP', '2026-03-01T00:00:00.000Z', '2026-03-01T23:59:59.999Z'),
			edged('DOUBLE', 1.125, 1e21),
			edged('BIGINT', 1e15, '-9223372036854775808'),
		]),
		SMALLINT: fc.integer({ min: -32_768, max: 32_767 }),
		'DECIMAL(13,3)': fc.nat(999_999).map((thousandths) => thousandths / 1000),
		'NVARCHAR(40)': fc.oneof(text, awkward),
		'VARCHAR(20)': fc.string({ maxLength: 20 }),
		NCLOB: fc.oneof(text, awkward),
		ST_POINT: wkb,
	});
	let disk;
	beforeAll(async () => (disk = await binaryDataOnDisk()));
	afterAll(() => disk.close());

	test.each([
		{ file: 'csv' },
		{ file: 'csv', decimalSeparator: ',' },
		{ file: 'xlsx' },
		{ file: 'parquet' },
	])('as %j', async (options) => {
		const columns = `ID INTEGER PRIMARY KEY, ${types.map(([type], at) => `C${at} ${type}`)}`;
		const values = Object.fromEntries(types.map(([, value], at) => [`C${at}`, value]));
		const property = fc.asyncProperty(rowsOf(values), async (rows) => {
			const [from, to] = [await table(columns), await table(columns)];
			const filled = await write(from, rows, { options: { spreadsheetChecks: false } });
			const exported = await runNode({
				type: 'sapHanaQuery',
				parameters: { sql: `SELECT * FROM ${from} ORDER BY ID`, options },
				credentials: { sapHanaApi: hana.credential },
			});
			const loaded = await write(to, undefined, { source: 'file', input: exported.output });
			expect([filled, exported, loaded].flatMap(({ error }) => error?.message ?? [])).toEqual([]);
			expect(withoutNulls(await read(to))).toEqual(withoutNulls(rows));
		});
		await fc.assert(property, { seed: 13, numRuns: 4, endOnFailure: true });
	});
});
