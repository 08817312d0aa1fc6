import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';

import type { ResultColumn, SqlRow } from '../../driver/session';
import { distinctNames } from '../../values/read';
import { type ParquetForm, parquetForms, type SchemaElement, type Stored } from './parquetForms';
import { type Chunks, type FileWriter, WriteAgain } from './writer';

/** A row group is held whole, and each of its columns is encoded in one turn of the event loop. */
const GROUP_ROWS = 16_384;
const GROUP_BYTES = 32 * 2 ** 20;

/** A whole file, for rows that are in memory anyway. */
export async function parquetBytes(columns: ResultColumn[], rows: SqlRow[]): Promise<Buffer> {
	return await buffer(parquetWriter()(columns, [rows]));
}

/**
 * A column takes the first of its forms that holds all values of the first row group. When a later
 * value does not fit, the writer rules that form out and throws WriteAgain.
 */
export function parquetWriter(): FileWriter {
	const ruledOut: number[] = [];
	return async function* (columns, chunks) {
		const { ByteWriter, ParquetWriter } = await import('hyparquet-writer');
		const names = distinctNames(columns);
		const forms = columns.map(({ type }, at) => parquetForms(type).slice(ruledOut[at]));
		const elementOf = (at: number): SchemaElement => ({
			...forms[at][0].element,
			name: names[at],
			repetition_type: 'OPTIONAL',
		});
		const root = { name: 'root', num_children: columns.length };
		const schema = [root, ...columns.map((_, at) => elementOf(at))];
		const writer = new ByteWriter();
		const file = new ParquetWriter({ writer, schema });
		const drain = (): Uint8Array => {
			const bytes = writer.getBytes().slice();
			writer.index = 0;
			return bytes;
		};
		const groups: typeof file.row_groups = [];
		for await (const rows of rowGroups(chunks)) {
			for (const [at, name] of names.entries()) {
				let data;
				while (!(data = storeColumn(rows, at, forms[at][0]))) {
					ruledOut[at] = (ruledOut[at] ?? 0) + 1;
					if (groups.length > 0) throw new WriteAgain();
					forms[at].shift();
					schema[at + 1] = elementOf(at);
				}
				await file.write({ columnData: [{ name, data }], rowGroupSize: rows.length });
				yield drain();
				await nextTurn();
			}
			// The library has made a row group of each column, and they are one.
			groups.push(
				file.row_groups.splice(0).reduce((all, one) => ({
					num_rows: all.num_rows,
					columns: all.columns.concat(one.columns),
					total_byte_size: all.total_byte_size + one.total_byte_size,
					total_compressed_size: all.total_compressed_size! + one.total_compressed_size!,
				})),
			);
		}
		file.row_groups = groups;
		file.num_rows = groups.reduce((sum, group) => sum + group.num_rows, 0n);
		await file.finish();
		yield drain();
	};
}

function storeColumn(rows: SqlRow[], at: number, { store }: ParquetForm): Stored[] | undefined {
	const data = rows.map((row) => (row[at] === null ? null : store(row[at])));
	return data.includes(undefined) ? undefined : (data as Stored[]);
}

/** A chunk is never split, so rows that come in one chunk are one group. */
async function* rowGroups(chunks: Chunks): AsyncGenerator<SqlRow[]> {
	let group: SqlRow[] = [];
	let bytes = 0;
	for await (const rows of chunks) {
		for (const row of rows) {
			group.push(row);
			for (const value of row) bytes += 8 + ((value as string | null)?.length ?? 0);
		}
		if (group.length < GROUP_ROWS && bytes < GROUP_BYTES) continue;
		yield group;
		[group, bytes] = [[], 0];
	}
	if (group.length > 0) yield group;
}
