import { bytesOf, MIN_PAGE_BYTES } from '../../pipeline/page';
import type { Change } from '../../pipeline/source';
import type { TriggerSettings } from '../table/settings';

const MAX_PAGES = 8;
const SAMPLE = 100;

/**
 * A read costs the same round trips, sort and confirmation however few rows it takes. So a backlog of
 * narrow rows is read several pages at a time: as many as fit the least that the budget counts anyway.
 */
export class Pacing {
	/** How many rows the next read takes. */
	rows: number;

	constructor(private readonly settings: Pick<TriggerSettings, 'pageSize' | 'pageBytes'>) {
		this.rows = settings.pageSize;
	}

	/** Judges the next rows by these. */
	learn(changes: Change[]): void {
		const { pageSize, pageBytes } = this.settings;
		const sample = changes.slice(-SAMPLE);
		const perPage = (pageSize * bytesOf(sample)) / sample.length;
		const fitting = Math.floor(Math.min(MIN_PAGE_BYTES, pageBytes) / perPage);
		this.rows = pageSize * Math.min(fitting || 1, MAX_PAGES);
	}
}

/**
 * Cuts changes into runs of at most `pageSize`, but never between neighbours that have the same owner.
 * A document counts as the changes that it holds.
 */
export function cutsOf(
	changes: Change[],
	pageSize: number,
	ownerAt: (index: number) => unknown = (index) => changes[index].transactionId,
): number[] {
	const cuts: number[] = [];
	let [start, inRun, inUnit] = [0, 0, 0];
	changes.forEach((change, at) => {
		if (at > 0 && ownerAt(at) !== ownerAt(at - 1)) [start, inRun, inUnit] = [at, inRun + inUnit, 0];
		inUnit += change.changes?.length ?? 1;
		if (inRun === 0 || inRun + inUnit <= pageSize) return;
		cuts.push(start);
		inRun = 0;
	});
	return cuts;
}
