import type { Icon, ICredentialTestRequest, ICredentialType, INodeProperties } from 'n8n-workflow';

import { CATALOG_PATH } from '../core/sources/odp/catalog';
import { odpAuthorityField, odpSystemFields } from './odpSystemFields';

export class SapOdpOAuth2Api implements ICredentialType {
	name = 'sapOdpOAuth2Api';

	extends = ['oAuth2Api'];

	displayName = 'SAP ODP OAuth2 API';

	icon: Icon = { light: 'file:../icons/hana.svg', dark: 'file:../icons/hana.dark.svg' };

	documentationUrl = 'https://www.npmjs.com/package/n8n-nodes-sap-hana';

	properties: INodeProperties[] = [
		...odpSystemFields,
		{
			displayName: 'Scope',
			name: 'scope',
			type: 'string',
			default: '/IWFND/SG_MED_CATALOG_0002',
			description:
				"The catalogue's scope, then one per service, such as ZORDERS_SRV_0001, with spaces between",
		},
		{
			...odpAuthorityField,
			hint: 'For the Base URL only. If the Access Token URL needs it too, start n8n with NODE_EXTRA_CA_CERTS.',
		},
	];

	// For OAuth2, n8n ignores a node's `testedBy` and would only check that it holds a token.
	test: ICredentialTestRequest = {
		request: {
			baseURL: '={{ $credentials.baseUrl.trim().split(/\\/sap\\/opu\\/odata/i)[0] }}',
			url: `/sap/opu/odata/${CATALOG_PATH}`,
			qs: {
				$top: 1,
				$format: 'json',
				'sap-client':
					'={{ $credentials.client ? String($credentials.client).trim().padStart(3, "0") : undefined }}',
			},
			disableFollowRedirect: true,
			skipSslCertificateValidation: '={{ $credentials.ignoreSSLIssues === true }}',
			agentOptions: {
				// The one-line field has turned the line breaks around BEGIN and END into spaces.
				ca: '={{ $credentials.caCertificate?.trim().replace(/\\s*(-----[A-Z ]+-----)\\s*/g, "\\n$1\\n") || undefined }}',
			},
		},
		rules: [
			{
				type: 'responseSuccessBody',
				properties: {
					key: 'd',
					value: undefined,
					message: 'The Base URL answered, but not with the service catalogue of an SAP Gateway',
				},
			},
		],
	};
}
