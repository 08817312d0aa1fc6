import { openFile } from '../files/read/open';
import type { FileTable, IsColumn } from '../files/read/table';
import type { WriteRequest } from './request';
import { fieldNames, isEmptyCell, valueOf } from './row';
import type { SourceRow } from './row';

/** Rows that one writer spelt in one way: those of the items, or those of one file. */
export interface Part {
	file?: FileTable;
	fields: string[];
	/** Reads the rows again on each call, so that a file is never in memory as a whole. */
	chunks(): AsyncIterable<SourceRow[]> | Iterable<SourceRow[]>;
	/** The blank rows that the last reading left out. */
	blank: number;
}

/** In a list of one column, a blank is a value. */
function itemsPart(all: SourceRow[]): Part {
	const fields = fieldNames(all);
	const rows = all.filter((row) =>
		fields.some((name) => {
			const value = valueOf(row, name);
			return value !== undefined && (fields.length === 1 || !isEmptyCell(value));
		}),
	);
	return { fields, chunks: () => [rows], blank: all.length - rows.length };
}

function filePart(file: FileTable, item: number, signal?: AbortSignal): Part {
	return {
		file,
		fields: file.fields,
		blank: 0,
		async *chunks() {
			this.blank = 0;
			for await (const chunk of file.rows()) {
				signal?.throwIfAborted();
				const rows: SourceRow[] = [];
				for (const { number, fields, fault } of chunk) {
					if (Object.hasOwn(fields, file.fields[0])) {
						rows.push({ fields, item, position: number, file, fault });
					} else this.blank++;
				}
				yield rows;
			}
		},
	};
}

export async function openParts(
	{ rows, files, reading }: WriteRequest,
	isColumn: IsColumn,
	signal?: AbortSignal,
): Promise<Part[]> {
	if (files.length === 0) return [itemsPart(rows)];
	const parts: Part[] = [];
	for (const { item, file } of files) {
		parts.push(filePart(await openFile(file, reading, isColumn), item, signal));
	}
	return parts;
}
