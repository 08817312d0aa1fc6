import type { IExecuteFunctions, ILoadOptionsFunctions, ITriggerFunctions } from 'n8n-workflow';

import { pooledDatabase } from '../../core/driver/database';
import { RenewingDatabase, type CurrentDatabase } from '../../core/driver/renewingDatabase';
import type { Database } from '../../core/driver/session';
import { InputError } from '../../core/errors';
import { environmentOf } from './connection/environment';
import { Form } from './connection/form';
import { parseSsh } from './connection/network';
import { parseSettings } from './connection/settings';
import { refuseOldN8n } from './n8nVersion';

type Context = IExecuteFunctions | ITriggerFunctions | ILoadOptionsFunctions;
type CredentialType = 'sapHanaApi' | 'sapHanaTargetApi';

/** The system behind the node's credential. Nothing connects until a session is asked for. */
export async function openDatabase(
	context: Context,
	credentialType: CredentialType = 'sapHanaApi',
): Promise<Database> {
	return (await readCredential(context, credentialType)).database;
}

/** The same, reading the credential again for each session: n8n restarts no trigger over an edit. */
export async function openTriggerDatabase(context: ITriggerFunctions): Promise<Database> {
	const read = async (): Promise<CurrentDatabase> => await readCredential(context, 'sapHanaApi');
	return new RenewingDatabase(await read(), read);
}

async function readCredential(
	context: Context,
	credentialType: CredentialType,
): Promise<CurrentDatabase> {
	refuseOldN8n();
	const chosen = context.getNode().credentials?.[credentialType];
	// For one that is optional, as Replicate's source is, n8n says "Node does not require credentials".
	if (!chosen) {
		throw new InputError(
			'An SAP HANA credential is not set on this node',
			"Choose it in the node's form.",
		);
	}
	const fields = await context.getCredentials(credentialType);
	const form = new Form(fields);
	const id = `${credentialType}:${chosen.id}`;
	const environment = environmentOf(context.helpers, parseSsh(form));
	const settings = parseSettings(form);
	return {
		database: pooledDatabase({ id, version: fields }, settings, environment),
		system: [settings.host, settings.port, settings.tenant].join(),
	};
}

/** `what` completes "so it cannot be used for ...", for example "writing to a table". */
export function refuseIfReadOnly(database: Database, what: string): void {
	if (!database.settings.readOnly) return;
	throw new InputError(
		`The credential is set to Read Only, so it cannot be used for ${what}`,
		'Choose another credential, or switch off Read Only in this one.',
	);
}
