import example from '../../../examples/mirror-orders-to-postgres.json';
import { activate } from '../../fixtures/engine';
import { until } from '../../fixtures/until';
import { numbered, ORDERS, useCdc } from '../cdc/harness';
import { entries, TARGETS, useRig } from './rig';

const cdc = useCdc();
const { hana } = cdc;

/** The CDC Trigger with Replicate behind it. */
async function mirror(rig, tables, { replicate, ...trigger } = {}) {
	const then = [rig.node(replicate)];
	const active = await cdc.start(tables, { runMode: 'fullThenChanges', then, ...trigger });
	const copies = () => active.events.filter(({ op }) => op === 'copyEnd').length;
	return Object.assign(active, {
		copied: async (count = 1) => await active.waitFor(() => copies() >= count),
	});
}

const sourceRows = async (table, columns = '*') =>
	(await hana.sql(`SELECT ${columns} FROM ${table} ORDER BY 1`)).map(Object.values);

describe.each(TARGETS)('behind the CDC Trigger, %s', (kind) => {
	const rig = useRig(hana, kind);

	test('gets the edge values of every type, by copy and by change', async () => {
		const columns = [
			['TINYINT', '255', '0'],
			['BIGINT', '-9223372036854775808', '9007199254740993'],
			['DECIMAL(38,38)', `0.${'9'.repeat(38)}`, `-0.${'0'.repeat(37)}1`],
			['DECIMAL', "'1.234567890123456789012345678901234E+40'", "'1E-30'"],
			['SMALLDECIMAL', '1200', '-0.001'],
			['REAL', '3.4e38', '0.1'],
			['DOUBLE', '1.7976931348623157e308', '1e-300'],
			['BOOLEAN', 'TRUE', 'FALSE'],
			['NVARCHAR(6)', "' 😀\\ '", "''"],
			['ALPHANUM(5)', "'007'", "'A07'"],
			['NCLOB', `'${'é'.repeat(3000)}'`, "'NULL'"],
			['VARBINARY(4)', "X'41424344'", "X'00'"],
			['BLOB', "X'5C00FF'", "X'FF'"],
			['DATE', "'0001-01-01'", "'9999-12-31'"],
			['TIME', "'00:00:00'", "'23:59:59'"],
			['SECONDDATE', "'0001-01-01 00:00:00'", "'2026-03-29 02:30:00'"],
			['TIMESTAMP', "'9999-12-31 23:59:59.9999999'", "'1582-10-04 00:00:00.0000001'"],
		];
		const name = await cdc.table(
			`ID INTEGER PRIMARY KEY, ${columns.map(([type], at) => `C${at} ${type}`)}`,
		);
		const insert = async (id, at) =>
			await hana.sql(
				`INSERT INTO ${name} VALUES (${id}, ${columns.map((it) => it[at] ?? 'NULL')})`,
			);
		for (const id of [1, 2, 3]) await insert(id, id);
		const options = { numbersAsText: kind === 'hana', datesAsTimestamps: kind === 'hana' };
		const active = await mirror(rig, name, { options });
		await active.copied();
		for (const id of [4, 5, 6]) await insert(id, id - 3);
		await active.seen('insert 6');
		const report = await rig.apply([{ table: name }], { operation: 'compare' });
		expect(report).toMatchObject({ different: [], equal: true, targetRows: 6 });
		const [first] = await rig.rows(name, 'ID, C1, C2, C8, C11');
		expect(first.map(String)).toEqual(['1', columns[1][1], columns[2][1], ' 😀\\ ', 'ABCD']);
	});

	test('is mended by a partitioned reload that runs beside writes', async () => {
		const name = await cdc.table(ORDERS, numbered(24));
		let next = 0;
		const onRun = async ([{ op }]) => {
			if (op === 'snapshot')
				await hana.sql(`UPDATE ${name} SET ID = -ID WHERE ID = ${(next += 3)}`);
		};
		const active = await mirror(rig, name, {
			settings: { keyRanges: 3 },
			options: { pageSize: 8 },
			onRun,
		});
		await active.copied();
		await cdc.insert(name, 98);
		await active.seen('insert 98');
		await rig.sql(`INSERT INTO ${name} VALUES (99, 'stray', 0)`);
		await rig.sql(`DELETE FROM ${name} WHERE ID = 1`);
		await rig.sql(`UPDATE ${name} SET QTY = -1`);
		await cdc.admin('reset', name, { resetTo: 'reload' });
		await active.copied(2);
		await cdc.insert(name, 100);
		await active.seen('insert 100');
		expect(await rig.rows(name)).toEqual(await sourceRows(name));
		expect(active.runs.flatMap(({ error }) => error?.message ?? [])).toEqual([]);
	});

	test('follows columns that are added with a default, widened, retyped and dropped', async () => {
		const name = await cdc.table(`${ORDERS}, OLD INTEGER`, [[1, 'NEW', 5, 0]]);
		const active = await mirror(rig, name);
		await active.copied();
		for (const change of [
			'ADD (PLANT INTEGER DEFAULT 7)',
			'ALTER (STATUS NVARCHAR(30), QTY NVARCHAR(12))',
			'DROP (OLD)',
		]) {
			await hana.sql(`ALTER TABLE ${name} ${change}`);
		}
		await active.copied(2);
		const written = `INSERT INTO ${name} VALUES (2, 'longer than it could be', 'many', 8)`;
		await until(() =>
			hana.sql(written).then(
				() => true,
				() => false,
			),
		);
		const columns = 'ID, STATUS, QTY, PLANT';
		await active.waitFor(() => active.events.some(({ after }) => after?.PLANT === 8));
		await active.waitFor(() =>
			active.events.some(({ after }) => after?.QTY === '5' && after.PLANT),
		);
		expect(await rig.rows(name, columns)).toEqual(await sourceRows(name, columns));
	});
});

