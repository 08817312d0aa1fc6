import type { INodeProperties } from 'n8n-workflow';

import { listObjects, listSchemas } from '../../core/catalog/list';
import { requireTable } from '../../core/catalog/lookup';
import { resolveSchema } from '../../core/catalog/schema';
import type { Table } from '../../core/catalog/table';
import { typeSql } from '../../core/sql/type';
import type { JsonRow } from '../../core/values/json';
import { locatorValue, objectFinder } from '../shared/pickers';
import { choose } from '../shared/statement/run';
import type { Operation } from './output';

const displayOptions = { show: { operation: ['list'] } };

export const kindField: INodeProperties = {
	displayName: 'Objects',
	name: 'kind',
	type: 'options',
	default: 'table',
	options: [
		{ name: 'Procedures', value: 'procedure' },
		{ name: 'Schemas', value: 'schema' },
		{ name: 'Tables', value: 'table' },
		{ name: 'Views', value: 'view' },
	],
	displayOptions,
};

export const searchField: INodeProperties = {
	displayName: 'Name Contains',
	name: 'search',
	type: 'string',
	default: '',
	placeholder: 'e.g. order',
	description: 'A part of the name, in any case. Leave empty for all.',
	displayOptions,
};

const KINDS = new Map(
	(['schema', 'table', 'view', 'procedure'] as const).map((kind) => [kind, kind]),
);

export const list: Operation = (context, output, database) => (itemIndex) => {
	const kind = choose(KINDS, context.getNodeParameter('kind', itemIndex), 'a kind of object');
	const search = String(context.getNodeParameter('search', itemIndex, '') ?? '');
	const includeSystem = database.settings.includeSystemObjects;
	return async (session) => {
		if (kind === 'schema') {
			const schemas = await listSchemas(session, { search, includeSystem });
			return await output.list(async () => schemas, itemIndex);
		}
		const schema = await resolveSchema(session, locatorValue(context, 'schema', itemIndex));
		const find = async (maxRows: number): Promise<JsonRow[]> =>
			await listObjects(session, { schema, kinds: [kind], search, limit: maxRows + 1 });
		return await output.list(find, itemIndex);
	};
};

export const describe: Operation = (context, output) => {
	const tableOf = objectFinder(context, 'table', requireTable);
	return (itemIndex) => async (session) =>
		await output.list(async () => columnRows(await tableOf(session, itemIndex)), itemIndex);
};

const columnRows = (table: Table): JsonRow[] =>
	table.columns.map((column, index) => ({
		schema: table.schema,
		table: table.name,
		name: column.name,
		position: index + 1,
		type: typeSql(column.type),
		nullable: column.nullable,
		primaryKey: table.primaryKey.includes(column.name),
		keyPosition: table.primaryKey.indexOf(column.name) + 1 || null,
		default: column.defaultValue ?? null,
		generated: column.generated ?? null,
		comment: column.comment ?? null,
	}));
