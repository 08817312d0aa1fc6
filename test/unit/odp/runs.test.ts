import { runNode } from '../../fixtures/engine';
import { metadataOf, ORDER_COLUMNS, SERVICE, SET } from '../../fixtures/odp/metadata';
import { image, order } from '../../fixtures/odp/provider';
import {
	named,
	SOURCE,
	storedCheckpoint,
	storedToken,
	summary,
	useOdp,
} from '../../fixtures/odp/trigger';
import { until } from '../../fixtures/until';

const odp = useOdp();
const ORDER_1 = { ID: '0000000001', PLANT: '1000', AMOUNT: 10.5, DUE: '2026-03-01' };
const has = (trigger, line) => until(() => summary(trigger.events).includes(line));

describe('full copy, then changes', () => {
	test('is the default, and delivers pages of rows between markers, then changes', async () => {
		odp.sap.put(order(1), order(2), order(3));
		const trigger = await odp.subscribed({ options: { pageSize: 2 } });
		odp.sap.put(order(4), order(1, { AMOUNT: '12345678901234567890.12' }));
		odp.sap.remove(2);
		await has(trigger, 'delete 2');

		expect(trigger.runs.map(({ events }) => summary(events))).toEqual([
			['copyStart'],
			['snapshot 1', 'snapshot 2'],
			['snapshot 3'],
			['copyEnd'],
			['insert 4'],
			['update 1', 'delete 2'],
		]);
		expect(trigger.events.at(-2)).toEqual({
			id: expect.any(String),
			op: 'update',
			schema: SERVICE,
			table: SET,
			key: { ID: ORDER_1.ID },
			before: ORDER_1,
			after: { ...ORDER_1, AMOUNT: '12345678901234567890.12' },
			changed: ['AMOUNT'],
			timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
			transactionId: null,
			user: null,
			applicationUser: null,
			source: 'test-instanc/workflow/sapOdpTrigger',
			position: expect.any(String),
			previous: trigger.events.at(-3).position,
			description: expect.any(String),
		});
		const positions = trigger.events.map(({ position }) => position);
		expect(positions).toEqual([...new Set(positions)].sort());
		expect(new Set(trigger.events.map(({ id }) => id)).size).toBe(8);
		expect(trigger.failures).toEqual([]);
	});

	test('applies the filter, columns and key to the load and to deltas, however they are typed', async () => {
		odp.sap.put(order(1, { PLANT: "A&'+" }), order(2));
		const trigger = await odp.subscribed({
			service: named(' zorders_srv '),
			entitySet: named('entityofzorders'),
			keyColumns: ['id', ' plant'],
			options: { filter: "PLANT eq 'A&''+'", columns: ['amount'], numbersAsText: true },
		});
		odp.sap.put(order(3), order(1));
		await has(trigger, 'delete 1');

		expect(summary(trigger.events)).toEqual(['copyStart', 'snapshot 1', 'copyEnd', 'delete 1']);
		const key = { ID: ORDER_1.ID, PLANT: "A&'+" };
		const row = { ...key, AMOUNT: '10.50' };
		expect(trigger.events[1]).toEqual(
			expect.objectContaining({ schema: SERVICE, key, after: row }),
		);
		expect(trigger.events[3].before).toEqual(row);
		expect(odp.sap.deltaReads()[0].query.get('$select')).toBe(
			'ID,PLANT,AMOUNT,ODQ_CHANGEMODE,ODQ_ENTITYCNTR',
		);
	});

	test('cuts a reply that ignores the page size', async () => {
		odp.sap.put(order(1), order(2), order(3));
		odp.sap.intercept = ({ headers }) => void delete headers.prefer;
		const trigger = await odp.subscribed({ options: { pageSize: 2 } });
		expect(trigger.runs.map(({ events }) => events.length)).toEqual([1, 2, 1, 1]);
	});

	test('stops at an additive image and keeps the checkpoint', async () => {
		const trigger = await odp.subscribed();
		const token = storedToken(trigger);
		odp.sap.queue.push(image(order(1, { AMOUNT: '2.00' }), 'U', 0));
		await until(() => trigger.failures.length);
		expect(trigger.failures[0].message).toMatch(/additive images.*has stopped/);
		expect(summary(trigger.events)).toEqual(['copyStart', 'copyEnd']);
		expect(storedToken(trigger)).toBe(token);
	});

	test('stops at two new rows with one key on different pages, and keeps the token', async () => {
		odp.sap.metadata = metadataOf({ key: ['ID', 'PLANT'] });
		const parameters = { keyColumns: ['ID'], options: { pageSize: 1 } };
		const trigger = await odp.subscribed(parameters);
		const token = storedToken(trigger);
		odp.sap.queue.push(image(order(1), 'C', 1), image(order(1, { PLANT: '2000' }), 'C', 1));
		await until(() => trigger.failures.length || storedToken(trigger) !== token);
		expect(storedToken(trigger)).toBe(token);
		expect(trigger.failures[0].message).toMatch(/several rows with the same ID.*has stopped/);
		expect(summary(trigger.events)).toEqual(['copyStart', 'copyEnd', 'insert 1']);
		expect([trigger.failures[0].message, ...trigger.logs].join()).not.toContain(order(1).ID);
	});

	test('asks for a key that is not the whole row, and warns of signs that it cannot restore', async () => {
		const columns = { ...ORDER_COLUMNS, AMOUNT: 'Type="Edm.Decimal"' };
		odp.sap.metadata = metadataOf({ columns, key: [...Object.keys(columns), 'ODQ_CHANGEMODE'] });
		odp.sap.put(order(1));
		await expect(odp.start()).rejects.toThrow('every column');

		const keyed = await odp.subscribed({ keyColumns: ['ID'] });
		odp.sap.put(order(1, { PLANT: '2000' }));
		await until(() => keyed.logs.some((line) => line.includes('Set Summable Columns')));
	});
});

