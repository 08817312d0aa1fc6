/** Delivery of one backlog of orders by rows, in whole transactions and as documents. */
import { activate } from '../fixtures/engine';
import { createPostgres, type Hana, openHana } from '../fixtures/hana';
import { until } from '../fixtures/until';
import { addOrders, createOrders, triggerOn } from './cdc/orders';
import { type Figure, milliseconds, peakMegabytes, sideBySide } from './measure';

const ORDERS = Number(process.env.BENCH_ORDERS ?? 4000);
const ITEMS = 4;
const ROUNDS = 7;
const PATIENCE_MS = 900_000;
const MODES = ['rows', 'transactions', 'documents'] as const;

const tableSettings = {
	values: [{ table: 'ITEMS', parent: 'ORDERS', linkColumns: 'QUANTITY = ID' }],
};

/** A transaction for each order. */
async function addBacklog(hana: Hana) {
	const writer = await hana.connect();
	for (let id = 0; id < ORDERS; id++) {
		await writer.begin();
		await writer.sql('INSERT INTO ORDERS SELECT * FROM ALL_ORDERS WHERE ID = ?', [id]);
		await writer.sql('INSERT INTO ITEMS SELECT * FROM ALL_ITEMS WHERE ID BETWEEN ? AND ?', [
			id * ITEMS,
			id * ITEMS + ITEMS - 1,
		]);
		await writer.commit();
	}
}

/** Subscribes now, and gives what delivers the backlog that there is by the time it is called. */
async function subscribe(hana: Hana, deliver: string, checkpointKey: string, then = []) {
	const trigger = {
		...triggerOn(hana, ['ORDERS', 'ITEMS'], { deliver, tableSettings, options: { checkpointKey } }),
		credentials: { sapHanaApi: hana.credential },
		keep: false,
	};
	await (await activate(trigger)).close();
	return async (rows: number, more = {}) => {
		let delivered = 0;
		const onRun = (events) => {
			for (const { changes } of events) delivered += changes?.length ?? 1;
		};
		const active = await activate({ ...trigger, then, onRun, ...more });
		const spent = await milliseconds(
			async () => await until(() => delivered >= rows, PATIENCE_MS),
		).finally(active.close);
		return (rows / spent) * 1000;
	};
}

async function rates(hana: Hana): Promise<Figure[]> {
	const turns = { rows: [], transactions: [], documents: [] };
	for (const mode of MODES) {
		for (let round = 0; round <= ROUNDS; round++)
			turns[mode].push(await subscribe(hana, mode, `${mode} ${round}`));
	}
	await addBacklog(hana);
	const contenders = MODES.map((mode) => [mode, () => turns[mode].pop()(ORDERS * (1 + ITEMS))]);
	const rate = await sideBySide(Object.fromEntries(contenders), ROUNDS);
	return MODES.slice(1).map((mode) => ({
		name: `Delivering ${mode}, against delivering rows`,
		value: rate[mode] / rate.rows,
		unit: 'times',
		atLeast: 0.7,
		detail: `${Math.round(rate[mode])} against ${Math.round(rate.rows)} changes/s: ${ORDERS} transactions of an order and ${ITEMS} items`,
	}));
}

async function massInsert(hana: Hana): Promise<Figure> {
	const [count, postgres] = [25 * ORDERS, await createPostgres()];
	const replicate = {
		type: 'sapHanaReplicate',
		credentials: { sapHanaPostgresTargetApi: postgres.credential },
	};
	const deliver = await subscribe(hana, 'transactions', 'mass', [replicate]);
	await addOrders(hana, 'ORDERS', ORDERS, count);
	const value = await peakMegabytes(async () => await deliver(count), 100).finally(postgres.close);
	return {
		name: `Extra memory while one transaction of ${count} rows goes into Replicate`,
		value,
		unit: 'MB',
		atMost: 256,
	};
}

export default async (): Promise<Figure[]> => {
	const hana = await openHana();
	try {
		for (const table of ['ORDERS', 'ITEMS', 'ALL_ORDERS', 'ALL_ITEMS'])
			await createOrders(hana, table);
		await addOrders(hana, 'ALL_ORDERS', 0, ORDERS);
		await addOrders(hana, 'ALL_ITEMS', 0, ORDERS * ITEMS);
		await hana.sql(`UPDATE ALL_ITEMS SET QUANTITY = FLOOR(ID / ${ITEMS})`);
		await hana.sql('CREATE INDEX ITEMS_OF_ORDER ON ITEMS (QUANTITY)');
		return [...(await rates(hana)), await massInsert(hana)];
	} finally {
		await hana.close();
	}
};
