import type { IExecuteFunctions, ITriggerFunctions } from 'n8n-workflow';

import { systemOf } from '../../core/pipeline/schema';
import { Form } from './connection/form';
import { parseSettings } from './connection/settings';

/** What a table's schema calls the HANA database behind a credential. */
export async function hanaSystem(
	context: IExecuteFunctions | ITriggerFunctions,
	credentialType: 'sapHanaApi' | 'sapHanaTargetApi',
): Promise<string> {
	const { host, port, tenant } = parseSettings(
		new Form(await context.getCredentials(credentialType)),
	);
	return systemOf(host, port, tenant);
}
