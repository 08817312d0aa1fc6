import example from '../../../examples/post-new-orders.json';
import { activate } from '../../fixtures/engine';
import { until } from '../../fixtures/until';
import { brief, never } from '../cdc/harness';
import { createErp } from '../dictionary/erp';
import { useRig } from '../replicate/rig';
import { succeeded, useGroups } from './harness';

const cdc = useGroups();
const { hana, sql, commit } = cdc;
const rig = useRig(hana, 'postgres');

/** Orders, items with an id of their own, and each item's deliveries. */
async function orders({ order = {}, item = {} } = {}) {
	const o = await cdc.table('ID INTEGER PRIMARY KEY, STATUS NVARCHAR(10)');
	const i = await cdc.table('ITEM INTEGER PRIMARY KEY, ORDER_ID BIGINT, NOTE NVARCHAR(900)');
	const d = await cdc.table('ITEM INTEGER, LINE INTEGER, QTY INTEGER, PRIMARY KEY (ITEM, LINE)');
	const settings = [
		{ table: o, ...order },
		{ table: i, parent: o.toLowerCase(), linkColumns: 'order_id = ID', ...item },
		{ table: d, parent: i },
	];
	const start = (more = {}) => cdc.start([o, i, d], { deliver: 'documents', settings, ...more });
	/** An order with an item for each of `items`, and a delivery for each item. */
	const create = (id, items, note = 'a') => [
		`INSERT INTO ${o} VALUES (${id}, 'NEW')`,
		...items.flatMap((one) => [
			`INSERT INTO ${i} VALUES (${one}, ${id}, '${note}')`,
			`INSERT INTO ${d} VALUES (${one}, 1, 5)`,
		]),
	];
	const itemsOf = ({ after }) => after[i].map(({ ITEM }) => ITEM);
	return { o, i, d, start, create, itemsOf };
}

/** Commits a transaction, and gives the items that it brings. */
async function brought(active, count, ...statements) {
	const before = active.events.length;
	await commit(...statements);
	await active.waitFor(() => active.events.length >= before + count);
	return active.events.slice(before);
}

test('one item per document and transaction, through a document’s whole life', async () => {
	const { o, i, d, start, create, itemsOf } = await orders();
	const active = await start();
	const [first, second] = await brought(active, 2, ...create(1, [12, 11]), ...create(2, []));
	const item = (ITEM) => ({ ITEM, ORDER_ID: 1, NOTE: 'a', [d]: [{ ITEM, LINE: 1, QTY: 5 }] });
	expect(first).toMatchObject({ op: 'insert', table: o, key: { ID: 1 }, before: null });
	expect(first.after).toEqual({ ID: 1, STATUS: 'NEW', [i]: [item(11), item(12)] });
	expect(brief(first.changes)).toEqual([
		'insert 1',
		'insert 12',
		'insert 11',
		'insert 12/1',
		'insert 11/1',
	]);
	expect(second.after).toEqual({ ID: 2, STATUS: 'NEW', [i]: [] });

	const [deep] = await brought(active, 1, `UPDATE ${d} SET QTY = 6 WHERE ITEM = 12`);
	expect(deep).toMatchObject({
		op: 'update',
		key: { ID: 1 },
		changes: [{ table: d, changed: ['QTY'] }],
	});
	expect(deep.after[i][1][d][0].QTY).toBe(6);

	const moved = await brought(active, 2, `UPDATE ${i} SET ORDER_ID = 2 WHERE ITEM = 12`);
	expect([brief(moved), moved.map(itemsOf)]).toEqual([
		['update 1', 'update 2'],
		[[11], [12]],
	]);

	const [gone] = await brought(
		active,
		1,
		`DELETE FROM ${d} WHERE ITEM = 12`,
		`DELETE FROM ${i} WHERE ITEM = 12`,
		`DELETE FROM ${o} WHERE ID = 2`,
	);
	expect(gone).toMatchObject({ op: 'delete', key: { ID: 2 }, after: null });
	expect(brief(gone.changes)).toEqual(['delete 2', 'delete 12', 'delete 12/1']);

	await sql(`INSERT INTO ${i} VALUES (99, 7, 'orphan')`);
	expect(brief(await brought(active, 2, `UPDATE ${o} SET ID = 3`))).toEqual([
		'delete 1',
		'insert 3',
	]);
	const positions = active.events.map(({ position }) => position);
	expect(positions).toEqual([...new Set(positions)].sort());
	expect(new Set(active.events.map(({ id }) => id)).size).toBe(8);
});

