import { registerNodeType } from '../../fixtures/engine';
import { metadataOf, ORDER_COLUMNS } from '../../fixtures/odp/metadata';
import { order } from '../../fixtures/odp/provider';
import { storedToken, summary, useOdp } from '../../fixtures/odp/trigger';
import { until } from '../../fixtures/until';
import released from './format1.json';

const odp = useOdp();

// The static data is what commit e1bc34d wrote, after the first and the second initial load.
test.each([
	['fullThenChanges', 1],
	['changesOnly', 2],
])('a checkpoint of format 1 for %s carries on with no load', async (runMode, loads) => {
	while (odp.sap.initialLoads < loads) odp.sap.subscribe();
	odp.sap.put(order(7));
	const staticData = released[runMode];
	const trigger = await odp.start({ runMode }, { staticData });
	const [{ token, generation }] = Object.values(staticData.global);
	await until(() => trigger.events.length > 0);
	await until(() => storedToken(trigger) !== token);
	expect(summary(trigger.events)).toEqual(['insert 7']);
	expect(Number(trigger.events[0].position.split('.')[0])).toBe(generation);
	expect([odp.sap.initialLoads, trigger.failures]).toEqual([loads, []]);
});

test('a node that keeps static data too is refused, unless there is no token to lose', async () => {
	const properties = [{ name: 'jsCode', type: 'string', default: '' }];
	const description = {
		name: 'code',
		version: 1,
		group: [],
		inputs: ['main'],
		outputs: ['main'],
		properties,
	};
	registerNodeType('test.code', { description, execute: async () => [[]] });
	const then = [
		{
			type: 'test.code',
			name: 'Count',
			parameters: { jsCode: "$getWorkflowStaticData('global').n++" },
		},
	];
	await expect(odp.start({}, { then })).rejects.toThrow(/"Count" uses the workflow's static data/);
	expect(odp.sap.initialLoads).toBe(0);
	const copier = await odp.start({ runMode: 'fullEveryRun' }, { then });
	await until(() => summary(copier.events).includes('copyEnd'));
});

test("a trigger that n8n restarts alone does not store an old copy of its neighbour's checkpoint", async () => {
	const subscriber = await odp.subscribed();
	const { staticData } = subscriber;
	const copier = await odp.start({ runMode: 'fullEveryRun' }, { id: 'other', staticData });
	const old = storedToken(subscriber);
	odp.sap.put(order(1));
	await until(() => storedToken(subscriber) !== old);
	await until(() => storedToken(copier) === storedToken(subscriber));
});

test('two rows with one key stop the load before a replica loses one', async () => {
	odp.sap.metadata = metadataOf({ key: Object.keys(ORDER_COLUMNS) });
	odp.sap.put(order(1), order(2));
	const trigger = await odp.start({ keyColumns: ['PLANT'] });
	expect((await until(() => trigger.failures[0])).message).toMatch(
		/several rows with the same PLANT.*has stopped/,
	);
	expect(summary(trigger.events)).toEqual(['copyStart']);
});

test('a refusal while n8n starts is one failed execution, and heals', async () => {
	odp.sap.intercept = () => ({ status: 403 });
	const trigger = await odp.start({}, { activation: 'init' });
	await until(() => trigger.failures.length > 0);
	odp.sap.intercept = undefined;
	await until(() => summary(trigger.events).includes('copyEnd'));
	expect(trigger.failures.map(({ message }) => message)).toEqual([
		expect.stringMatching(/could not start.*403/),
	]);
});