describe('behind the CDC Trigger, into PostgreSQL', () => {
	const rig = useRig(hana, 'postgres');

	test.each([
		['pages of three', { pageSize: 3 }],
		['one run per change', { runPerChange: true }],
	])('follows compound keys that shift and swap, in %s', async (_, options) => {
		const rows = [1, 2, 3].map((n) => [`was ${n}`, '01', n]);
		const name = await cdc.table(
			'V NVARCHAR(9), K NVARCHAR(3), N INTEGER, PRIMARY KEY (K, N)',
			rows,
		);
		const active = await mirror(rig, name, { options });
		await active.copied();
		for (const change of ['N = N + 1', 'N = 6 - N', "K = '1' WHERE N = 3"]) {
			await hana.sql(`UPDATE ${name} SET ${change}`);
		}
		await active.seen('insert 1/3');
		expect(await rig.rows(name)).toEqual(await sourceRows(name));
	});

	test('fills a dropped table again, and then a renamed column', async () => {
		const name = await cdc.table(ORDERS, numbered(3));
		const first = await mirror(rig, name);
		await first.copied();
		await rig.sql(`DROP TABLE ${name}`);
		await cdc.insert(name, 4);
		await first.copied(2);
		expect(await rig.rows(name)).toEqual(await sourceRows(name));
		await first.close();

		const columnRenames = entries({ column: 'STATUS', name: 'state' });
		const second = await mirror(rig, name, { replicate: { options: { columnRenames } } });
		await cdc.insert(name, 5);
		await second.copied();
		expect(await rig.rows(name, 'id, state')).toEqual(await sourceRows(name, 'ID, STATUS'));
	});

	test('a page that is refused under "continue" arrives once the target takes it', async () => {
		const name = await cdc.table(ORDERS, numbered(1));
		const active = await mirror(rig, name, {
			then: [rig.node({}, { onError: 'continueRegularOutput' })],
		});
		await active.copied();
		await rig.sql(`ALTER TABLE ${name} ADD CONSTRAINT small CHECK (id < 2)`);
		const before = active.runs.length;
		await cdc.insert(name, 2);
		await active.waitFor(() => active.runs.length > before);
		await rig.sql(`ALTER TABLE ${name} DROP CONSTRAINT small`);
		await until(async () => (await rig.rows(name)).length === 2);
		expect(await rig.rows(name)).toEqual(await sourceRows(name));
	});

	test('keeps the rows of two source tables in one target table', async () => {
		const tables = [await cdc.table(ORDERS, [[1, 'A', 1]]), await cdc.table(ORDERS, [[2, 'B', 2]])];
		const tableRenames = entries(...tables.map((table) => ({ table, name: 'MERGED' })));
		const active = await mirror(rig, tables, { replicate: { options: { tableRenames } } });
		await active.copied(2);
		await cdc.admin('reset', tables[0], { resetTo: 'reload' });
		await active.copied(3);
		expect(await rig.rows('"MERGED"', 'STATUS')).toEqual([['A'], ['B']]);
	});

	test('repeated copies of a view remove the rows that have left it', async () => {
		const name = await cdc.table(ORDERS, numbered(3));
		await hana.sql(`CREATE VIEW OPEN_ORDERS AS SELECT ID, QTY FROM ${name} WHERE STATUS = 'NEW'`);
		const active = await mirror(rig, 'OPEN_ORDERS', {
			runMode: 'fullEveryRun',
			settings: { keyColumns: 'ID' },
		});
		await active.copied();
		await hana.sql(`UPDATE ${name} SET STATUS = 'DONE' WHERE ID = 2`);
		await active.waitFor(async () => (await rig.rows('open_orders')).length === 2);
		expect(await rig.rows('open_orders')).toEqual(await sourceRows('OPEN_ORDERS'));
	});

	test('the example mirrors ORDERS, and makes up for an outage of the target', async () => {
		await hana.sql('CREATE COLUMN TABLE ORDERS (ID INTEGER PRIMARY KEY, AMOUNT DECIMAL(15,2))');
		await hana.sql('INSERT INTO ORDERS VALUES (?, ?)', [
			[1, '1.50'],
			[2, '2.50'],
		]);
		const { relay, target } = await rig.relay();
		const active = await activate({
			workflow: example,
			credentials: rig.node({}, { target, source: {} }).credentials,
		});
		try {
			await until(() => active.events.some(({ op }) => op === 'copyEnd'));
			relay.refusing = true;
			relay.cutAll();
			await hana.sql('UPDATE ORDERS SET ID = ID + 1');
			await until(() => active.runs.some(({ status }) => status === 'error'));
			relay.refusing = false;
			await until(() => active.events.some(({ key }) => key?.ID === 3));
		} finally {
			await active.close();
		}
		expect(await rig.rows('orders')).toEqual([
			[2, '1.50'],
			[3, '2.50'],
		]);
	});
});
