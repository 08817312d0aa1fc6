import { scaleOf } from '../../../core/sources/column/scale';
import {
	bounded,
	compacted,
	digestsOf,
	spansOf,
	totalOf,
} from '../../../core/sources/column/spans';
import { narrowed, reopened } from '../../../core/sources/column/window';

const HOUR = 3_600_000;
const NOW = Date.parse('2026-03-10T15:00:00Z');
const column = (name, length, scale) => ({ name: 'C', type: { name, length, scale } });
const paceOf = async (columns, greatest = null) => ({
	scale: await scaleOf(columns, async () => greatest),
	overlapMs: HOUR,
});
const windowOf = (ends) => ({
	spans: ends.map((end) => ({ upTo: [end].flat(), count: 1, sum: '1' })),
});

/** The first values of the spans that stay, after polling every ten minutes. */
async function left(pace, ends, hours, writers = () => undefined) {
	let window = windowOf(ends);
	for (let ms = 0; ms <= hours * HOUR; ms += HOUR / 6)
		window = await narrowed(window, pace, NOW + ms, async () => writers(ms / HOUR));
	return window.spans.map(({ upTo }) => upTo[0]);
}

test('a span leaves only after the overlap, and after the transactions that were open then', async () => {
	const pace = await paceOf([column('INTEGER')], 40);
	const ends = [10, 20, 30, 999_999];
	expect(await left(pace, ends, 1)).toEqual(ends);
	expect(await left(pace, ends, 1.5)).toEqual([30, 999_999]);
	const writers = (hours) => ({
		oldest: hours < 50 ? '9' : '100',
		newest: String(10 + Math.floor(hours) * 9),
	});
	expect(await left(pace, ends, 49, writers)).toEqual(ends);
	expect(await left(pace, ends, 51, writers)).toEqual([30, 999_999]);
});

test('a day stays while it lasts in any zone, whatever later dates there are', async () => {
	const pace = await paceOf([column('NVARCHAR', 8)]);
	const ends = ['20260309', '20260310', '20260311', '99991231', 'NONSENSE'];
	expect(await left(pace, ends, 21)).toEqual(ends.slice(1));
	expect(await left(pace, ends, 23)).toEqual(ends.slice(2));
});

test('a time of day counts, also as the HHMM of a SMALLINT', async () => {
	const pace = await paceOf([column('TIMESTAMP'), column('SMALLINT')]);
	const ends = [30, 230, 1400, 1500].map((time) => ['2026-03-10 00:00:00', time]);
	expect(await left(pace, ends, 2)).toHaveLength(3);
});

test('a bulk load on the latest value leaves a day later', async () => {
	const pace = await paceOf([column('DECIMAL', 15, 0)], '20260301100000');
	const ends = Array(5).fill('20260301100000');
	expect(await left(pace, ends, 24)).toHaveLength(5);
	expect(await left(pace, ends, 26)).toHaveLength(1);
});

test('the window opens again when the clock is put back past its start', async () => {
	const pace = await paceOf([column('TIMESTAMP')]);
	const window = { ...windowOf(['2026-03-10 02:00:00']), after: ['2026-03-10 01:00:00', 1] };
	expect(reopened(window, pace, NOW)).toBe(window);
	expect(reopened(window, pace, NOW - 48 * HOUR)).toEqual({
		from: '2026-03-08 02:00:00',
		spans: window.spans,
	});
});

test('the state stays small, and keeps its checksum and the newest digests', () => {
	const rows = Array.from({ length: 300_000 }, (_, at) => ({
		place: [at],
		digest: String(at).padStart(12, 'F'),
	}));
	const spans = spansOf(rows);
	const kept = bounded(compacted(spans), 10);
	expect(kept).toHaveLength(256);
	expect(totalOf(kept)).toEqual(totalOf(spans));
	expect(kept.flatMap((span) => [...digestsOf(span)])).toEqual(
		rows.slice(-10).map(({ digest }) => digest),
	);
});
