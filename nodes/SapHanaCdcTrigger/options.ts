import type { INodeProperties } from 'n8n-workflow';

import { captureSchemaOption } from '../shared/captureFields';
import { deliveryFields } from '../shared/triggerFields';
import {
	binaryAsTextOption,
	datesAsTimestampsOption,
	numbersAsTextOption,
	sapValuesOption,
} from '../shared/valueOptions';
import { cursorOptions, forCopies } from './cursorFields';

const withCapture: INodeProperties[] = [
	captureSchemaOption,
	{
		displayName: 'Automatic Trigger Creation',
		name: 'createTriggers',
		type: 'boolean',
		default: true,
		description:
			'Whether this node creates, repairs and drops the triggers and logs. When off, it only verifies them and reports the SQL for a DBA.',
	},
	{
		displayName: 'Check Interval (Seconds)',
		name: 'checkInterval',
		type: 'number',
		default: 86400,
		typeOptions: { minValue: 0 },
		description:
			'How often a Replicate node behind this one compares its table with the source and mends what differs. With 0 it never does.',
		displayOptions: { hide: { '/deliver': ['documents'] } },
	},
	{
		displayName: 'Checkpoint Key',
		name: 'checkpointKey',
		type: 'string',
		default: '',
		description:
			'The name under which HANA remembers what was delivered. Leave empty for one that is unique to this n8n instance, workflow and node.',
	},
	{
		displayName: 'Cleanup Interval (Seconds)',
		name: 'cleanupInterval',
		type: 'number',
		default: 3600,
		typeOptions: { minValue: 1 },
		description: 'How often old changes are purged and idle subscriptions expire',
	},
	{
		displayName: 'Expire When Idle For (Seconds)',
		name: 'idleExpiry',
		type: 'number',
		default: 2592000,
		typeOptions: { minValue: 1 },
		description:
			'How long the workflow may stay unpublished before it loses its subscription. The default is 30 days.',
	},
	{
		displayName: 'On Schema Change or Gap',
		name: 'onSchemaChange',
		type: 'options',
		default: 'auto',
		options: [
			{
				name: 'Depends on Run Mode',
				value: 'auto',
				description: 'Reload with a full copy, carry on for changes only',
			},
			{ name: 'Reload the Table', value: 'reload' },
			{ name: 'Carry On', value: 'carryOn' },
			{ name: 'Stop the Table', value: 'stop', description: "Until CDC Admin's Reset" },
		],
	},
	{
		displayName: 'Operations',
		name: 'operations',
		type: 'multiOptions',
		default: ['insert', 'update', 'delete'],
		options: [
			{ name: 'Insert', value: 'insert' },
			{ name: 'Update', value: 'update' },
			{ name: 'Delete', value: 'delete' },
		],
		description: 'Which changes to deliver. A full copy is not affected.',
	},
	{
		displayName: 'Poll Interval (Seconds)',
		name: 'pollInterval',
		type: 'number',
		default: 1,
		typeOptions: { minValue: 0.05 },
		description: 'How often to look for changes. A backlog is read without waiting.',
	},
	{
		displayName: 'Retention (Seconds)',
		name: 'retention',
		type: 'number',
		default: 604800,
		typeOptions: { minValue: 1 },
		description:
			"How long changes stay in the log, delivered or not. The default is 168 hours, and the longest among a table's subscribers wins.",
	},
];

const withoutCapture: INodeProperties[] = [
	{
		displayName: 'Interval (Seconds)',
		name: 'pollInterval',
		type: 'number',
		default: 3600,
		typeOptions: { minValue: 0.05 },
		description: 'The time from the start of one copy to the start of the next',
	},
];

const general: INodeProperties[] = [
	// Shown where it is refused too: n8n would drop a hidden value, and a copy then remove the kept rows.
	{
		displayName: 'Ignore Users',
		name: 'ignoreUsers',
		type: 'string',
		default: '',
		placeholder: 'e.g. ARCHIVER, BATCH_ARC',
		description:
			'Database or application users whose deletes are not delivered, such as an archiving run. Needs Triggers. Reloads and Repair then remove no rows.',
	},
	...forCopies({
		displayName: 'Concurrent Partitions',
		name: 'copyConcurrency',
		type: 'number',
		default: 4,
		typeOptions: { minValue: 1, maxValue: 32 },
		description: 'How many partitions of a full copy are read and run at a time',
	}),
	{
		displayName: 'Max Data in Flight (MB)',
		name: 'inFlightMegabytes',
		type: 'number',
		default: 64,
		typeOptions: { minValue: 1, maxValue: 4096 },
		description: "The most that the pages of all the node's tables hold at a time, read or running",
	},
	...forCopies({
		displayName: 'Max Rows per Second',
		name: 'maxRowsPerSecond',
		type: 'number',
		default: 0,
		typeOptions: { minValue: 0 },
		description: 'Slows full copies down to spare the source. With 0 there is no limit.',
	}),
	{
		displayName: 'Page Size',
		name: 'pageSize',
		type: 'number',
		default: 1000,
		typeOptions: { minValue: 1, maxValue: 100000 },
		description: 'The most rows that one run receives. A changed key gives two items.',
	},
	{
		displayName: 'Page Size Limit (MB)',
		name: 'pageMegabytes',
		type: 'number',
		default: 8,
		typeOptions: { minValue: 0.001, maxValue: 256 },
		description: 'Ends a page early when its values reach this size. A larger row goes alone.',
	},
	{
		displayName: 'SAP Client',
		name: 'sapClient',
		type: 'string',
		default: '',
		placeholder: 'e.g. 100',
		description:
			"Only this client's rows, in tables that have a client column. Leave empty for the credential's client, or enter * for all clients.",
	},
	...deliveryFields,
	sapValuesOption,
	numbersAsTextOption,
	datesAsTimestampsOption,
	binaryAsTextOption,
];

const onlyCopies = { '/runMode': ['fullEveryRun'] };

export const optionsField: INodeProperties = {
	displayName: 'Options',
	name: 'options',
	type: 'collection',
	placeholder: 'Add option',
	default: {},
	options: [
		...withCapture.map((field) => ({
			...field,
			displayOptions: {
				hide: { ...onlyCopies, '/detectBy': ['column'], ...field.displayOptions?.hide },
			},
		})),
		...cursorOptions,
		...withoutCapture.map((field) => ({ ...field, displayOptions: { show: onlyCopies } })),
		...general,
	].sort((a, b) => a.displayName.localeCompare(b.displayName)),
};
