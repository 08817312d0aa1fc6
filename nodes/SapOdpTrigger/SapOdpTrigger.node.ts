import type {
	INodeType,
	INodeTypeDescription,
	ITriggerFunctions,
	ITriggerResponse,
} from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

import { sample } from '../../core/sources/odp/sample';
import { toNodeError } from '../shared/failure';
import { openOdp, sapOdpConnectionTest } from '../shared/odp';
import { odpCredentials, odpListSearch, odpLoadOptions } from '../shared/odpFields';
import { workflowOf } from '../shared/workflow';
import { activate } from './activate';
import { fields } from './fields';
import { type OdpParameters, parametersOf } from './settings';

export class SapOdpTrigger implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP ODP Trigger',
		name: 'sapOdpTrigger',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['trigger'],
		version: 1,
		subtitle: '={{ $parameter.entitySet.value ?? $parameter.entitySet }}',
		description: 'Starts the workflow on changes in S/4HANA, ECC or BW, read from ODP over OData',
		defaults: { name: 'SAP ODP Trigger' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: odpCredentials,
		properties: fields,
	};

	methods = {
		credentialTest: { sapOdpConnectionTest },
		listSearch: odpListSearch,
		loadOptions: odpLoadOptions,
	};

	async trigger(this: ITriggerFunctions): Promise<ITriggerResponse> {
		try {
			return await (this.getMode() === 'manual' ? testStep : activate)(this, parametersOf(this));
		} catch (error) {
			throw toNodeError(this.getNode(), error);
		}
	}
}

async function testStep(
	context: ITriggerFunctions,
	{ credentialType, settings, timeoutMs }: OdpParameters,
): Promise<ITriggerResponse> {
	const events = await sample(
		await openOdp(context, credentialType, { timeoutMs, retries: 0 }),
		settings,
	);
	return { manualTriggerFunction: async () => workflowOf(context).handOff(events) };
}
