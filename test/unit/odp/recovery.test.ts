import { generationOf } from '../../../core/pipeline/position';
import { SET } from '../../fixtures/odp/metadata';
import { order } from '../../fixtures/odp/provider';
import { OPEN_FAILED, sapError } from '../../fixtures/odp/server';
import { storedCheckpoint, storedToken, summary, useOdp } from '../../fixtures/odp/trigger';
import { until } from '../../fixtures/until';

// The waits between attempts are cut to a hundredth. connection.test.ts checks their lengths.
const mockWaits = [];
jest.mock('node:timers/promises', () => {
	const real = jest.requireActual('node:timers/promises');
	function setTimeout(ms, ...rest) {
		mockWaits.push(ms);
		return real.setTimeout(ms >= 1000 ? ms / 100 : ms, ...rest);
	}
	return { ...real, setTimeout };
});

const odp = useOdp();
const has = (trigger, line) => until(() => summary(trigger.events).includes(line));
const messages = (trigger) => trigger.failures.map(({ message }) => message);
const PAGES_OF_ONE = { options: { pageSize: 1 } };

/** Never ends the run that holds this event, like an n8n that is killed during it. */
function hangAt(line) {
	const hang = {
		reached: false,
		async onRun(events) {
			if (!summary(events).includes(line)) return;
			hang.reached = true;
			await new Promise(() => undefined);
		},
	};
	return hang;
}

async function restart(trigger, parameters?) {
	await trigger.close();
	return await odp.start(parameters, { staticData: trigger.staticData });
}

describe('the checkpoint', () => {
	test('is stored after a delta, so a restart neither loads nor repeats', async () => {
		const first = await odp.subscribed();
		const token = storedToken(first);
		odp.sap.put(order(1));
		await until(() => storedToken(first) !== token);
		const second = await restart(first);
		odp.sap.put(order(2));
		await has(second, 'insert 2');
		expect(summary(second.events)).toEqual(['insert 2']);
	});

	test('waits for a failing run, which gets the same page again', async () => {
		let failing = true;
		const onRun = ([{ op }]) => expect(failing && op).not.toBe('insert');
		const trigger = await odp.subscribed({}, { onRun });
		const token = storedToken(trigger);
		odp.sap.put(order(1));
		await until(() => trigger.runs.length >= 4);
		expect(storedToken(trigger)).toBe(token);
		expect(trigger.runs[3].events).toEqual(trigger.runs[2].events);
		failing = false;
		await until(() => storedToken(trigger) !== token);
	});

	test('repeats a delta after a crash, with the same ids and later positions', async () => {
		const hang = hangAt('insert 3');
		const first = await odp.subscribed(PAGES_OF_ONE, { onRun: hang.onRun });
		odp.sap.put(order(1), order(2), order(3));
		await until(() => hang.reached);
		odp.sap.put(order(4));
		const second = await restart(first, { options: { pageSize: 3 } });
		await has(second, 'insert 4');

		expect(summary(second.events)).toEqual(['insert 1', 'insert 2', 'insert 3', 'insert 4']);
		const ids = (events) => events.map(({ id }) => id);
		expect(ids(second.events.slice(0, 2))).toEqual(ids(first.events.slice(2)));
		expect(second.events[0].position > first.events.at(-1).position).toBe(true);
	});

	test('catches up from an old token without waiting for further polls', async () => {
		odp.sap.repeatGrows = false;
		const first = await odp.subscribed();
		const old = structuredClone(first.staticData);
		odp.sap.put(order(1));
		await has(first, 'insert 1');
		await first.close();
		odp.sap.put(order(2));
		const second = await odp.start({ options: { pollInterval: 604_800 } }, { staticData: old });
		await has(second, 'insert 2');
		expect(summary(second.events)).toEqual(['insert 1', 'insert 2']);
	});

	test('starts an interrupted initial load over, as a new generation', async () => {
		odp.sap.put(order(1), order(2));
		const hang = hangAt('copyEnd');
		const first = await odp.start({}, { onRun: hang.onRun });
		await until(() => hang.reached);
		const second = await restart(first);
		await has(second, 'copyEnd');
		expect(summary(second.events)).toEqual(['copyStart', 'snapshot 1', 'snapshot 2', 'copyEnd']);
		expect(second.events[0].position > first.events.at(-1).position).toBe(true);
	});

	test.each([
		['static data is lost', undefined],
		['the Checkpoint Key changes', { options: { checkpointKey: '__proto__' } }],
		['the filter changes', { options: { filter: "PLANT eq '1000'" } }],
	])('gives a later generation of the same source when %s', async (_, parameters) => {
		const first = await odp.subscribed();
		if (!parameters) first.staticData = undefined;
		const second = await restart(first, parameters);
		await has(second, 'copyEnd');
		const [before, after] = [first, second].map(({ events }) => events[0]);
		expect(generationOf(after.position)).toBeGreaterThan(generationOf(before.position));
		expect(after.source).toBe(before.source);
	});

	test.each([
		['Full Copy on Every Run', { runMode: 'fullEveryRun', options: { pollInterval: 900 } }],
		['another Checkpoint Key', { options: { checkpointKey: 'other' } }],
	])('is not taken up again after a copy under %s', async (_, detour) => {
		const parameters = { options: { checkpointKey: 'orders', onSubscriptionLost: 'stop' } };
		const second = await restart(await odp.subscribed(parameters), detour);
		await has(second, 'copyEnd');
		const third = await restart(second, parameters);
		odp.sap.put(order(1));
		await until(() => third.events.length + third.failures.length);
		expect(third.failures).toEqual([]);
		expect(third.events[0].position > second.events.at(-1).position).toBe(true);
	});

	test('keeps positions rising when the clock was set back', async () => {
		const first = await odp.subscribed();
		await first.close();
		const future = Date.now() + 1e9;
		Object.assign(storedCheckpoint(first), { generation: future });
		storedCheckpoint(first).cursor.reading = future;
		odp.sap.put(order(1));
		const second = await restart(first);
		await has(second, 'insert 1');
		expect(Number(second.events[0].position.split('.')[2])).toBe(future + 1);
		odp.sap.expire();
		await has(second, 'copyStart');
		expect(generationOf(second.events[1].position)).toBe(future + 1);
	});

	test('brings the copy that changes only had discarded', async () => {
		odp.sap.put(order(1));
		await has(await restart(await odp.subscribed({ runMode: 'changesOnly' })), 'snapshot 1');
		expect(odp.sap.initialLoads).toBe(2);
	});

	test.each([
		[{ version: 3 }, 'The checkpoint has format 3'],
		[{ generation: 'x' }, 'is damaged'],
	])('is refused with %j', async (change, message) => {
		const first = await odp.subscribed();
		Object.assign(storedCheckpoint(first), change);
		await expect(restart(first)).rejects.toThrow(message);
	});

	test('is not stored for each empty delta', async () => {
		odp.sap.tokenWhenEmpty = true;
		const trigger = await odp.subscribed();
		const { staticData } = trigger;
		await odp.polls(3);
		expect(trigger.staticData).toBe(staticData);
		const [one, other] = odp.sap.deltaReads().map(({ query }) => query.get('!deltatoken'));
		expect(other).not.toBe(one);
	});
});

