import type { INodeProperties } from 'n8n-workflow';

import { listSchemas } from '../../core/catalog/list';
import { requireTable } from '../../core/catalog/lookup';
import { resolveSchema } from '../../core/catalog/schema';
import type { Table } from '../../core/catalog/table';
import { type Field, readFields } from '../../core/dictionary/fields';
import { type Labels, listLabelled, readLabels } from '../../core/dictionary/labels';
import { typeSql } from '../../core/sql/type';
import type { JsonRow } from '../../core/values/json';
import { locatorValue, objectFinder } from '../shared/pickers';
import { choose } from '../shared/statement/run';
import type { QueryOperation } from './output';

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
	displayName: 'Name or Description Contains',
	name: 'search',
	type: 'string',
	default: '',
	placeholder: 'e.g. material',
	description: 'A part of either, in any case. Leave empty for all.',
	displayOptions,
};

const KINDS = new Map(
	(['schema', 'table', 'view', 'procedure'] as const).map((kind) => [kind, kind]),
);

export const list: QueryOperation = (context, output, database) => (itemIndex) => {
	const kind = choose(KINDS, context.getNodeParameter('kind', itemIndex), 'a kind of object');
	const search = String(context.getNodeParameter('search', itemIndex, '') ?? '');
	const { includeSystemObjects: includeSystem, labelLanguage } = database.settings;
	return async (session) => {
		if (kind === 'schema') {
			const schemas = await listSchemas(session, { search, includeSystem });
			return await output.list(async () => schemas, itemIndex);
		}
		const schema = await resolveSchema(session, locatorValue(context, 'schema', itemIndex));
		const find = async (maxRows: number): Promise<JsonRow[]> =>
			await listLabelled(
				session,
				{ schema, kinds: [kind], search, limit: maxRows + 1 },
				labelLanguage,
			);
		return await output.list(find, itemIndex);
	};
};

export const describe: QueryOperation = (context, output, { settings }) => {
	const rowsOf = objectFinder(context, 'table', async (session, schema, name) => {
		const table = await requireTable(session, schema, name);
		const labels = await readLabels(session, table, settings.labelLanguage);
		return columnRows(table, labels, (await readFields(session, table)) ?? []);
	});
	return (itemIndex) => async (session) =>
		await output.list(async () => structuredClone(await rowsOf(session, itemIndex)), itemIndex);
};

/** A currency or unit in another table comes with that table's name. */
function sapDetails(table: Table, column: string, fields: Field[]): JsonRow {
	const { sapType = null, reference } = fields.find(({ name }) => name === column) ?? {};
	const prefix = reference?.table === table.name ? '' : `${reference?.table}.`;
	const place = reference ? prefix + reference.field : null;
	return {
		sapType,
		currencyColumn: sapType === 'CURR' ? place : null,
		unitColumn: sapType === 'QUAN' ? place : null,
	};
}

const columnRows = (table: Table, labels: Labels, fields: Field[]): JsonRow[] =>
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
		label: labels.columns.get(column.name) ?? null,
		tableLabel: labels.table ?? null,
		...(fields.length > 0 && sapDetails(table, column.name, fields)),
	}));
