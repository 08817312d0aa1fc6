import type { SchemaColumn, TableSchema } from '../../pipeline/schema';
import type { Bucket } from './bucket';
import { planColumns } from './columns';
import { TableFolder } from './folder';
import type { LakeOptions } from './sink';
import { viewSql } from './view';

export interface LakePreview {
	targetTable: string;
	location: string;
	exists: boolean;
	sql: string;
}

/** The view of the files as they are or, before the first one, as they would be. */
export async function previewView(
	bucket: Bucket,
	options: LakeOptions,
	schema: TableSchema,
	guessed?: SchemaColumn[],
): Promise<LakePreview> {
	const folder = new TableFolder(bucket, options, schema.name);
	const ledger = await folder.readLedger();
	const shape = ledger ?? { base: 0, ...planColumns([], 0, options.mapping, schema, guessed) };
	return {
		targetTable: folder.name,
		location: folder.address,
		exists: ledger !== undefined,
		sql: viewSql(folder, shape),
	};
}
