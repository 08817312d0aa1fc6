import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

import { targetServerFields } from './targetServerFields';

export class SapHanaPostgresTargetApi implements ICredentialType {
	name = 'sapHanaPostgresTargetApi';

	displayName = 'SAP HANA PostgreSQL Target API';

	icon: Icon = { light: 'file:../icons/hana.svg', dark: 'file:../icons/hana.dark.svg' };

	documentationUrl = 'https://www.postgresql.org/docs/current/client-authentication.html';

	properties: INodeProperties[] = targetServerFields(5432);
}
