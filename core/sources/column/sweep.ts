import type { SqlRow } from '../../driver/session';
import type { Lane } from '../table/connections';
import type { PageLimits } from '../table/pages';
import type { CursorQueries, Range } from './queries';
import {
	bounded,
	compacted,
	digestsOf,
	isSame,
	type Listed,
	type Span,
	spansOf,
	totalOf,
} from './spans';
import type { Window } from './window';

/** How many rows wait for a page to fill, most of them unchanged. */
const MAX_WAITING = 50_000;

/** A row of a span that has changed. `origin` is that span's index. */
type Row = Listed & { origin: number; isNew: boolean };

/** What lies along the window: spans that are as they were, and the rows of the others. */
type Step = Row | { span: Span; origin: number; isNew: false };

export interface Found {
	rows: Array<{ digest: string; values: SqlRow }>;
	/** What to remember once all the rows are delivered. */
	spans: Span[];
	/** The same after one of them. */
	spansAfter(index: number): Span[];
}

export interface SweepLimits extends PageLimits {
	digests: number;
}

export async function* listAll(
	lane: Lane,
	queries: CursorQueries,
	range: Range,
): AsyncIterable<Listed[]> {
	for (let { after } = range, hasMore = true; hasMore;) {
		const page = await lane.use(
			async (session) => await queries.list(session, { ...range, after }),
		);
		[after, hasMore] = [page.rows.at(-1)?.place, page.hasMore];
		yield page.rows;
	}
}

/** One pass through a window that is known to have changed. It finds the rows that are not remembered. */
export class Sweep {
	private passed: Span[] = [];
	private waiting: Step[] = [];

	constructor(
		private readonly lane: Lane,
		private readonly queries: CursorQueries,
		private readonly window: Window,
		private readonly limits: SweepLimits,
	) {}

	/** The last page may have no rows, and has the spans of the whole window. */
	async *pages(): AsyncIterable<Found> {
		const last = Math.max(this.window.spans.length - 1, 0);
		let newRows = 0;
		for await (const steps of this.steps(0, last)) {
			for (const step of steps) {
				// One step late, so that the last page is known to be the last.
				while (newRows >= this.limits.rows || this.waiting.length >= MAX_WAITING) {
					yield await this.page(false);
					newRows = this.waiting.filter(({ isNew }) => isNew).length;
				}
				this.waiting.push(step);
				newRows += Number(step.isNew);
			}
		}
		do yield await this.page(true);
		while (this.waiting.length > 0);
	}

	/** Halves spans that differ together, so that only the ones that have changed are listed. */
	private async *steps(first: number, last: number): AsyncIterable<Step[]> {
		const { lane, queries } = this;
		const { spans } = this.window;
		if (first === last) {
			const known = digestsOf(spans[first]);
			for await (const rows of listAll(lane, queries, this.range(first, last)))
				yield rows.map((row) => ({ ...row, origin: first, isNew: !known.has(row.digest) }));
			return;
		}
		const middle = (first + last) >> 1;
		const hasChanged = async (from: number, to: number): Promise<boolean> => {
			const range = this.range(from, to);
			const now = await lane.use(async (session) => await queries.checksum(session, range));
			return !isSame(now, totalOf(spans.slice(from, to + 1)));
		};
		const kept = (from: number, to: number): Step[] =>
			spans
				.slice(from, to + 1)
				.map((span, index) => ({ span, origin: from + index, isNew: false }));
		const isInFirstHalf = await hasChanged(first, middle);
		if (isInFirstHalf) yield* this.steps(first, middle);
		else yield kept(first, middle);
		if (!isInFirstHalf || (await hasChanged(middle + 1, last))) yield* this.steps(middle + 1, last);
		else yield kept(middle + 1, last);
	}

	private range(first: number, last: number): Range {
		const { from, after, spans } = this.window;
		const upTo = last < spans.length - 1 ? spans[last].upTo : undefined;
		return { from, after: spans[first - 1]?.upTo ?? after, upTo };
	}

	private async page(hasAllSteps: boolean): Promise<Found> {
		const { passed, waiting } = this;
		const wanted = waiting.filter((step): step is Row => step.isNew);
		const { rows, reached } = await this.lane.use(
			async (session) => await this.queries.fetch(session, wanted, this.limits.bytes),
		);
		const end = reached < wanted.length ? waiting.indexOf(wanted[reached]) : waiting.length;
		const steps = waiting.slice(0, end).filter((step) => !step.isNew || rows.has(step.digest));
		const found = steps.filter((step): step is Row => step.isNew);
		this.waiting = waiting.slice(end);
		this.passed = this.extended(passed, steps);
		const isLast = hasAllSteps && this.waiting.length === 0;
		return {
			rows: found.map(({ digest }) => ({ digest, values: rows.get(digest)! })),
			spans: isLast ? this.passed : [...this.passed, ...this.beyond(waiting[end - 1])],
			spansAfter: (index) => [
				...this.extended(passed, steps.slice(0, steps.indexOf(found[index]) + 1)),
				...this.beyond(found[index]),
			],
		};
	}

	/** A span that was left halfway keeps its digests, and its checksum has the rest of it read again. */
	private beyond(step: Step): Span[] {
		return this.window.spans.slice('span' in step ? step.origin + 1 : step.origin);
	}

	private extended(passed: Span[], steps: Step[]): Span[] {
		const spans = [...passed];
		let rows: Listed[] = [];
		for (const step of steps) {
			if ('span' in step) {
				spans.push(...spansOf(rows), step.span);
				rows = [];
			} else rows.push(step);
		}
		return bounded(compacted([...spans, ...spansOf(rows)]), this.limits.digests);
	}
}
