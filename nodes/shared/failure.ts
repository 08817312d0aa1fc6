import type { IDataObject, INode, INodeExecutionData } from 'n8n-workflow';
import { NodeOperationError } from 'n8n-workflow';

import { Failure, InputError, messageOf } from '../../core/errors';

/** The hint of our own errors, or the description of n8n's. */
export function hintOf(error: unknown): string | undefined {
	if (error instanceof Failure) return error.hint;
	return (error as { description?: string | null } | undefined)?.description ?? undefined;
}

export function toNodeError(node: INode, error: unknown, itemIndex?: number): NodeOperationError {
	if (error instanceof NodeOperationError) {
		error.context.itemIndex ??= itemIndex;
		return error;
	}
	// Only the text goes on: n8n stores errors, and a driver's may hold its connection settings.
	const message = messageOf(error);
	const nodeError = new NodeOperationError(node, message, {
		description: hintOf(error),
		itemIndex,
	});
	// n8n swaps a message that mentions ECONNREFUSED or the like for one that names no host.
	nodeError.message = message;
	return nodeError;
}

/**
 * A failed item, for "continue" and the error output. n8n routes it there only while its fields are
 * `error`, `message` and `details`, and would drop the last two if `item.error` were set.
 */
export function errorItem(
	error: unknown,
	itemIndex: number,
	details: IDataObject = {},
): INodeExecutionData {
	const hint = hintOf(error);
	const { code } = error as { code?: unknown };
	const facts = { ...(typeof code === 'number' && { code }), ...(hint && { hint }), ...details };
	return {
		json: { error: messageOf(error), ...(Object.keys(facts).length > 0 && { details: facts }) },
		pairedItem: { item: itemIndex },
	};
}

const ERROR_FIELDS = new Set(['error', 'message', 'details']);

/**
 * Keeps n8n from taking rows for failed items because of their column names. The field that
 * this adds has no value, so it shows nowhere and is not saved.
 */
export function keepAsData(node: INode, items: INodeExecutionData[]): void {
	for (const { json } of items) {
		if (json.$error !== undefined && json.$json !== undefined) {
			throw new InputError(
				'n8n takes a row with the columns "$error" and "$json" for an error, and drops its values',
				'Give one of them another name.',
			);
		}
		const isRouted = node.onError === 'continueErrorOutput' && json.error;
		if (isRouted && Object.keys(json).every((name) => ERROR_FIELDS.has(name)))
			json._row = undefined;
	}
}
