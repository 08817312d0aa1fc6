import { loggedColumns, schemaVersion, shapeOf } from '../../../core/sources/log/capture/model';
import { Catalog, MISHAPS } from './catalog';

const logged = ({ actual }) => loggedColumns(shapeOf(actual.stored)).map(({ name }) => name);

function subscribe(catalog, key, columns, more = {}) {
	const ran = catalog.converge('install', { logging: { demand: [key, columns], ...more } });
	catalog.actual.subscribers = [...(catalog.actual.subscribers ?? []), key];
	return ran;
}

function subscribed(columns) {
	const catalog = new Catalog();
	subscribe(catalog, 'a', columns);
	return catalog;
}

test('the log follows its subscribers, and none of that is a schema change or a gap', () => {
	const catalog = subscribed(['qty']);
	expect(logged(catalog)).toEqual(['ID', 'QTY']);
	expect(catalog.actual.logColumns).toEqual(['O1', 'N1', 'O3', 'N3']);
	expect(subscribe(catalog, 'keys', [])).toEqual(['active']);
	subscribe(catalog, 'all', null);
	expect(logged(catalog)).toEqual(['ID', 'NOTE', 'QTY']);
	catalog.actual.subscribers = ['keys'];
	catalog.converge('keep', { logging: {} });
	expect(logged(catalog)).toEqual(['ID']);
	const { stored } = catalog.actual;
	expect(stored).toMatchObject({ shape: 3, gaps: 0, definition: { incidents: [] } });
	expect(schemaVersion(stored)).toBe(1);
});

test('a subscriber from format 1 keeps all its columns', () => {
	const catalog = Catalog.installed();
	catalog.actual.subscribers = ['old'];
	subscribe(catalog, 'new', []);
	expect(logged(catalog)).toEqual(['ID', 'NOTE', 'QTY']);
});

test('someone who cannot replace triggers asks only for more', () => {
	const catalog = Catalog.installed();
	expect(subscribe(catalog, 'a', [], { onlyWidens: true })).toEqual(['active']);
	expect(logged(catalog)).toEqual(['ID', 'NOTE', 'QTY']);
});

test.each(['addColumn', 'retypeColumn'])(
	'%s outside the log is a schema change that needs no DDL and leaves no gap',
	(mishap) => {
		const catalog = subscribed([]);
		MISHAPS[mishap](catalog);
		expect(catalog.converge('keep')).toEqual(['active']);
		expect(catalog.actual.stored.gaps).toBe(0);
		expect(schemaVersion(catalog.actual.stored)).toBe(2);
	},
);

test('an old gap does not hide a new one while the log is being widened', () => {
	const catalog = subscribed([]);
	MISHAPS.truncate(catalog);
	catalog.converge('keep');
	catalog.converge('install', { logging: { demand: ['b', null] }, limit: 1 });
	MISHAPS.truncate(catalog);
	catalog.converge('keep');
	expect(catalog.actual.stored.gaps).toBe(2);
});

test("format 1's definition gains its marks without DDL, a new shape or a gap", () => {
	const catalog = Catalog.installed();
	delete catalog.actual.stored.definition.marks;
	MISHAPS.truncate(catalog);
	expect(catalog.converge('keep')).toEqual(['raise format', 'active']);
	expect(catalog.actual.stored).toMatchObject({ shape: 1, gaps: 0 });
	expect(catalog.converge('keep')).toEqual([]);
});
