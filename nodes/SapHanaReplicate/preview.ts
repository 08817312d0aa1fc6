import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { requireTable } from '../../core/catalog/lookup';
import { parseEvent } from '../../core/pipeline/parse';
import type { SchemaColumn, TableSchema } from '../../core/pipeline/schema';
import { addedColumns } from '../../core/replicate/guess';
import { previewView } from '../../core/replicate/lake/preview';
import { pageOf } from '../../core/replicate/page';
import { previewTable } from '../../core/replicate/sql/preview';
import { schemaOfTable } from '../../core/replicate/tableSchema';
import { openDatabase } from '../shared/database';
import { sessionOptions } from '../shared/limits';
import { mappingOf } from './mapping';
import { openLake } from './s3';
import { chosenTable } from './source';
import { optionsOf, targetKind, withTarget } from './target';

/** The chosen table as the source's catalog has it, or else each table as its events describe it. */
async function schemasOf(
	context: IExecuteFunctions,
): Promise<Array<{ schema: TableSchema; added?: SchemaColumn[]; item: number }>> {
	const chosen = chosenTable(context);
	if (chosen) {
		const database = await openDatabase(context);
		const table = await database.withSession(
			async (session) => await requireTable(session, chosen.schema, chosen.name),
			sessionOptions(context, optionsOf(context).timeout),
		);
		return [{ schema: schemaOfTable(table), item: 0 }];
	}
	const events = context.getInputData().map(({ json }, index) => parseEvent(json, index));
	return pageOf(events).map((changes) => ({
		schema: changes.schema,
		added: addedColumns(changes),
		item: events.indexOf(changes.events[0]),
	}));
}

export async function preview(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const schemas = await schemasOf(context);
	async function each(
		planOf: (schema: TableSchema, added?: SchemaColumn[]) => Promise<object>,
	): Promise<INodeExecutionData[]> {
		const items: INodeExecutionData[] = [];
		for (const { schema, added, item } of schemas) {
			const json = { schema: schema.schema, table: schema.name, ...(await planOf(schema, added)) };
			items.push({ json, pairedItem: { item } });
		}
		return items;
	}
	if (targetKind(context) === 's3') {
		const lake = await openLake(context);
		return await each(async (...table) => await previewView(...lake, ...table));
	}
	return await withTarget(
		context,
		'read',
		async (target) =>
			await each(async (...table) => await previewTable(target, mappingOf(context), ...table)),
	);
}
