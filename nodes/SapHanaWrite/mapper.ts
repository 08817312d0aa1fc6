import type { ILoadOptionsFunctions, ResourceMapperFields } from 'n8n-workflow';

import { requireTable } from '../../core/catalog/lookup';
import { typeSql } from '../../core/sql/type';
import { onlyInserts } from '../../core/write/request';
import type { WriteOperation } from '../../core/write/request';
import { hasDefault } from '../../core/write/statement';
import { browse, locatorValue } from '../shared/pickers';

export async function getMappingColumns(
	this: ILoadOptionsFunctions,
): Promise<ResourceMapperFields> {
	const { columns } = await browse(
		this,
		async (session) =>
			await requireTable(session, locatorValue(this, 'schema'), locatorValue(this, 'table')),
	);
	const inserts = onlyInserts(this.getNodeParameter('operation', '') as WriteOperation);
	// A generated column is never written, but it can be the key.
	const offered = inserts ? columns.filter(({ generated }) => generated !== 'always') : columns;
	return {
		fields: offered.map((column) => ({
			id: column.name,
			displayName: `${column.name} · ${typeSql(column.type)}`,
			required: inserts && !column.nullable && !hasDefault(column),
			defaultMatch: false,
			display: true,
			// n8n's number and date fields would round long decimals and cut timestamps.
			type: 'string',
		})),
	};
}
