import fc from 'fast-check';

import { position } from '../../../core/pipeline/position';
import { advance } from '../../../core/replicate/chain';
import { pageOf } from '../../../core/replicate/page';
import { eventsOf } from '../../fixtures/changeEvents';

const COPY_NEEDED = /^A new full copy is needed of S.T/;
const step = (progress, events, mends?) => advance(progress, pageOf(events)[0], mends);
const after = (...pages) => pages.reduce((progress, page) => step(progress, page).progress, {});

test('whatever is dropped, repeated or cut, no event is passed over without an error', () => {
	const fate = fc.record({
		partition: fc.nat(2),
		dropped: fc.nat(9),
		cut: fc.boolean(),
		twice: fc.boolean(),
	});
	const property = fc.property(fc.array(fate, { minLength: 12, maxLength: 12 }), (fates) => {
		const t = eventsOf('S', 'T');
		const rows = fates.slice(0, 6).map(({ partition }, ID) => ({ partition, ID }));
		const all = [
			t.copyStart(),
			...rows
				.toSorted((a, b) => a.partition - b.partition)
				.map(({ ID, partition }) => t.snapshot({ ID }, partition)),
			t.copyEnd(),
			...[1, 2, 3, 4].map((ID) => t.insert({ ID })),
		];
		const pages = [[]];
		all.forEach((event, at) => {
			if (fates[at].dropped > 0) pages.at(-1).push(event);
			if (fates[at].cut) pages.push(...(fates[at].twice ? [pages.at(-1), []] : [[]]));
		});
		const deliver = () => after(...pages.filter((page) => page.length > 0), [t.insert({ ID: 5 })]);
		if (fates.some(({ dropped }) => dropped === 0))
			expect(deliver).toThrow(/Send all of a table's|dropped/);
		else expect(deliver).not.toThrow();
	});
	fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a sink that mends holes is told of them, but not of those in a copy', () => {
	const t = eventsOf('S', 'T');
	const progress = after([t.insert({ ID: 1 })]);
	const [second, third] = [t.insert({ ID: 2 }), t.insert({ ID: 3 })];
	expect(step(progress, [second, third], true).hasHole).toBe(false);
	expect(step(progress, [third], true)).toMatchObject({ hasHole: true, due: [third] });
	expect(() => step(progress, t.copy([{ ID: 1 }])[1], true)).toThrow(COPY_NEEDED);
});

test('rows taken out of a copy ask for no other copy, which would lose them too', () => {
	const t = eventsOf('S', 'T');
	const [start, [first, , third]] = t.copy([{ ID: 1 }, { ID: 2 }, { ID: 3 }]);
	expect(() => after(start, [first, third])).toThrow(/^Rows of the copy of T were dropped/);
});

test('a delta that is read again follows the last acknowledged position', () => {
	const t = eventsOf('S', 'T');
	const [acknowledged, applied] = [t.insert({ ID: 1 }), t.insert({ ID: 2 })];
	const again = { ...applied, position: position(1, 'changes', 9) };
	expect(step(after([acknowledged], [applied]), [again]).due).toEqual([again]);
});

test('a late run of an older generation is skipped, and a trigger that has gone back is not', () => {
	const t = eventsOf('S', 'T');
	const late = t.insert({ ID: 1 });
	const progress = after(t.copy([{ ID: 1 }]).flat());
	expect(step(progress, [late]).due).toEqual([]);
	expect(() => step(progress, [{ ...late, timestamp: '2026-03-02T00:00:00Z' }])).toThrow(
		COPY_NEEDED,
	);
});
