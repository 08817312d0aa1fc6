import { useHana } from '../../fixtures/hana';
import { COPY_NEEDED, row, TARGETS, UNDECIDED, useRig } from './rig';

const hana = useHana();

describe.each(TARGETS)('full copies into %s', (kind) => {
	const rig = useRig(hana, kind);
	const ids = async (t) => (await rig.rows(t.name, 'ID')).flat();
	const copyLists = async () => (await rig.tables()).filter((name) => name.includes('_COPY_'));

	test('concurrent pages create the ledger and the table once, and all arrive', async () => {
		const [t, other] = [rig.events(), rig.events()];
		const starts = [t.copyStart(), other.copyStart()];
		const reports = await Promise.all(
			[...starts, starts[0]].map(async (it) => await rig.apply([it])),
		);
		const pages = [5, 4, 3, 2, 1, 0].map((part) =>
			[0, 1].map((n) => t.snapshot(row(part * 2 + n), part)),
		);
		await Promise.all(pages.map(async (page) => await rig.apply(page)));
		expect(reports.filter((report) => report.tableCreated)).toHaveLength(2);
		expect(await rig.apply([t.copyEnd(), other.copyEnd()])).toMatchObject({
			deletedAfterCopy: 0,
			warnings: [],
		});
		expect(await ids(t)).toEqual([...Array(12).keys()]);
	});

	test('the target keeps its rows during a copy, and loses the stale ones at its end', async () => {
		const t = rig.events();
		await rig.apply([1, 2, 3].map((id) => t.insert(row(id))));
		const [start, page, end] = t.copy([row(2, 'copied'), row(4)]);
		await rig.applyAll([start, page]);
		expect(await ids(t)).toEqual([1, 2, 3, 4]);
		expect(await rig.apply(end)).toMatchObject({ deletedAfterCopy: 2 });
		await rig.apply([t.insert(row(5)), t.delete(row(4))]);
		await rig.applyAll([start, page, end]);
		expect(await rig.rows(t.name, 'ID, NAME')).toEqual([
			[2, 'copied'],
			[5, 'n5'],
		]);
		expect(await copyLists()).toEqual([]);
	});

	test('an abandoned copy counts for nothing in the next, and its late pages are skipped', async () => {
		const t = rig.events();
		const [start, page, end] = t.copy([row(1)]);
		await rig.applyAll([start, page]);
		const [nextStart, ...rest] = t.copy([row(2)]);
		await rig.apply(nextStart);
		expect(await copyLists()).toHaveLength(1);
		expect(await rig.apply([...page, ...end])).toMatchObject({
			skipped: 2,
			warnings: [expect.any(String)],
		});
		await rig.applyAll(rest);
		expect(await ids(t)).toEqual([2]);
	});

	test('the copy of an empty table creates its target, or empties it at the end', async () => {
		const t = rig.events();
		await rig.applyAll(t.copy([]));
		expect(await ids(t)).toEqual([]);
		await rig.apply([t.insert(row(1))]);
		expect(await rig.applyAll(t.copy([]))).toMatchObject({ deletedAfterCopy: 1 });
		expect(await ids(t)).toEqual([]);
	});

	test("a copy that finds another writer's rows fails until the option decides", async () => {
		const t = rig.events();
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY)`);
		await rig.sql(`INSERT INTO ${t.name} VALUES (9)`);
		const copy = t.copy([row(1)]).flat();
		expect(await rig.refuse(copy)).toMatch(UNDECIDED);
		expect(await ids(t)).toEqual([9]);
		await rig.apply(copy, { options: { afterCopy: 'keep' } });
		expect(await ids(t)).toEqual([1, 9]);
		const [start, page, end] = t.copy([row(1)]);
		await rig.applyAll([start, page]);
		expect(await rig.refuse(end)).toMatch(UNDECIDED);
		await rig.apply(end, { options: { afterCopy: 'remove' } });
		expect(await ids(t)).toEqual([1]);
		expect(await rig.apply(t.copy([]).flat())).toMatchObject({ deletedAfterCopy: 1 });
	});

	test.each([
		['was empty', (t) => [t.insert(row(1)), t.insert(row(2))], false],
		['held only rows of the source', (t) => t.copy([row(1), row(2)]).flat(), true],
	])("someone else's table that %s loses its stale rows", async (_, first, hasRow) => {
		const t = rig.events();
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY)`);
		if (hasRow) await rig.sql(`INSERT INTO ${t.name} VALUES (1)`);
		await rig.apply(first(t));
		await rig.apply(t.copy([row(2), row(3)]).flat());
		expect(await ids(t)).toEqual([2, 3]);
		const imported = t.copy([row(3)]).flat();
		await rig.apply(imported.map((event) => ({ ...event, source: 'imported' })));
		expect(await ids(t)).toEqual([3]);
	});

	test('a table that someone puts in the place of its own keeps its rows', async () => {
		const t = rig.events();
		await rig.apply(t.copy([row(1)]).flat());
		await rig.sql(`DROP TABLE ${t.name}`);
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY)`);
		await rig.sql(`INSERT INTO ${t.name} VALUES (9)`);
		expect(await rig.refuse(t.copy([row(1)]).flat())).toMatch(UNDECIDED);
	});

	test('with marked deletes, stale rows are marked once', async () => {
		const t = rig.events();
		const mark = { deletes: 'mark', deletedAtColumn: kind === 'hana' ? 'GONE' : 'gone' };
		await rig.apply([t.insert(row(1)), t.insert(row(2))]);
		expect(await rig.applyAll(t.copy([row(1)]), mark)).toMatchObject({ deletedAfterCopy: 1 });
		expect(await rig.applyAll(t.copy([row(1)]), mark)).toMatchObject({ deletedAfterCopy: 0 });
		expect(await rig.rows(t.name, 'ID, GONE')).toEqual([
			[1, null],
			[2, expect.anything()],
		]);
	});

	test('rows stay when the option says so', async () => {
		const t = rig.events();
		await rig.apply([t.insert(row(8))]);
		await rig.applyAll(t.copy([row(1)]), { options: { afterCopy: 'keep' } });
		expect(await ids(t)).toEqual([1, 8]);
	});

	test('a copy whose list of keys was dropped is asked for again', async () => {
		const t = rig.events();
		const others = await copyLists();
		await rig.applyAll([[t.insert(row(9)), t.copyStart()], [t.snapshot(row(1))]]);
		await rig.sql(`DROP TABLE ${(await copyLists()).find((list) => !others.includes(list))}`);
		expect(await rig.refuse([t.snapshot(row(2)), t.copyEnd()])).toMatch(COPY_NEEDED);
		expect(await ids(t)).toEqual([1, 9]);
	});
});
