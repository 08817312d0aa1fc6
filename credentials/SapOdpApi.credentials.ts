import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

import { odpAuthorityField, odpSystemFields } from './odpSystemFields';

const withPassword = { show: { signIn: ['basic'] } };
const withCertificate = { show: { signIn: ['certificate'] } };

// eslint-disable-next-line @n8n/community-nodes/credential-test-required -- `testedBy` is in odpCredentials, where the rule does not look
export class SapOdpApi implements ICredentialType {
	name = 'sapOdpApi';

	displayName = 'SAP ODP API';

	icon: Icon = { light: 'file:../icons/hana.svg', dark: 'file:../icons/hana.dark.svg' };

	documentationUrl = 'https://www.npmjs.com/package/n8n-nodes-sap-hana';

	properties: INodeProperties[] = [
		...odpSystemFields,
		{
			displayName: 'Sign-In Method',
			name: 'signIn',
			type: 'options',
			default: 'basic',
			options: [
				{ name: 'User and Password', value: 'basic' },
				{ name: 'Client Certificate', value: 'certificate' },
			],
		},
		{
			displayName: 'User',
			name: 'user',
			type: 'string',
			required: true,
			default: '',
			description: 'SAP keeps one subscription per user and service, so give n8n a user of its own',
			displayOptions: withPassword,
		},
		{
			displayName: 'Password',
			name: 'password',
			type: 'string',
			typeOptions: { password: true },
			required: true,
			default: '',
			displayOptions: withPassword,
		},
		{
			displayName: 'Client Certificate',
			name: 'clientCertificate',
			type: 'string',
			typeOptions: { password: true },
			required: true,
			default: '',
			description: 'In PEM form, followed by any intermediate certificates',
			displayOptions: withCertificate,
		},
		{
			displayName: 'Client Key',
			name: 'privateKey',
			type: 'string',
			typeOptions: { password: true },
			required: true,
			default: '',
			description: 'The private key, in PEM form',
			displayOptions: withCertificate,
		},
		{
			displayName: 'Client Key Passphrase',
			name: 'passphrase',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			description: 'Needed only if the private key is encrypted',
			displayOptions: withCertificate,
		},
		odpAuthorityField,
	];
}
