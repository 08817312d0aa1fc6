import type {
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
	INodeProperties,
} from 'n8n-workflow';

import { parseEvent } from '../../core/pipeline/parse';
import { InputError } from '../../core/errors';
import { applyStreams, mayPassOnRetry, refuseUnordered } from '../../core/replicate/apply';
import { describeStreams } from '../../core/replicate/source';
import type { AfterCopy } from '../../core/replicate/sql/sweep';
import { retry } from '../../core/retry';
import { oneOf } from '../shared/captureFields';
import { mappingOf } from './mapping';
import { isSameSystem, sourceCatalog } from './source';
import { optionsOf, withTarget } from './target';

const CONTINUE_WARNING =
	'On Error is set to continue. A page that fails then counts as delivered: the trigger moves past it, and its changes never reach the target. Set On Error to Stop Workflow.';

const AFTER_COPY: AfterCopy[] = ['auto', 'remove', 'keep'];
const AFTER_COPY_LABEL = 'Rows That a Full Copy Did Not Bring';

export const applyFields: INodeProperties[] = [
	{
		displayName:
			'Keep On Error (in Settings) at Stop Workflow. The trigger sends a failed page again only if the run fails; after "Continue" it moves on, and those changes never reach the target.',
		name: 'onErrorNotice',
		type: 'notice',
		default: '',
		displayOptions: { show: { operation: ['apply'] } },
	},
];

export const applyOptions: INodeProperties[] = [
	{
		displayName: AFTER_COPY_LABEL,
		name: 'afterCopy',
		type: 'options',
		default: 'auto',
		displayOptions: { show: { '/operation': ['apply'] } },
		options: [
			{
				name: 'Automatic',
				value: 'auto',
				description: 'Remove them if this node created the table and one source feeds it',
			},
			{ name: 'Remove', value: 'remove', description: 'Or mark them, if Deletes says so' },
			{ name: 'Keep', value: 'keep' },
		],
	},
];

/** Settings under which the target would differ from the source without any error. */
function refuseSilentLoss(context: IExecuteFunctions): void {
	const { name, executeOnce } = context.getNode();
	if (executeOnce) {
		throw new InputError(
			'With Execute Once, only the first change of each page would be applied',
			"Turn it off in this node's Settings.",
		);
	}
	const trigger = context
		.getParentNodes(name, { includeNodeParameters: true })
		.find(({ type, disabled, parameters }) => {
			const options = parameters?.options as IDataObject | undefined;
			return type.endsWith('.sapHanaCdcTrigger') && !disabled && options?.binaryAsText;
		});
	if (trigger) {
		throw new InputError(
			`"${trigger.name}" gives binary values as text, which cannot be told from base64`,
			'Turn off its option Output Binary Values as Text.',
		);
	}
}

/** The editor shows hints; a published workflow has only its log and its output. */
function warn(context: IExecuteFunctions, message: string): void {
	context.addExecutionHints({ message, type: 'warning', location: 'outputPane' });
	context.logger.warn(`${context.getNode().name}: ${message}`);
}

export async function apply(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const standing = context.continueOnFail() ? [CONTINUE_WARNING] : [];
	for (const message of standing) warn(context, message);
	refuseSilentLoss(context);
	const events = context.getInputData().map(({ json }, index) => parseEvent(json, index));
	refuseUnordered(events);
	const options = {
		mapping: mappingOf(context),
		afterCopy: oneOf(AFTER_COPY, optionsOf(context).afterCopy ?? 'auto', AFTER_COPY_LABEL),
		sameSystem: await isSameSystem(context),
	};
	const streams = await describeStreams(events, sourceCatalog(context));
	const reports = await retry(
		async () =>
			await withTarget(
				context,
				'write',
				async (target) => await applyStreams(target, streams, options),
			),
		{ retries: 2, delayMs: 100, when: mayPassOnRetry, signal: context.getExecutionCancelSignal() },
	);
	return reports.map((report, index) => {
		for (const message of report.warnings) warn(context, `${report.targetTable}: ${message}`);
		const json = { ...report, warnings: [...standing, ...report.warnings] };
		return { json, pairedItem: { item: streams[index].firstItem } };
	});
}
