import { createHash } from 'node:crypto';

import { narrow } from '../../../core/replicate/compare/narrow';

const hashOf = (id) => createHash('md5').update(String(id)).digest('hex');

/** Hashes that lie evenly, as MD5's do, and cost nothing to make. */
const spread = (id) => (Math.imul(id, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');

/** Narrows two tables that differ in the rows `wrong`, and counts what the databases would send. */
async function narrowed(rows, wrong, groupRows = 50_000, hash = spread) {
	const hashes = Array.from({ length: rows }, (_, id) => hash(id));
	let sent = 0;
	const side = (changed) => (within, length) => {
		const [wanted, sums] = [new Set(within), new Map()];
		hashes.forEach((it, id) => {
			if (!wanted.has(it.slice(0, within[0].length))) return;
			const range = it.slice(0, length);
			if (!sums.has(range)) sums.set(range, { rows: 0, sum: '' });
			sums.get(range).rows++;
			if (changed.has(id)) sums.get(range).sum += id;
		});
		sent += sums.size;
		return sums;
	};
	const [source, target] = [side(new Set()), side(new Set(wrong))];
	const checksums = async (...args) => ({ source: source(...args), target: target(...args) });
	const groups = await narrow(checksums, rows, groupRows);
	const listed = groups?.map((group) => {
		const ranges = new Set(group);
		return hashes.filter((it) => ranges.has(it.slice(0, group[0].length)));
	});
	return { sent, listed, hashes };
}

test('three wrong rows in a million leave under 0.2% to send', async () => {
	const wrong = [5, 500_000, 999_999];
	const { sent, listed } = await narrowed(1_000_000, wrong);
	expect(listed.flat()).toEqual(expect.arrayContaining(wrong.map(spread)));
	expect(sent + listed.flat().length).toBeLessThan(2000);
});

test.each([0, 1, 999, 20_000])('equal tables of %i rows have no range to list', async (rows) => {
	const { sent, listed } = await narrowed(rows, []);
	expect(listed).toEqual([]);
	expect(sent).toBeLessThanOrEqual(Math.max(2, rows / 500));
});

test('many differences come in groups that fit, and too many are left to a walk', async () => {
	const every = (step) => Array.from({ length: 10_000 / step }, (_, at) => at * step);
	const { listed, hashes } = await narrowed(10_000, every(20), 300, hashOf);
	expect(listed.length).toBeGreaterThan(1);
	expect(Math.max(...listed.map((group) => group.length))).toBeLessThanOrEqual(300);
	expect(listed.flat()).toEqual(expect.arrayContaining(every(20).map((id) => hashes[id])));
	expect((await narrowed(10_000, every(1), 300, hashOf)).listed).toBeUndefined();
});

test('rows that share a key do not narrow for ever', async () => {
	expect((await narrowed(400, [1], 300, () => hashOf(1))).listed).toBeUndefined();
});
