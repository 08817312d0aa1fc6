import type { SqlType } from '../../driver/session';
import { InputError } from '../../errors';
import type { SchemaColumn, TableSchema } from '../../pipeline/schema';
import { matchName } from '../../sql/identifier';
import { inCase, mapColumns, renameOf, type MappedColumn, type Mapping } from '../mapping';
import { isText } from './capacity';
import { checkName } from './ddl';
import { planTable, type TableChange, type WantedColumn } from './definition';
import { fieldOf, type TargetField } from './field';
import {
	noLosses,
	type Losses,
	type SqlTarget,
	type TargetColumn,
	type TargetTable,
} from './target';

const TIME: SqlType = { name: 'TIMESTAMP' };
const TEXT: SqlType = { name: 'NVARCHAR', length: 256 };

/** The columns that History adds: history.ts says how they are used. */
const VERSION_COLUMNS = {
	valid_from: TIME,
	valid_to: TIME,
	version_number: { name: 'BIGINT' },
	version_next: { name: 'BIGINT' },
	version_user: TEXT,
	version_application_user: TEXT,
	version_change_id: TEXT,
};
export type VersionFields = Record<keyof typeof VERSION_COLUMNS, TargetField>;

/** Where each source column goes. */
export interface Layout {
	/** Its key is the source's, also where History adds a column to the primary key. */
	table: TargetTable;
	/** In the order of `table.key`. */
	key: TargetField[];
	values: TargetField[];
	/** Holds the time of a delete, where the row stays: the deleted-at column, or `valid_to`. */
	mark?: TargetField;
	versions?: VersionFields;
	/** SQL that is true for the rows that exist now. Absent when the table holds no others. */
	current?: string;
	/** Counts what the fields could not encode as it came. */
	losses: Losses;
}

export interface LayoutPlan extends TableChange {
	/** True once the statements have run. */
	layout: Layout;
}

/** A target table's name, and the table if it exists. A typed name may differ in case. */
export async function locate(
	target: SqlTarget,
	mapping: Mapping,
	sourceTable: string,
): Promise<{ name: string; table?: TargetTable }> {
	const typed = renameOf(mapping, sourceTable);
	const name = typed ?? inCase(mapping, sourceTable);
	checkName(target, name, 'Table Renames');
	const table = await target.findTable(name);
	return table && (typed !== undefined || table.name === name)
		? { name: table.name, table }
		: { name };
}

/** The existing column for each name: the exact one, or else one that no other name claims. */
function matchColumns(names: string[], table?: TargetTable): Array<TargetColumn | undefined> {
	const columns = new Map(table?.columns.map((column) => [column.name, column]));
	const claimed = new Set(names);
	const unclaimed = [...columns.keys()].filter((name) => !claimed.has(name));
	return names.map((name) => columns.get(name) ?? columns.get(matchName(name, unclaimed) ?? name));
}

/** The columns that come from no source column. */
function ownColumns({ history, deletedAt, lowerCase }: Mapping): MappedColumn[] {
	if (!history) return deletedAt ? [{ name: deletedAt, targetName: deletedAt, type: TIME }] : [];
	return Object.entries(VERSION_COLUMNS).map(([name, type]) => ({
		name,
		targetName: lowerCase ? name : name.toUpperCase(),
		type,
	}));
}

function refuseOtherMode({ history }: Mapping, { name, key }: TargetTable): void {
	const hasHistory = key.some((column) => column.name.toLowerCase() === 'version_next');
	if (hasHistory === Boolean(history)) return;
	throw new InputError(
		`History is ${history ? 'on' : 'off'}, and the target table ${name} was made ${history ? 'without' : 'with'} it`,
		'Send the changes to a new table under Table Renames, or rename this one in the target. A new copy then fills the new table.',
	);
}

function checkNames(target: SqlTarget, columns: MappedColumn[], names: string[], table: string) {
	const taken = new Map<string, string>();
	names.forEach((name, index) => {
		checkName(target, name, 'Column Renames');
		if (taken.has(name)) {
			throw new InputError(
				`Both ${taken.get(name)} and ${columns[index].name} of ${table} would be written to the column ${name}`,
				'Give the first another name under Column Renames.',
			);
		}
		taken.set(name, columns[index].name);
	});
}

