import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

export class SapHanaS3TargetApi implements ICredentialType {
	name = 'sapHanaS3TargetApi';

	displayName = 'SAP HANA S3 Target API';

	icon: Icon = { light: 'file:../icons/hana.svg', dark: 'file:../icons/hana.dark.svg' };

	documentationUrl = 'https://docs.aws.amazon.com/AmazonS3/latest/userguide/security-iam.html';

	properties: INodeProperties[] = [
		{
			displayName: 'Endpoint',
			name: 'endpoint',
			type: 'string',
			default: '',
			placeholder: 'e.g. https://s3.example.com:9000',
			description: 'Leave empty for Amazon S3',
		},
		{ displayName: 'Region', name: 'region', type: 'string', default: 'us-east-1' },
		{
			displayName: 'Bucket',
			name: 'bucket',
			type: 'string',
			default: '',
			required: true,
			description: 'It must exist',
		},
		{
			displayName: 'Access Key ID',
			name: 'accessKeyId',
			type: 'string',
			default: '',
			required: true,
		},
		{
			displayName: 'Secret Access Key',
			name: 'secretAccessKey',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			required: true,
		},
	];
}
