import type { INodeProperties } from 'n8n-workflow';

import { CREATING, EVOLVING } from '../../core/write/request';
import { timeoutOption } from '../shared/limits';
import { whenEither } from '../shared/whenEither';
import { fileOptions } from './fileOptions';
import { spellingOptions } from './spellingOptions';

export const BATCH_SIZE = { name: 'Batch Size', min: 1, max: 10_000, fallback: 100, whole: true };

const only = (...operations: string[]) => ({ show: { '/operation': operations } });

const keyColumns: INodeProperties = {
	displayName: 'Key Column Names or IDs',
	name: 'keyColumns',
	type: 'multiOptions',
	default: [],
	typeOptions: {
		loadOptionsMethod: 'getColumns',
		loadOptionsDependsOn: ['schema.value', 'table.value'],
	},
	description:
		'The columns that identify a row, in place of the primary key. A new table gets them as its key. Choose from the list, or specify IDs using an <a href="https://docs.n8n.io/code/expressions/">expression</a>.',
};

const loading: INodeProperties[] = [
	{
		displayName: 'Batch Size',
		name: 'batchSize',
		type: 'number',
		default: 100,
		typeOptions: { minValue: BATCH_SIZE.min, maxValue: BATCH_SIZE.max },
		description: 'How many rows are sent at once',
	},
	{ ...keyColumns, displayOptions: only('upsert', 'update', 'delete') },
	...whenEither(
		{ ...keyColumns, displayOptions: only('insert') },
		{ skipDuplicates: [true] },
		{ createTable: [true] },
	),
	{
		displayName: 'Output',
		name: 'output',
		type: 'options',
		default: 'summary',
		options: [
			{ name: 'Summary', value: 'summary', description: 'One item with counts and columns' },
			{ name: 'Input Items', value: 'items', description: 'The items that were written' },
		],
	},
	{
		displayName: 'Preview',
		name: 'preview',
		type: 'boolean',
		default: false,
		description: 'Whether to check the rows and return the DDL without changing anything',
	},
	{
		displayName: 'Skip Duplicates',
		name: 'skipDuplicates',
		type: 'boolean',
		default: false,
		description: 'Whether to leave out rows whose key is in the table already',
		displayOptions: only('insert'),
	},
	{
		displayName: 'Transactions',
		name: 'transactions',
		type: 'options',
		default: 'perBatch',
		options: [
			{
				name: 'One per Batch',
				value: 'perBatch',
				description: 'Stop at a bad row. Earlier batches stay.',
			},
			{ name: 'One for All Batches', value: 'single', description: 'Keep all rows or none' },
			{
				name: 'Set Bad Rows Aside',
				value: 'setAside',
				description: 'Keep the good rows and report the others',
			},
		],
		displayOptions: only('insert', 'upsert', 'update', 'delete'),
	},
	timeoutOption,
];

const tables: INodeProperties[] = [
	{
		displayName: 'Create Table',
		name: 'createTable',
		type: 'boolean',
		default: false,
		description: 'Whether to create a missing table, from the column definitions or from the rows',
		displayOptions: only(...CREATING),
	},
	{
		displayName: 'Evolve Schema',
		name: 'evolveSchema',
		type: 'boolean',
		default: true,
		description:
			'Whether to add a column for each new field, and widen the columns whose types were inferred. Without this option, columns are added only with Create Table.',
		displayOptions: only(...EVOLVING),
	},
	{
		displayName: 'Ignore Unknown Fields',
		name: 'ignoreUnknownFields',
		type: 'boolean',
		default: false,
		description: 'Whether to leave out fields that have no column, instead of failing',
		displayOptions: only(...EVOLVING),
	},
];

const newColumns: INodeProperties[] = [
	{
		displayName: 'Keep Case',
		name: 'keepCase',
		type: 'boolean',
		default: false,
		description: 'Whether new tables and columns keep lower-case letters in their names',
		displayOptions: only(...EVOLVING),
	},
	{
		displayName: 'Numbers as DECIMAL',
		name: 'numbersAsDecimal',
		type: 'boolean',
		default: false,
		description:
			'Whether new number columns are DECIMAL, as money needs, instead of BIGINT or DOUBLE',
		displayOptions: only(...EVOLVING),
	},
];

export const optionsField: INodeProperties = {
	displayName: 'Options',
	name: 'options',
	type: 'collection',
	placeholder: 'Add option',
	default: {},
	options: [
		...loading,
		...tables,
		...newColumns.flatMap((option) =>
			whenEither(option, { createTable: [true] }, { evolveSchema: [true] }),
		),
		...spellingOptions,
		...fileOptions,
	].sort((a, b) => a.displayName.localeCompare(b.displayName)),
};
