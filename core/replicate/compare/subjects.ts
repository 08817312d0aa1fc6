import type { Table } from '../../catalog/table';
import { clientCondition } from '../../dictionary/client';
import type { Session } from '../../driver/session';
import { InputError } from '../../errors';
import type { TableSchema } from '../../pipeline/schema';
import { matchName } from '../../sql/identifier';
import { mapColumns, renameOf, type Mapping } from '../mapping';
import { locate } from '../sql/layout';
import { entriesOf, type LedgerEntry } from '../sql/ledger';
import type { AfterCopy } from '../sql/sweep';
import type { SqlTarget, TargetTable } from '../sql/target';
import { schemaOfTable } from '../tableSchema';
import type { Subject } from './pair';

/** What the node says. It counts where the ledger does not know better. */
export interface Typed {
	mapping: Mapping;
	/** Replaces that of the node that applies the changes. */
	afterCopy?: AfterCopy;
	filter?: string;
	sapClient?: string;
	/** The filter or the client was typed, and so replaces the trigger's. */
	choosesRows: boolean;
	/** Of the source credential. */
	system?: string;
}

/** The items that pass a test, or all of them if none does. */
function preferring<T>(items: T[], test: (item: T, index: number) => boolean): T[] {
	const passing = items.filter(test);
	return passing.length > 0 ? passing : items;
}

async function entriesFor(target: SqlTarget, table: Table, typed: Typed): Promise<LedgerEntry[]> {
	const renamed = renameOf(typed.mapping, table.name);
	const entries = (await entriesOf(target, table)).filter(
		({ targetTable }) => renamed === undefined || matchName(renamed, [targetTable]),
	);
	const own = preferring(entries, ({ schema }) => schema?.system === typed.system);
	// The ledger also remembers a table that was given up for one of another name.
	const tables: Array<TargetTable | undefined> = [];
	for (const { targetTable } of own) tables.push(await target.findTable(targetTable));
	return preferring(own, (_, index) => tables[index] !== undefined);
}

/** The trigger may have had Key Columns of its own, which only the target's primary key shows. */
async function schemaFor(target: SqlTarget, table: Table, mapping: Mapping): Promise<TableSchema> {
	const schema = schemaOfTable(table);
	const { name, table: found } = await locate(target, mapping, table.name);
	if (!found) return schema;
	const names = found.key.map((column) => column.name);
	const key = mapColumns(mapping, { ...schema, key: [] })
		.filter(({ targetName }) => matchName(targetName, names))
		.map((column) => column.name);
	if (key.length === 0) {
		throw new InputError(
			`The target table ${name} needs a primary key of columns of ${table.name}`,
			'Give it one, or name its columns under Column Renames.',
		);
	}
	const place = (column: string): number => table.primaryKey.indexOf(column);
	return { ...schema, key: key.sort((a, b) => place(a) - place(b)) };
}

/** One for each subscription and target table that the source table goes to, and at least one. */
export async function subjectsOf(
	session: Session,
	table: Table,
	target: SqlTarget,
	typed: Typed,
): Promise<Subject[]> {
	const entries = await entriesFor(target, table, typed);
	const subjects: Subject[] = [];
	for (const entry of entries.length > 0 ? entries : [undefined]) {
		const mapping = entry?.mapping ?? typed.mapping;
		const afterCopy = typed.afterCopy ?? entry?.afterCopy;
		let schema = entry?.schema ?? (await schemaFor(target, table, mapping));
		if (typed.choosesRows || !entry?.schema) {
			const client = await clientCondition(session, table, typed.sapClient);
			const condition = [typed.filter, client].filter(Boolean).join(' AND ') || undefined;
			schema = { ...schema, origin: { ...schema.origin, condition } };
		}
		const isOtherSystem = (schema.system ?? typed.system) !== typed.system;
		subjects.push({
			table,
			schema,
			mapping,
			afterCopy,
			altered: entry?.altered,
			entry,
			isOtherSystem,
		});
	}
	return subjects;
}
