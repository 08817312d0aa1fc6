import type { ChangeEvent } from '../pipeline/event';
import { HanaCode, HanaError, hasCode } from '../driver/error';
import { InputError } from '../errors';
import { isTemporary } from '../retry';
import { createLedger } from './sql/ledger';
import { Replica, type ApplyOptions, type TableReport } from './sql/replica';
import type { DescribedStream } from './source';
import type { Target } from './sql/target';

export function refuseUnordered(events: ChangeEvent[]): void {
	const index = events.findIndex((event) => event.unordered);
	if (index < 0) return;
	throw new InputError(
		`Item ${index} is marked "unordered": an earlier run may not have been applied yet`,
		'Let the trigger wait for its runs, take any Wait node out of the workflow, and publish it again. Then reload the table if runs were lost.',
	);
}

/** A commit whose outcome is unknown is safe to repeat here: the ledger knows what became of it. */
export function mayPassOnRetry(error: unknown): boolean {
	if (!(error instanceof HanaError)) return isTemporary(error);
	const lost = error.kind === 'connectionLost' || error.kind === 'outcomeUnknown';
	return (
		lost || hasCode(error, HanaCode.deadlock, HanaCode.lockTimeout, HanaCode.serializationFailure)
	);
}

/** Applies a page in one transaction: all of its tables, or none. Safe to call again. */
export async function applyStreams(
	target: Target,
	streams: DescribedStream[],
	options: ApplyOptions,
): Promise<TableReport[]> {
	await createLedger(target);
	const replicas: Replica[] = [];
	for (const stream of streams) replicas.push(await Replica.prepare(target, stream, options));
	await target.transaction(async () => {
		// One order of locking for all executions, so that they cannot deadlock on the ledger.
		for (const replica of replicas.toSorted((a, b) => (a.id < b.id ? -1 : 1))) await replica.lock();
		for (const replica of replicas) await replica.apply();
	});
	for (const replica of replicas) await replica.cleanUp();
	return replicas.map(({ report }) => report);
}
