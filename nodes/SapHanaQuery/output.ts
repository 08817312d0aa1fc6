import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import type { Database, Session, SqlRow } from '../../core/driver/session';
import type { JsonRow } from '../../core/values/json';
import { rowReader } from '../../core/values/read';
import { keepAsData } from '../shared/failure';
import { type Limit, type Meter, NO_LIMIT, ResultLimits } from '../shared/statement/resultLimits';
import { rowSizer } from '../shared/statement/resultLimits';
import { readOptions } from '../shared/valueOptions';
import { BinaryColumns } from './binaryColumns';
import { FileExport } from './file';
import { openRows, type Query, type QueryRows } from './rows';
import { SapValues } from './sapValues';

/** Checks each item's settings first, and reads for it when there is a session. */
export type QueryOperation = (
	context: IExecuteFunctions,
	output: Output,
	database: Database,
) => (itemIndex: number) => (session: Session) => Promise<INodeExecutionData[]>;

interface RowBatches<Row> {
	batches: AsyncIterable<Row[]> | Iterable<Row[]>;
	toJson(row: Row): JsonRow;
	bytesOf(row: Row): number;
}

/** Turns rows into items or a file, within the limits. */
export class Output {
	readonly limits: ResultLimits;
	readonly file?: FileExport;
	readonly sapValues?: SapValues;
	private lastItem?: INodeExecutionData;

	constructor(
		private readonly context: IExecuteFunctions,
		private readonly options: IDataObject,
	) {
		this.limits = new ResultLimits(context, options);
		if (options.file) this.file = new FileExport(context, options);
		if (options.sapValues) this.sapValues = new SapValues();
	}

	/** `queryFor` is told how many rows can be of use. `rowLimit` replaces the default for Max Rows. */
	async query(
		session: Session,
		queryFor: (maxRows: number) => Query,
		itemIndex: number,
		rowLimit?: Limit,
	): Promise<INodeExecutionData[]> {
		const meter = (): Meter => this.limits.meter(this.file ? NO_LIMIT : rowLimit);
		const { maxRows } = meter();
		const query = queryFor(maxRows);
		const open = async (): Promise<QueryRows> =>
			await openRows(session, query, maxRows, this.sapValues);
		if (!this.file) return await this.items(await open(), meter(), itemIndex);
		return [await this.file.item({ open, meter, title: query.table?.name }, itemIndex)];
	}

	/** `rowsFor` is told how many rows can be of use. */
	async list(
		rowsFor: (maxRows: number) => Promise<JsonRow[]>,
		itemIndex: number,
	): Promise<INodeExecutionData[]> {
		const meter = this.limits.meter();
		const batches = [await rowsFor(meter.maxRows)];
		const bytesOf = (row: JsonRow): number => Buffer.byteLength(JSON.stringify(row));
		return await this.take({ batches, toJson: (row) => row, bytesOf }, meter, itemIndex);
	}

	private async items(
		cursor: QueryRows,
		meter: Meter,
		itemIndex: number,
	): Promise<INodeExecutionData[]> {
		const { columns, invalid } = cursor;
		const read = rowReader(columns, readOptions(this.options));
		const binaries = this.options.binaryAsFiles ? new BinaryColumns(columns) : undefined;
		const toJson = (row: SqlRow): JsonRow => {
			const json = binaries ? binaries.keepBytes(row, read) : read(row);
			if (invalid?.has(row)) json._invalidValues = invalid.get(row)!;
			return json;
		};
		const rows = { batches: cursor, toJson, bytesOf: rowSizer(columns) };
		const items = await this.take(rows, meter, itemIndex);
		if (binaries) for (const item of items) await binaries.attach(this.context, item);
		keepAsData(this.context.getNode(), items);
		return items;
	}

	private async take<Row>(
		{ batches, toJson, bytesOf }: RowBatches<Row>,
		meter: Meter,
		itemIndex: number,
	): Promise<INodeExecutionData[]> {
		const items: INodeExecutionData[] = [];
		const pairedItem = { item: itemIndex };
		reading: for await (const batch of batches) {
			for (const row of batch) {
				if (!meter.admits(bytesOf(row))) break reading;
				items.push({ json: toJson(row), pairedItem });
			}
		}
		const last = items.at(-1) ?? this.lastItem;
		// With no item to carry the mark, a cut would look like an empty result.
		if (meter.finish(last !== undefined)) last!.json._truncated = true;
		this.lastItem = last;
		return items;
	}
}
