import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import type { TableName } from '../../core/catalog/table';
import { parseEvent } from '../../core/pipeline/parse';
import { InputError } from '../../core/errors';
import { previewTable } from '../../core/replicate/sql/preview';
import { describeStreams, shapeFor, shapeOfTable } from '../../core/replicate/source';
import { mappingOf } from './mapping';
import { chosenTable, sourceCatalog } from './source';
import { withTarget } from './target';

async function previewChosen(
	context: IExecuteFunctions,
	chosen: TableName,
): Promise<INodeExecutionData[]> {
	const catalog = sourceCatalog(context);
	if (catalog === 'infer') {
		throw new InputError(
			'Types can only be inferred from change events',
			'Leave Source Table empty and connect a trigger, or take Column Types from the source.',
		);
	}
	const source = await catalog(chosen.schema, chosen.name);
	if (!source) {
		throw new InputError(
			`The source has no table ${chosen.name}`,
			'Check Source Schema and Source Table.',
		);
	}
	const plan = await withTarget(
		context,
		'read',
		async (target) =>
			await previewTable(target, mappingOf(context), source.name, () => shapeOfTable(source)),
	);
	return [
		{ json: { schema: source.schema, table: source.name, ...plan }, pairedItem: { item: 0 } },
	];
}

export async function preview(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const chosen = chosenTable(context);
	if (chosen) return await previewChosen(context, chosen);
	const events = context.getInputData().map(({ json }, index) => parseEvent(json, index));
	const streams = await describeStreams(events, sourceCatalog(context));
	return await withTarget(context, 'read', async (target) => {
		const items: INodeExecutionData[] = [];
		for (const stream of streams) {
			const { schema, table, firstItem } = stream;
			const plan = await previewTable(target, mappingOf(context), table, (exists) =>
				shapeFor(stream, stream.events, exists),
			);
			items.push({ json: { schema, table, ...plan }, pairedItem: { item: firstItem } });
		}
		return items;
	});
}
