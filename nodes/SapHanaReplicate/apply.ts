import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { LakeSink, type LakeReport } from '../../core/replicate/lake/sink';
import { pageOf } from '../../core/replicate/page';
import type { TableChanges } from '../../core/replicate/sink';
import type { TableReport } from '../../core/replicate/sql/report';
import { mayPassOnRetry, SqlSink, type SqlSinkOptions } from '../../core/replicate/sql/sink';
import { retry } from '../../core/retry';
import { hanaSystem } from '../shared/system';
import { afterCopyOf } from './afterCopy';
import { altersRows } from './between';
import { inputEvents } from './events';
import { mappingOf } from './mapping';
import { repairWhereDue, sourceReader } from './repair';
import { openLake } from './s3';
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

const RETRIES = { retries: 2, delayMs: 100 };

async function writeTables(
	context: IExecuteFunctions,
	page: TableChanges[],
): Promise<TableReport[]> {
	const options = await sinkOptions(context);
	const reports = await retry(
		async () =>
			await withTarget(
				context,
				'write',
				async (target) => await new SqlSink(target, options).write(page),
			),
		{ ...RETRIES, when: mayPassOnRetry, signal: context.getExecutionCancelSignal() },
	);
	return await repairWhereDue(context, page, reports, options);
}

async function writeFiles(context: IExecuteFunctions, page: TableChanges[]): Promise<LakeReport[]> {
	const sink = new LakeSink(...(await openLake(context)));
	const signal = context.getExecutionCancelSignal();
	return await retry(async () => await sink.write(page), { ...RETRIES, signal });
}

export async function apply(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const events = inputEvents(context);
	const page = pageOf(events);
	const write = targetKind(context) === 's3' ? writeFiles : writeTables;
	return (await write(context, page)).map((report, index) => {
		for (const message of report.warnings) warn(context, `${report.targetTable}: ${message}`);
		return { json: { ...report }, pairedItem: { item: events.indexOf(page[index].events[0]) } };
	});
}