function wantedFor({ dialect }: SqlTarget, mapped: MappedColumn, isKey: boolean): WantedColumn {
	const { name, targetName, type, override, label } = mapped;
	const natural = dialect.typeFor(type, isKey);
	const wanted = override ? dialect.parseType(override) : natural;
	if (isKey && isText(type) && !isText(wanted.like)) {
		throw new InputError(
			`The key column ${name} is text, and as ${wanted.sql} two keys could become one`,
			'Take its entry off Type Overrides.',
		);
	}
	const comment = label?.replaceAll('\0', ' ') || undefined;
	return { name: targetName, type: wanted, natural, comment, isKey };
}

/**
 * Compares what a schema needs with what the target has. It changes nothing. The types of `guessed`
 * columns serve only to create them.
 */
export async function planLayout(
	target: SqlTarget,
	mapping: Mapping,
	schema: TableSchema,
	guessed: SchemaColumn[] = [],
): Promise<LayoutPlan> {
	const { name, table: found } = await locate(target, mapping, schema.name);
	if (found) refuseOtherMode(mapping, found);
	const mapped = mapColumns(mapping, { ...schema, columns: [...schema.columns, ...guessed] });
	const all = [...mapped, ...ownColumns(mapping)];
	const existing = matchColumns(
		all.map(({ targetName }) => targetName),
		found,
	);
	const wanted = all.map((column, at): WantedColumn => {
		const isOwn = at >= mapped.length;
		const isKey = isOwn ? column.name === 'version_next' : schema.key.includes(column.name);
		const isGuess = !isOwn && !column.override && guessed.some(({ name }) => name === column.name);
		const { name = column.targetName, type } = existing[at] ?? {};
		return { ...wantedFor(target, column, isKey), name, ...(isGuess && type && { type }) };
	});
	const names = wanted.map((column) => column.name);
	checkNames(target, all, names, schema.name);
	const keyNames = schema.key.map((key) => names[mapped.findIndex(({ name }) => name === key)]);
	if (mapping.history) keyNames.push(names[wanted.findLastIndex(({ isKey }) => isKey)]);
	const { table, ...change } = await planTable(target, { name, found }, wanted, keyNames);

	const losses = noLosses();
	const columns = new Map(table.columns.map((column) => [column.name, column]));
	const fields = all.map((source, at) => {
		const column = columns.get(names[at]) as TargetColumn;
		return fieldOf(target.dialect, source, column, { isKey: table.key.includes(column), losses });
	});
	return {
		...change,
		layout: { ...arrange(target, mapping, table, fields, mapped.length), losses },
	};
}

/** `fields` are the source's `count`, then those of `ownColumns`. */
function arrange(
	{ dialect: { quote } }: SqlTarget,
	{ history }: Mapping,
	table: TargetTable,
	fields: TargetField[],
	count: number,
): Omit<Layout, 'losses'> {
	const [sourced, own] = [fields.slice(0, count), fields.slice(count)];
	const key = table.key.flatMap((column) => sourced.filter((field) => field.column === column));
	const named = Object.fromEntries(own.map((field) => [field.name, field]));
	const versions = history ? (named as VersionFields) : undefined;
	const mark = versions?.valid_to ?? own.at(0);
	const latest = versions ? `${quote(versions.version_next.column.name)} = 0 AND ` : '';
	return {
		table: { ...table, key: key.map(({ column }) => column) },
		key,
		values: sourced.filter((field) => !key.includes(field)),
		mark,
		versions,
		current: mark && `${latest}${quote(mark.column.name)} IS NULL`,
	};
}

/** Makes the target fit a schema. `approve` may refuse the plan before anything is changed. */
export async function defineLayout(
	target: SqlTarget,
	mapping: Mapping,
	schema: TableSchema,
	{ guessed, approve }: { guessed?: SchemaColumn[]; approve?(plan: LayoutPlan): void } = {},
): Promise<LayoutPlan> {
	let plan: LayoutPlan | undefined;
	await target.define(async () => {
		plan = await planLayout(target, mapping, schema, guessed);
		approve?.(plan);
		return plan.statements;
	});
	return plan as LayoutPlan;
}
