import fc from 'fast-check';
import { DateTime } from 'luxon';

import { parseType, typeSql } from '../../../core/sql/type';
import { rowReader, valueReader } from '../../../core/values/read';
import { valueWriter } from '../../../core/values/write';

const read = (type, value, options?) => valueReader(parseType(type), options)(value);
const write = (type, value, options?) => valueWriter(parseType(type), options)(value);
const COMMA = { decimalSeparator: ',' };
const EXCEL = { excelDates: true };
const ROUND = { roundToScale: true };

describe('reading', () => {
	test.each([
		['DECIMAL(15,2)', '12.50', 12.5],
		['DECIMAL(15,2)', '-0.00', 0],
		['DECIMAL(38,20)', '0.10000000000000000000', 0.1],
		['DECIMAL(25,5)', '12345678901234567890.12345', '12345678901234567890.12345'],
		['DECIMAL(38,10)', '1234567890123456789.0000000000', '1234567890123456789'],
		['DECIMAL', '0e+0', 0],
		['DECIMAL', '1.2e+3', 1200],
		['DECIMAL', '1e+30', 1e30],
		['DECIMAL', '1.2345e-323', `0.${'0'.repeat(322)}12345`],
		['DECIMAL', '1.2345678901234567891e-8', '0.000000012345678901234567891'],
		['DECIMAL', '1e-400', `0.${'0'.repeat(399)}1`],
		['DECIMAL', '1e+400', `1${'0'.repeat(400)}`],
		['BIGINT', 2 ** 53 - 1, 2 ** 53 - 1],
		['BIGINT', '9007199254740993', '9007199254740993'],
		['REAL', Math.fround(0.1), 0.1],
		['NVARCHAR(10)', '0000004711', '0000004711'],
		['DATE', '0000-00-00', null],
		['TIMESTAMP', '0000-00-00 00:00:00.000000000', null],
		['SECONDDATE', '2026-03-01 13:14:15', '2026-03-01T13:14:15.000Z'],
		['TIMESTAMP', '2026-03-01 13:14:15.120000000', '2026-03-01T13:14:15.120Z'],
		['TIMESTAMP', '2026-03-01 13:14:15.123400000', '2026-03-01T13:14:15.1234000Z'],
		['BLOB', Buffer.from('hi'), 'aGk='],
		['ST_POINT', Buffer.from([1, 1]), 'AQE='],
	])('%s %p', (type, value, expected) => expect(read(type, value)).toBe(expected));

	test.each([
		['BIGINT', 5, { numbersAsText: true }, '5'],
		['INTEGER', 5, { numbersAsText: true }, 5],
		['DECIMAL(15,2)', '12.5', { numbersAsText: true }, '12.50'],
		['DECIMAL', '1.2e+3', { numbersAsText: true }, '1200'],
		['DATE', '2026-03-01', { datesAsTimestamps: true }, '2026-03-01T00:00:00.000Z'],
		['TIME', '13:14:15', { datesAsTimestamps: true }, '0001-01-01T13:14:15.000Z'],
		['BLOB', Buffer.from('Maß'), { binaryAsText: true }, 'Maß'],
		['BLOB', Buffer.from([0xff]), { binaryAsText: true }, '/w=='],
	])('%s %p with %j', (type, value, options, expected) => {
		expect(read(type, value, options)).toBe(expected);
	});

	test('keeps repeated and awkward column names apart', () => {
		const names = ['A', 'A', 'A_2', 'A', '__proto__'];
		const row = rowReader(names.map((name) => ({ name, type: { name: 'INTEGER' } })))([
			1, 2, 3, 4, 5,
		]);
		expect(JSON.stringify(row)).toBe('{"A":1,"A_3":2,"A_2":3,"A_4":4,"__proto__":5}');
	});

	test('recurring values are read by their own column, however many there are', () => {
		const read = rowReader([
			{ name: 'AMOUNT', type: { name: 'DECIMAL', length: 9, scale: 2 } },
			{ name: 'TEXT', type: { name: 'NVARCHAR' } },
			{ name: 'DAY', type: { name: 'DATE' } },
		]);
		const numbers = Array.from({ length: 6000 }, (_, at) => (at % 2 ? at % 7 : at));
		expect(numbers.map((n) => read([`${n}.50`, `${n}.50`, '0000-00-00']))).toEqual(
			numbers.map((n) => ({ AMOUNT: n + 0.5, TEXT: `${n}.50`, DAY: null })),
		);
	});
});

