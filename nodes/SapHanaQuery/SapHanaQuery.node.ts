import type {
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
	INodeProperties,
	INodeType,
	INodeTypeDescription,
} from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

import { sapHanaConnectionTest } from '../shared/credentialTest';
import { openDatabase } from '../shared/database';
import { sessionOptions, timeoutOption } from '../shared/limits';
import { listSearch, loadOptions, schemaField, tableField } from '../shared/pickers';
import { getSqlParameters } from '../shared/statement/fields';
import { failAtLimitOptions, maxRowsOption, maxSizeOption } from '../shared/statement/resultLimits';
import { choose, forEachJob, Results } from '../shared/statement/run';
import {
	binaryAsTextOption,
	datesAsTimestampsOption,
	numbersAsTextOption,
	sapValuesOption,
} from '../shared/valueOptions';
import { binaryAsFilesOption } from './binaryColumns';
import * as catalog from './catalog';
import { FILE_FORMATS, fileOptions } from './file';
import { Output, type QueryOperation } from './output';
import * as select from './select';
import { clientOptions, selectFields } from './selectFields';
import * as sql from './sql';

const OPERATIONS = new Map<string, QueryOperation>([
	['sql', sql.operation],
	['select', select.operation],
	['describe', catalog.describe],
	['list', catalog.list],
]);

export class SapHanaQuery implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP HANA Query',
		name: 'sapHanaQuery',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['input'],
		version: 1,
		subtitle: '={{ $parameter["operation"] }}',
		description: 'Read rows and the catalog from SAP HANA',
		defaults: { name: 'SAP HANA Query' },
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		usableAsTool: true,
		credentials: [{ name: 'sapHanaApi', required: true, testedBy: 'sapHanaConnectionTest' }],
		properties: [
			{
				displayName: 'Operation',
				name: 'operation',
				type: 'options',
				noDataExpression: true,
				default: 'sql',
				options: [
					{
						name: 'Describe Table or View',
						value: 'describe',
						description: 'Get its columns with their types, keys and labels',
						action: 'Describe a table or view',
					},
					{
						name: 'List Objects',
						value: 'list',
						description: 'Find schemas, tables, views or procedures by name or description',
						action: 'List objects of the catalog',
					},
					{
						name: 'Run SQL',
						value: 'sql',
						description: 'Run one SELECT or WITH statement in the SAP HANA dialect',
						action: 'Run a SQL query',
					},
					{
						name: 'Select Rows',
						value: 'select',
						description: 'Read a table or view without writing SQL',
						action: 'Select rows from a table or view',
					},
				],
			},
			...sql.fields,
			catalog.kindField,
			{
				...schemaField,
				displayOptions: {
					show: { operation: ['select', 'describe', 'list'] },
					hide: { kind: ['schema'] },
				},
			},
			{ ...tableField, displayOptions: { show: { operation: ['select', 'describe'] } } },
			...selectFields,
			catalog.searchField,
			{
				displayName: 'Options',
				name: 'options',
				type: 'collection',
				placeholder: 'Add option',
				default: {},
				options: [
					...fileOptions,
					...clientOptions,
					{
						...sapValuesOption,
						hint: 'In SQL, only columns that are selected as they are: a sum or a condition sees stored values',
						displayOptions: { show: { '/operation': ['sql', 'select'] } },
					},
					...failAtLimitOptions,
					maxRowsOption,
					{ ...maxSizeOption, displayOptions: { hide: { file: FILE_FORMATS } } },
					...[
						numbersAsTextOption,
						binaryAsFilesOption,
						{ ...binaryAsTextOption, displayOptions: { hide: { binaryAsFiles: [true] } } },
						datesAsTimestampsOption,
					].map((option: INodeProperties) => ({
						...option,
						displayOptions: {
							show: { '/operation': ['sql', 'select'] },
							hide: { file: FILE_FORMATS, ...option.displayOptions?.hide },
						},
					})),
					timeoutOption,
				],
			},
		],
	};

	methods = {
		credentialTest: { sapHanaConnectionTest },
		listSearch,
		loadOptions,
		resourceMapping: { getSqlParameters },
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		const results = new Results(this);
		await run(this, results).catch((error: unknown) => results.failPending(error));
		return [results.items()];
	}
}

async function run(context: IExecuteFunctions, results: Results): Promise<void> {
	const operation = choose(OPERATIONS, context.getNodeParameter('operation', 0), 'an operation');
	const options = context.getNodeParameter('options', 0, {}) as IDataObject;
	const output = new Output(context, options);
	const database = await openDatabase(context);
	const plan = operation(context, output, database);
	await forEachJob(
		{ database, options: { ...sessionOptions(context, options.timeout), readOnly: true } },
		results.plan((itemIndex) => ({ read: plan(itemIndex) })),
		async (session, { itemIndex, read }) =>
			results.record(itemIndex, output.limits.isFull ? [] : await read(session)),
		({ itemIndex }, error) => results.fail(itemIndex, error),
	);
}
