import type {
	IDataObject,
	ILoadOptionsFunctions,
	INodePropertyOptions,
	INodeType,
	INodeTypeDescription,
	ITriggerFunctions,
	ITriggerResponse,
} from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

import { matchingTables, parsePatterns } from '../../core/catalog/patterns';
import { resolveSchema } from '../../core/catalog/schema';
import { hasPatterns } from '../../core/sources/patterns/matches';
import { sampleMatches } from '../../core/sources/patterns/sample';
import { sampleEvents } from '../../core/sources/sample';
import { hasCapture, MAX_TABLES } from '../../core/sources/table/settings';
import { startTrigger } from '../../core/sources/trigger';
import { nameList } from '../shared/captureFields';
import { sapHanaConnectionTest } from '../shared/credentialTest';
import { openTriggerDatabase, refuseIfReadOnly } from '../shared/database';
import { toNodeError } from '../shared/failure';
import { browse, listSearch, loadOptions, locatorValue, objectChoices } from '../shared/pickers';
import { StaticData } from '../shared/staticData';
import { hanaSystem } from '../shared/system';
import { isUnattended, workflowOf } from '../shared/workflow';
import { getCursorColumns } from './cursorFields';
import { fields } from './fields';
import { optionsField } from './options';
import { readSettings } from './settings';

const SAMPLE_TIMEOUT_MS = 60_000;

export class SapHanaCdcTrigger implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'SAP HANA CDC Trigger',
		name: 'sapHanaCdcTrigger',
		icon: { light: 'file:../../icons/hana.svg', dark: 'file:../../icons/hana.dark.svg' },
		group: ['trigger'],
		version: 1,
		subtitle: '={{ [$parameter["tables"], $parameter["tablePatterns"] || []].flat().join(", ") }}',
		description: 'Starts the workflow when rows of SAP HANA tables change',
		defaults: { name: 'SAP HANA CDC Trigger' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: [{ name: 'sapHanaApi', required: true, testedBy: 'sapHanaConnectionTest' }],
		properties: [...fields, optionsField],
	};

	methods = {
		credentialTest: { sapHanaConnectionTest },
		listSearch: { searchSchemas: listSearch.searchSchemas },
		loadOptions: {
			getTables,
			getChosenTables,
			getCursorColumns,
			getColumns: loadOptions.getColumns,
		},
	};

	async trigger(this: ITriggerFunctions): Promise<ITriggerResponse> {
		return await start(this).catch((error: unknown) => {
			throw toNodeError(this.getNode(), error);
		});
	}
}

async function start(context: ITriggerFunctions): Promise<ITriggerResponse> {
	const database = await openTriggerDatabase(context);
	const options = context.getNodeParameter('options', {}) as IDataObject;
	const settings = readSettings(context, options, {
		...database.settings,
		system: await hanaSystem(context, 'sapHanaApi'),
	});
	if (hasCapture(settings)) {
		refuseIfReadOnly(database, 'triggers. Cursor Columns and "Full Copy on Every Run" only read');
	}
	const workflow = workflowOf(context);
	if (context.getMode() !== 'manual') {
		const staticData = new StaticData(context, `sapCdc:${context.getNode().id}:`);
		if (settings.detectBy === 'column') staticData.refuseRival();
		// Writing would reset what another node keeps there.
		const slots = staticData.rival ? undefined : staticData;
		const stop = await startTrigger(settings, {
			database,
			workflow,
			slots,
			unattended: isUnattended(context),
		});
		const unshare = staticData.share();
		return { closeFunction: async () => await stop().finally(unshare) };
	}
	const events = await database.withSession(
		async (session) =>
			await (hasPatterns(settings)
				? sampleMatches(session, settings)
				: sampleEvents(session, settings)),
		{ timeoutMs: SAMPLE_TIMEOUT_MS },
	);
	return { manualTriggerFunction: async () => workflow.handOff(events) };
}

/** A view can be read, but can carry no trigger. */
async function getTables(this: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
	const onlyReads =
		this.getNodeParameter('runMode', '') === 'fullEveryRun' ||
		this.getNodeParameter('detectBy', '') === 'column';
	return await objectChoices(this, { kinds: onlyReads ? ['table', 'view'] : ['table'] });
}

async function getChosenTables(this: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
	const patterns = parsePatterns(String(this.getNodeParameter('tablePatterns', '') ?? ''));
	const matches =
		patterns &&
		(await browse(this, async (session) => {
			const schema = await resolveSchema(session, locatorValue(this, 'schema'));
			return await matchingTables(session, schema, patterns, MAX_TABLES);
		}));
	const names = new Set([...nameList(this.getNodeParameter('tables', [])), ...(matches ?? [])]);
	return [...names].map((name) => ({ name, value: name }));
}
