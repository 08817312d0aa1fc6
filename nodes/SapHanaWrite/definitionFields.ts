import type { INodeProperties } from 'n8n-workflow';

import { whenEither } from '../shared/whenEither';

const definitionValues: INodeProperties[] = [
	{ displayName: 'Name', name: 'name', type: 'string', default: '', required: true },
	{
		displayName: 'Type',
		name: 'type',
		type: 'string',
		default: 'NVARCHAR(5000)',
		description: 'A HANA type, such as BIGINT, DECIMAL(15,2), DATE, TIMESTAMP or NCLOB',
	},
	{
		displayName: 'Primary Key',
		name: 'primaryKey',
		type: 'boolean',
		default: false,
		description: 'Whether the column is part of the primary key',
	},
	{
		displayName: 'Nullable',
		name: 'nullable',
		type: 'boolean',
		default: true,
		description: 'Whether a row may have no value here',
	},
	{
		displayName: 'Default Value',
		name: 'default',
		type: 'string',
		default: '',
		description: 'A value without quotes, or a date function such as CURRENT_UTCTIMESTAMP',
	},
	{
		displayName: 'Index',
		name: 'index',
		type: 'boolean',
		default: false,
		description: 'Whether to create an index on the column',
	},
	{
		displayName: 'Unique',
		name: 'unique',
		type: 'boolean',
		default: false,
		description: 'Whether no two rows may have the same value here',
	},
];

const DEFINITIONS_USE = 'Optional. A new column without a definition gets its type from the rows.';

const definitions: INodeProperties[] = [
	{
		displayName: 'Column Definitions',
		name: 'columnFields',
		type: 'fixedCollection',
		placeholder: 'Define a New Column',
		default: {},
		typeOptions: { multipleValues: true, sortable: true },
		description: DEFINITIONS_USE,
		options: [{ displayName: 'Column', name: 'column', values: definitionValues }],
	},
	{
		displayName: 'Column Definitions (JSON)',
		name: 'columnDefinitions',
		type: 'string',
		default: '',
		typeOptions: { rows: 2 },
		placeholder: 'e.g. [{"name": "ID", "type": "BIGINT", "primaryKey": true}]',
		description: DEFINITIONS_USE,
	},
];

/** n8n drops the value of a field that depends on an option. A hidden one of the same name keeps it. */
export const definitionFields = definitions.flatMap((field): INodeProperties[] => [
	...whenEither(field, { '/options.createTable': [true] }, { '/options.evolveSchema': [true] }),
	{ ...field, type: 'hidden', typeOptions: undefined, options: undefined },
]);

/** A saved workflow leaves these out, and n8n does not fill them in for a hidden field. */
export const DEFINITION_DEFAULTS = Object.fromEntries(
	definitionValues.map((field) => [field.name, field.default]),
);
