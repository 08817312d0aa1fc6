import type { IExecuteFunctions, INodeProperties } from 'n8n-workflow';

import type { AfterCopy } from '../../core/replicate/sql/sweep';
import { oneOf } from '../shared/captureFields';
import { optionsOf } from './target';

const AFTER_COPY: AfterCopy[] = ['auto', 'remove', 'keep'];
const AFTER_COPY_LABEL = 'Rows That a Full Copy Did Not Bring';

export const afterCopyOption: INodeProperties = {
	displayName: AFTER_COPY_LABEL,
	name: 'afterCopy',
	type: 'options',
	default: 'auto',
	description: 'What a full copy and Repair do with rows that the source lacks',
	displayOptions: { show: { '/operation': ['apply', 'repair'] } },
	options: [
		{
			name: 'Automatic',
			value: 'auto',
			description:
				'Remove those of this source, and fail where they may be those of another writer',
		},
		{ name: 'Remove', value: 'remove', description: 'Or mark them, if Deletes says so' },
		{ name: 'Keep', value: 'keep' },
	],
};

export function afterCopyOf(context: IExecuteFunctions): AfterCopy | undefined {
	const { afterCopy } = optionsOf(context);
	return afterCopy === undefined ? undefined : oneOf(AFTER_COPY, afterCopy, AFTER_COPY_LABEL);
}
