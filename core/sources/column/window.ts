import Decimal from 'decimal.js';

import type { StoredKey } from '../table/partitions';
import type { Scale } from './scale';
import type { Span } from './spans';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** A column does not say which zone its writers use, and none is further behind UTC. */
const WESTMOST_MS = 12 * HOUR_MS;

/** The rows that are watched: all from some cursor value on. */
export interface Window {
	/** The least value of the first cursor column. */
	from?: string;
	/** The place of the last row that has left. */
	after?: StoredKey;
	spans: Span[];
	leaving?: Leaving;
}

/** Old rows leave in steps, so that a transaction that commits among them is still seen. */
interface Leaving {
	/** Spans that end below this mark leave. */
	below: string;
	/** When the overlap has passed, by HANA's clock. */
	due: number;
	/** The newest write transaction that was open then. */
	writer?: string;
	/** Those transactions have ended, so the next poll sees all that they wrote. */
	isSettled?: true;
}

/** The least and greatest id of the open write transactions that HANA shows. */
export type Writers = { oldest: string; newest: string } | undefined;

export interface Pace {
	scale: Scale;
	overlapMs: number;
}

export const defaultOverlapMs = ({ kind }: Scale): number => (kind === 'day' ? DAY_MS : HOUR_MS);

/** The time that has come in every zone. A later cursor value may lie in the future, and moves nothing. */
export const surelyPast = (now: number): number => now - WESTMOST_MS;

/** Opens the window further when HANA's clock has been put back past its start. */
export function reopened(window: Window, { scale, overlapMs }: Pace, now: number): Window {
	const start = scale.kind !== 'counter' && scale.markOf(window.after ?? [window.from ?? 0]);
	if (!start || start.lte(surelyPast(now))) return window;
	return { from: scale.valueAt(surelyPast(now) - overlapMs), spans: window.spans };
}

/** The last span always stays. */
const countBelow = (spans: Span[], scale: Scale, mark: string): number =>
	spans.slice(0, -1).findLastIndex(({ upTo }) => scale.markOf(upTo)?.lt(mark)) + 1;

function nextToLeave(spans: Span[], { scale, overlapMs }: Pace, now: number): Leaving | undefined {
	const plan = (mark: Decimal | undefined, waitMs: number): Leaving | undefined =>
		mark && countBelow(spans, scale, mark.toFixed()) > 0
			? { below: mark.toFixed(), due: now + waitMs }
			: undefined;
	const marks = spans.flatMap(({ upTo }) => scale.markOf(upTo) ?? []);
	// Not the last mark, which may be a stray number far above the others.
	if (scale.kind === 'counter') return plan(marks.at(-2), overlapMs);
	const latest = marks.findLast((mark) => mark.lte(surelyPast(now)));
	// Rows on the latest value leave a day later, or a bulk load would be hashed at every poll for good.
	return plan(latest?.minus(overlapMs), overlapMs) ?? plan(latest?.plus(1), overlapMs + DAY_MS);
}

/** One step, after a poll that began at `now` and has delivered all that it found. */
export async function narrowed(
	window: Window,
	pace: Pace,
	now: number,
	openWriters: () => Promise<Writers>,
): Promise<Window> {
	const { spans, leaving } = window;
	if (leaving?.isSettled) {
		const count = countBelow(spans, pace.scale, leaving.below);
		return {
			from: window.from,
			after: spans[count - 1]?.upTo ?? window.after,
			spans: spans.slice(count),
		};
	}
	if (leaving && leaving.due <= now) {
		const open = await openWriters();
		const writer = leaving.writer ?? open?.newest;
		if (!open || new Decimal(open.oldest).gt(writer!))
			return { ...window, leaving: { ...leaving, isSettled: true } };
		return leaving.writer ? window : { ...window, leaving: { ...leaving, writer } };
	}
	const next = nextToLeave(spans, pace, now);
	return next && next.due < (leaving?.due ?? Infinity) ? { ...window, leaving: next } : window;
}
