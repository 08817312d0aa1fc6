import type { INodeProperties } from 'n8n-workflow';

export const ENCODINGS = [
	{ name: 'Baltic (Windows-1257)', value: 'windows-1257' },
	{ name: 'Central European (Windows-1250)', value: 'windows-1250' },
	{ name: 'Chinese, Simplified (GB18030)', value: 'gb18030' },
	{ name: 'Chinese, Traditional (Big5)', value: 'big5' },
	{ name: 'Cyrillic (Windows-1251)', value: 'windows-1251' },
	{ name: 'Greek (Windows-1253)', value: 'windows-1253' },
	{ name: 'Japanese (Shift JIS)', value: 'shift_jis' },
	{ name: 'Korean (EUC-KR)', value: 'euc-kr' },
	{ name: 'Macintosh', value: 'macintosh' },
	{ name: 'Turkish (Windows-1254)', value: 'windows-1254' },
	{ name: 'UTF-16 (Excel Unicode Text)', value: 'utf-16le' },
	{ name: 'UTF-16 Big-Endian', value: 'utf-16be' },
	{ name: 'UTF-8', value: 'utf-8' },
	{ name: 'Western European (Windows-1252, Latin-1)', value: 'windows-1252' },
];

const displayOptions = { show: { '/source': ['file'] } };

export const fileOptions: INodeProperties[] = [
	{
		displayName: 'Encoding',
		name: 'encoding',
		type: 'options',
		default: 'utf-8',
		options: ENCODINGS,
		description: 'The encoding of a CSV file',
		displayOptions,
	},
	{
		displayName: 'Header Row',
		name: 'headerRow',
		type: 'number',
		default: 0,
		typeOptions: { minValue: 0 },
		description: 'The number of the row that holds the column names. 0 finds it.',
		displayOptions,
	},
	{
		displayName: 'Sheet',
		name: 'sheet',
		type: 'string',
		default: '',
		description:
			"A sheet's name, or its number from 1. Empty takes the first whose header fits the table.",
		displayOptions,
	},
];
