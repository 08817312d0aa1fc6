import { position } from '../../../core/pipeline/position';
import { columnsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { entries, row, TARGETS, useRig } from './rig';

const hana = useHana();
const history = { history: true };

describe.each(TARGETS)('History on %s', (kind) => {
	const rig = useRig(hana, kind);
	const at = (event, second, more = {}) => ({
		...event,
		timestamp: `2026-03-01T10:00:0${second}.000Z`,
		...more,
	});
	const second = (column) => `SUBSTRING(CAST(${column} AS VARCHAR(30)), 19, 1) AS ${column}_SECOND`;
	const SPAN = `${second('VALID_FROM')}, ${second('VALID_TO')}`;
	const versions = async (t, columns = `NAME, ${SPAN}`) =>
		(await rig.sql(`SELECT ID, ${columns} FROM ${t.name} ORDER BY ID, VERSION_NUMBER`)).map(
			(values) => Object.values(values).join(),
		);

	test('keeps every version of a page in order, with who made it, however often it comes', async () => {
		const t = rig.events();
		const page = [
			at(t.insert(row(1, 'a', 1000)), 1, { user: 'SAPABAP', applicationUser: 'ANNA' }),
			at(t.update(row(1, 'a', 90_000)), 1, { user: 'SAPABAP', applicationUser: 'BEN' }),
			at(t.update({ ID: 1, QTY: 2000 }), 1),
		];
		expect(await rig.apply(page, history)).toMatchObject({ upserted: 3 });
		await rig.apply(page, history);
		const columns = `VERSION_NUMBER, NAME, QTY, ${SPAN}, VERSION_USER, VERSION_APPLICATION_USER`;
		expect(await versions(t, columns)).toEqual([
			'1,1,a,1000,1,1,SAPABAP,ANNA',
			'1,2,a,90000,1,1,SAPABAP,BEN',
			'1,3,a,2000,1,,,',
		]);
	});

	test('a delete closes the version, a key that returns opens one, and time never runs back', async () => {
		const t = rig.events();
		await rig.apply([at(t.insert(row(1, 'a')), 1), at(t.insert(row(2, 'x')), 5)], history);
		await rig.apply(
			[at(t.delete(row(1)), 2), at(t.delete(row(9)), 2), at(t.update(row(2, 'y')), 3)],
			history,
		);
		await rig.apply(
			[at(t.insert({ ID: 1 }), 4), at(t.delete(row(1)), 6), at(t.upsert(row(2, 'y')), 7)],
			history,
		);
		expect(await versions(t)).toEqual(['1,a,1,2', '1,,4,6', '2,x,5,5', '2,y,5,']);
	});

	test('a delta that comes again under later positions adds only what is new in it', async () => {
		const t = rig.events();
		const first = t.insert(row(1, 'a'));
		const delta = [t.update(row(1, 'b')), t.delete(row(1)), t.insert(row(1, 'c'))];
		await rig.apply([first, ...delta], history);
		const again = [...delta, t.update(row(1, 'd'))].map((event, index) => ({
			...event,
			position: position(1, 'changes', 100 + index),
			previous: index === 0 ? first.position : position(1, 'changes', 99 + index),
		}));
		await rig.apply(again, history);
		expect(await versions(t, 'NAME')).toEqual(['1,a', '1,b', '1,c', '1,d']);
	});

	test('an ODP delta is known again across pages, up to where it differs', async () => {
		const t = rig.events(undefined, undefined, { origin: undefined });
		let previous = null;
		/** Each change is a page. A letter is the row's new name, and a dash deletes it. */
		async function deliver(reading, changes, token = 'D1') {
			for (const [at, name] of [...changes].entries()) {
				const change = name === '-' ? t.delete(row(1)) : t.upsert(row(1, name));
				const place = position(1, 'changes', reading, at + 1);
				const id = `${token}.${at + 1}.${name}`;
				await rig.apply([{ ...change, id, position: place, previous }], history);
				previous = place;
			}
			return (await versions(t, 'NAME')).join('').replaceAll('1,', '');
		}
		expect(await deliver(1, 'aa-b')).toBe('ab');
		expect(await deliver(2, 'aa-bc')).toBe('abc');
		expect(await deliver(3, 'axyzc')).toBe('abcxyzc');
		expect(await deliver(4, 'a', 'D2')).toBe('abcxyzca');
	});

	test('a reload adds versions only for rows that differ, whatever their types', async () => {
		const t = rig.events(
			'ID INTEGER, NAME NVARCHAR(9), N DECIMAL(25,4), R REAL, B BOOLEAN, V VARBINARY(4), TS TIMESTAMP, L NCLOB',
		);
		const values = {
			N: 1.5,
			R: 0.1,
			B: true,
			V: 'AP9cIg==',
			TS: '2026-03-01T10:00:00.1234567Z',
			L: 'é\\',
		};
		const copy = (names, time) =>
			t
				.copy(names.flatMap((NAME, ID) => (NAME ? { ID, NAME, ...values } : [])))
				.flat()
				.map((event) => at(event, time));
		await rig.apply(copy(['a', 'b', 'c'], 1), history);
		const report = await rig.apply(copy(['a', 'changed', '', 'd'], 2), history);
		expect(report).toMatchObject({ upserted: 2, deletedAfterCopy: 1 });
		expect(await versions(t)).toEqual(['0,a,1,', '1,b,1,2', '1,changed,2,', '2,c,1,2', '3,d,2,']);
		const stored = await rig.rows(t.name, 'N, R, B, V, TS, L');
		expect(stored).toEqual(stored.map(() => stored[0]));
	});

	test('an old version keeps a column that the source has dropped', async () => {
		const t = rig.events();
		await rig.apply([t.insert(row(1, 'a', 7))], history);
		t.alter({ columns: columnsOf('ID INTEGER, NAME NVARCHAR(20)') });
		await rig.apply([t.update({ ID: 1, NAME: 'b' })], history);
		expect((await versions(t, 'NAME, QTY'))[0]).toBe('1,a,7');
	});

	test('switching it on or off is refused, and the way forward works', async () => {
		for (const [before, after] of [
			[history, {}],
			[{}, history],
		]) {
			const t = rig.events();
			await rig.apply([t.insert(row(1))], before);
			const copy = t.copy([row(1)]).flat();
			expect(await rig.refuse(copy, after)).toMatch(/^History is .* Table Renames/);
			const options = { tableRenames: entries({ table: t.name, name: `${t.name}_2` }) };
			expect(await rig.apply(copy, { ...after, options })).toMatchObject({ upserted: 1 });
		}
	});

	test('a source column with the name of one of its own is refused', async () => {
		const t = rig.events('ID INTEGER, VALID_FROM DATE');
		expect(await rig.refuse([t.insert({ ID: 1 })], history)).toMatch(
			/VALID_FROM .* Column Renames/,
		);
	});
});