test('changes only reads the initial load to its end and delivers none of it', async () => {
	odp.sap.put(order(1), order(2), order(3));
	const trigger = await odp.subscribed({ runMode: 'changesOnly', options: { pageSize: 1 } });
	expect(odp.sap.requests.filter(({ query }) => query.has('$skiptoken'))).toHaveLength(2);
	odp.sap.put(order(4));
	await has(trigger, 'insert 4');
	expect(summary(trigger.events)).toEqual(['insert 4']);
});

describe('full copy on every run', () => {
	const partitioned = (options) => ({
		runMode: 'fullEveryRun',
		options: {
			partitions: "PLANT eq '1000'\r\n\n PLANT eq '2000' ",
			pollInterval: 900,
			...options,
		},
	});
	beforeEach(() => {
		odp.sap.put(order(1), order(2, { PLANT: '2000' }), order(3, { PLANT: '3000' }), order(4));
	});

	test('needs no deltas, subscribes to nothing, and raises the generation', async () => {
		odp.sap.metadata = metadataOf({ deltas: false });
		const trigger = await odp.start({ runMode: 'fullEveryRun' });
		await until(() => trigger.events.length >= 12);
		expect(summary(trigger.events.slice(6, 12))).toEqual(summary(trigger.events.slice(0, 6)));
		expect(trigger.events[6].position > trigger.events[5].position).toBe(true);
		expect(odp.sap.initialLoads).toBe(0);
		expect(storedCheckpoint(trigger)).toBeUndefined();
	});

	test('runs partitions and their remainder at the same time, inside the filter', async () => {
		let running = 0;
		const onRun = async ([{ op }]) => {
			if (op !== 'snapshot') return;
			running++;
			await until(() => running === 3);
		};
		const trigger = await odp.start(partitioned({ filter: "ID ne '0000000004'" }), { onRun });
		await has(trigger, 'copyEnd');
		const lines = summary(trigger.events);
		expect([lines[0], ...lines.slice(1, -1).sort(), lines.at(-1)]).toEqual([
			'copyStart',
			'snapshot 1',
			'snapshot 2',
			'snapshot 3',
			'copyEnd',
		]);
		expect(new Set(trigger.events.map(({ id }) => id)).size).toBe(5);
	});

	test('can read one partition at a time, and no remainder', async () => {
		const trigger = await odp.start(partitioned({ concurrency: 1, readRemainder: false }));
		await has(trigger, 'copyEnd');
		const rows = summary(trigger.events).slice(1, -1);
		expect(rows).toEqual(['snapshot 1', 'snapshot 4', 'snapshot 2']);
	});

	test('never ends a copy of which a partition failed', async () => {
		const partitions = "PLANT eq '1000'\nPLANT is odd";
		const trigger = await odp.start(partitioned({ partitions, pollInterval: 0.1 }));
		await odp.polls(3);
		expect(trigger.failures.map(({ message }) => message)).toEqual([
			`${SET} could not be delivered: SAP answered HTTP 400 (BAD_FILTER: Refused)`,
		]);
		expect(summary(trigger.events)).not.toContain('copyEnd');
	});
});

