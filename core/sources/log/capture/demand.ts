import { foldName } from '../../../sql/identifier';
import type { Actual } from './inspect';
import type { Capture, Definition, Demand } from './model';

/** Asks that the log hold what its subscribers need, and no more. */
export interface Logging {
	/** Of the subscriber that is coming or has changed. */
	demand?: Demand;
	/** For someone who cannot replace triggers, and need not as long as they log enough. */
	onlyWidens?: boolean;
}

export const hasDemand = ({ definition }: Capture, demand: Demand): boolean =>
	definition.demands?.some((one) => JSON.stringify(one) === JSON.stringify(demand)) ?? false;

/** The definition with the demands of the present subscribers. Without any, the log stays as it is. */
export function demanded(definition: Definition, actual: Actual, logging?: Logging): Definition {
	if (!logging) return definition;
	const known = new Map(definition.demands);
	const demands = new Map(actual.subscribers?.map((key) => [key, known.get(key) ?? null]));
	if (logging.demand) demands.set(...logging.demand);
	if (demands.size === 0) return definition;
	const lists = [...demands.values()];
	if (logging.onlyWidens && actual.stored) lists.push(definition.logged ?? null);
	const names = lists.flatMap((list) => list?.map(foldName) ?? []);
	return {
		...definition,
		demands: [...demands].sort(([one], [other]) => (one < other ? -1 : 1)),
		logged: lists.includes(null) ? undefined : [...new Set(names)].sort(),
	};
}
