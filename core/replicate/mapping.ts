import { InputError } from '../errors';
import type { SchemaColumn, TableSchema } from '../pipeline/schema';
import { matchName } from '../sql/identifier';

/** A setting for one column. Without a table it holds for every table that has the column. */
export interface ColumnRule {
	table?: string;
	column: string;
	name?: string;
	type?: string;
	leaveOut?: boolean;
}

/** How source names and types become the target's. Names are as the user typed them. */
export interface Mapping {
	lowerCase: boolean;
	tables: Array<{ table: string; name: string }>;
	columns: ColumnRule[];
	/** Set when deletes are marked in this column instead of removing the row. */
	deletedAt?: string;
	/** A row for each version, instead of the last state. */
	history?: boolean;
}

export interface MappedColumn extends SchemaColumn {
	targetName: string;
	/** A type override. */
	override?: string;
}

const isNamed = (typed: string, name: string): boolean => matchName(typed, [name]) !== undefined;

const namesIn = ({ columns }: TableSchema): string[] => columns.map(({ name }) => name);

export const renameOf = (mapping: Mapping, table: string): string | undefined =>
	mapping.tables.find((rule) => isNamed(rule.table, table))?.name;

export const inCase = (mapping: Mapping, name: string): string =>
	mapping.lowerCase ? name.toLowerCase() : name;

/** The rules for a table, by exact column name. One that names the table beats a general one. */
function rulesOf(mapping: Mapping, table: string, columns: string[]): Map<string, ColumnRule> {
	const general = mapping.columns.filter((rule) => !rule.table);
	const own = mapping.columns.filter((rule) => rule.table && isNamed(rule.table, table));
	const rules = new Map<string, ColumnRule>();
	for (const rule of [...general, ...own]) {
		const column = matchName(rule.column, columns);
		if (column !== undefined) rules.set(column, { ...rules.get(column), ...rule });
	}
	return rules;
}

/** The columns that go to the target, with their names there. */
export function mapColumns(mapping: Mapping, schema: TableSchema): MappedColumn[] {
	const rules = rulesOf(mapping, schema.name, namesIn(schema));
	const leftOutKey = schema.key.find((column) => rules.get(column)?.leaveOut);
	if (leftOutKey !== undefined) {
		throw new InputError(
			`Column ${leftOutKey} is part of the key of ${schema.name} and cannot be left out`,
			'Take it off Columns to Leave Out.',
		);
	}
	return schema.columns
		.filter(({ name }) => !rules.get(name)?.leaveOut)
		.map((column) => ({
			...column,
			targetName: rules.get(column.name)?.name ?? inCase(mapping, column.name),
			override: rules.get(column.name)?.type,
		}));
}

/** Rules that name this table and a column that it lacks: most likely typing mistakes. */
export function strayRules(mapping: Mapping, schema: TableSchema): string[] {
	return mapping.columns
		.filter((rule) => rule.table && isNamed(rule.table, schema.name))
		.filter((rule) => matchName(rule.column, namesIn(schema)) === undefined)
		.map((rule) => `The options name a column ${rule.column}, which ${schema.name} does not have.`);
}
