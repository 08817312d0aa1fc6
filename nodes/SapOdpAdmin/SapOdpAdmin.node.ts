import type {
	IExecuteFunctions,
	INodeExecutionData,
	INodeType,
	INodeTypeDescription,
} from 'n8n-workflow';
import { NodeConnectionTypes, NodeOperationError } from 'n8n-workflow';

import { checkService } from '../../core/checks/odp';
import { readEntitySet } from '../../core/sources/odp/metadata';
import { subscriptionStatus } from '../../core/sources/odp/status';
import { OdpSubscription } from '../../core/sources/odp/subscription';
import type { JsonRow } from '../../core/values/json';
import { errorItem, toNodeError } from '../shared/failure';
import { openOdpForRun, sapOdpConnectionTest } from '../shared/odp';
import { odpCredentials, odpListSearch, odpSource, odpSourceFields } from '../shared/odpFields';

export class SapOdpAdmin implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP ODP Admin',
		name: 'sapOdpAdmin',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['input'],
		version: 1,
		subtitle: '={{ $parameter.operation }}',
		description: 'Check an ODP service, and see, reset or end the subscription of a trigger',
		defaults: { name: 'SAP ODP Admin' },
		usableAsTool: true,
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		credentials: odpCredentials,
		properties: [
			{
				displayName: 'Operation',
				name: 'operation',
				type: 'options',
				noDataExpression: true,
				default: 'status',
				options: [
					{
						name: 'Status',
						value: 'status',
						description: "Whether the credential's user is subscribed, and the delta tokens",
						action: 'Get the status of a subscription',
					},
					{
						name: 'Check System',
						value: 'check',
						description:
							'Test whether the service behaves as the trigger expects. No delta is read.',
						action: 'Check a service',
					},
					{
						name: 'End or Reset',
						value: 'unsubscribe',
						description: 'End the subscription in SAP, which makes a published trigger start over',
						action: 'End or reset a subscription',
					},
				],
			},
			...odpSourceFields,
			{
				displayName:
					'SAP discards the changes that were not read yet. A published trigger starts over with an initial load at its next poll; one that is set to stop needs a new Checkpoint Key. To end the subscription for good, unpublish its workflow first.',
				name: 'unsubscribeNotice',
				type: 'notice',
				default: '',
				displayOptions: { show: { operation: ['unsubscribe'] } },
			},
		],
	};

	methods = { credentialTest: { sapOdpConnectionTest }, listSearch: odpListSearch };

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		const output: INodeExecutionData[] = [];
		for (const item of this.getInputData().keys()) {
			try {
				for (const json of await administer(this, item))
					output.push({ json, pairedItem: { item } });
			} catch (error) {
				if (!this.continueOnFail()) throw toNodeError(this.getNode(), error, item);
				output.push(errorItem(error, item));
			}
		}
		return [output];
	}
}

async function administer(context: IExecuteFunctions, item: number): Promise<JsonRow[]> {
	const { credentialType, service, entitySet } = odpSource((name, options) =>
		context.getNodeParameter(name, item, '', options),
	);
	const client = await openOdpForRun(context, credentialType);
	const set = await readEntitySet(client, service, entitySet);
	const subject = { service, entitySet: set.name };
	const operation = context.getNodeParameter('operation', item);
	if (operation === 'check') return await checkService(client, set);
	if (operation === 'status') return [{ ...subject, ...(await subscriptionStatus(client, set)) }];
	if (operation !== 'unsubscribe') {
		throw new NodeOperationError(context.getNode(), `There is no operation "${operation}"`);
	}
	return [{ ...subject, ended: await new OdpSubscription(client, set).end() }];
}
