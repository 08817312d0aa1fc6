import type { INodeExecutionData, IRun, ITriggerFunctions } from 'n8n-workflow';

import type { ChangeEvent } from '../../core/pipeline/event';
import type { Workflow } from '../../core/pipeline/workflow';
import { messageOf } from '../../core/errors';
import type { JsonRow } from '../../core/values/json';
import { toNodeError } from './failure';
import { replicateNodes, RunOutcomes } from './runOutcome';

/** Copies, because a node may edit its input in place and a failed page must be retried unchanged. */
function copyOf(event: ChangeEvent): ChangeEvent {
	const { key, before, after, changed, changes } = event;
	return {
		...event,
		key: key && { ...key },
		before: before && { ...before },
		after: after && (changes ? copyOfDocument(after) : { ...after }),
		changed: changed && [...changed],
		...(changes && { changes: changes.map(copyOf) }),
	};
}

function copyOfDocument(row: JsonRow): JsonRow {
	const copy = { ...row };
	for (const name in copy) {
		const value = copy[name];
		if (Array.isArray(value)) copy[name] = (value as JsonRow[]).map(copyOfDocument);
	}
	return copy;
}

const toItems = (events: ChangeEvent[]): INodeExecutionData[][] => [
	events.map((event) => ({ json: copyOf(event) })),
];

/** n8n is starting, or taking over from another main process, and nobody watches the activation. */
export const isUnattended = (context: ITriggerFunctions): boolean =>
	['init', 'leadershipChange'].includes(context.getActivationMode());

export function workflowOf(context: ITriggerFunctions): Workflow {
	const node = context.getNode();
	const { id: workflowId, name: workflowName } = context.getWorkflow();
	const outcomes = new RunOutcomes(replicateNodes(context));
	return {
		async run(events) {
			const done = context.helpers.createDeferredPromise<IRun>();
			context.emit(toItems(events), undefined, done);
			return await done.promise.then(
				(run) => outcomes.of(run, events),
				(error: unknown) => ({
					status: 'failed',
					reason: messageOf(error),
				}),
			);
		},
		handOff: (events) => context.emit(toItems(events)),
		reportFailure(error, events) {
			const nodeError = toNodeError(node, error);
			// n8n stores no items with a trigger's failure, so the error itself has to hold them.
			if (events) {
				nodeError.context.events = events;
				nodeError.messages.push(JSON.stringify(events));
			}
			context.saveFailedExecution(nodeError);
		},
		log(level, message) {
			context.logger[level](`${workflowName} / ${node.name}: ${message}`, { workflowId });
		},
	};
}
