import fc from 'fast-check';

import { columnsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { COLUMNS, COPY_NEEDED, row, SINKS, useRig } from './rig';

const hana = useHana();

/** What every sink promises. It reads the target only through `rig.rows`, as the current state. */
describe.each(SINKS)('the sink contract on %s', (kind) => {
	const rig = useRig(hana, kind);
	const ids = async (t) => (await rig.rows(t.name, 'ID')).flat();

	test('a run of several tables gives an item for each, with its last position', async () => {
		const [a, b] = [rig.events(), rig.events()];
		const page = [a.insert(row(1)), b.upsert(row(7)), a.upsert(row(1, 'new')), a.insert(row(2))];
		const { items, output } = await rig.run(page);
		expect(items).toMatchObject([
			{ schema: hana.schema, table: a.name, events: 3, skipped: 0, position: page[3].position },
			{ schema: hana.schema, table: b.name, events: 1, warnings: [], position: page[1].position },
		]);
		expect(output.map((item) => item.pairedItem.item)).toEqual([0, 1]);
		expect(await rig.rows(a.name, 'ID, NAME')).toEqual([
			[1, 'new'],
			[2, 'n2'],
		]);
		expect(await ids(b)).toEqual([7]);
	});

	test('a page applied twice, or after a newer one, changes nothing', async () => {
		const t = rig.events();
		const old = [t.insert(row(1)), t.insert(row(2))];
		const newer = [t.update(row(1, 'new')), t.delete(row(2))];
		await rig.applyAll([old, newer]);
		expect(await rig.apply(newer)).toMatchObject({ skipped: 2 });
		expect(await rig.apply(old)).toMatchObject({ skipped: 2 });
		expect(await rig.apply([...old, t.insert(row(3))])).toMatchObject({ skipped: 2 });
		expect(await rig.rows(t.name, 'ID, NAME')).toEqual([
			[1, 'new'],
			[3, 'n3'],
		]);
	});

	test('a changed key leaves no old row, also in a table of key columns only', async () => {
		const t = rig.events('A INTEGER, B NVARCHAR(3), PRIMARY KEY (B, A)', ['A', 'B']);
		await rig.apply([t.insert({ A: 1, B: '007' }), t.insert({ A: 2, B: '007' })]);
		await rig.apply([
			t.delete({ A: 1, B: '007' }),
			t.insert({ A: 2, B: '007' }),
			t.insert({ A: 3, B: '' }),
		]);
		expect(await rig.rows(t.name, 'A, B')).toEqual([
			[2, '007'],
			[3, ''],
		]);
	});

	test('any history, cut into pages and with old pages repeated, gives its last state', async () => {
		const step = fc.record({
			id: fc.nat(4),
			gone: fc.boolean(),
			cut: fc.boolean(),
			again: fc.nat(9),
		});
		const t = rig.events();
		const state = new Map();
		const pages = [[]];
		for (const [index, { id, gone, cut, again }] of fc
			.sample(step, { seed: 7, numRuns: 50 })
			.entries()) {
			if (gone) state.delete(id);
			else state.set(id, [id, `v${index}`]);
			pages.at(-1).push(gone ? t.delete(row(id)) : t.insert(row(id, `v${index}`)));
			if (!cut) continue;
			await rig.apply(pages.at(-1));
			if (again < pages.length) await rig.apply(pages[again]);
			expect(await rig.rows(t.name, 'ID, NAME')).toEqual([...state.values()].sort());
			pages.push([]);
		}
		expect(pages.length).toBeGreaterThan(10);
	});

	test('a page read again and cut differently wins over its late first delivery', async () => {
		const t = rig.events();
		const start = t.copyStart();
		const first = [t.snapshot(row(2)), t.snapshot(row(3))];
		const again = [row(1), row(3, 'reread')].map((values, index) => ({
			...t.snapshot(values),
			position: first[index].position,
			previous: first[index].previous,
		}));
		await rig.applyAll([[start], again, [start]]);
		await rig.applyAll([first, again, [{ ...t.copyEnd(), partitionEnds: [again[1].position] }]]);
		expect(await rig.rows(t.name, 'ID, NAME')).toEqual([
			[1, 'n1'],
			[2, 'n2'],
			[3, 'reread'],
		]);
	});

	test('a whole copy and its changes may come in one run', async () => {
		const t = rig.events();
		await rig.apply([t.insert(row(9))]);
		await rig.apply([...t.copy([row(1), row(2)]).flat(), t.delete(row(2)), t.insert(row(3))]);
		expect(await rig.rows(t.name, 'ID')).toEqual([[1], [3]]);
	});

	test('a column that is added in the middle of a run arrives with its type', async () => {
		const t = rig.events();
		const before = t.insert(row(1));
		t.alter({ columns: columnsOf(`${COLUMNS}, NET DECIMAL(25,2)`) });
		await rig.apply([before, t.insert({ ...row(2), NET: '12345678901234567890123.45' })]);
		expect(await rig.rows(t.name, 'ID, NET')).toEqual([
			[1, null],
			[2, '12345678901234567890123.45'],
		]);
	});

	test('a lost, thinned or split page asks for a copy, and nothing is passed over', async () => {
		const t = rig.events();
		await rig.applyAll(t.copy([row(1), row(2)]));
		const page = [t.insert(row(3)), t.delete(row(1)), t.insert(row(4))];
		for (const part of [[page[0], page[2]], [page[1]], [t.insert(row(5))]]) {
			expect(await rig.refuse(part)).toMatch(COPY_NEEDED);
		}
		expect(await rig.apply(page)).toMatchObject({ skipped: 0 });
		expect(await ids(t)).toEqual([2, 3, 4]);
	});

	test('a copy that lacks a page does not end, and the next one replaces it', async () => {
		const t = rig.events();
		await rig.applyAll(t.copy([row(1), row(2)]));
		await rig.applyAll([[t.copyStart()], [t.snapshot(row(1), 0)]]);
		t.snapshot(row(2), 1);
		expect(await rig.refuse([t.copyEnd()])).toMatch(COPY_NEEDED);
		expect(await ids(t)).toEqual([1, 2]);
		await rig.applyAll(t.copy([row(2), row(3)]));
		expect(await ids(t)).toEqual([2, 3]);
	});

	test('a generation may begin with changes', async () => {
		const t = rig.events();
		await rig.apply([t.insert(row(1))]);
		t.reset();
		await rig.applyAll([[t.insert(row(2))], [t.insert(row(3))]]);
		expect(await ids(t)).toEqual([1, 2, 3]);
	});

	test('a copy removes nothing where the trigger holds deletes back', async () => {
		const t = rig.events(COLUMNS, ['ID'], { origin: { keepsDeleted: true } });
		await rig.applyAll([...t.copy([row(1), row(2)]), ...t.copy([row(2)])]);
		expect(await ids(t)).toEqual([1, 2]);
	});

	test('a workflow that is imported again takes the rows over', async () => {
		const t = rig.events();
		await rig.applyAll(t.copy([row(1), row(2)]));
		const imported = t.copy([row(2), row(3)]).flat();
		await rig.apply(imported.map((event) => ({ ...event, source: 'imported' })));
		expect(await ids(t)).toEqual([2, 3]);
	});
});
