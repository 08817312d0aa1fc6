import { CopyNeeded } from '../../pipeline/copyRequest';
import type { TableSchema } from '../../pipeline/schema';
import { mapColumns, type Mapping } from '../mapping';
import type { Layout, LayoutPlan } from './layout';
import type { LedgerEntry } from './ledger';
import type { SqlTarget } from './target';
import { hasRow, isIntact } from './witness';

const namesIn = ({ schema }: LedgerEntry): Set<string> =>
	new Set(schema?.columns.map(({ name }) => name));

/** Comes before the DDL, after which nothing would show that the table or a column had been gone. */
export function refuseLostDefinition(entry: LedgerEntry, plan: LayoutPlan): void {
	const { table, values } = plan.layout;
	if (plan.tableCreated)
		throw new CopyNeeded(entry.table, `the target table ${table.name} is gone`);
	const known = namesIn(entry);
	const lost = values.find(
		({ name, column }) => known.has(name) && plan.columnsAdded.includes(column.name),
	);
	if (lost) throw unfilled(entry, lost.column.name);
}

const unfilled = ({ table, targetTable }: LedgerEntry, column: string): CopyNeeded =>
	new CopyNeeded(table, `column ${column} of ${targetTable} is not up to date in the earlier rows`);

/** Throws unless the table's earlier rows are what later changes can build on. */
export async function refuseDrift(
	target: SqlTarget,
	layout: Layout,
	entry: LedgerEntry,
	{
		schema,
		mapping,
		columnsAdded,
	}: { schema: TableSchema; mapping: Mapping; columnsAdded: string[] },
): Promise<void> {
	if (!(await isIntact(target, layout, entry.witness))) {
		const reason = `the target table ${entry.targetTable} has been emptied, restored or overwritten`;
		throw new CopyNeeded(entry.table, reason);
	}
	if (!entry.schema || !entry.mapping) return;
	const { deletedAt } = entry.mapping;
	if (deletedAt && deletedAt !== mapping.deletedAt) {
		throw new CopyNeeded(entry.table, `the rows marked in ${deletedAt} would count as existing`);
	}
	const known = namesIn(entry);
	const written = new Map(
		mapColumns(entry.mapping, entry.schema).map((it) => [it.name, it.targetName]),
	);
	for (const { name, targetName } of mapColumns(mapping, schema)) {
		if (written.get(name)?.toLowerCase() === targetName.toLowerCase()) continue;
		const field = layout.values.find((value) => value.name === name);
		if (!field || columnsAdded.includes(field.column.name)) continue;
		// A column that is new to the source is null there. Values here are from before it was dropped.
		const hasValues = ` WHERE ${target.dialect.quote(field.column.name)} IS NOT NULL`;
		if (known.has(name) || (await hasRow(target, layout, hasValues))) {
			throw unfilled(entry, field.column.name);
		}
	}
}
