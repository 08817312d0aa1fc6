import { connectionLost } from '../../../core/driver/error';
import { Failure } from '../../../core/errors';
import { CopyNeeded } from '../../../core/pipeline/copyRequest';
import { generationOf, isPosition, phaseOf, position } from '../../../core/pipeline/position';
import { start } from '../../../core/pipeline/start';
import { memoryStore } from '../../../core/pipeline/store';
import { pause } from '../../../core/retry';
import { useFakeClock } from '../../fixtures/clock';
import { brief, FAILED, memorySource, never, scene, SUCCESS } from './memory';

jest.mock('node:timers/promises', () => jest.requireActual('../../fixtures/clock').onGlobalTimers);
const pass = useFakeClock();

const MIRROR = { runMode: 'fullThenChanges', onGap: 'reload' };
const holds = (events, id) => events.some(({ key }) => key?.ID === id);
const copyNeeded = {
	status: 'failed',
	reason: new CopyNeeded({ schema: 'S', name: 'T' }, 'it is gone').message,
};

/** Subscribes, then logs the ids. */
async function changes(ids, outcome?, settings?, options?) {
	const source = memorySource('T', options);
	const played = scene(outcome, settings);
	const followed = played.follow(source);
	await pass(0);
	source.log.push(...ids);
	await pass(1);
	return Object.assign(played, followed, { source });
}

describe('delivery', () => {
	test('moves the checkpoint after each run, and links each event to the one before', async () => {
		const played = await changes([1, 2, 3], (events) => (holds(events, 3) ? never : SUCCESS));
		expect(played.trace()).toEqual(['1,2', '3']);
		const events = played.runs.flat();
		expect(events.map(({ previous }) => previous)).toEqual([
			null,
			events[0].position,
			events[1].position,
		]);
		await played.stop();
		expect(await played.state()).toMatchObject({
			cursor: 2,
			delivered: { 'S.T': events[1].position },
		});

		const resumed = scene();
		resumed.follow(played.source, played.store);
		await pass(0);
		expect(resumed.runs).toEqual([[{ ...events[2], timestamp: expect.any(String) }]]);
	});

	test('repeats a failed page after 1 s, growing to 15 minutes, and logs no row value', async () => {
		const times = [];
		const played = await changes(
			[1],
			(_, run) => (times.push(Date.now()), run <= 12 ? FAILED : SUCCESS),
		);
		const lastError = 'The run for 1 event(s) of S.T failed at "Target"';
		expect((await played.state()).health).toMatchObject({ failing: true, lastError });
		await pass(3000);
		const waits = times.slice(1).map((time, index) => (time - times[index]) / 1000);
		expect(waits).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900]);
		expect((await played.state()).health).toMatchObject({
			failing: false,
			lastError,
			lastDeliveredAt: expect.any(String),
		});
		expect(played.logs.filter((line) => line.includes('is repeated'))).toHaveLength(12);
		expect(played.logs.join()).not.toMatch(/secret/);
	});

	test('reports once a failure that n8n shows as a success', async () => {
		const played = await changes([1], () => ({ ...FAILED, unreported: true }));
		await pass(10);
		expect(played.runs).toHaveLength(4);
		expect(played.failures).toEqual([expect.stringMatching(/failed at "Target": secret value/)]);
	});

	test('halves a failing page, skips only the failing change, and leaves it out of the chain', async () => {
		const outcome = (events) => (holds(events, 3) ? FAILED : SUCCESS);
		const played = await changes(
			[1, 2, 3, 4, 5],
			outcome,
			{ delivery: { skipAfterFailures: 2 } },
			{ pageSize: 5 },
		);
		await pass(5);
		expect(played.trace().join('; ')).toBe('1,2,3,4,5; 1,2,3,4,5; 1,2,3; 1,2; 3; 3; 4,5');
		expect(played.failures).toEqual([expect.stringMatching(/^Skipped change 3 of S.T/)]);
		expect(played.runs.at(-1)[0].previous).toBe(played.runs[0][1].position);
	});

	test('with a run per change, moves the checkpoint after each and repeats only what failed', async () => {
		const played = await changes([1, 2], (_, run) => (run === 2 ? FAILED : SUCCESS), {
			delivery: { runPerChange: true },
		});
		expect((await played.state()).cursor).toBe(1);
		await pass(1);
		expect(played.trace()).toEqual(['1', '2', '2']);
	});

	test('marks events unordered after a parked run, and when not waiting', async () => {
		const outcome = (events) => (holds(events, 2) ? { status: 'waiting' } : SUCCESS);
		const parked = await changes([1, 2, 3], outcome, {}, { pageSize: 1 });
		expect(parked.runs.flat().map(({ unordered }) => unordered)).toEqual([
			undefined,
			undefined,
			true,
		]);
		const hasty = await changes([1], () => FAILED, { delivery: { waitForRuns: false } });
		expect(hasty.runs.flat()).toMatchObject([{ id: '1', unordered: true }]);
		expect((await hasty.state()).cursor).toBe(1);
	});

	test('lets an interrupted run end before its page is run again, but holds up no reset', async () => {
		let lose, finish;
		const kept = memoryStore();
		const store = { ...kept, load: (_signal, lost) => ((lose = lost ?? lose), kept.load()) };
		const source = memorySource();
		const played = scene((_, run) => (run <= 2 ? new Promise((end) => (finish = end)) : SUCCESS));
		played.follow(source, store);
		await pass(0);
		source.log.push(1);
		await pass(1);
		lose();
		await pass(5);
		expect(played.runs).toHaveLength(1);
		finish(SUCCESS);
		await pass(0);
		expect(played.runs).toHaveLength(2);
		await kept.save({ ...(await kept.load()), generation: Date.now() });
		lose();
		await pass(0);
		expect(played.runs).toHaveLength(3);
	});
});

