import { isDeepStrictEqual } from 'node:util';

import { InputError } from '../../errors';
import { CopyNeeded } from '../../pipeline/copyRequest';
import type { TableSchema } from '../../pipeline/schema';
import { mapColumns, type Mapping } from '../mapping';
import { locate, type Layout, type LayoutPlan } from './layout';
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

/**
 * SAP Values gives each column that it converts another type. Not even a copy would do away with the
 * other form: old versions, marked rows and kept rows stay, and readers see both while it runs.
 */
export async function refuseOtherValues(
	target: SqlTarget,
	{ id, entries }: { id: string; entries: LedgerEntry[] },
	schema: TableSchema,
	{ mapping }: { mapping: Mapping },
): Promise<void> {
	const isOn = schema.origin?.sapValues;
	const differs = ({ schema: before }: LedgerEntry): boolean => {
		if (before?.origin?.sapValues === isOn) return false;
		const types = new Map(before?.columns.map(({ name, type }) => [name, type]));
		return mapColumns(mapping, schema).some(
			({ name, type }) => !isDeepStrictEqual(types.get(name), type),
		);
	};
	const writers = entries.filter(({ writes }) => writes);
	// Before the first writer, test events may have left rows.
	const earlier = writers.length > 0 ? writers : entries.filter((it) => it.schema);
	const own = writers.filter((it) => it.id === id);
	if (!(own.length > 0 ? own : earlier).some(differs)) return;
	const { table } = await locate(target, mapping, schema.name);
	if (!table || !(await hasRow(target, { table }))) return;
	throw new InputError(
		`SAP Values is ${isOn ? 'on' : 'off'}, and the target table ${table.name} was filled ${isOn ? 'without' : 'with'} it`,
		`Switch it back, or give ${schema.name} a new name under Table Renames, or rename ${table.name} in the target (drop it, if you need none of its rows). A new copy then fills the new table.`,
	);
}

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