test('a backlog shows documents as they are, or as created if they are gone, in a few statements', async () => {
	const { o, i, start, create, itemsOf } = await orders();
	await (await start()).close();
	await commit(...create(1, [12, 11]));
	await sql(`UPDATE ${o} SET STATUS = 'LOST'`);
	await sql(`DELETE FROM ${o}`);
	for (let id = 2; id <= 20; id++) await commit(...create(id, [100 + id]));
	await sql(`UPDATE ${o} SET STATUS = 'PAID' WHERE ID = 2`);
	const relay = await cdc.relay();
	const active = await start({ credential: relay.credential });
	expect((await active.seen('update 2')).slice(0, 3)).toEqual(['insert 1', 'delete 1', 'insert 2']);
	expect(itemsOf(active.events[0])).toEqual([11, 12]);
	expect(active.events[2].after.STATUS).toBe('PAID');
	const reads = relay.requests.filter((one) =>
		one.sql?.includes(`"NOTE" FROM "${hana.schema}"."${i}" WHERE`),
	);
	// One prepares the statement.
	expect(reads.length).toBeGreaterThan(0);
	expect(reads.length).toBeLessThanOrEqual(2 * active.runs.length);
});

test.each([
	['is deleted', (i) => `DELETE FROM ${i} WHERE ITEM = 11`],
	['gets another key', (i) => `UPDATE ${i} SET ITEM = 13 WHERE ITEM = 11`],
])('a change stays in its document when the row above it %s later', async (_, removal) => {
	const { o, i, d, start, create } = await orders();
	await commit(...create(1, [11, 12]));
	await (await start()).close();
	await sql(`UPDATE ${d} SET QTY = 6 WHERE ITEM = 11`);
	for (const id of [2, 3, 4]) await commit(...create(id, []));
	await sql(removal(i));
	await sql(`UPDATE ${d} SET QTY = 7 WHERE ITEM = 11`);
	await sql(`DELETE FROM ${o} WHERE ID = 4`);
	const active = await start({ options: { pageSize: 1 } });
	expect(await active.seen('delete 4')).toEqual([
		...['update 1', 'insert 2', 'insert 3', 'insert 4'],
		...['update 1', 'delete 4'],
	]);
	expect(active.events[0].changes).toMatchObject([{ table: d, after: { ITEM: 11, QTY: 6 } }]);
});

test('a document never mixes the halves of a transaction', async () => {
	const { o, i, start, create } = await orders();
	const active = await start();
	await commit(...create(1, [11], 'NEW'));
	for (let turn = 0; turn < 30; turn++)
		await commit(`UPDATE ${o} SET STATUS = '${turn}'`, `UPDATE ${i} SET NOTE = '${turn}'`);
	await active.waitFor(() => active.events.length === 31);
	for (const { after } of active.events) expect(after[i][0].NOTE).toBe(after.STATUS);
});

test('a full copy gives whole documents, with filters and Output Columns', async () => {
	const { o, i, d, start, create, itemsOf } = await orders({
		order: { filter: 'ID <> 2', keyRanges: 2 },
		item: { filter: 'ITEM <> 12', columns: ['ITEM'] },
	});
	for (const id of [1, 2, 3, 4]) await commit(...create(id, [10 * id + 1, 10 * id + 2]));
	const active = await start({
		runMode: 'fullThenChanges',
		options: { pageSize: 1, operations: ['update'] },
	});
	expect((await active.seen('copyEnd')).sort()).toEqual([
		'copyEnd',
		'copyStart',
		'snapshot 1',
		'snapshot 3',
		'snapshot 4',
	]);
	const first = active.events.find(({ key }) => key?.ID === 1);
	expect(first.after[i]).toEqual([{ ITEM: 11, ORDER_ID: 1, [d]: [{ ITEM: 11, LINE: 1, QTY: 5 }] }]);
	await commit(...create(5, []), `DELETE FROM ${i} WHERE ITEM = 21`);
	const [update] = await brought(active, 1, `DELETE FROM ${i} WHERE ITEM = 31`);
	expect([brief([update]), itemsOf(update)]).toEqual([['update 3'], [32]]);

	await cdc.admin('reset', d, { resetTo: 'reload' });
	await active.seen('snapshot 5');
	expect(new Set(active.events.map(({ table }) => table))).toEqual(new Set([o]));
	expect(await rig.refuse([first])).toMatch(/is a document.* rows or transactions/);
});

