import type { ITriggerFunctions, ITriggerResponse } from 'n8n-workflow';

import { createPipeline } from '../../core/pipeline/pipeline';
import { run } from '../../core/pipeline/run';
import { systemOf } from '../../core/pipeline/schema';
import { SlotStore } from '../../core/pipeline/slotStore';
import { type ReadyTrigger, start } from '../../core/pipeline/start';
import { memoryStore, type Store } from '../../core/pipeline/store';
import { isTemporary } from '../../core/retry';
import { fromFormat1, type OdpCheckpoint } from '../../core/sources/odp/checkpoint';
import { selectFrom } from '../../core/sources/odp/extraction';
import { OdpSource } from '../../core/sources/odp/source';
import { openOdp } from '../shared/odp';
import { StaticData } from '../shared/staticData';
import { isUnattended, workflowOf } from '../shared/workflow';
import type { OdpParameters } from './settings';

const RETRIES = 4;
/** n8n activates workflows one after another, so a silent SAP must not hold it up. */
const ACTIVATION_CHECK = { timeoutMs: 15_000, retries: 0 };

export async function activate(
	context: ITriggerFunctions,
	parameters: OdpParameters,
): Promise<ITriggerResponse> {
	const { credentialType, timeoutMs } = parameters;
	const { baseUrl, client } = await context.getCredentials(credentialType);
	const settings = {
		...parameters.settings,
		system: systemOf(baseUrl, client, parameters.settings.filter),
	};
	const pipeline = createPipeline(settings, workflowOf(context));
	const staticData = new StaticData(context, 'sapOdp:');

	async function prepare(): Promise<ReadyTrigger> {
		const store = openStore(staticData, parameters);
		// A wrong setting fails the activation. An outage does not: the first poll reports it.
		await selectFrom(await openOdp(context, credentialType, ACTIVATION_CHECK), settings).catch(
			(error: unknown) => {
				if (!isTemporary(error)) throw error;
			},
		);
		return async (signal) => {
			const connect = async () =>
				await openOdp(context, credentialType, { timeoutMs, retries: RETRIES, signal });
			await run(pipeline, new OdpSource(pipeline, settings, connect, signal), store, signal);
		};
	}

	const close = staticData.share();
	return {
		closeFunction: await start(pipeline, { prepare, close, unattended: isUnattended(context) }),
	};
}

/** Going back to an earlier key or run mode must start over: its generation has been overtaken. */
function openStore(
	staticData: StaticData,
	{ settings, checkpointKey }: OdpParameters,
): Store<OdpCheckpoint> {
	const subscribes = settings.runMode !== 'fullEveryRun';
	if (subscribes) staticData.refuseRival();
	staticData.keepOnly(subscribes ? [checkpointKey] : []);
	return subscribes ? new SlotStore(staticData.slot(checkpointKey), fromFormat1) : memoryStore();
}
