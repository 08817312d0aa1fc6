import type { IExecuteFunctions, INodeProperties } from 'n8n-workflow';

import type { TableName } from '../../core/catalog/table';
import { locatorValue, schemaField, tableField } from '../shared/pickers';

const choosesTable = { show: { operation: ['preview', 'compare', 'repair'] } };

export const sourceFields: INodeProperties[] = [
	{ ...schemaField, displayName: 'Source Schema', displayOptions: choosesTable },
	{
		...tableField,
		displayName: 'Source Table',
		required: false,
		hint: "The list needs a Source Credential: choose the trigger's",
		description: 'Leave empty for the tables that the input items name',
		displayOptions: choosesTable,
	},
];

/** The node's own Source Table, if one is chosen. */
export function chosenTable(context: IExecuteFunctions): TableName | undefined {
	const name = locatorValue(context, 'table');
	return name.trim() ? { schema: locatorValue(context, 'schema'), name } : undefined;
}
