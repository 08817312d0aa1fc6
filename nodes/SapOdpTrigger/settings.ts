import type { IDataObject, ITriggerFunctions } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { InputError } from '../../core/errors';
import type { CheckpointStore } from '../../core/sources/odp/checkpoint';
import type { Settings } from '../../core/sources/odp/poll';
import type { OdpSource } from '../shared/odpFields';
import { defaultCheckpointKey } from '../shared/triggerFields';

const POLL_INTERVAL = { name: 'Poll Interval', min: 0.1, max: 604_800, fallback: 900 };
const PAGE_SIZE = { name: 'Page Size', min: 1, max: 100_000, fallback: 1000, whole: true };
const CONCURRENCY = { name: 'Concurrent Partitions', min: 1, max: 16, fallback: 4, whole: true };
const TIMEOUT = { name: 'Timeout', min: 1, max: 3600, fallback: 600 };
const PREFIX = 'sapOdp:';
const RUN_MODES = ['changesOnly', 'fullThenChanges', 'fullEveryRun'] as const;

/** A list from the editor, or from an expression that gives text. */
function listOf(value: unknown, separator: string): string[] {
	const parts: unknown[] = Array.isArray(value) ? value : String(value ?? '').split(separator);
	return parts.map((part) => String(part ?? '').trim()).filter((part) => part !== '');
}

const filterOf = (typed: unknown): string =>
	String(typed ?? '')
		.trim()
		.replace(/^\$filter=/, '');

export function settingsOf(
	context: ITriggerFunctions,
	{ service, entitySet }: OdpSource,
	options: IDataObject,
): Settings {
	const runMode = RUN_MODES.find((mode) => mode === context.getNodeParameter('runMode'));
	if (!runMode) throw new InputError(`Run Mode must be one of ${RUN_MODES.join(', ')}`);
	return {
		service,
		entitySet,
		// Not the Checkpoint Key: after a reset, Replicate must see the same source start a new copy.
		source: defaultCheckpointKey(context),
		runMode,
		keyColumns: listOf(context.getNodeParameter('keyColumns', []), ','),
		columns: listOf(options.columns, ','),
		summableColumns: listOf(options.summableColumns, ','),
		filter: filterOf(options.filter),
		values: { numbersAsText: options.numbersAsText === true },
		pollIntervalMs: boundedNumber(options.pollInterval, POLL_INTERVAL) * 1000,
		pageSize: boundedNumber(options.pageSize, PAGE_SIZE),
		onSubscriptionLost: options.onSubscriptionLost === 'stop' ? 'stop' : 'reload',
		partitions: listOf(options.partitions, '\n').map(filterOf),
		readRemainder: options.readRemainder !== false,
		concurrency: boundedNumber(options.concurrency, CONCURRENCY),
	};
}

export const timeoutMsOf = (options: IDataObject): number =>
	boundedNumber(options.timeout, TIMEOUT) * 1000;

export function checkpointStore(context: ITriggerFunctions, options: IDataObject): CheckpointStore {
	// A node's own static data goes by its name, and would be lost when the node is renamed.
	const data = context.getWorkflowStaticData('global');
	const key = String(options.checkpointKey ?? '').trim() || defaultCheckpointKey(context);
	const name = PREFIX + key;
	const node = context.getNode().id;
	function clear(): void {
		for (const [other, value] of Object.entries(data)) {
			// Assigned, since n8n does not notice a deletion and would not store it.
			if (other.startsWith(PREFIX) && (value as IDataObject)?.node === node)
				data[other] = undefined;
		}
	}
	return {
		get: () => data[name],
		set(value) {
			// Going back to an earlier key must start over too: its generation has been overtaken.
			clear();
			data[name] = { ...value, node };
		},
		clear,
		// n8n stores static data only on emit. With no items, no later node runs.
		flush: () => context.emit([[]]),
	};
}
