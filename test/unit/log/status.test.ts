import { subscriberStatus, tableHealth } from '../../../core/sources/log/subscriberStatus';

const status = ({ running = true, standing, ...checkpoint } = {}, now = 0) =>
	subscriberStatus(
		{
			workflowName: 'W',
			running,
			checkpoint: { phase: 'changes', copy: null, health: {}, ...checkpoint },
		},
		{ gap: false, lagSeconds: 300, ...standing },
		300,
		now,
	);

test.each([
	[{}, null],
	[{ health: { failing: false, lastError: 'earlier', lastCheck: { equal: true } } }, null],
	[{ phase: 'snapshot', standing: { lagSeconds: 9000 } }, null],
	[{ health: { failing: true, lastError: 'The run failed' } }, /The run failed/],
	[{ phase: 'stopped', reason: 'a gap' }, /stopped: a gap/],
	[{ running: false }, /No reader/],
	[{ standing: { lagSeconds: 301 } }, /301 s old/],
	[{ standing: { gap: true } }, /may have been missed/],
	[{ health: { lastCheck: { equal: false } } }, /different/],
])('a subscriber at %j is unhealthy because of %s', (state, reason) => {
	expect(status(state)).toMatchObject({
		healthy: !reason,
		reason: reason && expect.stringMatching(reason),
	});
});

test("a copy's time left follows from its pace", () => {
	const copy = { total: 1000, partitions: [{ rows: 150 }, { rows: 100, done: true }] };
	expect(status({ phase: 'snapshot', generation: 5000, copy }, 65_000).copy).toEqual({
		...{ rows: 250, totalRows: 1000, partitions: 2, partitionsDone: 1, secondsLeft: 180 },
	});
});

test('a table is as healthy as its capture and its worst subscriber', () => {
	const well = status({
		health: { lastDeliveredAt: '2026-03-02', lastError: 'old', lastErrorAt: '2026-01-01' },
	});
	const ill = status({ health: { failing: true, lastError: 'new', lastErrorAt: '2026-03-01' } });
	expect(tableHealth(undefined, [ill, well])).toEqual({
		healthy: false,
		reason: 'W: new',
		lastError: 'new',
		lastDeliveredAt: '2026-03-02',
	});
	expect(
		[tableHealth(undefined, [well]), tableHealth('broken', [well]), tableHealth(undefined, [])].map(
			({ healthy }) => healthy,
		),
	).toEqual([true, false, false]);
});
