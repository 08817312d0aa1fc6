import type { SchemaColumn, TableSchema } from '../../pipeline/schema';
import type { Mapping } from '../mapping';
import { planLayout } from './layout';
import type { SqlTarget } from './target';

export interface Preview {
	targetSchema: string;
	targetTable: string;
	exists: boolean;
	/** Empty when the target needs no change. */
	sql: string;
}

/** The DDL that applying would run for a table. It only reads the target's catalog. */
export async function previewTable(
	target: SqlTarget,
	mapping: Mapping,
	schema: TableSchema,
	guessed?: SchemaColumn[],
): Promise<Preview> {
	const { layout, statements, tableCreated } = await planLayout(target, mapping, schema, guessed);
	const sql = statements.map((statement) => `${statement};`).join('\n');
	return {
		targetSchema: target.schema,
		targetTable: layout.table.name,
		exists: !tableCreated,
		sql,
	};
}
