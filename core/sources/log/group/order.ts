import type { LogPlace } from '../subscriptions';

/** A transaction's rows in one log. */
export interface LogSpan {
	log: number;
	first: LogPlace;
	last: LogPlace;
}

export interface Transaction {
	id: string;
	/** Of its last write, as text that sorts. */
	time: string;
	rows: number;
	spans: LogSpan[];
	/** Those that wrote one of its keys just before it. */
	follows: Transaction[];
	/** Whether it has rows beyond the window. */
	goesOn?: boolean;
}

const compare = (one: string, other: string): number => (one < other ? -1 : Number(one > other));

const byTime = (one: Transaction, other: Transaction): number =>
	compare(one.time, other.time) || one.id.length - other.id.length || compare(one.id, other.id);

/**
 * Puts each transaction after those whose keys it wrote again, and otherwise goes by time. Time alone
 * would not do: a statement can start before the commit that it waits for. One that goes on beyond
 * the window stays open, with all that follow it. The result does not depend on the input's order.
 */
export function inOrder(transactions: Transaction[]): { due: Transaction[]; open: Transaction[] } {
	const due: Transaction[] = [];
	const open = new Set<Transaction>();
	const entered = new Set<Transaction>();
	const placed = new Set<Transaction>();
	// A stack of its own, since a counter row chains all transactions of a window.
	const stack = transactions.toSorted(byTime).reverse();
	for (let next; (next = stack.at(-1));) {
		if (!entered.has(next)) {
			entered.add(next);
			const earlier = next.follows.filter((one) => !entered.has(one));
			for (const one of earlier.sort(byTime).reverse()) stack.push(one);
			continue;
		}
		stack.pop();
		if (placed.has(next)) continue;
		placed.add(next);
		if (next.goesOn || next.follows.some((one) => open.has(one))) open.add(next);
		else due.push(next);
	}
	return { due, open: [...open] };
}
