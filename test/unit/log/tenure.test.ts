import { connectionLost } from '../../../core/driver/error';
import { aborted } from '../../../core/pipeline/signals';
import { holdLease } from '../../../core/sources/log/tenure';
import { standbyReporter } from '../../../core/sources/log/trigger';
import { useFakeClock } from '../../fixtures/clock';
import { never, scene } from '../pipeline/memory';

jest.mock('node:timers/promises', () => jest.requireActual('../../fixtures/clock').onGlobalTimers);
const pass = useFakeClock();

/** A reader whose lease answers as `answer` says at the time. */
function reader(answer, ownsKey = false) {
	const { pipeline, failures, logs } = scene();
	const state = { answer, serving: false, interrupted: 0, failures, logs };
	const ask = async () => await state.answer();
	const tenure = {
		acquire: ask,
		renew: ask,
		async serve(term) {
			state.serving = true;
			await aborted(term);
			state.serving = false;
		},
		standingBy: standbyReporter({ ...pipeline, settings: { subscription: 'key', ownsKey } }),
		interrupt: () => state.interrupted++,
	};
	void holdLease(tenure, pipeline.health, new AbortController().signal);
	return state;
}

test('stands by until the lease is free, and again once it is taken', async () => {
	const state = reader(() => false);
	await pass(600);
	expect(state).toMatchObject({
		serving: false,
		failures: [],
		logs: [expect.stringMatching(/Standing by/)],
	});
	state.answer = () => true;
	await pass(1);
	expect(state.serving).toBe(true);
	await pass(600);
	expect(state).toMatchObject({ serving: true, interrupted: 0 });
	state.answer = () => false;
	await pass(5);
	expect(state.serving).toBe(false);
	expect(state.logs).toHaveLength(2);
});

test.each([
	['hangs', () => never, 0],
	['fails', () => Promise.reject(connectionLost()), 1],
])('stops before the lease runs out when the heartbeat %s', async (_, answer, reports) => {
	const state = reader(() => true);
	await pass(0);
	state.answer = answer;
	await pass(17);
	expect(state.serving).toBe(true);
	await pass(2);
	expect(state).toMatchObject({ serving: false, interrupted: 1 });
	await pass(60);
	expect(state.failures).toHaveLength(reports);
});

test('reports a rival on the default key, but not the lease of its own crashed process', async () => {
	const state = reader(() => false, true);
	await pass(25);
	expect(state.failures).toEqual([]);
	await pass(600);
	expect(state.failures).toEqual([expect.stringMatching(/is taking this workflow's changes/)]);
});
