import type { IDataObject, INodeProperties, ITriggerFunctions } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import type { DeliveryOptions } from '../../core/pipeline/delivery';

export const runModeField: INodeProperties = {
	displayName: 'Run Mode',
	name: 'runMode',
	type: 'options',
	noDataExpression: true,
	default: 'changesOnly',
	options: [
		{
			name: 'Changes Only',
			value: 'changesOnly',
			description: 'Every insert, update and delete since the workflow was first published',
		},
		{
			name: 'Full Copy, Then Changes',
			value: 'fullThenChanges',
			description: 'All existing rows once, then every change',
		},
		{
			name: 'Full Copy on Every Run',
			value: 'fullEveryRun',
			description: 'All rows again at each interval, with nothing stored in the source system',
		},
	],
};

/** Entries for a trigger's `options` collection. */
export const deliveryFields: INodeProperties[] = [
	{
		displayName: 'One Run per Change',
		name: 'runPerChange',
		type: 'boolean',
		default: false,
		description:
			'Whether each change starts a run of its own, which is much slower than one run per page',
	},
	{
		displayName: 'Skip a Change After Failures',
		name: 'skipAfterFailures',
		type: 'number',
		default: 0,
		typeOptions: { minValue: 0, maxValue: 1000 },
		description:
			'After this many failed runs, find the change that fails and skip it. A failed execution keeps the change. With 0, nothing is ever skipped.',
		displayOptions: { hide: { waitForRuns: [false] } },
	},
	{
		displayName: 'Wait for Runs',
		name: 'waitForRuns',
		type: 'boolean',
		default: true,
		description:
			'Whether the checkpoint waits until the run has succeeded. When off, a failed run is not repeated and runs may overtake each other.',
	},
];

export function deliveryOptions(options: IDataObject): DeliveryOptions {
	return {
		runPerChange: options.runPerChange === true,
		skipAfterFailures: boundedNumber(options.skipAfterFailures, {
			name: 'Skip a Change After Failures',
			min: 0,
			max: 1000,
			fallback: 0,
			whole: true,
		}),
		waitForRuns: options.waitForRuns !== false,
	};
}

/** Stable over restarts and renames; a copied workflow or another instance gets its own. */
export function defaultCheckpointKey(context: ITriggerFunctions): string {
	const instance = context.getInstanceId().slice(0, 12);
	return `${instance}/${context.getWorkflow().id}/${context.getNode().id}`;
}
