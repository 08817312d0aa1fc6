import fc from 'fast-check';
import { buffer } from 'node:stream/consumers';

import { guardFormula } from '../../../core/files/formula';
import { csvWriter } from '../../../core/files/write/csv';
import { valueReader } from '../../../core/values/read';

async function linesOf(name, values) {
	const write = csvWriter({ delimiter: ',', decimalSeparator: '.' });
	async function* chunks() {
		yield values.map((value) => [value]);
	}
	const file = await buffer(write([{ name: 'A', type: { name } }], chunks()));
	return file.toString().replace('\uFEFFA\r\n', '');
}

const lines = (fields) => fields.map((field) => `${field ?? ''}\r\n`).join('');

test('text is guarded and quoted wherever its special character stands', async () => {
	const characters = Array.from({ length: 0x810 }, (_, code) => String.fromCharCode(code));
	const texts = [...characters, '😀', '＝', '\u3000'].flatMap((c) => [`${c}a`, `a${c}a`, `a${c}`]);
	const fields = texts
		.map(guardFormula)
		.map((text) => (/[",;|\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text));
	expect(await linesOf('NVARCHAR', texts)).toBe(lines(fields));
});

test('whole numbers keep every digit', async () => {
	const powers = Array.from({ length: 16 }, (_, n) => [10 ** n, 10 ** n - 1, -(10 ** n)]).flat();
	const sampled = fc.sample(fc.maxSafeInteger(), { seed: 1, numRuns: 500 });
	const numbers = [...powers, ...sampled, Number.MAX_SAFE_INTEGER, '-9223372036854775808', null];
	expect(await linesOf('BIGINT', numbers)).toBe(lines(numbers));
});

test('timestamps are written as items have them', async () => {
	const fractions = ['', '.1', '.120000000', '.000100000', '.123456700', '.0000001'];
	const values = fractions.map((fraction) => `2026-03-01 13:14:15${fraction}`);
	values.push('0000-00-00 00:00:00.000000000', '');
	const read = valueReader({ name: 'TIMESTAMP' });
	expect(await linesOf('TIMESTAMP', values)).toBe(lines(values.map(read)));
});
