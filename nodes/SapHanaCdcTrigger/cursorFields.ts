import type { ILoadOptionsFunctions, INodeProperties, INodePropertyOptions } from 'n8n-workflow';

import { cursorCandidates } from '../../core/sources/column/columns';
import { tablesField } from '../shared/captureFields';
import { columnChoices } from '../shared/pickers';
import { whenEither } from '../shared/whenEither';

export const byColumn = {
	show: { '/detectBy': ['column'] },
	hide: { '/runMode': ['fullEveryRun'] },
};

/** With Changes Only, triggers can still reload a table, and cursor columns never copy one. */
export const forCopies = (field: INodeProperties): INodeProperties[] => [
	{ ...field, displayOptions: { hide: { '/runMode': ['changesOnly'] } } },
	{
		...field,
		displayOptions: { show: { '/runMode': ['changesOnly'] }, hide: { '/detectBy': ['column'] } },
	},
];

export async function getCursorColumns(
	this: ILoadOptionsFunctions,
): Promise<INodePropertyOptions[]> {
	return await columnChoices(this, cursorCandidates);
}

export const cursorNotice: INodeProperties = {
	displayName:
		'Name each table\'s Cursor Columns under Table Settings. New and changed rows both arrive as "upsert", without their old values. The workflow is not told of deleted rows, of rows that leave the filter, or of changes that leave the cursor empty or as it was. Only a Replicate node that writes to a database catches up with those, at each Check Interval.',
	name: 'cursorNotice',
	type: 'notice',
	default: '',
	displayOptions: byColumn,
};

export const cursorColumnsField: INodeProperties = {
	...tablesField,
	displayName: 'Cursor Columns',
	name: 'cursorColumns',
	description: `What rises when a row changes: a timestamp, a date or a number, or a date with its time of day. ${tablesField.description}.`,
	typeOptions: {
		loadOptionsMethod: 'getCursorColumns',
		loadOptionsDependsOn: ['schema.value', '&table'],
	},
	displayOptions: byColumn,
};

const inputParameters: INodeProperties = {
	displayName: 'Input Parameters',
	name: 'inputParameters',
	type: 'string',
	default: '',
	typeOptions: { rows: 2 },
	placeholder: 'e.g. P_CURRENCY = EUR',
	description: 'For a calculation view: one name and value per line',
};

export const inputParametersFields = whenEither(
	inputParameters,
	{ '/runMode': ['fullEveryRun'] },
	{ '/detectBy': ['column'] },
);

const options: INodeProperties[] = [
	{
		displayName: 'Check Interval (Seconds)',
		name: 'checkInterval',
		type: 'number',
		default: 3600,
		typeOptions: { minValue: 0 },
		description:
			'How often a Replicate node behind this one compares its table with the source, which brings it deletes and the changes that no cursor shows. With 0 it never does.',
	},
	{
		displayName: 'Checkpoint Key',
		name: 'checkpointKey',
		type: 'string',
		default: '',
		description:
			'The name under which the workflow remembers what was delivered. Enter a new one to start over.',
	},
	{
		displayName: 'Overlap (Seconds)',
		name: 'overlap',
		type: 'number',
		default: 3600,
		typeOptions: { minValue: 0 },
		description:
			'How long after its cursor value a row may be committed. Without this option it is an hour, or a day for a date without a time.',
	},
	{
		displayName: 'Poll Interval (Seconds)',
		name: 'pollInterval',
		type: 'number',
		default: 60,
		typeOptions: { minValue: 0.05 },
		description: 'How often to look for changes. A backlog is read without waiting.',
	},
];

export const cursorOptions = options.map((field) => ({ ...field, displayOptions: byColumn }));
