import { createHash } from 'node:crypto';

import type { TransactionPart } from '../../../../pipeline/event';
import type { Batch } from '../../../../pipeline/source';
import type { GroupCursor } from '../cursor';
import type { Touch } from './touches';

/** Whole transactions, or some of one transaction's documents. */
export interface DocumentBatch extends Batch<GroupCursor> {
	resumeAt: GroupCursor;
	/** Its transaction began in an earlier batch. */
	continues: boolean;
}

const digestOf = (touches: Touch[]): string =>
	createHash('sha256')
		.update(touches.map(({ identity, changes }) => identity + changes.map(({ id }) => id)).join())
		.digest('hex')
		.slice(0, 16);

/** `from` lies before the transaction, or the part, that the touches begin. */
export const cursorAmong = (from: GroupCursor, delivered: Touch[]): GroupCursor => ({
	...from,
	documents: { count: delivered.length, digest: digestOf(delivered) },
});

/** None once they would hold other changes, as they do when a row has moved or a part has grown. */
export const deliveredOf = ({ documents }: GroupCursor, touches: Touch[]): number =>
	documents && digestOf(touches.slice(0, documents.count)) === documents.digest
		? documents.count
		: 0;

/**
 * Marks the batches of a transaction that takes several. Any of them may be empty, so one is held back
 * until the next item, or the transaction's end, shows whether it is the last.
 */
export async function* inParts(
	batches: AsyncIterable<DocumentBatch>,
): AsyncIterable<Batch<GroupCursor>> {
	let [held, begun] = [undefined as DocumentBatch | undefined, false];
	for await (const batch of batches) {
		const { changes, resumeAt } = batch;
		if (!held) begun = batch.continues;
		else if (held.changes.length > 0 && changes.length > 0) {
			yield marked(held, begun ? 'middle' : 'first');
			begun = true;
		}
		held = held && changes.length === 0 ? { ...held, resumeAt } : batch;
		if (!resumeAt.within && !resumeAt.documents) {
			yield begun ? marked(held, 'last') : held;
			held = undefined;
		} else if (changes.length === 0) {
			// Lets the delivery stop, or serve others, during a long transaction that gives no items.
			yield { changes: [] };
		}
	}
}

function marked(batch: DocumentBatch, part: TransactionPart): DocumentBatch {
	for (const change of batch.changes) change.transactionPart = part;
	return batch;
}
