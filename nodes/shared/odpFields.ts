import type {
	ILoadOptionsFunctions,
	INodeCredentialDescription,
	INodeListSearchResult,
	INodeProperties,
	INodePropertyOptions,
} from 'n8n-workflow';

import { serviceName } from '../../core/sources/odp/address';
import { listServices } from '../../core/sources/odp/catalog';
import type { ODataClient } from '../../core/sources/odp/client';
import { readEntitySet, readEntitySets } from '../../core/sources/odp/metadata';
import { toNodeError } from './failure';
import { openOdp, type OdpCredentialType } from './odp';
import { locatorField, locatorValue } from './pickers';

export const odpCredentials: INodeCredentialDescription[] = [
	{
		name: 'sapOdpApi',
		required: true,
		testedBy: 'sapOdpConnectionTest',
		displayOptions: { show: { authentication: ['sapOdpApi'] } },
	},
	{
		name: 'sapOdpOAuth2Api',
		required: true,
		displayOptions: { show: { authentication: ['sapOdpOAuth2Api'] } },
	},
];

/** What both ODP nodes begin with. */
export const odpSourceFields: INodeProperties[] = [
	{
		displayName: 'Authentication',
		name: 'authentication',
		type: 'options',
		noDataExpression: true,
		default: 'sapOdpApi',
		options: [
			{ name: 'Password or Client Certificate', value: 'sapOdpApi' },
			{ name: 'OAuth2', value: 'sapOdpOAuth2Api' },
		],
	},
	{
		displayName: 'Service',
		name: 'service',
		required: true,
		description: 'The OData service that was generated for the ODP provider in SEGW',
		...locatorField('searchServices', 'ZORDERS_SRV'),
	},
	{
		displayName: 'Entity Set',
		name: 'entitySet',
		required: true,
		typeOptions: { loadOptionsDependsOn: ['service.value'] },
		...locatorField('searchEntitySets', 'EntityOfZORDERS'),
	},
];

export interface ChosenSet {
	credentialType: OdpCredentialType;
	service: string;
	entitySet: string;
}

type ParameterReader = (name: string, options: { extractValue: true }) => unknown;

function chosen(read: ParameterReader, name: string): string {
	return String(read(name, { extractValue: true }) ?? '');
}

const credentialTypeIn = (read: ParameterReader): OdpCredentialType =>
	chosen(read, 'authentication') === 'sapOdpOAuth2Api' ? 'sapOdpOAuth2Api' : 'sapOdpApi';

/** Takes a reader, because each of n8n's contexts has its own signature for `getNodeParameter`. */
export const odpSource = (read: ParameterReader): ChosenSet => ({
	credentialType: credentialTypeIn(read),
	service: serviceName(chosen(read, 'service')),
	entitySet: chosen(read, 'entitySet'),
});

async function lookUp<T>(
	context: ILoadOptionsFunctions,
	work: (client: ODataClient, source: () => ChosenSet) => Promise<T>,
): Promise<T> {
	const read: ParameterReader = (name, options) => context.getNodeParameter(name, '', options);
	try {
		return await work(await openOdp(context, credentialTypeIn(read)), () => odpSource(read));
	} catch (error) {
		throw toNodeError(context.getNode(), error);
	}
}

function matching(results: INodePropertyOptions[], filter = ''): INodeListSearchResult {
	const wanted = filter.trim().toLowerCase();
	return { results: results.filter(({ name }) => name.toLowerCase().includes(wanted)) };
}

export const odpListSearch = {
	async searchServices(this: ILoadOptionsFunctions, filter?: string) {
		const services = await lookUp(this, listServices);
		const choices = services.map(({ name, description }) => ({
			name: description ? `${name} (${description})` : name,
			value: name,
		}));
		return matching(choices, filter);
	},
	async searchEntitySets(this: ILoadOptionsFunctions, filter?: string) {
		const sets = await lookUp(this, (client, source) => readEntitySets(client, source().service));
		const choices = sets.map(({ name, tracksChanges }) => ({
			name: tracksChanges ? name : `${name} (full loads only)`,
			value: name,
		}));
		return matching(choices, filter);
	},
};

export const odpLoadOptions = {
	async getColumns(this: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
		// The editor asks as soon as the node is added, and would show an error in the field.
		if (!locatorValue(this, 'service') || !locatorValue(this, 'entitySet')) return [];
		const { properties } = await lookUp(this, (client, source) =>
			readEntitySet(client, source().service, source().entitySet),
		);
		// The editor renders a description as HTML, so SAP's label goes in the name.
		return properties.map(({ name, label }) => ({
			name: label && label !== name ? `${name} (${label})` : name,
			value: name,
		}));
	},
};
