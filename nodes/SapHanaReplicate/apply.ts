import type { IExecuteFunctions, INodeExecutionData, INodeProperties } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import { parseEvent, refuseUnordered } from '../../core/pipeline/parse';
import { pageOf } from '../../core/replicate/page';
import { mayPassOnRetry, SqlSink, type SqlSinkOptions } from '../../core/replicate/sql/sink';
import type { AfterCopy } from '../../core/replicate/sql/sweep';
import { retry } from '../../core/retry';
import { oneOf } from '../shared/captureFields';
import { hanaSystem } from '../shared/system';
import { mappingOf } from './mapping';
import { optionsOf, targetKind, withTarget } from './target';

const AFTER_COPY: AfterCopy[] = ['auto', 'remove', 'keep'];
const AFTER_COPY_LABEL = 'Rows That a Full Copy Did Not Bring';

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
				description: 'Remove them if this node created the table, sparing those of other sources',
			},
			{ name: 'Remove', value: 'remove', description: 'Or mark them, if Deletes says so' },
			{ name: 'Keep', value: 'keep' },
		],
	},
];

/** The editor shows hints; a published workflow has only its log and its output. */
function warn(context: IExecuteFunctions, message: string): void {
	context.addExecutionHints({ message, type: 'warning', location: 'outputPane' });
	context.logger.warn(`${context.getNode().name}: ${message}`);
}

async function sinkOptions(context: IExecuteFunctions): Promise<SqlSinkOptions> {
	const isHana = targetKind(context) === 'hana';
	return {
		mapping: mappingOf(context),
		afterCopy: oneOf(AFTER_COPY, optionsOf(context).afterCopy ?? 'auto', AFTER_COPY_LABEL),
		altered: false,
		canRepair: () => false,
		system: isHana ? await hanaSystem(context, 'sapHanaTargetApi') : undefined,
	};
}

export async function apply(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	if (context.getNode().executeOnce) {
		throw new InputError(
			'With Execute Once, only the first change of each page would be applied',
			"Turn it off in this node's Settings.",
		);
	}
	const events = context.getInputData().map(({ json }, index) => parseEvent(json, index));
	refuseUnordered(events);
	const page = pageOf(events);
	const options = await sinkOptions(context);
	const reports = await retry(
		async () =>
			await withTarget(
				context,
				'write',
				async (target) => await new SqlSink(target, options).write(page),
			),
		{ retries: 2, delayMs: 100, when: mayPassOnRetry, signal: context.getExecutionCancelSignal() },
	);
	return reports.map((report, index) => {
		for (const message of report.warnings) warn(context, `${report.targetTable}: ${message}`);
		return { json: { ...report }, pairedItem: { item: events.indexOf(page[index].events[0]) } };
	});
}