describe('a failing source', () => {
	test('finishes the page in hand, is reported once, and again after it has worked', async () => {
		const played = await changes([]);
		const error = new Failure('secret value');
		played.source.errors.push({ at: 2, error }, { at: 2, error }, { at: 3, error });
		played.source.log.push(1, 2, 3);
		await pass(1);
		expect(played.trace()).toEqual(['1,2']);
		expect((await played.state()).health.lastError).toBe('S.T could not be delivered');
		await pass(5);
		expect(played.failures).toEqual(['S.T could not be delivered: secret value']);
		played.source.log.push(4);
		await pass(5);
		expect(played.trace()).toEqual(['1,2', '3', '4']);
		expect(played.failures).toHaveLength(2);
		expect(played.logs.join()).not.toMatch(/secret/);
	});

	test('a lost database is one report for all tables', async () => {
		const played = scene();
		const sources = ['A', 'B'].map((name) => memorySource(name));
		for (const source of sources) played.follow(source);
		await pass(0);
		for (const { log, errors } of sources) {
			errors.push({ at: 0, error: connectionLost() });
			log.push(1);
		}
		await pass(5);
		expect(played.failures).toEqual(['The connection to SAP HANA was lost']);
		expect(played.trace()).toEqual(['1', '1']);
	});

	test('fails a publication, but is waited out when n8n starts by itself', async () => {
		let [isUp, isRunning] = [false, false];
		const prepare = async () => {
			if (!isUp) throw connectionLost();
			return () => ((isRunning = true), never);
		};
		const { pipeline, failures } = scene();
		await expect(start(pipeline, { prepare, close() {}, unattended: false })).rejects.toThrow(
			'was lost',
		);
		await start(pipeline, { prepare, close() {}, unattended: true });
		await pass(600);
		isUp = true;
		await pass(60);
		expect({ isRunning, failures }).toEqual({
			isRunning: true,
			failures: ['The connection to SAP HANA was lost'],
		});
	});
});

