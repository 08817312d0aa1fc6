import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

import { targetServerFields } from './targetServerFields';

export class SapHanaMySqlTargetApi implements ICredentialType {
	name = 'sapHanaMySqlTargetApi';

	displayName = 'SAP HANA MySQL Target API';

	icon: Icon = { light: 'file:../icons/hana.svg', dark: 'file:../icons/hana.dark.svg' };

	documentationUrl = 'https://dev.mysql.com/doc/refman/8.4/en/creating-accounts.html';

	properties: INodeProperties[] = targetServerFields(3306);
}