describe('without a delta link', () => {
	beforeEach(() => {
		odp.sap.omitDeltaLink = true;
	});

	test('takes tokens from DeltaLinksOf, after loads and deltas of several pages', async () => {
		odp.sap.put(order(1), order(2));
		const trigger = await odp.subscribed(PAGES_OF_ONE);
		odp.sap.put(order(3), order(4));
		await has(trigger, 'insert 4');
		await odp.polls(3);
		expect(summary(trigger.events).slice(4)).toEqual(['insert 3', 'insert 4']);
		expect(odp.sap.initialLoads).toBe(1);
	});

	test.each([true, false])('skips nothing from an old token (repeat grows: %s)', async (grows) => {
		odp.sap.repeatGrows = grows;
		const first = await odp.subscribed();
		const old = structuredClone(first.staticData);
		for (const id of [1, 2]) {
			odp.sap.put(order(id));
			await has(first, `insert ${id}`);
		}
		await first.close();
		odp.sap.put(order(3));
		const second = await odp.start({}, { staticData: old });
		await has(second, 'insert 3');
		await odp.polls(3);
		expect(summary(second.events)).toEqual(['insert 1', 'insert 2', 'insert 3']);
	});

	test('says so, and keeps its token, while a delta with rows gets none', async () => {
		const trigger = await odp.subscribed();
		const results = [{ DeltaToken: storedToken(trigger), IsInitialLoad: true }];
		odp.sap.intercept = ({ member }) =>
			member.startsWith('DeltaLinksOf') ? { body: { d: { results } } } : undefined;
		odp.sap.put(order(1));
		await until(() => summary(trigger.events).filter((line) => line === 'insert 1').length > 1);
		expect(messages(trigger)).toEqual([expect.stringContaining('no new delta token')]);
	});

	test("stops after one load if the list holds only an earlier subscription's token", async () => {
		const results = [{ DeltaToken: 'D1_1', IsInitialLoad: true }];
		odp.sap.intercept = ({ member }) =>
			member.startsWith('DeltaLinksOf') ? { body: { d: { results } } } : undefined;
		const trigger = await odp.start();
		await until(() => trigger.failures.length);
		expect(messages(trigger)).toEqual([expect.stringMatching(/no delta token.*has stopped/)]);
		expect(odp.sap.initialLoads).toBe(1);
	});
});

