import type { INodeProperties } from 'n8n-workflow';

export const spellingOptions: INodeProperties[] = [
	{
		displayName: 'Date Format',
		name: 'dateFormat',
		type: 'options',
		default: '',
		options: [
			{ name: 'Refuse Ambiguous Dates', value: '' },
			{ name: 'Day, Month, Year', value: 'DMY' },
			{ name: 'Month, Day, Year', value: 'MDY' },
			{ name: 'Year, Month, Day', value: 'YMD' },
		],
		description: 'How to read a date such as 03/04/2026',
	},
	{
		displayName: 'Decimal Separator',
		name: 'decimalSeparator',
		type: 'options',
		default: '',
		options: [
			{ name: 'Refuse Ambiguous Numbers', value: '' },
			{ name: 'Point (1,234.50)', value: '.' },
			{ name: 'Comma (1.234,50)', value: ',' },
		],
		description: 'How to read a number that is given as text, such as 1,500',
	},
	{
		displayName: 'Excel Dates',
		name: 'excelDates',
		type: 'boolean',
		default: false,
		description:
			"Whether numbers for date and time columns are Excel's date serials, such as 46082, in the usual 1900 date system",
	},
	{
		displayName: 'Round to Scale',
		name: 'roundToScale',
		type: 'boolean',
		default: false,
		description: 'Whether to round a number that has more decimal places than its column holds',
	},
	{
		displayName: 'SAP Date Columns',
		name: 'sapDates',
		type: 'string',
		default: '',
		placeholder: 'e.g. BUDAT, CPUTM',
		description:
			'Text columns that hold dates as 20260301 or, with six characters, times as 131415. Any date or time is converted for them.',
	},
	{
		displayName: 'Spreadsheet Checks',
		name: 'spreadsheetChecks',
		type: 'boolean',
		default: true,
		description:
			'Whether to refuse what looks like damage from a spreadsheet: text in the wrong encoding, shortened numbers, totals rows. Without this option, items that were read from SAP are not checked.',
	},
	{
		displayName: 'Zero-Pad Columns',
		name: 'zeroPad',
		type: 'fixedCollection',
		placeholder: 'Add Column',
		default: {},
		typeOptions: { multipleValues: true },
		description: 'Gives SAP keys back the leading zeros that spreadsheets drop',
		options: [
			{
				displayName: 'Column',
				name: 'column',
				values: [
					{
						displayName: 'Name',
						name: 'name',
						type: 'string',
						default: '',
						placeholder: 'e.g. MATNR',
					},
					{
						displayName: 'Length',
						name: 'length',
						type: 'number',
						default: 0,
						typeOptions: { minValue: 0 },
						description: "The number of digits. 0 takes the column's length.",
					},
				],
			},
		],
	},
];
