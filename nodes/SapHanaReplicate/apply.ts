import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import { parseEvent, refuseUnordered } from '../../core/pipeline/parse';
import { pageOf } from '../../core/replicate/page';
import { mayPassOnRetry, SqlSink, type SqlSinkOptions } from '../../core/replicate/sql/sink';
import { retry } from '../../core/retry';
import { hanaSystem } from '../shared/system';
import { afterCopyOf } from './afterCopy';
import { altersRows } from './between';
import { mappingOf } from './mapping';
import { repairWhereDue, sourceReader } from './repair';
import { targetKind, withTarget } from './target';

/** The editor shows hints; a published workflow has only its log and its output. */
function warn(context: IExecuteFunctions, message: string): void {
	context.addExecutionHints({ message, type: 'warning', location: 'outputPane' });
	context.logger.warn(`${context.getNode().name}: ${message}`);
}

async function sinkOptions(context: IExecuteFunctions): Promise<SqlSinkOptions> {
	const isHana = targetKind(context) === 'hana';
	const altered = altersRows(context);
	const readsSource = await sourceReader(context);
	return {
		mapping: mappingOf(context),
		afterCopy: afterCopyOf(context) ?? 'auto',
		altered,
		canRepair: (schema) => !altered && readsSource(schema),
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
	return (await repairWhereDue(context, page, reports, options)).map((report, index) => {
		for (const message of report.warnings) warn(context, `${report.targetTable}: ${message}`);
		return { json: { ...report }, pairedItem: { item: events.indexOf(page[index].events[0]) } };
	});
}