describe('a lost subscription', () => {
	const losses = [
		['has expired', () => odp.sap.expire()],
		['was taken over', () => odp.sap.subscribe()],
		['was ended in SAP', () => (odp.sap.subscription = undefined)],
	];

	test.each(losses)('that %s is reported and reloaded', async (reason, lose) => {
		const trigger = await odp.subscribed();
		odp.sap.put(order(1));
		lose();
		await has(trigger, 'snapshot 1');
		odp.sap.put(order(2));
		await has(trigger, 'insert 2');
		expect(messages(trigger)).toEqual([expect.stringContaining(`${SET} ${reason}`)]);
	});

	test.each(losses)('that %s stops the trigger by policy, restart or not', async (reason, lose) => {
		const parameters = { options: { onSubscriptionLost: 'stop' } };
		const first = await odp.subscribed(parameters);
		lose();
		const loads = odp.sap.initialLoads;
		await until(() => first.failures.length);
		const second = await restart(first, parameters);
		await until(() => second.failures.length);
		expect(messages(second)).toEqual([expect.stringMatching(`${reason}.*is stopped`)]);
		expect(odp.sap.initialLoads).toBe(loads);
	});

	test('is reported as a gap when only changes are read', async () => {
		const trigger = await odp.subscribed({ runMode: 'changesOnly' });
		odp.sap.expire();
		await until(() => odp.sap.initialLoads === 2);
		expect(messages(trigger)).toEqual([expect.stringMatching(/^Gap.*has expired/)]);
	});

	test('is not assumed from a refusal while SAP lists the token', async () => {
		const trigger = await odp.subscribed();
		odp.sap.intercept = ({ member }) => (member === SET ? OPEN_FAILED : undefined);
		odp.sap.put(order(1));
		await odp.polls(4);
		odp.sap.intercept = undefined;
		await has(trigger, 'insert 1');
		expect(messages(trigger)).toEqual([expect.stringContaining('RSODP_ODATA/013')]);
		expect(odp.sap.initialLoads).toBe(1);
	});

	test('is not fought over for ever, even with good deltas in between', async () => {
		const trigger = await odp.subscribed();
		for (const id of [1, 2, 3]) {
			await until(() => summary(trigger.events).filter((op) => op === 'copyEnd').length === id);
			odp.sap.put(order(id));
			await has(trigger, `insert ${id}`);
			odp.sap.subscribe();
		}
		await until(() => trigger.failures.length === 3);
		expect(messages(trigger)[2]).toMatch(/taken over.*3 initial loads.*has stopped/);
		expect(odp.sap.initialLoads).toBe(6);
	});
});

describe('a failing server', () => {
	const failFor = (count, matches, reply) => {
		odp.sap.intercept = (request) => (matches(request) && count-- > 0 ? reply : undefined);
	};
	const laterPage = ({ query }) => query.has('$skiptoken');

	test.each([
		['503', { status: 503 }],
		['429', { status: 429 }],
		['a package that is not ready', sapError(400, 'RSODP_ODATA/012')],
		['a cut connection', 'cut'],
	])('costs a load no second start, and one failed execution: %s', async (_, reply) => {
		odp.sap.put(order(1), order(2));
		failFor(12, laterPage, reply);
		const trigger = await odp.subscribed(PAGES_OF_ONE);
		expect(summary(trigger.events)).toEqual(['copyStart', 'snapshot 1', 'snapshot 2', 'copyEnd']);
		expect(trigger.failures).toHaveLength(1);
	});

	test('is waited for at activation, however many loads it turns away', async () => {
		failFor(1, () => true, { status: 503 });
		const trigger = await odp.start();
		failFor(25, ({ member }) => member === SET, { status: 503 });
		await has(trigger, 'copyEnd');
		expect(messages(trigger)).toEqual([`${SET} could not be delivered: SAP answered HTTP 503`]);
	});

	test('is left alone for as long as it asks, from one poll to the next too', async () => {
		await odp.subscribed();
		failFor(5, () => true, { status: 429, headers: { 'Retry-After': '20' } });
		await odp.polls(7);
		expect(mockWaits.filter((ms) => ms === 20_000)).toHaveLength(5);
	});

	test('gets three initial loads that break off, and no more', async () => {
		odp.sap.put(order(1), order(2));
		failFor(Infinity, laterPage, { body: '{"d":{"resu' });
		const trigger = await odp.start(PAGES_OF_ONE);
		await until(() => trigger.failures.length === 2);
		expect(messages(trigger)).toEqual([
			expect.stringContaining('cut short'),
			expect.stringMatching(/did not finish.*has stopped/),
		]);
		expect(odp.sap.initialLoads).toBe(3);
		expect(summary(trigger.events)).not.toContain('copyEnd');
	});

	test('makes a delta that breaks off start again from its token', async () => {
		const trigger = await odp.subscribed(PAGES_OF_ONE);
		// The first such page is taken for an ended session.
		failFor(2, laterPage, { body: '<html><title>Maintenance</title></html>' });
		odp.sap.put(order(1), order(2));
		await has(trigger, 'insert 2');
		expect(summary(trigger.events).slice(2)).toEqual(['insert 1', 'insert 1', 'insert 2']);
		expect(messages(trigger)).toEqual([expect.stringContaining('titled "Maintenance"')]);
	});

	test('does not hold up a deactivation', async () => {
		const trigger = await odp.subscribed();
		let asked = false;
		odp.sap.intercept = () => new Promise(() => (asked = true));
		await until(() => asked);
		await trigger.close();
		await until(async () => (await odp.sap.connections()) === 0);
		expect(trigger.failures).toEqual([]);
	});
});
