import type { IDataObject, ITriggerFunctions } from 'n8n-workflow';

import { boundedNumber, type Bounds } from '../../core/bounds';
import { DEFAULT_RETENTION_SECONDS } from '../../core/sources/log/capture/purge';
import { RUN_MODES, type Policy, type RunMode } from '../../core/pipeline/decide';
import { DEFAULT_IN_FLIGHT_MEGABYTES } from '../../core/pipeline/pipeline';
import type { RowOperation } from '../../core/pipeline/event';
import { InputError } from '../../core/errors';
import { bareName, foldName } from '../../core/sql/identifier';
import { parseClient } from '../../core/sql/condition';
import { DETECTIONS, hasCapture, type TriggerSettings } from '../../core/sources/table/settings';
import { nameList, oneOf } from '../shared/captureFields';
import { locatorValue } from '../shared/pickers';
import { replicateNodes } from '../shared/runOutcome';
import { defaultCheckpointKey, deliveryOptions } from '../shared/triggerFields';
import { readOptions } from '../shared/valueOptions';
import { readDeliver } from './deliver';
import { readTables } from './tables';

const DAY = 86_400;
const MAX_KEY_LENGTH = 256;
const POLICIES: Array<Policy['onGap'] | 'auto'> = ['auto', 'reload', 'carryOn', 'stop'];
const OPERATIONS: RowOperation[] = ['insert', 'update', 'delete'];
const RESET_HINT = "Other tables go on. Run CDC Admin's Reset to continue with this one.";
const GROUP_RESET_HINT =
	"The node's other tables wait for it. Run CDC Admin's Reset on it to continue.";
const REPUBLISH_HINT = 'Remove the cause, then unpublish the workflow and publish it again.';

const count = (name: string, max: number, fallback: number): Bounds => ({
	name,
	min: 1,
	max,
	fallback,
	whole: true,
});
const BOUNDS = {
	pageSize: count('Page Size', 100_000, 1000),
	pageMegabytes: { name: 'Page Size Limit', min: 0.001, max: 256, fallback: 8 },
	inFlightMegabytes: {
		name: 'Max Data in Flight',
		min: 1,
		max: 4096,
		fallback: DEFAULT_IN_FLIGHT_MEGABYTES,
	},
	checkInterval: { name: 'Check Interval', min: 0, max: 366 * DAY, fallback: 0 },
	overlap: { name: 'Overlap', min: 0, max: 366 * DAY, fallback: 3600 },
	retention: count('Retention', 3650 * DAY, DEFAULT_RETENTION_SECONDS),
	cleanupInterval: count('Cleanup Interval', 7 * DAY, 3600),
	idleExpiry: count('Expire When Idle For', 3650 * DAY, 30 * DAY),
	copyConcurrency: count('Concurrent Partitions', 32, 4),
	maxRowsPerSecond: { ...count('Max Rows per Second', 1e9, 0), min: 0 },
};

export function readSettings(
	context: ITriggerFunctions,
	options: IDataObject,
	{
		sapClient,
		system,
		labelLanguage,
	}: Pick<TriggerSettings, 'sapClient' | 'system' | 'labelLanguage'>,
): TriggerSettings {
	const runMode = oneOf(
		[...RUN_MODES],
		context.getNodeParameter('runMode', 'changesOnly'),
		'Run Mode',
	);
	const number = (name: keyof typeof BOUNDS): number => boundedNumber(options[name], BOUNDS[name]);
	const detectBy = oneOf(
		[...DETECTIONS],
		context.getNodeParameter('detectBy', 'triggers'),
		'Detect Changes By',
	);
	const isByColumn = detectBy === 'column';
	const fallback = runMode === 'fullEveryRun' ? 3600 : isByColumn ? 60 : 1;
	const interval = { name: 'Poll Interval', min: 0.05, max: 24 * DAY, fallback };
	const check = { ...BOUNDS.checkInterval, fallback: isByColumn ? 3600 : 0 };
	const deliver = readDeliver(context, { runMode, detectBy });
	const checks = deliver !== 'documents' && replicateNodes(context).length > 0;
	const resetHint = deliver === 'rows' ? RESET_HINT : GROUP_RESET_HINT;
	const typedKey = checkpointKey(options.checkpointKey);
	return {
		system,
		schema: locatorValue(context, 'schema'),
		...readTables(context),
		runMode,
		detectBy,
		deliver,
		captureSchema: String(options.captureSchema ?? ''),
		subscription: typedKey || defaultCheckpointKey(context),
		ownsKey: typedKey === '',
		workflowName: `${context.getWorkflow().name} / ${context.getNode().name}`,
		pollIntervalMs: boundedNumber(options.pollInterval, interval) * 1000,
		overlapMs: options.overlap === undefined ? undefined : number('overlap') * 1000,
		pageSize: number('pageSize'),
		pageBytes: number('pageMegabytes') * 2 ** 20,
		operations: operations(options.operations),
		sapClient: parseClient(options.sapClient, sapClient),
		ignoreUsers: ignoredUsers(options.ignoreUsers, runMode, detectBy),
		sapValues: options.sapValues === true,
		labelLanguage,
		inFlightBytes: number('inFlightMegabytes') * 2 ** 20,
		checkIntervalMs: checks ? boundedNumber(options.checkInterval, check) * 1000 : 0,
		restartHint: hasCapture({ runMode, detectBy }) ? resetHint : REPUBLISH_HINT,
		onGap: policy(options.onSchemaChange, runMode),
		retentionSeconds: number('retention'),
		cleanupIntervalMs: number('cleanupInterval') * 1000,
		expirySeconds: number('idleExpiry'),
		createTriggers: options.createTriggers !== false,
		copyConcurrency: number('copyConcurrency'),
		rowsPerSecond: number('maxRowsPerSecond'),
		values: readOptions(options),
		delivery: { ...deliveryOptions(options), wholeTransactions: deliver !== 'rows' },
	};
}

function checkpointKey(value: unknown): string {
	const key = String(value ?? '').trim();
	if (key.length <= MAX_KEY_LENGTH) return key;
	throw new InputError(`The Checkpoint Key is longer than ${MAX_KEY_LENGTH} characters`);
}

function operations(value: unknown): RowOperation[] {
	const chosen = nameList(value).map((name) => oneOf(OPERATIONS, name, 'Operations'));
	return OPERATIONS.filter((op) => chosen.length === 0 || chosen.includes(op));
}

function policy(value: unknown, runMode: RunMode): Policy['onGap'] {
	const chosen = oneOf(POLICIES, value ?? 'auto', 'On Schema Change or Gap');
	if (chosen !== 'auto') return chosen;
	return runMode === 'changesOnly' ? 'carryOn' : 'reload';
}

/** The other modes read a row when they deliver it, so one that is archived before that would never arrive. */
function ignoredUsers(value: unknown, runMode: RunMode, detectBy: string): string[] {
	const users = nameList(String(value ?? '').replaceAll(';', ',')).map((name) =>
		foldName(bareName(name)),
	);
	if (users.length === 0 || (detectBy === 'triggers' && runMode !== 'fullEveryRun')) return users;
	throw new InputError(
		'Ignore Users works only when changes are detected by Triggers',
		'Otherwise a kept row could lack its last change. Set Detect Changes By to Triggers, with a Run Mode that has changes. Or empty Ignore Users, and copies will remove the rows kept so far.',
	);
}
