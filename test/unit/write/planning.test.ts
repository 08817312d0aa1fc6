import { typeSql } from '../../../core/sql/type';
import { parseDefinitions } from '../../../core/write/definitions';
import { plannedDdl } from '../../../core/write/ensure';
import { parseJson } from '../../../core/write/json';
import { paddedLengths, zeroPad } from '../../../core/write/padding';
import { Survey } from '../../../core/write/survey';

const TEXT = 'NVARCHAR(5000)';

test.each([
	[[true, null, ''], 'BOOLEAN'],
	[[1, 2 ** 53 - 1], 'BIGINT'],
	[[1, 1e21], 'DOUBLE'],
	[['1', '2'], TEXT],
	[[1, 'a'], TEXT],
	[[1, true], TEXT],
	[[null, ''], TEXT],
	[['2026-03-01', ' '], 'DATE'],
	[['2026-03-01', '2026-03-01 10:00', new Date(0)], 'TIMESTAMP'],
	[['2026-02-30'], TEXT],
	[['2026-03-01T10:00:00.123456789Z'], TEXT],
	[['20260301'], TEXT],
	[['x'.repeat(5000)], TEXT],
	[['😀'.repeat(2501)], 'NCLOB'],
	[[[1, 2], { a: 'x'.repeat(5000) }], 'NCLOB'],
])('infers a type that loses nothing (%#)', async (values, type) => {
	const part = { fields: ['v'], chunks: () => [values.map((v) => ({ fields: { v } }))] };
	const survey = await Survey.of({ values: {} }, [part], new Map([['v', 'V']]), []);
	expect(typeSql(survey.typeOf('V'))).toBe(type);
});

describe('column definitions', () => {
	const ddl = (json) =>
		plannedDdl({ schema: 'S', name: 'T', ...parseDefinitions(json, [], false) }, undefined);

	test('give keys, defaults and indexes of several columns', () => {
		expect(
			ddl({
				columns: [
					{ name: 'id', dataType: 'int', primary_key: 'true', index: true },
					{ name: 'a', type: 'nvarchar(9)', default: "it's" },
					{ name: 'b', type: 'timestamp', default: 'current_utctimestamp', nullable: false },
					{ name: 'c', type: 'boolean', default: false },
				],
				indexes: [['a', 'c'], { columns: ['a', 'b'], unique: true }, ['a', 'b']],
			}),
		).toEqual([
			`CREATE COLUMN TABLE "S"."T" ("ID" INTEGER, "A" NVARCHAR(9) DEFAULT 'it''s', "B" TIMESTAMP DEFAULT CURRENT_UTCTIMESTAMP NOT NULL, "C" BOOLEAN DEFAULT FALSE, PRIMARY KEY ("ID"), UNIQUE ("A", "B"))`,
			expect.stringMatching(/^CREATE INDEX "S"."IX_T_\w{12}" ON "S"."T" \("A", "C"\)$/),
		]);
	});

	test.each([
		[{ name: 'NVARCHAR(9)', type: 'INTEGER' }, '"NAME" NVARCHAR(9), "TYPE" INTEGER'],
		[{ name: 'id', type: 'INTEGER' }, '"ID" INTEGER'],
		[{ id: { type: 'INTEGER', nullable: false } }, '"ID" INTEGER NOT NULL'],
		[
			{ columns: { a: 'DATE', b: 'TIME' }, primaryKey: ['b', 'a'] },
			'"A" DATE, "B" TIME, PRIMARY KEY ("B", "A")',
		],
		[
			{ a: { type: 'DECIMAL', precision: 9, scale: 0 }, b: { type: 'NVARCHAR', length: 4 } },
			'"A" DECIMAL(9,0), "B" NVARCHAR(4)',
		],
	])('can be the object %j', (json, columns) => {
		expect(ddl(json)).toEqual([`CREATE COLUMN TABLE "S"."T" (${columns})`]);
	});

	test.each([
		[[{ name: 'a', type: 'INTEGER) --' }], /"A": .* is not a HANA column type/],
		[[{ name: 'a', type: 'INTEGER', default: '1 + 1' }], /the default of "A"/],
		[[{ name: 'a' }], /"A" has no type/],
		[[{ name: ' ', type: 'DATE' }], /has no name/],
		[[{ name: 'a', type: 'DATE', key: true }], /no setting "key"/],
		[[{ name: 'a', type: 'NCLOB', primaryKey: true }], /cannot index/],
		[{ a: 'DATE', A: 'DATE' }, /defined twice/],
		[{ columns: [], primaryKey: 'a' }, /names "a", which is not defined/],
		[[{ name: 'a', type: 'DATE', unique: 'maybe' }], /"unique" must be true or false/],
		['a DATE', /expected a list/],
	])('refuse %j', (json, message) => {
		expect(() => ddl(json)).toThrow(message);
	});
});

describe('JSON text', () => {
	test('keeps every digit', () => {
		expect(
			parseJson('[0.1, 1e3, 12.50, 9007199254740993, 1e400, "7", 0.12345678901234567891]', 'Data'),
		).toEqual([0.1, 1000, 12.5, '9007199254740993', '1e400', '7', '0.12345678901234567891']);
	});

	test('takes values as values', () => {
		const values = { a: '", "b": ((n))', n: 5, list: [1] };
		const text = '{"a": "((a))", "n": "((n))", "in": "x ((a)) ((n))", "list": ((list))}';
		expect(parseJson(text, 'Data', (name) => values[name])).toEqual({
			...values,
			in: `x ${values.a} 5`,
		});
	});
});

describe('zero padding', () => {
	test.each([
		[42, '000042'],
		[' 42', '000042'],
		['00000042', '000042'],
		['0', '000000'],
		['A42', 'A42'],
		['', ''],
		[-1, -1],
	])('turns %j into %j', (value, padded) => {
		expect(zeroPad(value, 6)).toBe(padded);
	});

	test.each([
		[{ name: 'INTEGER' }, /keeps no leading zeros/],
		[{ name: 'NVARCHAR', length: 5000 }, /too wide/],
	])('refuses a column of %j', (type, message) => {
		const table = { name: 'T', columns: [{ name: 'K', type }] };
		expect(() => paddedLengths(table, [{ column: 'k' }])).toThrow(message);
	});
});
