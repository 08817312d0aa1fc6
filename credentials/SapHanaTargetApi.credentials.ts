import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

/** A node holds one credential of each type, and replication needs two systems. */
export class SapHanaTargetApi implements ICredentialType {
	name = 'sapHanaTargetApi';

	extends = ['sapHanaApi'];

	displayName = 'SAP HANA Target API';

	icon: Icon = { light: 'file:../icons/hana.svg', dark: 'file:../icons/hana.dark.svg' };

	documentationUrl = 'https://www.npmjs.com/package/n8n-nodes-sap-hana';

	// These replace inherited fields that only matter for browsing and reading a source.
	properties: INodeProperties[] = [
		{ displayName: 'Label Language', name: 'labelLanguage', type: 'hidden', default: 'E' },
		{
			displayName: 'Include System Objects',
			name: 'includeSystemObjects',
			type: 'hidden',
			default: false,
		},
	];
}