describe('writing', () => {
	test.each(
		[
			['INTEGER', ' 42 ', 42],
			['INTEGER', '000042', 42],
			['INTEGER', '42.000', 42],
			['INTEGER', '', null],
			['INTEGER', 0.1 * 3 * 10, 3],
			['BIGINT', '9223372036854775807', '9223372036854775807'],
			['BIGINT', 12n, 12],
			['DECIMAL(15,2)', 0.1 + 0.2, '0.3'],
			['DECIMAL(15,2)', 100.1 - 100, '0.1'],
			['DECIMAL(15,2)', '12.500', '12.5'],
			['DECIMAL(15,2)', '12.50-', '-12.5'],
			['DECIMAL(15,2)', '(1,234.50)', '-1234.5'],
			['DECIMAL(15,2)', '1.234.567,8', '1234567.8'],
			['DECIMAL(15,2)', '1\u00a0234,5', '1234.5'],
			['DECIMAL(15,2)', "1'234.5", '1234.5'],
			['DECIMAL(15,2)', '12,34,567', '1234567'],
			['DECIMAL(15,3)', '0,500', '0.5'],
			['DECIMAL(15,2)', '1.5E+3', '1500'],
			['DECIMAL(15,2)', '1,500', '1.5', COMMA],
			['DECIMAL(15,2)', '1.500', '1500', COMMA],
			['DECIMAL(15,2)', '1,500', '1500', { decimalSeparator: '.' }],
			['DECIMAL(15,2)', 1.5, '1.5', COMMA],
			['DECIMAL(15,2)', -1.005, '-1.01', ROUND],
			['DECIMAL(2,2)', 0.99, '0.99'],
			['DECIMAL', 1e300, '1e+300'],
			['DOUBLE', '0.10000000000000001', 0.1],
			['REAL', 0.1, Math.fround(0.1)],
			['BOOLEAN', ' TRUE ', true],
			['BOOLEAN', 'X', true],
			['BOOLEAN', 0, false],
			['BOOLEAN', '', null],
			['NVARCHAR(5)', ' 007 ', ' 007 '],
			['NVARCHAR(5)', 42, '42'],
			['NCLOB', { a: [1] }, '{"a":[1]}'],
			['NCLOB', new Date(0), '1970-01-01T00:00:00.000Z'],
			['DATE', 20260301, '2026-03-01'],
			['DATE', '00000000', null],
			['DATE', '1.3.2026', '2026-03-01'],
			['DATE', '13/04/2026', '2026-04-13'],
			['DATE', '04/13/2026', '2026-04-13'],
			['DATE', '2026/3/1', '2026-03-01'],
			['DATE', '01-MAR-2026', '2026-03-01'],
			['DATE', 'March 1st, 2026', '2026-03-01'],
			['DATE', '01-Mar-26', '2026-03-01', { dateFormat: 'DMY' }],
			['DATE', '01-Mar-26', '2026-03-01', { dateFormat: 'MDY' }],
			['DATE', '26-Mar-01', '2026-03-01', { dateFormat: 'YMD' }],
			['DATE', '01. Mrz 26', '2026-03-01', { dateFormat: 'DMY' }],
			['DATE', 'Sonntag, 1. März 2026', '2026-03-01'],
			['DATE', 'Sunday, March 1, 2026', '2026-03-01'],
			['DATE', '1 de marzo de 2026', '2026-03-01'],
			['DATE', '01MAR2026', '2026-03-01'],
			['DATE', '2026-Sep-01', '2026-09-01'],
			['TIME', '24:00:00', '24:00:00'],
			['TIME', '240000', '24:00:00'],
			['TIME', '0001-01-01T24:00:00.000Z', '24:00:00'],
			['VARCHAR(8)', 'ü😀', 'ü😀'],
			['DATE', '03/04/2026', '2026-04-03', { dateFormat: 'DMY' }],
			['DATE', '3/4/26', '2026-03-04', { dateFormat: 'MM/dd/yyyy' }],
			['DATE', DateTime.fromISO('2026-03-01', { zone: 'Europe/Berlin' }), '2026-03-01'],
			['DATE', 46082, '2026-03-01', EXCEL],
			['TIME', '1:05 pm', '13:05:00'],
			['TIME', '131415', '13:14:15'],
			['TIME', '000000', '00:00:00'],
			['TIME', '0001-01-01T13:14:15.000Z', '13:14:15'],
			['TIME', 0.75, '18:00:00', EXCEL],
			['TIMESTAMP', '2026-03-01T00:30:00.1234567+02:00', '2026-02-28 22:30:00.1234567'],
			['TIMESTAMP', '2026-03-01T10:00:00.1234567Z', '2026-03-01 10:00:00.1234567'],
			['DATE', '2024-02-29', '2024-02-29'],
			['TIMESTAMP', '2026-03-01 10:00', '2026-03-01 10:00:00'],
			['TIMESTAMP', '2026-03-01', '2026-03-01 00:00:00'],
			['TIMESTAMP', '20260301131415', '2026-03-01 13:14:15'],
			['TIMESTAMP', '01.03.2026, 12:05 AM', '2026-03-01 00:05:00'],
			['TIMESTAMP', 'Sun, 01 Mar 2026 10:00:00 GMT', '2026-03-01 10:00:00'],
			['SECONDDATE', 46082 + 10 / 24, '2026-03-01 10:00:00', EXCEL],
			['SECONDDATE', '2026-03-01T10:00:00.999Z', '2026-03-01 10:00:00', ROUND],
			['VARBINARY(2)', 'aGk=', Buffer.from('hi')],
		].map(([type, value, expected, options]) => ({ type, value, expected, options })),
	)('$type takes $value', ({ type, value, expected, options }) =>
		expect(write(type, value, options)).toEqual(expected),
	);

	test.each(
		[
			['INTEGER', 4.7, 'precision'],
			['INTEGER', 2 ** 31, 'outOfRange'],
			['INTEGER', 'abc', 'notConvertible'],
			['INTEGER', '0x10', 'notConvertible'],
			['INTEGER', '1 2', 'notConvertible'],
			['INTEGER', [1], 'notConvertible'],
			['TINYINT', -1, 'outOfRange'],
			['BIGINT', '9223372036854775808', 'outOfRange'],
			['BIGINT', '1e99999', 'outOfRange'],
			['DECIMAL(10,2)', '1.999', 'precision'],
			['DECIMAL(10,2)', 1 / 3, 'precision'],
			['DECIMAL(10,2)', 1e-20, 'precision'],
			['DECIMAL(10,2)', '1.00000000000000000001', 'precision'],
			['DECIMAL(15,2)', 1234567890123.456, 'precision'],
			['DECIMAL(4,2)', 100, 'outOfRange'],
			['DECIMAL(4,2)', 99.999, 'outOfRange', ROUND],
			['DECIMAL(10,2)', '1,500', 'ambiguous'],
			['DECIMAL(10,2)', '1.5', 'notConvertible', COMMA],
			['DECIMAL', '1'.repeat(35), 'precision'],
			['DOUBLE', NaN, 'notConvertible'],
			['DOUBLE', '9007199254740993', 'precision'],
			['DOUBLE', '1e-400', 'precision'],
			['REAL', 16777217, 'precision'],
			['REAL', 1e39, 'outOfRange'],
			['BOOLEAN', 2, 'notConvertible'],
			['NVARCHAR(1)', '😀', 'tooLong'],
			['NCLOB', '😀'.slice(0, 1), 'notConvertible'],
			['DATE', '2026-02-30', 'notConvertible'],
			['TIMESTAMP', '2026-02-29T10:00:00Z', 'notConvertible'],
			['TIMESTAMP', '2026-03-01T24:00:00Z', 'notConvertible'],
			['DATE', '1582-10-10', 'notConvertible'],
			['DATE', '03/04/2026', 'ambiguous'],
			['DATE', '13.04.26', 'ambiguous'],
			['DATE', '13/04/2026', 'notConvertible', { dateFormat: 'MDY' }],
			['DATE', '2026-03-01T10:00:00Z', 'precision'],
			['DATE', 46082, 'notConvertible'],
			['DATE', '01-Mar-26', 'ambiguous'],
			['DATE', 'Mar-26', 'notConvertible', { dateFormat: 'DMY' }],
			['VARCHAR(7)', 'ü😀', 'tooLong'],
			['TIME', '24:00:01', 'notConvertible'],
			['TIME', '25:00', 'notConvertible'],
			['TIME', '2026-03-01T10:00:00Z', 'precision'],
			['SECONDDATE', '2026-03-01T10:00:00.5Z', 'precision'],
			['TIMESTAMP', '2026-03-01T10:00:00.12345678Z', 'precision'],
			['TIMESTAMP', '0001-01-01T00:00:00+01:00', 'outOfRange'],
			['TIMESTAMP', 1772359200000, 'notConvertible'],
			['TIMESTAMP', new Date(NaN), 'notConvertible'],
			['BLOB', 'not base64!', 'notConvertible'],
			['VARBINARY(1)', 'aGk=', 'tooLong'],
		].map(([type, value, reason, options]) => ({ type, value, reason, options })),
	)('$type refuses $value: $reason', ({ type, value, reason, options }) => {
		expect(() => write(type, value, options)).toThrow(expect.objectContaining({ reason }));
	});
});

