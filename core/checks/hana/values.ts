import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';

import type { SqlValue } from '../../driver/session';
import { hanaHash } from '../../sources/table/checksum';
import { parseType } from '../../sql/type';
import type { Json } from '../../values/json';
import { emptyDateOf } from '../../values/moment';
import { valueReader } from '../../values/read';
import type { Checks } from '../check';
import { bulk, cells, type Lab } from './lab';

/** A type, and a value at its edge. */
const SAMPLES: Array<[string, SqlValue]> = [
	['TINYINT', 255],
	['SMALLINT', -32768],
	['INTEGER', 2147483647],
	['BIGINT', '-9223372036854775807'],
	['DECIMAL(38,10)', '1234567890123456789012345678.0123456789'],
	['DECIMAL', '0.000000000000000000001234567890123456789'],
	['SMALLDECIMAL', '123456.789'],
	['REAL', 0.5],
	['DOUBLE', 0.1 + 0.2],
	['BOOLEAN', false],
	['NVARCHAR(9)', "'é😀漢 "],
	['VARBINARY(2)', Buffer.from([0, 255])],
	['DATE', '0001-01-01'],
	['TIME', '23:59:59'],
	['SECONDDATE', '9999-12-31 23:59:59'],
	['TIMESTAMP', '2026-03-01 13:14:15.1234567'],
];
const COLUMNS = SAMPLES.map(([type], at) => `C${at} ${type}`).join(', ');
const VALUES = SAMPLES.map(([, value]) => value);

const alteredTypes = (row: SqlValue[] = []): string[] =>
	SAMPLES.filter(([type, value], at) => {
		const read = valueReader(parseType(type));
		return read(row[at] ?? null) !== read(value);
	}).map(([type]) => type);

/** A type, a literal, and the text that every database must make of it. */
const HASHED = [
	['BIGINT', '-12', '-12'],
	['DECIMAL(15,3)', '-0.500', '-0.5'],
	['DOUBLE', '1', `${2n ** 54n}p0`],
	['BOOLEAN', 'TRUE', '1'],
	['NVARCHAR(9)', "'é漢 '", 'é漢 '],
	['VARBINARY(2)', "X'00ff'", '00FF'],
	['DATE', "'2026-03-01'", '2026-03-01'],
	['TIME', "'13:14:15'", '13:14:15'],
	['TIMESTAMP', "'2026-03-01 13:14:15.12'", '2026-03-01 13:14:15.1200000'],
];
const HASHED_TEXTS = HASHED.map(([, , text]) => text);
const digestOf = (texts: string[]): string =>
	createHash('sha256')
		.update(`${texts.join('|')}|`)
		.digest('hex')
		.toUpperCase();
const DIGEST = digestOf(HASHED_TEXTS);

