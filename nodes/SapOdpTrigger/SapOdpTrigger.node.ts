import type {
	IDataObject,
	INodeType,
	INodeTypeDescription,
	ITriggerFunctions,
	ITriggerResponse,
} from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

import { sample } from '../../core/sources/odp/copy';
import { Poller, select } from '../../core/sources/odp/poller';
import { isTemporary } from '../../core/retry';
import { toNodeError } from '../shared/failure';
import { openOdp, sapOdpConnectionTest } from '../shared/odp';
import { odpCredentials, odpListSearch, odpLoadOptions, odpSource } from '../shared/odpFields';
import { deliveryOptions } from '../shared/triggerFields';
import { workflowOf } from '../shared/workflow';
import { fields } from './fields';
import { checkpointStore, settingsOf, timeoutMsOf } from './settings';

const RETRIES = 4;
/** n8n activates workflows one after another, so a silent SAP must not hold it up. */
const ACTIVATION_CHECK = { timeoutMs: 15_000, retries: 0 };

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
			return await (this.getMode() === 'manual' ? testStep(this) : activate(this));
		} catch (error) {
			throw toNodeError(this.getNode(), error);
		}
	}
}

function parametersOf(context: ITriggerFunctions) {
	const source = odpSource((name, options) => context.getNodeParameter(name, '', options));
	const options = context.getNodeParameter('options', {}) as IDataObject;
	const settings = settingsOf(context, source, options);
	return { ...source, options, settings, timeoutMs: timeoutMsOf(options) };
}

async function testStep(context: ITriggerFunctions): Promise<ITriggerResponse> {
	const { credentialType, settings, timeoutMs } = parametersOf(context);
	const client = await openOdp(context, credentialType, { timeoutMs, retries: 0 });
	const events = await sample(client, await select(client, settings), settings.source);
	return { manualTriggerFunction: async () => workflowOf(context).handOff(events) };
}

async function activate(context: ITriggerFunctions): Promise<ITriggerResponse> {
	const { credentialType, options, settings, timeoutMs } = parametersOf(context);
	const poller = new Poller(settings, {
		workflow: workflowOf(context),
		deliveryOptions: deliveryOptions(options),
		store: checkpointStore(context, options),
		connect: (signal) => openOdp(context, credentialType, { timeoutMs, retries: RETRIES, signal }),
	});
	// A wrong setting fails the activation. An outage does not: the first poll reports it.
	const client = await openOdp(context, credentialType, ACTIVATION_CHECK);
	await select(client, settings).catch((error: unknown) => {
		if (!isTemporary(error)) throw error;
	});
	void poller.run();
	return { closeFunction: async () => poller.stop() };
}
