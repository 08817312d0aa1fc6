import type { INodeProperties } from 'n8n-workflow';

const operationShown = { operation: ['select'] };
const columnList = {
	loadOptionsMethod: 'getColumns',
	loadOptionsDependsOn: ['schema.value', 'table.value'],
};

const columnField: INodeProperties = {
	displayName: 'Column Name or ID',
	name: 'column',
	type: 'options',
	default: '',
	typeOptions: columnList,
	description:
		'Choose from the list, or specify an ID using an <a href="https://docs.n8n.io/code/expressions/">expression</a>',
};

export const selectFields: INodeProperties[] = [
	{
		displayName: 'Column Names or IDs',
		name: 'columns',
		type: 'multiOptions',
		default: [],
		typeOptions: columnList,
		hint: 'Empty means all',
		description:
			'Choose from the list, or specify IDs using an <a href="https://docs.n8n.io/code/expressions/">expression</a>',
		displayOptions: { show: operationShown },
	},
	{
		displayName: 'Conditions',
		name: 'where',
		type: 'fixedCollection',
		typeOptions: { multipleValues: true },
		placeholder: 'Add Condition',
		default: {},
		displayOptions: { show: operationShown },
		options: [
			{
				displayName: 'Condition',
				name: 'conditions',
				values: [
					columnField,
					{
						displayName: 'Operator',
						name: 'operator',
						type: 'options',
						default: 'equal',
						options: [
							{ name: 'Contains', value: 'contains' },
							{ name: 'Equals', value: 'equal' },
							{ name: 'Is at Least', value: 'atLeast' },
							{ name: 'Is at Most', value: 'atMost' },
							{ name: 'Is Greater Than', value: 'greater' },
							{ name: 'Is in List', value: 'in', description: 'An array, or text with commas' },
							{ name: 'Is Less Than', value: 'less' },
							{ name: 'Is Like', value: 'like', description: 'With the wildcards % and _' },
							{ name: 'Is Not in List', value: 'notIn' },
							{ name: 'Is Not Null', value: 'isNotNull' },
							{ name: 'Is Null', value: 'isNull' },
							{ name: 'Not Equal', value: 'notEqual' },
							{ name: 'Starts With', value: 'startsWith' },
						],
					},
					{
						displayName: 'Value',
						name: 'value',
						type: 'string',
						default: '',
						displayOptions: { hide: { operator: ['isNull', 'isNotNull'] } },
					},
				],
			},
		],
	},
	{
		displayName: 'Combine Conditions',
		name: 'combine',
		type: 'options',
		default: 'and',
		options: [
			{ name: 'AND', value: 'and', description: 'Rows that meet every condition' },
			{ name: 'OR', value: 'or', description: 'Rows that meet at least one' },
		],
		displayOptions: {
			show: { ...operationShown, 'where.conditions[1]': [{ _cnd: { exists: true } }] },
		},
	},
	// n8n drops the value of a field that depends on a list. A hidden one of the same name keeps it.
	{
		displayName: 'Combine Conditions',
		name: 'combine',
		type: 'hidden',
		default: 'and',
		displayOptions: { show: operationShown },
	},
	{
		displayName: 'Page by Key',
		name: 'pageByKey',
		type: 'boolean',
		default: false,
		description: 'Whether to read in the order of the key, starting after a given row',
		displayOptions: { show: operationShown },
	},
	{
		displayName: 'Key Column Names or IDs',
		name: 'keyColumns',
		type: 'multiOptions',
		default: [],
		typeOptions: columnList,
		description:
			'Together they must be unique. Leave empty for the primary key. Choose from the list, or specify IDs using an <a href="https://docs.n8n.io/code/expressions/">expression</a>.',
		displayOptions: { show: { ...operationShown, pageByKey: [true] } },
	},
	{
		displayName: 'Start After',
		name: 'after',
		type: 'string',
		default: '',
		placeholder: 'e.g. {"MANDT": "100", "AUFNR": "000001000042"}',
		description:
			'The last row of the page before, or just its key, as an object or JSON. Leave empty for the first page.',
		displayOptions: { show: { ...operationShown, pageByKey: [true] } },
	},
	{
		displayName: 'Sort',
		name: 'sort',
		type: 'fixedCollection',
		typeOptions: { multipleValues: true, sortable: true },
		placeholder: 'Add Sort Rule',
		default: {},
		displayOptions: { show: { ...operationShown, pageByKey: [false] } },
		options: [
			{
				displayName: 'Sort Rule',
				name: 'rules',
				values: [
					columnField,
					{
						displayName: 'Direction',
						name: 'direction',
						type: 'options',
						default: 'asc',
						options: [
							{ name: 'Ascending', value: 'asc' },
							{ name: 'Descending', value: 'desc' },
						],
					},
				],
			},
		],
	},
	{
		displayName: 'Return All',
		name: 'returnAll',
		type: 'boolean',
		default: false,
		description: 'Whether to return all results or only up to a given limit',
		displayOptions: { show: operationShown },
	},
	{
		displayName: 'Limit',
		name: 'limit',
		type: 'number',
		// n8n does not save a value that equals the default, so a typed 50 would look like none.
		// eslint-disable-next-line n8n-nodes-base/node-param-default-wrong-for-limit
		default: null,
		typeOptions: { minValue: 1 },
		description: 'Max number of results to return',
		hint: 'Without a limit, more than 50 rows are an error, except in a file',
		displayOptions: { show: { ...operationShown, returnAll: [false] } },
	},
];

export const clientOptions: INodeProperties[] = [
	{
		displayName: 'SAP Client',
		name: 'sapClient',
		type: 'string',
		default: '',
		placeholder: 'e.g. 100',
		description:
			"Only rows of this client, in tables that have a client column. Leave empty for the credential's client, or enter * for all clients.",
		displayOptions: { show: { '/operation': ['select'] } },
	},
	{
		displayName: 'SAP Client Column',
		name: 'clientColumn',
		type: 'string',
		default: '',
		placeholder: 'e.g. ZMANDT',
		description:
			"Leave empty to have it found in SAP's dictionary, or by its usual names, such as MANDT and RCLNT",
		displayOptions: { show: { '/operation': ['select'] } },
	},
];
