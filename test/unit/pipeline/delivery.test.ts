import { Delivery } from '../../../core/pipeline/delivery';
import { Outage } from '../../../core/pipeline/outage';
import { generationOf, isPosition, phaseOf, position } from '../../../core/pipeline/position';
import { Failure } from '../../../core/errors';
import * as waiting from '../../../core/retry';
import { until } from '../../fixtures/until';

jest.mock('../../../core/retry', () => ({
	...jest.requireActual('../../../core/retry'),
	pause: jest.fn(async () => undefined),
}));
beforeEach(() => jest.clearAllMocks());

const SUCCESS = { status: 'success' };
const FAILED = { status: 'failed', reason: 'no' };

/** Delivers pages of ids to a workflow whose runs end as `outcome(ids, attempt)` says. */
function scene(pages, outcome = () => SUCCESS, options = {}) {
	const trace = [];
	const runs = [];
	const idsOf = (events) => events.map(({ id }) => id);
	const workflow = {
		async run(events) {
			runs.push(events);
			trace.push(`run ${idsOf(events)}`);
			return await outcome(idsOf(events), runs.length);
		},
		handOff: (events) => runs.push(events),
		reportFailure: (_error, events) => trace.push(`skip ${idsOf(events)}`),
		log() {},
	};
	async function* feed(generation) {
		for (const ids of pages) {
			if (ids instanceof Error) throw ids;
			yield {
				events: ids.map((id) => ({ id, position: position(generation, 'changes') })),
				acknowledge: async () => trace.push(`ack ${ids}`),
			};
		}
		trace.push('all read');
	}
	const stop = new AbortController();
	const settings = { runPerChange: false, skipAfterFailures: 0, waitForRuns: true, ...options };
	const delivery = new Delivery(workflow, settings);
	const again = (generation) => delivery.deliver(feed(generation), new AbortController().signal);
	return { trace, runs, stop, again, done: delivery.deliver(feed(1), stop.signal) };
}
const steps = ({ trace }) => trace.filter((step) => step !== 'all read');

test('acknowledges each page after its run, and an empty one without a run', async () => {
	const played = scene([[1, 2], [], [3]]);
	await played.done;
	expect(steps(played)).toEqual(['run 1,2', 'ack 1,2', 'ack ', 'run 3', 'ack 3']);
});

test('reads ahead during a run, and stops without waiting for it or acknowledging it', async () => {
	const played = scene([[1]], () => new Promise(() => {}));
	await until(() => played.trace.includes('all read'));
	played.stop.abort();
	await played.done;
	expect(steps(played)).toEqual(['run 1']);
});

test('an interrupted run ends before its page is run again, but does not hold up a reset', async () => {
	let finish;
	const slow = new Promise((resolve) => (finish = resolve));
	const run = scene([[1]], (_ids, attempt) => (attempt === 1 ? slow : SUCCESS));
	await until(() => run.runs.length === 1);
	run.stop.abort();
	await run.done;
	const resumed = run.again(1);
	await run.again(2);
	expect(run.runs.map(([event]) => generationOf(event.position))).toEqual([1, 2]);
	finish(SUCCESS);
	await resumed;
	expect(run.runs).toHaveLength(3);
});

test('repeats a failed page after 1 s, growing to 15 minutes', async () => {
	const played = scene([[1], [2]], (_ids, attempt) => (attempt <= 12 ? FAILED : SUCCESS));
	await played.done;
	expect(waiting.pause.mock.calls.map(([ms]) => ms / 1000)).toEqual([
		1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900,
	]);
	expect(steps(played)).toEqual([...Array(13).fill('run 1'), 'ack 1', 'run 2', 'ack 2']);
});

test('halves a failing page and skips only the failing change', async () => {
	const played = scene([[1, 2, 3, 4, 5]], (ids) => (ids.includes(3) ? FAILED : SUCCESS), {
		skipAfterFailures: 2,
	});
	await played.done;
	expect(steps(played).join('; ')).toBe(
		'run 1,2,3,4,5; run 1,2,3,4,5; run 1,2,3; run 1,2; run 3; run 3; skip 3; run 4,5; ack 1,2,3,4,5',
	);
});

test('one run per change repeats only the change that failed', async () => {
	const played = scene([[1, 2]], (_ids, attempt) => (attempt === 2 ? FAILED : SUCCESS), {
		runPerChange: true,
	});
	await played.done;
	expect(steps(played)).toEqual(['run 1', 'run 2', 'run 2', 'ack 1,2']);
});

test('marks events unordered after a parked run, and when not waiting', async () => {
	const parked = scene([[1], [2], [3]], ([id]) => (id === 2 ? { status: 'waiting' } : SUCCESS));
	const hasty = scene([[1]], () => FAILED, { waitForRuns: false });
	await Promise.all([parked.done, hasty.done]);
	expect(parked.runs.flat().map(({ unordered }) => unordered)).toEqual([
		undefined,
		undefined,
		true,
	]);
	expect(hasty.runs.flat()).toMatchObject([{ id: 1, unordered: true }]);
	expect(steps(hasty)).toEqual(['ack 1']);
});

test('finishes the page in hand before it throws a failed read', async () => {
	const played = scene([[1], new Failure('connection lost')]);
	await expect(played.done).rejects.toThrow('connection lost');
	expect(played.trace).toEqual(['run 1', 'ack 1']);
});

test('an outage is reported once, and the next one again', () => {
	const reportFailure = jest.fn();
	const outage = new Outage({ reportFailure, log() {} });
	outage.failed('first');
	outage.failed('still');
	outage.healed();
	outage.failed('second');
	expect(reportFailure.mock.calls).toEqual([['first'], ['second']]);
});

test('positions sort as text in the order of their events', () => {
	const ordered = [
		position(9, 'changes', 9, 10),
		position(9, 'changes', 10, 2n ** 63n - 1n),
		position(10, 'copyStart'),
		position(10, 'snapshot', 1),
		position(10, 'copyEnd'),
		position(10, 'changes', 1, 1),
	];
	expect(ordered.toReversed().sort()).toEqual(ordered);
	expect([...ordered, '10.1', 7].filter(isPosition)).toEqual(ordered);
	expect([generationOf(ordered[4]), phaseOf(ordered[4])]).toEqual([10, 'copyEnd']);
});