test('large documents are spread over runs, and one past the limit waits with an error', async () => {
	const { o, start, create } = await orders();
	for (const id of [1, 2, 3, 4])
		await commit(...create(id, [10 * id, 10 * id + 1], 'x'.repeat(900)));
	await commit(...create(5, [50, 51, 52, 53, 54, 55], 'x'.repeat(900)));
	await (await start()).close();
	await sql(`UPDATE ${o} SET STATUS = 'PAID' WHERE ID < 4`);
	await sql(`UPDATE ${o} SET STATUS = 'PAID' WHERE ID = 4`);
	const active = await start({ options: { pageMegabytes: 0.004 } });
	await active.seen('update 4');
	const parts = succeeded(active).map((events) =>
		events.map(({ transactionPart }) => transactionPart),
	);
	expect(parts).toEqual([['first', 'first'], ['last'], [undefined]]);
	await sql(`UPDATE ${o} SET STATUS = 'PAID' WHERE ID = 5`);
	expect(await active.failure()).toMatchObject({
		message: expect.stringMatching(
			/A document of \S+ is larger than the Page Size Limit of 0.004 MB/,
		),
		description: expect.stringContaining('["5"]'),
	});
	await active.close();
	expect(await (await start()).seen('update 5')).toEqual(['update 5']);
});

describe('a transaction in several runs', () => {
	const wide = 'x'.repeat(900);
	const marks = (active) =>
		succeeded(active).map((events) => `${brief(events)} ${events[0].transactionPart ?? 'whole'}`);

	/** Orders of which only one fits a run, in tables that are already followed. */
	async function largeOrders(count) {
		const all = await orders();
		for (let id = 1; id <= count; id++)
			await commit(...all.create(id, [10 * id, 10 * id + 1, 10 * id + 2], wide));
		await (await all.start()).close();
		return all;
	}

	/** Leaves the run with that number unfinished. */
	async function interrupt(start, options, number) {
		let [runs, unfinished] = [0, undefined];
		const onRun = (events) => ++runs === number && ((unfinished = events), never);
		const active = await start({ options, onRun });
		await active.waitFor(() => unfinished);
		await active.close();
		return unfinished;
	}

	test('repeats a part with the changes that it had, whatever was read before it', async () => {
		const { o, i, start, create } = await orders();
		const items = Array.from({ length: 60 }, (_, at) => at + 1);
		await commit(...create(1, items));
		await (await start()).close();
		for (const id of [2, 3]) await commit(...create(id, []));
		await sql(`UPDATE ${i} SET NOTE = 'b'`);
		await sql(`DELETE FROM ${o} WHERE ID = 2`);
		const options = { pageSize: 2, pageMegabytes: 0.012 };
		const unfinished = await interrupt(start, options, 2);
		expect(unfinished).toMatchObject([{ op: 'update', transactionPart: 'first' }]);
		const active = await start({ options });
		await active.seen('delete 2');
		expect(active.runs[0].events).toEqual(unfinished);
	});

	test('resumes between its documents', async () => {
		const { o, start } = await largeOrders(4);
		await commit(`INSERT INTO ${o} VALUES (9, 'NEW')`);
		await sql(`UPDATE ${o} SET STATUS = 'PAID' WHERE ID < 9`);
		await sql(`DELETE FROM ${o} WHERE ID = 9`);
		const options = { pageMegabytes: 0.004 };
		const unfinished = await interrupt(start, options, 4);
		const active = await start({ options });
		await active.seen('delete 9');
		expect(marks(active)).toEqual(['update 3 middle', 'update 4 last', 'delete 9 whole']);
		expect(active.runs[0].events).toEqual(unfinished);
	});

	test('loses no change when a higher limit makes its parts longer', async () => {
		const { o, d, start } = await largeOrders(3);
		await commit(`UPDATE ${o} SET STATUS = 'PAID'`, `UPDATE ${d} SET QTY = 6`);
		expect(brief(await interrupt(start, { pageMegabytes: 0.004 }, 2))).toEqual(['update 2']);
		const active = await start();
		await active.seen('update 3');
		expect(marks(active)).toEqual(['update 1,update 2,update 3 whole']);
		expect(active.events.map(({ changes }) => changes.length)).toEqual([4, 4, 4]);
	});

	test('is marked by the runs that there are, when some parts give no item', async () => {
		const { o, i, start } = await orders();
		await (await start()).close();
		const headers = (...ids) => ids.map((id) => `INSERT INTO ${o} VALUES (${id}, 'NEW')`);
		const items = (id, count) =>
			Array.from(
				{ length: count },
				(_, at) => `INSERT INTO ${i} VALUES (${10 * id + at}, ${id}, 'a')`,
			);
		await commit(...headers(1), ...items(1, 6));
		await commit(...headers(2, 3, 4, 5, 6, 7), ...items(2, 7));
		await commit(...headers(8));
		const active = await start({
			options: { pageSize: 2, pageMegabytes: 0.002, operations: ['insert'] },
		});
		await active.seen('insert 8');
		expect(marks(active)).toEqual([
			'insert 1 whole',
			'insert 2,insert 3,insert 4,insert 5 first',
			'insert 6,insert 7 last',
			'insert 8 whole',
		]);
	});
});