describe('Test step', () => {
	test('shows rows and leaves a live subscription alone', async () => {
		odp.sap.put(...Array.from({ length: 12 }, (_, index) => order(index + 1)));
		const { subscription } = odp.sap.subscribe();
		const trigger = await odp.start({}, { mode: 'manual' });
		await until(() => trigger.events.length);

		expect(trigger.events).toHaveLength(10);
		expect(trigger.events[0]).toMatchObject({ op: 'snapshot', after: ORDER_1 });
		expect(trigger.events[0].position).toMatch(/^0{15}\./);
		expect(odp.sap.requests.some(({ tracked }) => tracked)).toBe(false);
		expect(odp.sap.subscription).toBe(subscription);
		expect(storedCheckpoint(trigger)).toBeUndefined();
	});

	test('says when there are no rows', async () => {
		await expect(odp.start({}, { mode: 'manual' })).rejects.toThrow('has no rows to show');
	});
});

describe('activation', () => {
	test.each([
		[{ service: named('ZOTHER_SRV') }, '/IWFND/MED/170'],
		[{ service: named('../../bc/ping') }, 'is not the name of an OData service'],
		[{ entitySet: named('Orders') }, `${SERVICE} has no entity set "Orders"`],
		[{ keyColumns: ['VBELN'] }, `Key Columns: ${SET} has no column "VBELN"`],
		[{ options: { summableColumns: ['PLANT'] } }, 'PLANT does not hold numbers'],
		[{ options: { pageSize: 0 } }, 'Page Size must be a whole number from 1 to 100000'],
	])('refuses %j before subscribing', async (parameters, message) => {
		await expect(odp.start(parameters)).rejects.toThrow(message);
		expect(odp.sap.initialLoads).toBe(0);
	});

	test('refuses to follow a set that has no deltas', async () => {
		odp.sap.metadata = metadataOf({ deltas: false });
		await expect(odp.start()).rejects.toThrow(`${SET} does not deliver changes`);
	});

	test('tries a wrong password once', async () => {
		const credentials = { sapOdpApi: { ...odp.sap.credential, password: '' } };
		await expect(odp.start({}, { credentials })).rejects.toThrow('HTTP 401');
		expect(odp.sap.requests).toHaveLength(1);
	});
});

describe('SAP ODP Admin', () => {
	const admin = async (parameters, more?) =>
		await runNode({
			type: 'sapOdpAdmin',
			parameters: { ...SOURCE, ...parameters },
			credentials: { sapOdpApi: odp.sap.credential },
			...more,
		});

	test('shows a subscription and ends it', async () => {
		const { token } = odp.sap.subscribe();
		expect((await admin({})).items).toEqual([
			{
				service: SERVICE,
				entitySet: SET,
				deliversChanges: true,
				subscribed: true,
				latestToken: token,
				tokens: [{ token, initialLoad: true, createdAt: '2026-03-01T12:00:00.000Z' }],
			},
		]);
		const { items } = await admin({ operation: 'unsubscribe' }, { items: [{}, {}] });
		expect(items.map(({ ended }) => ended)).toEqual([true, false]);
		expect((await admin({})).items).toMatchObject([{ subscribed: false, latestToken: null }]);
	});

	test('resets an active trigger', async () => {
		odp.sap.put(order(1));
		const trigger = await odp.subscribed();
		await admin({ operation: 'unsubscribe' });
		await until(() => trigger.events.length === 6);
		expect(summary(trigger.events.slice(3))).toEqual(['copyStart', 'snapshot 1', 'copyEnd']);
	});

	test('sends a failed item to the error output', async () => {
		const { items, errorOutput } = await admin(
			{ entitySet: named('={{ $json.set }}') },
			{ items: [{ set: 'Orders' }, { set: SET }], onError: 'continueErrorOutput' },
		);
		expect(items).toMatchObject([{ entitySet: SET }]);
		expect(errorOutput).toMatchObject([
			{ json: { error: expect.stringContaining('no entity set') }, pairedItem: { item: 0 } },
		]);
	});
});
