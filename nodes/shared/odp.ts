import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	IExecuteFunctions,
	INodeCredentialTestResult,
} from 'n8n-workflow';

import type { Table } from '../../core/catalog/table';
import { credentialDigest } from '../../core/driver/digest';
import { serviceName } from '../../core/sources/odp/address';
import { probeCatalog } from '../../core/sources/odp/catalog';
import { ODataClient, type ClientOptions } from '../../core/sources/odp/client';
import { Logon } from '../../core/sources/odp/logon';
import { entitySetNamed, readEntitySets, type EntitySet } from '../../core/sources/odp/metadata';
import { tableOf } from '../../core/sources/odp/table';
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
	return new ODataClient(transport, systemOf(credential), options, kept.logon);
}

export async function openOdpForRun(
	context: IExecuteFunctions,
	credentialType: OdpCredentialType,
): Promise<ODataClient> {
	const signal = context.getExecutionCancelSignal();
	return await openOdp(context, credentialType, { ...PROMPT, retries: 2, signal });
}

/** Replicate asks for every page of a load. */
const METADATA_LIFE_MS = 10_000;
const recentMetadata = new Map<string, EntitySet[]>();

/** The columns of an entity set, with HANA's types, from the service's $metadata. */
export async function odpTable(
	context: IExecuteFunctions,
	credentialType: OdpCredentialType,
	service: string,
	entitySet: string,
): Promise<Table> {
	const name = serviceName(service);
	const key = credentialDigest([await context.getCredentials(credentialType), name]);
	let sets = recentMetadata.get(key);
	if (!sets) {
		sets = await readEntitySets(await openOdpForRun(context, credentialType), name);
		recentMetadata.set(key, sets);
		setTimeout(() => recentMetadata.delete(key), METADATA_LIFE_MS).unref();
	}
	return tableOf(entitySetNamed(sets, entitySet, name));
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
