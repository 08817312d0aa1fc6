import type {
	IBinaryData,
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
	INodeProperties,
} from 'n8n-workflow';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';

import type { SqlRow } from '../../core/driver/session';
import { csvWriter } from '../../core/files/write/csv';
import { parquetWriter } from '../../core/files/write/parquet';
import { type FileWriter, WriteAgain } from '../../core/files/write/writer';
import { xlsxWriter } from '../../core/files/write/xlsx';
import type { Meter } from '../shared/statement/resultLimits';
import { choose } from '../shared/statement/run';
import type { QueryRows } from './rows';

interface Format {
	mimeType: string;
	writer(options: IDataObject): FileWriter;
}

const FORMATS = new Map<string, Format>([
	['csv', { mimeType: 'text/csv', writer: csvWriterFor }],
	['parquet', { mimeType: 'application/vnd.apache.parquet', writer: parquetWriter }],
	[
		'xlsx',
		{
			mimeType: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
			writer: xlsxWriter,
		},
	],
]);
const DELIMITERS = new Map([',', ';', '\t', '|'].map((mark) => [mark, mark]));
const DECIMAL_SEPARATORS = new Map((['.', ','] as const).map((mark) => [mark, mark]));

export const FILE_FORMATS = [...FORMATS.keys()];

export const fileOptions: INodeProperties[] = [
	{
		displayName: 'Output as File',
		name: 'file',
		type: 'options',
		default: 'csv',
		options: [
			{ name: 'CSV', value: 'csv' },
			{ name: 'Excel (XLSX)', value: 'xlsx' },
			{ name: 'Parquet', value: 'parquet' },
		],
		description:
			'Streams any number of rows into the binary field "data", instead of giving an item for each',
		displayOptions: { show: { '/operation': ['sql', 'select'] } },
	},
	{
		displayName: 'File Name',
		name: 'fileName',
		type: 'string',
		default: '',
		placeholder: 'e.g. open-orders',
		description: 'The ending is added if it is missing',
		displayOptions: { show: { file: FILE_FORMATS } },
	},
	{
		displayName: 'Decimal Separator',
		name: 'decimalSeparator',
		type: 'options',
		default: '.',
		options: [
			{ name: 'Comma', value: ',', description: 'For a German Excel' },
			{ name: 'Point', value: '.' },
		],
		displayOptions: { show: { file: ['csv'] } },
	},
	{
		displayName: 'Delimiter',
		name: 'delimiter',
		type: 'options',
		default: ',',
		options: [
			{ name: 'Comma', value: ',' },
			{ name: 'Semicolon', value: ';' },
			{ name: 'Tab', value: '\t' },
			{ name: 'Vertical Bar', value: '|' },
		],
		description: 'Without this option: a comma, or a semicolon when numbers have a decimal comma',
		displayOptions: { show: { file: ['csv'] } },
	},
];

function csvWriterFor(options: IDataObject): FileWriter {
	const typed = options.decimalSeparator ?? '.';
	const decimalSeparator = choose(DECIMAL_SEPARATORS, typed, 'a decimal separator');
	const usual = decimalSeparator === ',' ? ';' : ',';
	const delimiter = choose(DELIMITERS, options.delimiter ?? usual, 'a delimiter');
	return csvWriter({ delimiter, decimalSeparator });
}

/** Both functions are called again when the file has to be written again. */
interface Exportable {
	open(): Promise<QueryRows>;
	meter(): Meter;
	/** Names the file, unless the user does. */
	title?: string;
}

/** Streams results into n8n's binary data, a file for each input item. */
export class FileExport {
	private readonly format: Format;

	constructor(
		private readonly context: IExecuteFunctions,
		private readonly options: IDataObject,
	) {
		this.format = choose(FORMATS, options.file, 'a file format');
	}

	async item(source: Exportable, itemIndex: number): Promise<INodeExecutionData> {
		const write = this.format.writer(this.options);
		const name = this.nameOf(source.title, itemIndex);
		const attempt = async (): Promise<INodeExecutionData> => {
			const json = { rowCount: 0 };
			const cursor = await source.open();
			return await this.store(
				write(cursor.columns, counted(cursor, source.meter(), json)),
				name,
			).then(
				(data) => ({ json, binary: { data }, pairedItem: { item: itemIndex } }),
				async (error: unknown) => {
					if (error instanceof WriteAgain) return await attempt();
					throw error;
				},
			);
		};
		return await attempt();
	}

	private nameOf(title: string | undefined, itemIndex: number): string {
		const typed = String(this.context.getNodeParameter('options.fileName', itemIndex, '') ?? '');
		const name = (typed.trim() || title || 'query').replace(/[/\\]/g, '_');
		const ending = `.${this.options.file}`;
		return name.toLowerCase().endsWith(ending) ? name : name + ending;
	}

	/** n8n keeps nothing of a stream that fails, but may give an error of its own for it. */
	private async store(bytes: AsyncIterable<Uint8Array>, name: string): Promise<IBinaryData> {
		const stream = Readable.from(bytes, { objectMode: false });
		const closed = finished(stream).catch(() => undefined);
		return await this.context.helpers
			.prepareBinaryData(stream, name, this.format.mimeType)
			.catch(async (error: unknown) => {
				const cause = stream.errored;
				// When n8n gives up, as on a full disk, the cursor must close before the session moves on.
				stream.destroy();
				await closed;
				throw cause && cause.name !== 'AbortError' ? cause : error;
			});
	}
}

/** The rows within the limit. A limit that may not cut fails the stream, so that no file is left. */
async function* counted(
	cursor: QueryRows,
	meter: Meter,
	json: { rowCount: number; _truncated?: boolean; _invalidValues?: number },
): AsyncGenerator<SqlRow[]> {
	for await (const chunk of cursor) {
		const rows = chunk.filter(() => meter.admits(0));
		json.rowCount += rows.length;
		const invalid = rows.reduce((sum, row) => sum + (cursor.invalid?.get(row) ?? 0), 0);
		if (invalid > 0) json._invalidValues = (json._invalidValues ?? 0) + invalid;
		yield rows;
		if (rows.length < chunk.length) break;
	}
	if (meter.finish()) json._truncated = true;
}
