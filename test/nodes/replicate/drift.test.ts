import { position } from '../../../core/pipeline/position';
import { columnsOf, eventsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { COLUMNS, COPY_NEEDED, entries, row, TARGETS, useRig } from './rig';

const hana = useHana();

describe.each(TARGETS)('a target on %s', (kind) => {
	const rig = useRig(hana, kind);
	const cased = (name) => (kind === 'hana' ? name : name.toLowerCase());
	const ids = async (t) => (await rig.rows(t.name, 'ID')).flat();
	const copy = async (t, keys, parameters?) =>
		await rig.apply(t.copy(keys.map((id) => row(id))).flat(), parameters);

	test.each([
		['dropped', (name) => `DROP TABLE ${name}`],
		['emptied', (name) => `TRUNCATE TABLE ${name}`],
		['restored alone', (name) => `UPDATE ${name} SET NAME = 'n1' WHERE ID = 1`],
		[
			'short of a column',
			(name) => `ALTER TABLE ${name} DROP ${kind === 'hana' ? '(QTY)' : 'QTY'}`,
		],
	])('that was %s asks for a copy, again and again, and is healed by it', async (_, damage) => {
		const t = rig.events();
		await copy(t, [1, 2]);
		await rig.apply([t.update(row(1, 'new'))]);
		await rig.sql(damage(t.name));
		const page = [t.insert(row(3))];
		for (const attempt of [page, page]) expect(await rig.refuse(attempt)).toMatch(COPY_NEEDED);
		await copy(t, [1, 2, 3]);
		await rig.apply([t.delete(row(2))]);
		expect((await rig.rows(t.name)).join(' ')).toBe('1,n1,1 3,n3,3');
	});

	test('that was emptied after a delete asks for a copy, and one that deletes emptied does not', async () => {
		const [t, own] = [rig.events(), rig.events()];
		await rig.apply([t.insert(row(1)), t.insert(row(2)), own.insert(row(1))]);
		await rig.apply([t.delete(row(2)), own.delete(row(1))]);
		await rig.sql(`DELETE FROM ${t.name}`);
		expect(await rig.refuse([t.insert(row(3))])).toMatch(COPY_NEEDED);
		expect(await rig.apply([own.insert(row(3))])).toMatchObject({ upserted: 1 });
	});

	test('whose ledger row is gone asks for a copy', async () => {
		const t = rig.events();
		await copy(t, [1]);
		await rig.sql(`DELETE FROM ${cased('N8N_REPLICATE_LEDGER')} WHERE SOURCE_TABLE = '${t.name}'`);
		expect(await rig.refuse([t.insert(row(2))])).toMatch(COPY_NEEDED);
	});

	test('asks for a copy when the mapping leaves earlier rows behind, and only then', async () => {
		const t = rig.events();
		const leftOut = { options: { leftOutColumns: entries({ column: 'QTY' }) } };
		const renamed = {
			options: { columnRenames: entries({ column: 'NAME', name: cased('TITLE') }) },
		};
		await copy(t, [1]);
		await rig.apply([t.insert(row(2))], leftOut);
		await rig.apply([t.delete(row(1))], { ...leftOut, deletes: 'mark' });
		const page = [t.insert(row(3))];
		for (const parameters of [
			{ deletes: 'mark' },
			leftOut,
			{ deletes: 'mark', options: { ...leftOut.options, ...renamed.options } },
			{ options: { tableRenames: entries({ table: t.name, name: `${t.name}_NEW` }) } },
		]) {
			expect(await rig.refuse(page, parameters)).toMatch(COPY_NEEDED);
		}
		await copy(t, [2, 3], renamed);
		expect((await rig.rows(t.name, 'ID, TITLE, QTY')).join(' ')).toBe('2,n2,2 3,n3,3');
	});

	test('does not pass old values off as those of a column that was dropped and added again', async () => {
		const t = rig.events();
		await copy(t, [1]);
		t.alter({ columns: columnsOf('ID INTEGER, NAME NVARCHAR(20)') });
		await rig.apply([t.insert({ ID: 2, NAME: 'b' })]);
		t.alter({ columns: columnsOf(COLUMNS) });
		expect(await rig.refuse([t.insert(row(3))])).toMatch(/new full copy .* column qty/i);
		await rig.apply(t.copy([row(1, 'n1', null)]).flat());
		expect(await rig.rows(t.name)).toEqual([[1, 'n1', null]]);
	});

	describe('when SAP Values is switched', () => {
		const stored = { columns: columnsOf('ID INTEGER, NETWR DECIMAL(15,2)'), origin: {} };
		const shifted = {
			columns: columnsOf('ID INTEGER, NETWR DECIMAL(28,5)'),
			origin: { sapValues: true },
		};
		const amounts = async (name) => (await rig.rows(name, 'NETWR')).flat().map(Number);

		test.each([
			['on', stored, shifted],
			['off', shifted, stored],
		])(
			'%s, refuses changes and copies until they go to a new table',
			async (state, before, after) => {
				const t = rig.events(undefined, undefined, before);
				await rig.apply([t.insert({ ID: 1, NETWR: 10 })]);
				t.alter(after);
				const change = [t.insert({ ID: 2, NETWR: 1000 })];
				const reload = t.copy([{ ID: 1, NETWR: 1000 }]).flat();
				const imported = reload.map((event) => ({ ...event, source: 'imported' }));
				for (const page of [change, reload, imported]) {
					expect(await rig.refuse(page)).toMatch(RegExp(`^SAP Values is ${state}.* Table Renames`));
				}
				const old = `${t.name}_OLD`;
				await rig.sql(
					kind === 'hana'
						? `RENAME TABLE ${t.name} TO ${old}`
						: `ALTER TABLE ${t.name} RENAME TO ${old}`,
				);
				expect(await rig.refuse(change)).toMatch(COPY_NEEDED);
				await rig.apply(reload);
				await rig.apply([t.insert({ ID: 2, NETWR: 2000 })]);
				expect([await amounts(old), await amounts(t.name)]).toEqual([[10], [1000, 2000]]);
			},
		);

		test('refuses to write beside the rows of test events', async () => {
			const t = rig.events(undefined, undefined, stored);
			const sample = (NETWR) => [
				{ ...t.snapshot({ ID: 1, NETWR }), position: position(0, 'snapshot', 0, 0) },
			];
			await rig.apply(sample(10));
			t.alter(shifted);
			for (const page of [sample(1000), t.copy([]).flat()]) {
				expect(await rig.refuse(page)).toMatch(/^SAP Values is on/);
			}
			await rig.sql(`DROP TABLE ${t.name}`);
			await rig.applyAll([sample(1000), t.copy([{ ID: 2, NETWR: 2000 }]).flat()]);
			expect(await amounts(t.name)).toEqual([2000]);
		});

		test('goes on with a table that has nothing to convert', async () => {
			const t = rig.events();
			await copy(t, [1]);
			t.alter({ origin: { sapValues: true } });
			expect(await copy(t, [2])).toMatchObject({ upserted: 1, deletedAfterCopy: 1 });
		});
	});

	test('names the unique index under which two rows cannot swap a value', async () => {
		const t = rig.events();
		await copy(t, [1, 2]);
		await rig.sql(`CREATE UNIQUE INDEX ONE_NAME ON ${t.name} (NAME)`);
		const page = [t.update(row(1, 'n2')), t.update(row(2, 'n1'))];
		expect(await rig.refuse(page)).toMatch(/one_name.*Drop that unique index/is);
		await rig.sql(`DROP INDEX ONE_NAME${kind === 'mysql' ? ` ON ${t.name}` : ''}`);
		await rig.apply(page);
		expect((await rig.rows(t.name, 'ID, NAME')).join(' ')).toBe('1,n2 2,n1');
	});

	describe('with a second source', () => {
		const second = (t, schema, described = {}) =>
			eventsOf(schema, t.name, { columns: columnsOf(COLUMNS), source: 'second', ...described });

		test.each([
			['schema', 'OTHER', {}],
			['system', undefined, { system: 'other' }],
			['filter', undefined, { origin: { condition: 'QTY > 1' } }],
		])("of another %s, refuses to overwrite the first one's rows", async (_, schema, described) => {
			const t = rig.events();
			const other = second(t, schema ?? hana.schema, described);
			await copy(t, [1]);
			await rig.apply([other.copyStart(), other.snapshot(row(2, 'other'))]);
			const refusal = await rig.refuse([other.snapshot(row(1, 'other'))]);
			expect(refusal).toMatch(`would overwrite a row of ${hana.schema}.${t.name} (subscription)`);
			expect(await rig.refuse([t.insert(row(2))])).toMatch(/would overwrite .* \(second\)/);
			expect((await rig.rows(t.name, 'ID, NAME')).join(' ')).toBe('1,n1 2,other');
		});

		test('lets each remove only its own rows, and a deleted key change hands', async () => {
			const t = rig.events();
			const other = second(t, 'OTHER');
			await rig.apply([...t.copy([row(1), row(2)]), ...other.copy([row(3), row(4)])].flat());
			expect(await copy(t, [1])).toMatchObject({ deletedAfterCopy: 1, warnings: [] });
			expect(await copy(other, [3])).toMatchObject({ deletedAfterCopy: 1, warnings: [] });
			await rig.apply([t.delete(row(3)), t.delete(row(1))]);
			await rig.applyAll([[other.insert(row(1))], [t.insert(row(4))]]);
			expect(await ids(t)).toEqual([1, 3, 4]);
			await copy(other, []);
			expect(await ids(t)).toEqual([4]);
		});

		test.each([
			['of the same rows', () => hana.schema, {}],
			['that is set to Remove', () => 'OTHER', { options: { afterCopy: 'remove' } }],
		])('%s, is taken over, and tells the first', async (_, schema, parameters) => {
			const t = rig.events();
			await copy(t, [1, 2]);
			await copy(second(t, schema()), [2, 3], parameters);
			expect(await ids(t)).toEqual([2, 3]);
			expect(await rig.refuse([t.insert(row(4))])).toMatch(/^Another subscription \(second\)/);
			await copy(t, [1], parameters);
			await rig.apply([t.insert(row(4))]);
			expect(await ids(t)).toEqual([1, 4]);
		});
	});
});