test.each([
	[({ i }) => ({ order: { parent: i, linkColumns: 'ID = ITEM' } }), /form a cycle/],
	[({ i }) => ({ item: { parent: i } }), /form a cycle/],
	[() => ({ item: { parent: 'VBAK' } }), /"VBAK", is not among the node's tables/],
	[() => ({ item: { linkColumns: '' } }), /has no column ID that links it/],
	[() => ({ item: { linkColumns: 'ID = ORDER_ID' } }), /"ORDER_ID", which is not in the key/],
	[() => ({ item: { linkColumns: 'NOTE = ID' } }), /NOTE .* cannot hold the INTEGER ID/],
	[() => ({ item: { linkColumns: 'A = B = C' } }), /hold "A = B = C"/],
])(
	'a mistake in the parents is refused before anything is installed (%#)',
	async (mistake, message) => {
		const { o, i, start } = await orders();
		const { order, item } = mistake({ i });
		const settings = [
			{ table: o, ...order },
			{ table: i, parent: o, linkColumns: 'ORDER_ID = ID', ...item },
		];
		await expect(start({ settings })).rejects.toThrow(message);
		expect(await cdc.objects(o)).toEqual([]);
	},
);

test('Execute step shows real documents, or the outline of one', async () => {
	const { i, d, start, create, itemsOf } = await orders();
	const sample = async () => {
		const active = await start({ mode: 'manual' });
		return await active.waitFor(() => active.events[0]);
	};
	expect((await sample()).after[i][0][d]).toEqual([{ ITEM: null, LINE: null, QTY: null }]);
	await commit(...create(1, [11, 12]));
	expect(itemsOf(await sample())).toEqual([11, 12]);
});

test("the example gives a new order of the credential's client, with SAP's values", async () => {
	await createErp(hana);
	const workflow = { ...example, nodes: example.nodes.slice(0, 1), connections: {} };
	const active = await activate({
		workflow,
		credentials: { sapHanaApi: { ...hana.credential, sapClient: '100' } },
	});
	try {
		const create = (client) => [
			`INSERT INTO VBAK VALUES ('${client}', '0000009000', '20260301', '091500', '00000000', '1', 10, 'JPY', 0)`,
			`INSERT INTO VBAP VALUES ('${client}', '0000009000', '000010', 'PUMP-7', 1, 'ST', 10, 'JPY')`,
		];
		await commit(...create('200'));
		await commit(...create('100'));
		await until(() => active.events.length > 0);
		const after = {
			MANDT: '100',
			ERDAT: '2026-03-01',
			NETWR: 1000,
			VBAP: [{ MANDT: '100', NETWR: 1000 }],
		};
		expect(active.events).toMatchObject([{ op: 'insert', after }]);
	} finally {
		await active.close();
	}
});
