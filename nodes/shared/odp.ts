import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	IExecuteFunctions,
	INodeCredentialTestResult,
} from 'n8n-workflow';

import { credentialDigest } from '../../core/driver/digest';
import { probeCatalog } from '../../core/sources/odp/catalog';
import { ODataClient, type ClientOptions } from '../../core/sources/odp/client';
import { Logon } from '../../core/sources/odp/logon';
import { testResult } from './credentialTest';
import { refuseOldN8n } from './n8nVersion';
import {
	directTransport,
	guardOf,
	oAuth2Transport,
	systemOf,
	testTransport,
	type HttpContext,
} from './odpTransport';

export type OdpCredentialType = 'sapOdpApi' | 'sapOdpOAuth2Api';

/** For someone who is waiting in the editor. */
const PROMPT: ClientOptions = { timeoutMs: 60_000, retries: 0 };

/** A trigger keeps its context for as long as it is active, and so its session. */
const logons = new WeakMap<HttpContext, { digest: string; logon: Logon }>();

/** Reads the credential each time, so that a trigger follows a changed password. */
export async function openOdp(
	context: HttpContext,
	credentialType: OdpCredentialType,
	options = PROMPT,
): Promise<ODataClient> {
	refuseOldN8n();
	const credential = await context.getCredentials(credentialType);
	const direct = credentialType === 'sapOdpApi';
	const transport = (direct ? directTransport : oAuth2Transport)(context, credential);
	const digest = credentialDigest(credential);
	let kept = logons.get(context);
	if (kept?.digest !== digest) {
		kept = { digest, logon: new Logon(direct ? guardOf(credential) : undefined) };
		logons.set(context, kept);
	}
	kept.logon.beginPoll();
	return new ODataClient(transport, systemOf(credential), options, kept.logon);
}

export async function openOdpForRun(
	context: IExecuteFunctions,
	credentialType: OdpCredentialType,
): Promise<ODataClient> {
	const signal = context.getExecutionCancelSignal();
	return await openOdp(context, credentialType, { ...PROMPT, retries: 2, signal });
}

export async function sapOdpConnectionTest(
	this: ICredentialTestFunctions,
	{ data = {} }: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	return await testResult(async () => {
		await probeCatalog(new ODataClient(testTransport(this, data), systemOf(data), PROMPT));
		guardOf(data)?.forgive();
		return 'Signed in and read the service catalogue';
	});
}
