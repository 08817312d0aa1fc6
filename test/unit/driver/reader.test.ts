import fc from 'fast-check';
import { Reader } from 'hdb/lib/protocol';
import { encode } from 'hdb/lib/util/convert';

import { ValueReader } from '../../../core/driver/hdb/reader';

/** Reads the value twice in a row, so that a wrong step to the next value shows too. */
function expectSame(method, value, scale?) {
	const bytes = Buffer.concat([value, value]);
	const twice = (reader) => [reader[method](scale), reader[method](scale), reader.offset];
	expect(twice(new ValueReader(bytes))).toEqual(twice(new Reader(bytes, {}, { useCesu8: true })));
}

test.each([8, 12, 16])('every decimal of %i bytes is read as hdb itself reads it', (size) => {
	const near = fc
		.tuple(fc.nat(size * 8 - 2), fc.bigInt(-1100n, 1100n), fc.constantFrom(1n, -1n))
		.map(([bits, step, sign]) => sign * 2n ** BigInt(bits) + step);
	const counts = fc.oneof(near, fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.constant(null));
	const same = (count, scale) => {
		const hex = BigInt.asUintN(size * 8, count ?? 0n).toString(16);
		const digits = Buffer.from(hex.padStart(size * 2, '0'), 'hex').reverse();
		expectSame(`readFixed${size}`, Buffer.from(count === null ? [0] : [1, ...digits]), scale);
	};
	const edges = [0n, 2n ** 53n - 1n, 2n ** 53n + 1n, 9007199254739999n];
	const examples = edges.flatMap((count) => [count, -count]).map((count) => [count, 3]);
	const scales = fc.oneof(fc.nat(5), fc.nat(38));
	fc.assert(fc.property(counts, scales, same), { seed: 1, numRuns: 1500, examples });
});

test('every date is read as hdb itself reads it', () => {
	const same = (day) => {
		const bytes = Buffer.alloc(4);
		bytes.writeUInt32LE(day);
		expectSame('readDayDate', bytes);
	};
	const examples = [[0], [1], [3652061], [3652062]];
	fc.assert(fc.property(fc.nat(3652062), same), { seed: 1, numRuns: 5000, examples });
});

test('every text is read as hdb itself reads it', () => {
	const units = fc.constantFrom('a', '0', ' ', '\0', '\x7f', '\x80', 'ä', '€', '😀');
	const texts = fc.oneof(fc.string({ maxLength: 20 }), fc.string({ unit: units }));
	const same = (text) => {
		const bytes = encode(text, true);
		expectSame('readString', Buffer.from([bytes.length, ...bytes]));
	};
	fc.assert(fc.property(texts, same), { seed: 1, numRuns: 1000 });
});
