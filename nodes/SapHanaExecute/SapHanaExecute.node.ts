import type {
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
	INodeType,
	INodeTypeDescription,
} from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

import { sapHanaConnectionTest } from '../shared/credentialTest';
import { openDatabase, refuseIfReadOnly } from '../shared/database';
import { sessionOptions, timeoutOption } from '../shared/limits';
import { listSearch, objectSearch } from '../shared/pickers';
import { getSqlParameters } from '../shared/statement/fields';
import { failAtLimitOptions, maxRowsOption, maxSizeOption } from '../shared/statement/resultLimits';
import { ResultLimits } from '../shared/statement/resultLimits';
import { choose } from '../shared/statement/run';
import {
	binaryAsTextOption,
	datesAsTimestampsOption,
	numbersAsTextOption,
	readOptions,
} from '../shared/valueOptions';
import { runIndependently } from './independent';
import * as procedure from './procedure';
import { LastingResults } from './retries';
import * as sql from './sql';
import { runInTransaction } from './transaction';

const OPERATIONS = new Map([
	['sql', sql.plan],
	['call', procedure.plan],
]);
const MODES = new Map([
	['independent', runIndependently],
	['transaction', runInTransaction],
]);

export class SapHanaExecute implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP HANA Execute',
		name: 'sapHanaExecute',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['output'],
		version: 1,
		subtitle: '={{ $parameter["operation"] }}',
		description: 'Change data, run DDL and call procedures in SAP HANA',
		defaults: { name: 'SAP HANA Execute' },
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
						name: 'Run SQL',
						value: 'sql',
						description: 'Run INSERT, UPDATE, DELETE, UPSERT, MERGE, DDL, CALL or a DO block',
						action: 'Run a SQL statement',
					},
					{
						name: 'Call Procedure',
						value: 'call',
						description: 'Call a stored procedure and get its OUT values and result sets',
						action: 'Call a procedure',
					},
				],
			},
			...sql.fields,
			...procedure.fields,
			{
				displayName: 'Options',
				name: 'options',
				type: 'collection',
				placeholder: 'Add option',
				default: {},
				options: [
					{
						displayName: 'Mode',
						name: 'mode',
						type: 'options',
						default: 'independent',
						options: [
							{
								name: 'Each Item on Its Own',
								value: 'independent',
								description: 'An item that fails does not undo the others',
							},
							{
								name: 'All in One Transaction',
								value: 'transaction',
								description: 'If one item fails, nothing is changed',
							},
						],
					},
					...failAtLimitOptions,
					{
						...maxRowsOption,
						description:
							"Cuts the result sets of each input item. Without this option, more than 50,000 rows (100 for an agent's tool) are an error.",
					},
					maxSizeOption,
					numbersAsTextOption,
					binaryAsTextOption,
					datesAsTimestampsOption,
					timeoutOption,
				],
			},
		],
	};

	methods = {
		credentialTest: { sapHanaConnectionTest },
		listSearch: {
			searchSchemas: listSearch.searchSchemas,
			searchProcedures: objectSearch('procedure'),
		},
		resourceMapping: { getSqlParameters, getProcedureParameters: procedure.getParameters },
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		const results = new LastingResults(this);
		await run(this, results).catch((error: unknown) => results.failPending(error));
		return [results.items()];
	}
}

async function run(context: IExecuteFunctions, results: LastingResults): Promise<void> {
	const options = context.getNodeParameter('options', 0, {}) as IDataObject;
	const plan = choose(OPERATIONS, context.getNodeParameter('operation', 0), 'an operation');
	const runJobs = choose(MODES, options.mode ?? 'independent', 'a mode');
	const limits = new ResultLimits(context, options);
	const database = await openDatabase(context);
	refuseIfReadOnly(database, 'the SAP HANA Execute node');
	const connection = { database, options: sessionOptions(context, options.timeout) };
	const jobs = await plan(context, results, connection);
	// A procedure or a SET can leave a schema, variables or temporary tables on its connection.
	connection.options = { ...connection.options, discard: jobs.some(({ kind }) => kind !== 'rows') };
	await runJobs(jobs, { connection, results, limits, read: readOptions(options) });
}
