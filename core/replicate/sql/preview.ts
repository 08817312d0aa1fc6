import { InputError } from '../../errors';
import { locate, planLayout, type SourceShape } from './layout';
import type { Mapping } from '../mapping';
import type { Target } from './target';

export interface Preview {
	targetSchema: string;
	targetTable: string;
	exists: boolean;
	/** Empty when the target needs no change. */
	sql: string;
}

/** The DDL that applying would run for a table. It only reads the target's catalog. */
export async function previewTable(
	target: Target,
	mapping: Mapping,
	table: string,
	shapeOf: (targetExists: boolean) => SourceShape | undefined,
): Promise<Preview> {
	const located = await locate(target, mapping, table);
	const exists = located.table !== undefined;
	const shape = shapeOf(exists);
	if (!shape || (shape.key.length === 0 && !exists)) {
		throw new InputError(
			`The key of ${table} is not known`,
			"Leave Source Table empty and give this node the trigger's test events, which hold its Key Columns.",
		);
	}
	const { statements } = await planLayout(target, mapping, shape, located);
	const sql = statements.map((statement) => `${statement};`).join('\n');
	return { targetSchema: target.schema, targetTable: located.name, exists, sql };
}