describe('a copy', () => {
	test('resumes, and each partition is a chain that its end names', async () => {
		const source = memorySource('T', { rows: [1, 2, 3, 4, 5, 6], parts: 2 });
		const first = scene((events) => (holds(events, 5) ? never : SUCCESS), MIRROR);
		const followed = first.follow(source);
		await pass(0);
		await followed.stop();
		source.log.push(7);
		const second = scene(undefined, MIRROR);
		second.follow(source, followed.store);
		await pass(0);
		expect(second.trace()).toEqual(['5', 'copyEnd', '7']);
		const events = new Map(
			[...first.runs, ...second.runs].flat().map((event) => [brief([event]), event]),
		);
		const nameAt = (place) => [...events].find(([, { position }]) => position === place)?.[0];
		const links = [...events].map(([name, { previous }]) => `${nameAt(previous)}>${name}`);
		expect(links.sort()).toEqual([
			'1>3',
			'2>4',
			'3>5',
			'4>6',
			'copyEnd>7',
			'copyStart>1',
			'copyStart>2',
			'copyStart>copyEnd',
			'undefined>copyStart',
		]);
		expect(events.get('copyEnd').partitionEnds.map(nameAt)).toEqual(['5', '6']);
	});

	test('after a gap follows the changes that were waiting, in a later generation', async () => {
		const played = await changes([], undefined, MIRROR, { rows: [1] });
		played.source.log.push(2);
		played.source.news = { gap: 'it was truncated' };
		await pass(1);
		expect(played.trace().slice(3)).toEqual(['2', 'copyStart', '1', 'copyEnd']);
		expect(played.runs[4][0].position > played.runs[3][0].position).toBe(true);
		expect(played.failures).toEqual([expect.stringMatching(/^Gap.*truncated/)]);
	});

	test('is made when a run asks for one', async () => {
		const played = await changes(
			[2],
			(events) => (holds(events, 2) ? copyNeeded : SUCCESS),
			MIRROR,
			{ rows: [1] },
		);
		expect(played.trace().slice(3)).toEqual(['2', 'copyStart', '1', 'copyEnd']);
		expect(played.logs).toContainEqual(
			expect.stringMatching(/needs a new full copy of S.T: it is gone/),
		);
	});

	test('that every run asks for again ends in a stop', async () => {
		const played = await changes(
			[],
			([{ op }]) => (op === 'copyEnd' ? copyNeeded : SUCCESS),
			MIRROR,
		);
		await pass(600);
		expect(played.trace().filter((run) => run === 'copyStart')).toHaveLength(4);
		expect(played.failures).toEqual([
			expect.stringMatching(/3 copies have not helped.*is stopped/),
		]);
	});
});

test('a check event comes at its interval, and its verdict is kept', async () => {
	const outcome = ([{ op }], run) =>
		op !== 'check' ? SUCCESS : run === 2 ? FAILED : { ...SUCCESS, equal: true };
	const played = await changes([1], outcome, { checkIntervalMs: 60_000 });
	await pass(58);
	expect(played.trace()).toEqual(['1']);
	await pass(2);
	expect((await played.state()).health.lastCheck.equal).toBeNull();
	await pass(60);
	expect(played.trace()).toEqual(['1', 'check', 'check']);
	expect(played.runs[2][0]).toMatchObject({
		position: played.runs[0][0].position,
		previous: played.runs[0][0].position,
	});
	expect((await played.state()).health.lastCheck.equal).toBe(true);
});

describe('what is in flight', () => {
	const MEGABYTE = 'x'.repeat(2 ** 20);

	/** Tables with three pages of 4 MB each. */
	async function backlog(count, outcome) {
		const played = scene(outcome);
		const sources = Array.from({ length: count }, (_, at) =>
			memorySource(`T${at}`, { pageSize: 4, text: MEGABYTE }),
		);
		played.runs.push = ([{ table }]) => Array.prototype.push.call(played.runs, table);
		for (const source of sources) played.follow(source);
		await pass(0);
		for (const { log } of sources) log.push(...Array(12).keys());
		return played;
	}

	test('leaves out a delivered page, though its source still refers to it', async () => {
		const played = scene();
		const source = memorySource();
		const { changes } = source;
		const batches = [];
		source.changes = async function* (at) {
			for await (const batch of changes(at)) {
				batches.push({ ...batch, release: jest.fn() });
				yield batches.at(-1);
			}
		};
		played.follow(source);
		await pass(0);
		source.log.push(1, 2, 3);
		await pass(2);
		expect(played.trace()).toEqual(['1,2', '3']);
		expect(batches.map((batch) => batch.changes)).toEqual([[], []]);
		for (const { release } of batches) expect(release).toHaveBeenCalledTimes(1);
	});

	test('stays within 64 MB, and every table has a turn before any has finished', async () => {
		let [running, most] = [0, 0];
		const played = await backlog(40, async () => {
			most = Math.max(most, ++running);
			await pause(1000);
			running--;
			return SUCCESS;
		});
		await pass(60);
		expect(played.runs).toHaveLength(120);
		expect(most).toBeGreaterThan(4);
		expect(most * 4).toBeLessThanOrEqual(64);
		expect(new Set(played.runs.slice(0, 48)).size).toBe(40);
	});

	test('is given up by failing tables when others need it', async () => {
		const played = await backlog(30, ([{ table }]) => (table === 'T29' ? SUCCESS : FAILED));
		await pass(20);
		expect(played.runs.filter((table) => table === 'T29')).toHaveLength(3);
		expect(played.runs.filter((table) => table === 'T0')).toHaveLength(5);
	});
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
