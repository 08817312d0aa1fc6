import type { IDataObject, ITriggerFunctions } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { RUN_MODES } from '../../core/pipeline/decide';
import { DEFAULT_IN_FLIGHT_MEGABYTES } from '../../core/pipeline/pipeline';
import { REPUBLISH } from '../../core/sources/odp/halt';
import type { OdpSettings } from '../../core/sources/odp/settings';
import { oneOf } from '../shared/captureFields';
import type { OdpCredentialType } from '../shared/odp';
import { odpSource } from '../shared/odpFields';
import { replicateNodes } from '../shared/runOutcome';
import { defaultCheckpointKey, deliveryOptions } from '../shared/triggerFields';

const POLL_INTERVAL = { name: 'Poll Interval', min: 0.1, max: 604_800, fallback: 900 };
const PAGE_SIZE = { name: 'Page Size', min: 1, max: 100_000, fallback: 1000, whole: true };
const CONCURRENCY = { name: 'Concurrent Partitions', min: 1, max: 16, fallback: 4, whole: true };
const TIMEOUT = { name: 'Timeout', min: 1, max: 3600, fallback: 600 };
/** SAP takes a page size in rows alone, so this is only what is expected of one. */
const PAGE_BYTES = 2 * 2 ** 20;

/** A list from the editor, or from an expression that gives text. */
function listOf(value: unknown, separator: string): string[] {
	const parts: unknown[] = Array.isArray(value) ? value : String(value ?? '').split(separator);
	return parts.map((part) => String(part ?? '').trim()).filter((part) => part !== '');
}

const filterOf = (typed: unknown): string =>
	String(typed ?? '')
		.trim()
		.replace(/^\$filter=/, '');

export interface OdpParameters {
	credentialType: OdpCredentialType;
	settings: OdpSettings;
	checkpointKey: string;
	timeoutMs: number;
}

export function parametersOf(context: ITriggerFunctions): OdpParameters {
	const { credentialType, service, entitySet } = odpSource((name, options) =>
		context.getNodeParameter(name, '', options),
	);
	const options = context.getNodeParameter('options', {}) as IDataObject;
	const runMode = oneOf([...RUN_MODES], context.getNodeParameter('runMode'), 'Run Mode');
	const startOver = runMode === 'changesOnly' ? 'carryOn' : 'reload';
	const settings: OdpSettings = {
		service,
		entitySet,
		// Not the Checkpoint Key: after a reset, Replicate must see the same source start a new copy.
		subscription: defaultCheckpointKey(context),
		runMode,
		keyColumns: listOf(context.getNodeParameter('keyColumns', []), ','),
		columns: listOf(options.columns, ','),
		summableColumns: listOf(options.summableColumns, ','),
		filter: filterOf(options.filter),
		values: { numbersAsText: options.numbersAsText === true },
		pollIntervalMs: boundedNumber(options.pollInterval, POLL_INTERVAL) * 1000,
		pageSize: boundedNumber(options.pageSize, PAGE_SIZE),
		onGap: options.onSubscriptionLost === 'stop' ? 'stop' : startOver,
		partitions: listOf(options.partitions, '\n').map(filterOf),
		readRemainder: options.readRemainder !== false,
		copyConcurrency: boundedNumber(options.concurrency, CONCURRENCY),
		delivery: deliveryOptions(options),
		pageBytes: PAGE_BYTES,
		inFlightBytes: DEFAULT_IN_FLIGHT_MEGABYTES * 2 ** 20,
		checkIntervalMs: 0,
		replicates: replicateNodes(context).length > 0,
		restartHint: `To start over with an initial load, set another Checkpoint Key. ${REPUBLISH}`,
	};
	const checkpointKey = String(options.checkpointKey ?? '').trim() || settings.subscription;
	return {
		credentialType,
		settings,
		checkpointKey,
		timeoutMs: boundedNumber(options.timeout, TIMEOUT) * 1000,
	};
}
