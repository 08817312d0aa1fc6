import { openCsv } from './csv';
import { openParquet } from './parquet';
import { FileError } from './table';
import type { FileSettings, FileTable, IsColumn, StoredFile } from './table';
import { openXlsx } from './xlsx';

async function signatureOf(file: StoredFile): Promise<string> {
	let start = '';
	for await (const bytes of await file.open()) {
		start += Buffer.from(bytes.subarray(0, 4)).toString('latin1');
		if (start.length >= 4) break;
	}
	return start.slice(0, 4);
}

/** Goes by a file's first bytes, since mail and HTTP often lose its name. */
export async function openFile(
	file: StoredFile,
	settings: FileSettings,
	isColumn: IsColumn,
): Promise<FileTable> {
	switch (await signatureOf(file)) {
		case 'PAR1':
			return await openParquet(file);
		case 'PK\x03\x04':
			return await openXlsx(file, settings, isColumn);
		case '\xd0\xcf\x11\xe0':
			throw new FileError(
				file,
				'it is an old .xls workbook, or one with a password',
				'Save it as .xlsx without a password, or as CSV.',
			);
		default:
			return await openCsv(file, settings, isColumn);
	}
}
