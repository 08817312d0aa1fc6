import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';

import { dateText, parquetColumn, TEXT, timestampText } from './parquetColumn';
import { damaged, FileError } from './table';
import type { FileRow, FileTable, StoredFile } from './table';

const CHUNK_ROWS = 1000;

const DECODING = {
	utf8: false,
	geoparquet: false,
	parsers: {
		dateFromDays: dateText,
		timestampFromMilliseconds: (count: bigint) => timestampText(count, 3),
		timestampFromMicroseconds: (count: bigint) => timestampText(count, 6),
		timestampFromNanoseconds: (count: bigint) => timestampText(count, 9),
		geometryFromBytes: (bytes: Uint8Array) => bytes,
		geographyFromBytes: (bytes: Uint8Array) => bytes,
	},
};

async function decompressors() {
	const { decompress } = await import('fzstd');
	const upTo = (size: number) => ({ maxOutputLength: size || 1 });
	return {
		GZIP: (bytes: Uint8Array, size: number) => gunzipSync(bytes, upTo(size)),
		BROTLI: (bytes: Uint8Array, size: number) => brotliDecompressSync(bytes, upTo(size)),
		ZSTD: (bytes: Uint8Array, size: number) => decompress(bytes, new Uint8Array(size)),
	};
}

/** Parquet is read from its end, and a stored file only from its start, so it is copied to disk. */
async function* onDisk<T>(
	file: StoredFile,
	read: (path: string) => AsyncIterable<T>,
): AsyncGenerator<T> {
	const folder = await mkdtemp(join(tmpdir(), 'sap-hana-'));
	try {
		const path = join(folder, 'rows.parquet');
		await writeFile(path, await file.open());
		try {
			yield* read(path);
		} catch (error) {
			throw damaged(file, 'Parquet file', error);
		}
	} finally {
		await rm(folder, { recursive: true, force: true });
	}
}

async function layoutOf(path: string) {
	const { asyncBufferFromFile, parquetMetadataAsync, parquetSchema, toJson } =
		await import('hyparquet');
	const file = await asyncBufferFromFile(path);
	const metadata = await parquetMetadataAsync(file, DECODING);
	const columns = parquetSchema(metadata).children.map(({ element, children }) => {
		const isNested = children.length > 0 || element.repetition_type === 'REPEATED';
		const column = isNested ? { ...TEXT, exact: toJson } : parquetColumn(element);
		// Without its annotation, a column comes as it is stored.
		if (column.exact && !isNested) element.converted_type = element.logical_type = undefined;
		return { name: element.name, ...column };
	});
	return { file, metadata, columns };
}

/** One row group is in memory at a time. */
async function* rowsOf(path: string): AsyncIterable<FileRow[]> {
	const { parquetReadObjects } = await import('hyparquet');
	const { file, metadata, columns } = await layoutOf(path);
	const rowOf = (stored: Record<string, unknown>, number: number): FileRow => {
		const cells = columns.map(({ name, exact }) => {
			const value = stored[name] ?? null;
			return [name, exact && value !== null ? exact(value as never) : value];
		});
		return { number, fields: Object.fromEntries(cells) };
	};
	const options = { ...DECODING, compressors: await decompressors(), file, metadata };
	let rowStart = 0;
	for (const group of metadata.row_groups) {
		const rowEnd = rowStart + Number(group.num_rows);
		const rows = await parquetReadObjects({ ...options, rowStart, rowEnd });
		for (let at = 0; at < rows.length; at += CHUNK_ROWS) {
			const first = rowStart + at + 1;
			yield rows.slice(at, at + CHUNK_ROWS).map((row, index) => rowOf(row, first + index));
			await nextTurn();
		}
		rowStart = rowEnd;
	}
}

export async function openParquet(file: StoredFile): Promise<FileTable> {
	const table: FileTable = {
		name: file.name,
		format: 'parquet',
		fields: [],
		types: new Map(),
		rows: () => onDisk(file, rowsOf),
	};
	const columns = onDisk(file, async function* (path) {
		yield* (await layoutOf(path)).columns;
	});
	for await (const { name, type } of columns) {
		if (table.types?.has(name)) {
			throw new FileError(file, `two columns are named "${name}"`, 'Rename one of them.');
		}
		table.fields.push(name);
		table.types?.set(name, type);
	}
	return table;
}
