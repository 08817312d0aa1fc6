import type {
	IExecuteFunctions,
	INodeExecutionData,
	INodeType,
	INodeTypeDescription,
} from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

import { sapHanaConnectionTest } from '../shared/credentialTest';
import { errorItem, toNodeError } from '../shared/failure';
import { timeoutOption } from '../shared/limits';
import { listSearch } from '../shared/pickers';
import { afterCopyOption } from './afterCopy';
import { apply } from './apply';
import { compare, compareOptions } from './compare';
import { flatten } from './flatten';
import { rowFields, mappingOptions } from './mapping';
import { sapHanaMySqlTargetTest } from './mysql';
import { sapHanaPostgresTargetTest } from './postgres';
import { preview } from './preview';
import { repair } from './repair';
import { folderField, sapHanaS3TargetTest, writesFilesField } from './s3';
import { sourceFields } from './source';

const OPERATIONS = { apply, preview, compare, repair };

const flattening = { operation: ['flatten'] };

export class SapHanaReplicate implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP HANA Replicate',
		name: 'sapHanaReplicate',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['output'],
		version: 1,
		subtitle:
			'={{ $parameter.operation === "flatten" ? "flatten" : $parameter.operation + ": " + { postgres: "PostgreSQL", hana: "SAP HANA", mysql: "MySQL", s3: "S3" }[$parameter.target] }}',
		description: 'Keep a database or a data lake equal to the source of change events',
		defaults: { name: 'SAP HANA Replicate' },
		usableAsTool: true,
		inputs: [NodeConnectionTypes.Main],
		outputs:
			'={{ $parameter.operation === "flatten" ? [{ type: "main", displayName: "Upsert" }, { type: "main", displayName: "Delete" }] : ["main"] }}',
		credentials: [
			{
				name: 'sapHanaPostgresTargetApi',
				displayName: 'Target Credential',
				required: true,
				testedBy: 'sapHanaPostgresTargetTest',
				// With `show` on both, the editor takes Target for an authentication field and hides it.
				displayOptions: { hide: { target: ['hana', 'mysql', 's3'], ...flattening } },
			},
			{
				name: 'sapHanaMySqlTargetApi',
				displayName: 'Target Credential',
				required: true,
				testedBy: 'sapHanaMySqlTargetTest',
				displayOptions: { show: { target: ['mysql'] } },
			},
			{
				name: 'sapHanaTargetApi',
				displayName: 'Target Credential',
				required: true,
				testedBy: 'sapHanaConnectionTest',
				displayOptions: { show: { target: ['hana'] } },
			},
			{
				name: 'sapHanaS3TargetApi',
				displayName: 'Target Credential',
				required: true,
				testedBy: 'sapHanaS3TargetTest',
				displayOptions: { show: { target: ['s3'] } },
			},
			{
				name: 'sapHanaApi',
				displayName: 'Source Credential',
				testedBy: 'sapHanaConnectionTest',
				displayOptions: { hide: { ...flattening, writesFiles: [true] } },
			},
		],
		properties: [
			{
				displayName: 'Operation',
				name: 'operation',
				type: 'options',
				noDataExpression: true,
				default: 'apply',
				options: [
					{
						name: 'Apply Changes',
						value: 'apply',
						action: 'Apply changes to a target',
						description: "Apply a trigger's change events, creating tables as needed",
					},
					{
						name: 'Compare',
						value: 'compare',
						action: 'Compare source and target',
						description: 'List the missing, extra and different rows of a target table',
					},
					{
						name: 'Flatten',
						value: 'flatten',
						action: 'Flatten changes for another node',
						description: 'Turn change events into rows to upsert and keys to delete',
					},
					{
						name: 'Preview',
						value: 'preview',
						action: 'Preview the target table',
						description: 'Return the DDL without running it, or the view of the files on S3',
					},
					{
						name: 'Repair',
						value: 'repair',
						action: 'Repair a target table',
						description: 'Write the rows that differ from the source, or load an empty table',
					},
				],
			},
			{
				displayName: 'Target',
				name: 'target',
				type: 'options',
				noDataExpression: true,
				default: 'postgres',
				displayOptions: { hide: flattening },
				options: [
					{ name: 'MySQL or MariaDB', value: 'mysql' },
					{
						name: 'Parquet on S3',
						value: 's3',
						displayOptions: { show: { operation: ['apply', 'preview'] } },
					},
					{ name: 'PostgreSQL', value: 'postgres' },
					{ name: 'SAP HANA', value: 'hana' },
				],
			},
			{ displayName: 'Credentials', name: 'credentials', type: 'credentials', default: '' },
			{
				displayName: 'Target Schema',
				name: 'targetSchema',
				type: 'string',
				default: '',
				placeholder: 'e.g. public',
				description: "Leave empty for the target user's default schema",
				displayOptions: { hide: { target: ['s3'], ...flattening } },
			},
			folderField,
			writesFilesField,
			...sourceFields,
			...rowFields,
			{
				displayName: 'Options',
				name: 'options',
				type: 'collection',
				placeholder: 'Add option',
				default: {},
				displayOptions: { hide: flattening },
				options: [...mappingOptions, afterCopyOption, ...compareOptions, timeoutOption].toSorted(
					(a, b) => a.displayName.localeCompare(b.displayName),
				),
			},
		],
	};

	methods = {
		listSearch,
		credentialTest: {
			sapHanaConnectionTest,
			sapHanaMySqlTargetTest,
			sapHanaPostgresTargetTest,
			sapHanaS3TargetTest,
		},
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		const operation = this.getNodeParameter('operation', 0) as keyof typeof OPERATIONS | 'flatten';
		try {
			return operation === 'flatten' ? flatten(this) : [await OPERATIONS[operation](this)];
		} catch (error) {
			// Thrown, the error stays in the run's data, where the trigger finds it and repeats the page.
			if (operation !== 'apply' && operation !== 'flatten' && this.continueOnFail()) {
				return [this.getInputData().map((_, index) => errorItem(error, index))];
			}
			throw toNodeError(this.getNode(), error);
		}
	}
}
