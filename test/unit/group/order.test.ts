import fc from 'fast-check';

import { inOrder } from '../../../core/sources/log/group/order';

const made = (id, time, more = {}) => ({
	id: String(id),
	time: String(time),
	rows: 1,
	spans: [],
	follows: [],
	...more,
});
const ids = (transactions) => transactions.map(({ id }) => id);

test('keys order transactions whatever their times say, and what follows an open one stays open', () => {
	const commit = fc.record({
		time: fc.nat(9),
		keys: fc.uniqueArray(fc.nat(12), { maxLength: 3 }),
		goesOn: fc.nat(9).map((chance) => chance === 0),
	});
	const property = fc.property(fc.array(commit, { maxLength: 30 }), (commits) => {
		const lastWriters = new Map();
		const held = new Set();
		const all = commits.map(({ time, keys, goesOn }, id) => {
			const one = made(id, time, {
				goesOn,
				follows: keys.flatMap((key) => lastWriters.get(key) ?? []),
			});
			for (const key of keys) lastWriters.set(key, one);
			if (goesOn || one.follows.some((earlier) => held.has(earlier))) held.add(one);
			return one;
		});
		const { due, open } = inOrder(all);
		expect(ids(open).sort()).toEqual(ids([...held]).sort());
		expect(due.length + open.length).toBe(all.length);
		for (const [at, { follows }] of due.entries())
			expect(ids(due.slice(0, at))).toEqual(expect.arrayContaining(ids(follows)));
		for (const one of all) one.follows.reverse();
		expect(ids(inOrder(all.toReversed()).due)).toEqual(ids(due));
	});
	fc.assert(property, { seed: 1 });
});

test('time orders the rest', () => {
	expect(ids(inOrder([made(1, 3), made(10, 2), made(9, 2)]).due)).toEqual(['9', '10', '1']);
});

test('a chain as long as a window is no trouble, and a cycle loses nothing', () => {
	const chain = Array.from({ length: 50_000 }, (_, id) => made(id, 999_999 - id));
	chain.forEach((one, at) => at > 0 && one.follows.push(chain[at - 1]));
	expect(ids(inOrder(chain).due).join()).toBe(ids(chain).join());
	chain[0].follows.push(chain[1]);
	expect(inOrder(chain).due).toHaveLength(chain.length);
});
