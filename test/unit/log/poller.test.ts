import { waitBetweenPolls } from '../../../core/sources/log/poller';

test.each([
	[1000, 0, 50],
	[1000, 1000, 125],
	[1000, 8000, 1000],
	[1000, Infinity, 1000],
	[60_000, 0, 3000],
	[100, 0, 50],
])(
	'at a Poll Interval of %i ms, %d ms after a change, polls are %i ms apart',
	(interval, quiet, wait) => {
		expect(waitBetweenPolls(interval, quiet)).toBe(wait);
	},
);
