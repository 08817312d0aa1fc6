import { useHana } from '../../fixtures/hana';
import { cells, runAll } from './outcome';

const hana = useHana();

beforeAll(() =>
	runAll(
		hana,
		'create column table t (id integer primary key, g nvarchar(1), "Mixed/Case" decimal(5,2))',
		`INSERT INTO T SELECT 1, 'a', 1.5 FROM DUMMY UNION ALL SELECT 2, 'a', 2.5 FROM DUMMY
			UNION ALL SELECT 3, NULL, 8 FROM DUMMY`,
	),
);

test('names fold to upper case unless they are quoted', async () => {
	expect(
		await hana.sql('select id, "Mixed/Case", id as "x", count(*) over () n from t limit 1'),
	).toEqual([{ ID: 1, 'Mixed/Case': '1.50', x: 1, N: 3 }]);
});

test.each([
	['ADD_DAYS(CURRENT_UTCTIMESTAMP, 0 - 3)', [2, 3]],
	['ADD_DAYS(CURRENT_UTCTIMESTAMP, ID - 9)', [3]],
])('rows are filtered by the cutoff %s', async (cutoff, ids) => {
	const rows = await hana.sql(
		`SELECT ID FROM T WHERE ADD_DAYS(CURRENT_UTCTIMESTAMP, -2 * ID) <= ${cutoff} ORDER BY ID`,
	);
	expect(rows.map(({ ID }) => ID)).toEqual(ids);
});

test.each([
	['10 / 4', '2.500000'],
	['CAST(1.999 AS DECIMAL(5,2))', '1.99'],
	['ROUND(2.5, 0, ROUND_HALF_EVEN)', '2.0'],
	['NDIV0(1, 0)', '0.000000'],
	["1 + '2'", '3'],
	["'a' || NULL", null],
	['GREATEST(1, NULL)', null],
	["MAP(2, 1, 'a', 2, 'b', 'c')", 'b'],
	["LENGTH('😀')", 2],
	["UPPER('é')", 'É'],
	["LOCATE('AAA', 'A', -2)", 2],
	["TRIM(LEADING '0' FROM '0010')", '10'],
	["ABAP_ALPHANUM('12', 4)", '0012'],
	["TO_NVARCHAR(TO_ALPHANUM('007'))", '7'],
	["REPLACE_REGEXPR('a' IN 'banana' WITH 'o')", 'bonono'],
	["SUBSTR_REGEXPR('(\\d)(\\d)' IN 'a12b34' OCCURRENCE 2 GROUP 2)", '4'],
	["BINTOSTR(TO_BINARY('é😀'))", 'é😀'],
	["BINTOHEX(HASH_MD5(TO_BINARY('a')))", '0CC175B9C0F1B6A831C399E269772661'],
	["HEXTONUM('3039')", 12345],
	[`JSON_VALUE('{"a":{"b":7}}', '$.a.b')`, '7'],
	["TO_TIMESTAMP('2026-03-01 10:00:00.12345678')", '2026-03-01 10:00:00.123456700'],
	["ADD_NANO100('2026-03-01 23:59:59.9999999', 1)", '2026-03-02 00:00:00.000000000'],
	["ADD_MONTHS(DATE '2026-01-31', 1)", '2026-02-28'],
	["DAYS_BETWEEN('20260301', '2026-03-04')", 3],
	["TO_VARCHAR(TO_DATE('01.03.2026', 'DD.MM.YYYY'), 'YYYYMMDD')", '20260301'],
	["HOUR('12:34:56')", 12],
	["CASE WHEN X'0A1B' = '0A1B' THEN LENGTH(TO_BINARY('0A1B')) END", 4],
	["ADD_SECONDS(TIME '10:00:00', 60)", '10:01:00'],
	['RIGHT(TO_VARCHAR(CURRENT_UTCTIMESTAMP), 4)', '0000'],
	["TO_VARCHAR(TO_DATE('00000000', 'YYYYMMDD'))", ''],
	["WEEK('2017-01-02')", 2],
	["UTCTOLOCAL('2026-07-01 10:00:00', 'Europe/Berlin')", '2026-07-01 12:00:00.000000000'],
	["CASE WHEN TO_DATE('') IS NULL OR '' IS NULL THEN 'null' ELSE 'values' END", 'values'],
	['NEW ST_Point(1, -2.5).ST_AsWKT()', 'POINT (1 -2.5)'],
	["ST_GeomFromText('POLYGON((0 0, 1 0, 1 1, 0 0))').ST_AsWKT()", 'POLYGON ((0 0,1 0,1 1,0 0))'],
])('%s is %p', async (expression, value) => {
	expect(await hana.sql(`SELECT ${expression} AS V FROM DUMMY`)).toEqual([{ V: value }]);
});

