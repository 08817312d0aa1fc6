import { position } from '../../../core/pipeline/position';
import { eventsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { row, TARGETS, useRig } from './rig';

const hana = useHana();

describe.each(TARGETS)('full copies into %s', (kind) => {
	const rig = useRig(hana, kind);
	const ids = async (t) => (await rig.rows(t.name, 'ID')).flat();
	const copyLists = async () => (await rig.tables()).filter((name) => name.includes('_COPY_'));

	test('concurrent pages create the ledger and the table once, and all arrive', async () => {
		const [t, other] = [await rig.table(), await rig.table()];
		await Promise.all([t, other].map(async (it) => await rig.apply([it.copyStart()])));
		const pages = [5, 4, 3, 2, 1, 0].map((part) =>
			[0, 1].map((n) => t.snapshot(row(part * 2 + n), part)),
		);
		const reports = await Promise.all(pages.map(async (page) => await rig.apply(page)));
		expect(reports.filter((report) => report.tableCreated)).toHaveLength(1);
		expect(await rig.apply([t.copyEnd()])).toMatchObject({ deletedAfterCopy: 0, warnings: [] });
		expect(await ids(t)).toEqual([...Array(12).keys()]);
	});

	test('the target keeps its rows during a copy, and loses the stale ones at its end', async () => {
		const t = await rig.table();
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

	test('a page read again and cut differently wins over its late first delivery', async () => {
		const t = await rig.table();
		const start = t.copyStart();
		const first = [t.snapshot(row(2)), t.snapshot(row(3))];
		const again = [row(1), row(3, 'reread')].map((values, index) => ({
			...t.snapshot(values),
			position: position(2, 'snapshot', 0, index),
		}));
		await rig.applyAll([[start], again, [start]]);
		expect(await rig.apply(first)).toMatchObject({ upserted: 1, skipped: 1 });
		expect(await rig.apply(again)).toMatchObject({ upserted: 0, skipped: 2 });
		await rig.apply([t.copyEnd()]);
		expect(await rig.rows(t.name, 'ID, NAME')).toEqual([
			[1, 'n1'],
			[2, 'n2'],
			[3, 'reread'],
		]);
	});

	test('an abandoned copy counts for nothing in the next, and its late pages are skipped', async () => {
		const t = await rig.table();
		const [start, page, end] = t.copy([row(1)]);
		await rig.applyAll([start, page]);
		const [nextStart, ...rest] = t.copy([row(2)]);
		await rig.apply(nextStart);
		expect(await copyLists()).toEqual([]);
		expect(await rig.apply([...page, ...end])).toMatchObject({
			skipped: 2,
			warnings: [expect.any(String)],
		});
		await rig.applyAll(rest);
		expect(await ids(t)).toEqual([2]);
	});

	test('a whole copy and its changes may come in one run', async () => {
		const t = await rig.table();
		await rig.apply([t.insert(row(9))]);
		await rig.apply([...t.copy([row(1), row(2)]).flat(), t.delete(row(2)), t.insert(row(3))]);
		expect(await ids(t)).toEqual([1, 3]);
	});

	test('the copy of an empty table creates its target, or empties it at the end', async () => {
		const t = await rig.table();
		expect(await rig.applyAll(t.copy([]))).toMatchObject({ tableCreated: true });
		await rig.apply([t.insert(row(1))]);
		expect(await rig.applyAll(t.copy([]))).toMatchObject({ deletedAfterCopy: 1 });
		expect(await ids(t)).toEqual([]);
	});

	test("rows stay in someone else's table, unless the option says to remove them", async () => {
		const t = await rig.table();
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY)`);
		await rig.sql(`INSERT INTO ${t.name} VALUES (9)`);
		await rig.applyAll(t.copy([row(1)]));
		expect(await ids(t)).toEqual([1, 9]);
		await rig.applyAll(t.copy([row(1)]), { options: { afterCopy: 'remove' } });
		expect(await ids(t)).toEqual([1]);
	});

	test('rows stay when the option says so, or when a second source feeds the table', async () => {
		const t = await rig.table();
		await rig.apply([t.insert(row(8))]);
		await rig.applyAll(t.copy([row(1)]), { options: { afterCopy: 'keep' } });
		await rig.apply([eventsOf(hana.schema, t.name, ['ID'], 'second').insert(row(9))]);
		const { warnings } = await rig.applyAll(t.copy([row(1)]));
		expect(warnings).toEqual([expect.stringMatching(/another source/)]);
		expect(await ids(t)).toEqual([1, 8, 9]);
	});

	test('a source that fed a table since dropped is no second source', async () => {
		const t = await rig.table();
		await rig.apply([eventsOf(hana.schema, t.name, ['ID'], 'earlier').insert(row(9))]);
		await rig.sql(`DROP TABLE ${t.name}`);
		expect(await rig.apply([t.insert(row(8))])).toMatchObject({ warnings: [] });
		await rig.applyAll(t.copy([row(1)]));
		expect(await ids(t)).toEqual([1]);
	});

	test('with marked deletes, stale rows are marked once', async () => {
		const t = await rig.table();
		const mark = { deletes: 'mark', deletedAtColumn: kind === 'hana' ? 'GONE' : 'gone' };
		await rig.apply([t.insert(row(1)), t.insert(row(2))]);
		expect(await rig.applyAll(t.copy([row(1)]), mark)).toMatchObject({ deletedAfterCopy: 1 });
		expect(await rig.applyAll(t.copy([row(1)]), mark)).toMatchObject({ deletedAfterCopy: 0 });
		expect(await rig.rows(t.name, 'ID, GONE')).toEqual([
			[1, null],
			[2, expect.anything()],
		]);
	});

	test('nothing is removed after a copy whose start was missed or whose key list was dropped', async () => {
		const t = await rig.table();
		await rig.apply([t.insert(row(9))]);
		const kept = { deletedAfterCopy: 0, warnings: [expect.stringMatching(/were kept/)] };
		expect(await rig.applyAll(t.copy([row(1)]).slice(1))).toMatchObject(kept);
		await rig.applyAll([[t.copyStart()], [t.snapshot(row(1))]]);
		await rig.sql(`DROP TABLE ${(await copyLists())[0]}`);
		expect(await rig.applyAll([[t.snapshot(row(2))], [t.copyEnd()]])).toMatchObject(kept);
		expect(await ids(t)).toEqual([1, 2, 9]);
	});
});
