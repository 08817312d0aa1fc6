import type { ICredentialsDecrypted, ICredentialTestFunctions } from 'n8n-workflow';
import type { INodeCredentialTestResult } from 'n8n-workflow';

import { Connector } from '../../core/driver/connect/connector';
import { LiveSession } from '../../core/driver/liveSession';
import { Failure, messageOf } from '../../core/errors';
import { environmentOf, type Helpers } from './connection/environment';
import { Form } from './connection/form';
import { parseSsh } from './connection/network';
import { parseSettings } from './connection/settings';

const IDENTIFY = 'SELECT DATABASE_NAME, VERSION, CURRENT_USER FROM SYS.M_DATABASE';

export async function sapHanaConnectionTest(
	this: ICredentialTestFunctions,
	credential: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	return await testResult(async () => await report(new Form(credential.data ?? {}), this.helpers));
}

/** What a test button shows: the text that `attempt` gives, or its failure with the fix. */
export async function testResult(
	attempt: () => Promise<string>,
): Promise<INodeCredentialTestResult> {
	try {
		return { status: 'OK', message: await attempt() };
	} catch (error) {
		const hint = error instanceof Failure && error.hint ? `. ${error.hint}` : '';
		return { status: 'Error', message: messageOf(error).replace(/\.$/, '') + hint };
	}
}

/** Signs in afresh, outside the pool and without retries: someone is waiting for the answer. */
async function report(form: Form, helpers: Helpers): Promise<string> {
	const settings = parseSettings(form);
	const line = await new Connector(settings).openForTest(environmentOf(helpers, parseSsh(form)));
	const session = new LiveSession(line, { timeoutMs: settings.connectTimeoutMs });
	const { rows } = await session.query(IDENTIFY).finally(async () => await session.close());
	const [name, version, user] = rows[0].map(String);
	const reached = `Connected to database ${name}, version ${version}, as ${user}.`;
	const warning = warningFor(name, settings.tenant);
	// The editor shows the message only of a test that failed.
	if (warning) throw new Failure(`${reached} Warning: ${warning}`);
	return reached;
}

function warningFor(reached: string, tenant?: string): string | undefined {
	if (reached === tenant) return undefined;
	if (tenant) {
		return `this is not the tenant ${tenant}. Use the system database's port, 3<nn>13, or that tenant's own.`;
	}
	return reached === 'SYSTEMDB'
		? "this is the system database, which holds no application data. Enter a Tenant Database, or use the tenant's port. If you do mean this one, enter SYSTEMDB as Tenant Database."
		: undefined;
}