test.each([
	['SELECT TOP 2 ID FROM T ORDER BY G, ID DESC', '3 2'],
	['SELECT ID FROM T ORDER BY ID LIMIT 1 OFFSET 1', '2'],
	['SELECT G, SUM(ID) FROM T GROUP BY G HAVING COUNT(*) > 1', 'a,3'],
	['SELECT SUM(ID) FROM T GROUP BY GROUPING SETS ((G), ()) ORDER BY 1', '3 3 6'],
	[
		"SELECT MEDIAN(ID), STRING_AGG(ID, '-' ORDER BY ID DESC), LAST_VALUE(ID ORDER BY ID) FROM T",
		'2.000000,3-2-1,3',
	],
	[
		'SELECT SUM(ID) OVER (PARTITION BY G ORDER BY ID), LAG(ID) OVER (ORDER BY ID) FROM T ORDER BY ID',
		'1, 3,1 3,2',
	],
	[
		'WITH W AS (SELECT ID FROM T) SELECT W.ID FROM T RIGHT JOIN W ON T.ID = W.ID + 1 WHERE T.ID IS NULL',
		'3',
	],
	["SELECT ID FROM T WHERE (ID, G) IN ((1, 'a'), (2, 'b'))", '1'],
	['SELECT ID FROM T WHERE ID > ALL (1, 2)', '3'],
	['SELECT ID FROM T EXCEPT SELECT 1 FROM DUMMY EXCEPT SELECT 2.0 FROM DUMMY', '3.0'],
	['SELECT ID, G FROM T WHERE ID > 1 ORDER BY ID FOR JSON', '[{"ID":2,"G":"a"},{"ID":3}]'],
	[
		'SELECT GENERATED_PERIOD_START, ELEMENT_NUMBER FROM SERIES_GENERATE_INTEGER(2, 1, 5)',
		'1,1 3,2',
	],
	[
		"SELECT GENERATED_PERIOD_END FROM SERIES_GENERATE_DATE('INTERVAL 1 MONTH', '20260101', '20260301')",
		'2026-02-01 2026-03-01',
	],
])('%s', async (sql, rows) => {
	expect((await cells(hana.sql(sql))).join(' ')).toBe(rows);
});

test('a thousand rows can be written as one UNION ALL', async () => {
	const rows = Array.from({ length: 1000 }, (_, index) => `SELECT ${index} AS N FROM DUMMY`);
	expect(await cells(hana.sql(`SELECT SUM(N) FROM (${rows.join(' UNION ALL ')})`))).toEqual([
		[499_500],
	]);
});

test('a view takes its inputs in both spellings of a placeholder', async () => {
	await hana.sql('CREATE VIEW CV (IN P NVARCHAR(5)) AS SELECT :P AS V FROM DUMMY');
	expect(await hana.sql("SELECT V FROM CV ('PLACEHOLDER' = ('$$P$$', 'a''b'))")).toEqual([
		{ V: "a'b" },
	]);
	expect(await hana.sql('SELECT V FROM CV (PLACEHOLDER."$$P$$" => ?)', ['c'])).toEqual([
		{ V: 'c' },
	]);
});
