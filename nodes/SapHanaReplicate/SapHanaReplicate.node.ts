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
import { rowFields, mappingOptions } from './mapping';
import { sapHanaPostgresTargetTest } from './postgres';
import { preview } from './preview';
import { repair } from './repair';
import { sourceFields } from './source';

const OPERATIONS = { apply, preview, compare, repair };

export class SapHanaReplicate implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP HANA Replicate',
		name: 'sapHanaReplicate',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['output'],
		version: 1,
		subtitle:
			'={{ $parameter.operation + ": " + ($parameter.target === "hana" ? "SAP HANA" : "PostgreSQL") }}',
		description: 'Keep PostgreSQL or another SAP HANA equal to the source of change events',
		defaults: { name: 'SAP HANA Replicate' },
		usableAsTool: true,
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		credentials: [
			{
				name: 'sapHanaPostgresTargetApi',
				displayName: 'Target Credential',
				required: true,
				testedBy: 'sapHanaPostgresTargetTest',
				// With `show` on both, the editor takes Target for an authentication field and hides it.
				displayOptions: { hide: { target: ['hana'] } },
			},
			{
				name: 'sapHanaTargetApi',
				displayName: 'Target Credential',
				required: true,
				testedBy: 'sapHanaConnectionTest',
				displayOptions: { show: { target: ['hana'] } },
			},
			{
				name: 'sapHanaApi',
				displayName: 'Source Credential',
				testedBy: 'sapHanaConnectionTest',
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
						name: 'Preview',
						value: 'preview',
						action: 'Preview the target table',
						description: 'Return the CREATE or ALTER statements without running them',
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
				options: [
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
			},
			...sourceFields,
			...rowFields,
			{
				displayName: 'Options',
				name: 'options',
				type: 'collection',
				placeholder: 'Add option',
				default: {},
				options: [...mappingOptions, afterCopyOption, ...compareOptions, timeoutOption].toSorted(
					(a, b) => a.displayName.localeCompare(b.displayName),
				),
			},
		],
	};

	methods = {
		listSearch,
		credentialTest: { sapHanaConnectionTest, sapHanaPostgresTargetTest },
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		const operation = this.getNodeParameter('operation', 0) as keyof typeof OPERATIONS;
		try {
			return [await OPERATIONS[operation](this)];
		} catch (error) {
			// Thrown, the error stays in the run's data, where the trigger finds it and repeats the page.
			if (operation !== 'apply' && this.continueOnFail()) {
				return [this.getInputData().map((_, index) => errorItem(error, index))];
			}
			throw toNodeError(this.getNode(), error);
		}
	}
}