describe('whatever is read is written back unchanged', () => {
	const check = (arbitrary, test) =>
		fc.assert(fc.property(arbitrary, test), { seed: 4, numRuns: 500 });
	const back = (type, value) => write(type, JSON.parse(JSON.stringify(read(type, value))));

	test('decimals', () =>
		check(fc.tuple(fc.bigInt(0n, 10n ** 28n - 1n), fc.bigInt(0n, 10n ** 10n - 1n)), ([a, b]) => {
			const text = `${a}.${String(b).padStart(10, '0')}`;
			expect(back('DECIMAL(38,10)', text)).toBe(text.replace(/\.?0*$/, ''));
		}));

	test('BIGINT', () =>
		check(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (value) => {
			expect(String(back('BIGINT', String(value)))).toBe(String(value));
		}));

	test('REAL', () =>
		check(fc.float({ noNaN: true, noDefaultInfinity: true }), (value) => {
			expect(back('REAL', value)).toBe(value || 0);
		}));
});

describe('types', () => {
	test.each([
		[' nvarchar (40)', 'NVARCHAR(40)'],
		['NVARCHAR', 'NVARCHAR(5000)'],
		['Decimal(15, 2)', 'DECIMAL(15,2)'],
		['dec(5)', 'DECIMAL(5,0)'],
		['int', 'INTEGER'],
	])('%s is %s', (text, sql) => expect(typeSql(parseType(text))).toBe(sql));

	test.each(['NVARCHAR(5001)', 'DECIMAL(2,3)', 'INTEGER(4)', 'INTEGER); DROP TABLE T', ''])(
		'%p is refused',
		(text) => expect(() => parseType(text)).toThrow('is not a HANA column type'),
	);
});
