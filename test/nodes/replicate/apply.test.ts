import { position } from '../../../core/pipeline/position';
import { useHana } from '../../fixtures/hana';
import { row, TARGETS, useRig } from './rig';

const hana = useHana();

describe.each(TARGETS)('changes into %s', (kind) => {
	const rig = useRig(hana, kind);

	test('a page comes to the last state of each key, and is counted per table', async () => {
		const [a, b] = [rig.events(), rig.events()];
		const { items, output } = await rig.run([
			...[a.insert(row(1)), a.insert(row(2)), a.update(row(1, 'new')), a.delete(row(2))],
			b.insert(row(7)),
		]);
		expect(items).toMatchObject([
			{ table: a.name, events: 4, upserted: 1, deleted: 1, skipped: 0, tableCreated: true },
			{ table: b.name, events: 1, upserted: 1, deleted: 0, warnings: [] },
		]);
		expect(output.map((item) => item.pairedItem.item)).toEqual([0, 4]);
		expect(await rig.rows(a.name)).toEqual([[1, 'new', 1]]);
		expect(await rig.rows(b.name)).toEqual([[7, 'n7', 7]]);
	});

	test('a column absent from an image stays, unless the row was deleted in between', async () => {
		const t = rig.events();
		await rig.apply([1, 2, 3].map((id) => t.insert(row(id))));
		await rig.apply([
			...[t.update({ ID: 1, QTY: 10 }), t.update({ ID: 2, NAME: null })],
			...[t.delete({ ID: 3 }), t.insert({ ID: 3, QTY: 30 })],
		]);
		expect(await rig.rows(t.name)).toEqual([
			[1, 'n1', 10],
			[2, null, 2],
			[3, null, 30],
		]);
	});

	test('marked deletes keep the last values, and a row that returns loses its mark', async () => {
		const t = rig.events();
		const mark = { deletes: 'mark' };
		await rig.apply([t.insert(row(1)), t.insert(row(2)), t.insert(row(3))], mark);
		await rig.apply(
			[t.delete({ ID: 1 }), t.update(row(2, 'last')), t.delete({ ID: 2 }), t.delete({ ID: 3 })],
			mark,
		);
		await rig.apply([t.insert(row(3, 'back'))], mark);
		const columns =
			"ID, NAME, CASE WHEN DELETED_AT > '2026-03-01 10:00:00' THEN 1 ELSE 0 END AS GONE";
		expect(await rig.rows(t.name, columns)).toEqual([
			[1, 'n1', 1],
			[2, 'last', 1],
			[3, 'back', 0],
		]);
	});

	test('one bad value rejects the page for all its tables, and the page can come again', async () => {
		const [a, b] = [rig.events(), rig.events()];
		const [good, bad] = [a.insert(row(1)), b.insert(row(2, 'x'.repeat(20) + ' '))];
		const { error } = await rig.run([good, bad]);
		expect(error.message).toMatch(/\{"ID":2\} does not fit column name/i);
		expect(await rig.rows(a.name)).toEqual([]);
		expect(await rig.apply([good])).toMatchObject({ upserted: 1 });
	});

	test('a refusal by the database takes back the deletes and the ledger too', async () => {
		const t = rig.events();
		await rig.sql(
			`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY, NAME VARCHAR(20) NOT NULL, QTY INTEGER)`,
		);
		await rig.apply([t.insert(row(1))]);
		const page = [t.delete(row(1)), t.insert(row(2, null))];
		expect((await rig.run(page)).error.message).toMatch(/null/i);
		expect(await rig.rows(t.name, 'ID')).toEqual([[1]]);
		expect(await rig.apply(page.slice(0, 1))).toMatchObject({ deleted: 1 });
	});

	test('an image without a NOT NULL column still updates its row', async () => {
		const t = rig.events();
		await rig.sql(
			`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY, NAME VARCHAR(20) NOT NULL, QTY INTEGER)`,
		);
		await rig.applyAll([[t.insert(row(1))], [t.update({ ID: 1, QTY: 5 })]]);
		expect(await rig.rows(t.name)).toEqual([[1, 'n1', 5]]);
	});

	test('a ledger of a newer format is refused', async () => {
		const t = rig.events();
		await rig.apply([t.insert(row(1))]);
		await rig.sql(
			`UPDATE N8N_REPLICATE_LEDGER SET FORMAT_VERSION = 3 WHERE SOURCE_TABLE = '${t.name}'`,
		);
		const { error } = await rig.run([t.insert(row(2))]);
		expect(error.message).toMatch(/format 3/);
		expect(error.description).toMatch(/Update the package/);
	});

	test('test events fill a new table, count as no source, and leave a fed table alone', async () => {
		const t = rig.events();
		const sample = (values) => [
			{
				...t.snapshot(values),
				source: 'sample',
				position: position(0, 'snapshot', 1),
				previous: null,
			},
		];
		const outline = sample({ ID: null, NAME: null, QTY: null });
		expect(await rig.apply(outline)).toMatchObject({ tableCreated: true, upserted: 0 });
		await rig.applyAll([sample(row(1)), sample(row(9))]);
		expect(await rig.rows(t.name, 'ID')).toEqual([[1], [9]]);
		await rig.applyAll(t.copy([row(1, 'real')]));
		expect(await rig.apply(sample(row(1)))).toMatchObject({
			skipped: 1,
			warnings: [expect.any(String)],
		});
		expect(await rig.rows(t.name, 'ID, NAME')).toEqual([[1, 'real']]);
		expect((await rig.tables()).filter((name) => name.includes('_OWNERS_'))).toEqual([]);
	});
});
