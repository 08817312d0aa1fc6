import { closeAllPools } from '../../../core/driver/database';
import { findTable, findTables } from '../../../core/catalog/lookup';
import { useHana } from '../../fixtures/hana';
import { ask, databaseFor } from './database';

const hana = useHana();
const find = (name, adapt = (session) => session) =>
	databaseFor(hana.credential).withSession((session) => findTable(adapt(session), undefined, name));

beforeAll(() => hana.sql('CREATE TABLE ORDERS (ID INTEGER PRIMARY KEY)'));
afterAll(closeAllPools);

test("a synonym into another database is not taken for this one's table of that name", async () => {
	const own = await ask(databaseFor(hana.credential), 'SELECT DATABASE_NAME FROM SYS.M_DATABASE');
	await hana.sql(`CREATE SYNONYM FAR FOR OTHER."${hana.schema}".ORDERS`);
	await hana.sql(`CREATE SYNONYM NEAR FOR "${own}"."${hana.schema}".ORDERS`);
	await expect(find('FAR')).rejects.toThrow('in another database, OTHER');
	expect((await find('NEAR')).name).toBe('ORDERS');
});

test('a catalog without IS_HIDDEN and IS_MASKED describes a table all the same', async () => {
	const OLDER = `(SELECT SCHEMA_NAME, TABLE_NAME, POSITION, COLUMN_NAME, DATA_TYPE_NAME, LENGTH, SCALE,
		IS_NULLABLE, DEFAULT_VALUE, GENERATION_TYPE, COMMENTS FROM SYS.TABLE_COLUMNS)`;
	const older = (session) => ({
		query: (sql, values) => session.query(sql.replace('SYS.TABLE_COLUMNS', OLDER), values),
	});
	expect((await find('ORDERS', older)).columns).toEqual([
		{ name: 'ID', type: { name: 'INTEGER' }, nullable: false },
	]);
});

test('several names give their tables in order, and exact ones share their statements', async () => {
	await hana.sql('CREATE TABLE ITEMS (LINE INTEGER, ID INTEGER, PRIMARY KEY (ID, LINE))');
	await hana.sql('CREATE TABLE NOTES (NOTE NVARCHAR(9))');
	await hana.sql('CREATE VIEW LINES AS SELECT LINE FROM ITEMS');
	let statements = 0;
	async function described(names) {
		const tables = await databaseFor(hana.credential).withSession((session) => {
			const query = (sql, values) => (statements++, session.query(sql, values));
			return findTables({ query }, hana.schema, names);
		});
		return tables.map(
			(one) =>
				one && `${one.kind} ${one.name} ${one.columns.map(({ name }) => name)} ${one.primaryKey}`,
		);
	}
	const [items, orders] = ['table ITEMS LINE,ID ID,LINE', 'table ORDERS ID ID'];
	expect(await described(['ORDERS', 'NOTES', 'ITEMS', 'ORDERS'])).toEqual([
		orders,
		'table NOTES NOTE ',
		items,
		orders,
	]);
	expect(statements).toBe(2);
	expect(await described(['LINES', 'items', 'GONE', 'ORDERS'])).toEqual([
		'view LINES LINE ',
		items,
		undefined,
		orders,
	]);
});