export const valueChecks: Checks<Lab> = {
	typesRoundTrip: {
		feature: 'All nodes',
		assumption: 'Every type comes back as it was written, floating decimals included',
		otherwise: 'Values of the listed types are altered on their way',
		expected: { altered: [] },
		async observe({ scratch }) {
			const table = await scratch.table(COLUMNS);
			const insert = `INSERT INTO ${table} VALUES (${VALUES.map(() => '?').join(', ')})`;
			await bulk(scratch.session, insert, [VALUES]);
			return { altered: alteredTypes((await scratch.rows(`SELECT * FROM ${table}`))[0]) };
		},
	},
	longLobs: {
		feature: 'All nodes',
		assumption: 'LOBs larger than a packet are written and read whole',
		otherwise: 'Long texts and files are cut',
		expected: { text: true, bytes: true },
		async observe({ scratch }) {
			const table = await scratch.table('NOTE NCLOB, BYTES BLOB');
			const row = ['a😀é漢'.repeat(100_000), Buffer.alloc(1_200_000, 'lob\0')];
			await bulk(scratch.session, `INSERT INTO ${table} VALUES (?, ?)`, [row]);
			const [[text, bytes]] = await scratch.rows(`SELECT NOTE, BYTES FROM ${table}`);
			return { text: text === row[0], bytes: isDeepStrictEqual(bytes, row[1]) };
		},
	},
	bulkMerge: {
		feature: 'Write',
		assumption: 'MERGE runs in bulk, with a CAST parameter for each type and a bare one for a LOB',
		otherwise: 'Upserts of partial rows, and Skip Duplicates, fail or alter values',
		expected: { altered: [], notes: ['one', 'two'] },
		async observe({ scratch }) {
			const table = await scratch.table(`${COLUMNS}, ID INTEGER PRIMARY KEY, NOTE NCLOB`);
			const casts = SAMPLES.map(([type], at) => `CAST(? AS ${type}) AS C${at}`).join(', ');
			const merge = `MERGE INTO ${table} AS T
				USING (SELECT ${casts}, CAST(? AS INTEGER) AS ID FROM SYS.DUMMY) AS S ON T.ID = S.ID
				WHEN NOT MATCHED THEN INSERT VALUES (${SAMPLES.map((_, at) => `S.C${at}`).join(', ')}, S.ID, ?)`;
			await bulk(scratch.session, merge, [
				[...VALUES, 1, 'one'],
				[...VALUES, 2, 'two'],
			]);
			const rows = await scratch.rows(`SELECT * FROM ${table} ORDER BY ID`);
			return { altered: alteredTypes(rows[1]), notes: rows.map((row) => row.at(-1) as Json) };
		},
	},
	rowChecksums: {
		feature: 'Compare and Repair',
		assumption: 'HANA prints and hashes values as the target databases do',
		otherwise: 'Compare fetches rows that are equal, and so is slow',
		expected: [...HASHED_TEXTS, DIGEST, String(BigInt(`0x${DIGEST.slice(0, 15)}`))],
		async observe({ scratch }) {
			const table = await scratch.table(HASHED.map(([type], at) => `C${at} ${type}`).join(', '));
			await scratch.run(`INSERT INTO ${table} VALUES (${HASHED.map((one) => one[1]).join(', ')})`);
			const texts = HASHED.map(([type], at) => hanaHash.text(`C${at}`, parseType(type)));
			const digest = hanaHash.digest(texts);
			const number = `TO_NVARCHAR(${hanaHash.number(`LEFT(${digest}, 15)`)})`;
			return await cells(scratch, `SELECT ${texts.join(', ')}, ${digest}, ${number} FROM ${table}`);
		},
	},
	longHashes: {
		feature: 'Schema changes',
		assumption: 'HASH_SHA256 takes a STRING_AGG of more than 5,000 characters whole',
		otherwise: 'Polls fail, or miss schema changes, on wide tables',
		expected: [createHash('sha256').update('x'.repeat(12_000)).digest('hex').toUpperCase()],
		observe: async ({ scratch }) =>
			await cells(
				scratch,
				`SELECT BINTOHEX(HASH_SHA256(TO_BINARY(STRING_AGG(LPAD('x', 100, 'x'), ''))))
				FROM SERIES_GENERATE_INTEGER(1, 0, 120)`,
			),
	},
	wideChecksums: {
		feature: 'Compare and Repair',
		assumption: 'HASH_SHA256 takes 500 columns, and a text of 10,000 characters whole',
		otherwise: 'Compare fails on wide tables, or misses a difference late in a long text',
		expected: [digestOf([...Array<string>(500).fill('a'), 'x'.repeat(10_000)])],
		async observe({ scratch }) {
			const half = "LPAD('x', 5000, 'x')";
			const digest = hanaHash.digest([...Array<string>(500).fill("'a'"), `${half} || ${half}`]);
			return await cells(scratch, `SELECT ${digest} FROM SYS.DUMMY`);
		},
	},
	emptyDateKey: {
		feature: 'Replicate',
		assumption: 'The empty date can be stored in a key, and found there',
		otherwise: 'A HANA target refuses, or fails to update, rows with an initial date in their key',
		expected: [1],
		async observe({ scratch }) {
			const table = await scratch.table('DUE DATE PRIMARY KEY');
			const empty = [emptyDateOf({ name: 'DATE' }) ?? null];
			await bulk(scratch.session, `INSERT INTO ${table} VALUES (?)`, [empty, ['2026-03-01']]);
			return await cells(scratch, `SELECT COUNT(*) FROM ${table} WHERE DUE = ?`, empty);
		},
	},
	endOfDay: {
		feature: 'SAP Values',
		assumption: 'A TIME column holds 24:00:00',
		otherwise: "A row with SAP's end-of-day time cannot be written to HANA",
		expected: ['24:00:00'],
		async observe({ scratch }) {
			const table = await scratch.table('V TIME');
			await bulk(scratch.session, `INSERT INTO ${table} VALUES (?)`, [['24:00:00']]);
			return await cells(scratch, `SELECT V FROM ${table}`);
		},
	},
	finerConditions: {
		feature: 'Query',
		assumption: "A CAST parameter in a condition is not rounded to its column's type",
		otherwise: 'A condition with more digits than its column matches the wrong rows',
		expected: [1],
		async observe({ scratch }) {
			const table = await scratch.table('AMOUNT DECIMAL(9,2), MOMENT SECONDDATE');
			await scratch.run(`INSERT INTO ${table} VALUES (1, '2026-03-01 13:14:15')`);
			return await cells(
				scratch,
				`SELECT COUNT(*) FROM ${table} WHERE AMOUNT < CAST(? AS DECIMAL) AND MOMENT < CAST(? AS TIMESTAMP)`,
				['1.001', '2026-03-01 13:14:15.1'],
			);
		},
	},
	retypedValues: {
		feature: 'Write',
		assumption:
			'ALTER TABLE turns BIGINT into DECIMAL and DATE into TIMESTAMP, and keeps the values',
		otherwise: 'Write cannot widen a table that it created',
		expected: [1],
		async observe({ scratch }) {
			const table = await scratch.table('N BIGINT, DUE DATE');
			await scratch.run(
				`INSERT INTO ${table} VALUES (9223372036854775807, '2026-03-01')`,
				`ALTER TABLE ${table} ALTER (N DECIMAL, DUE TIMESTAMP)`,
				`UPDATE ${table} SET N = N + 0.5, DUE = ADD_SECONDS(DUE, 1)`,
			);
			const isKept = "N = 9223372036854775807.5 AND TO_NVARCHAR(DUE) LIKE '2026-03-01 00:00:01%'";
			return await cells(scratch, `SELECT COUNT(*) FROM ${table} WHERE ${isKept}`);
		},
	},
};
