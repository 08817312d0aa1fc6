import { createHash } from 'node:crypto';

import type { TableName } from '../catalog/table';
import type { SqlType } from '../driver/session';
import { bareName, columnList, foldName, literal, qualify, quote } from '../sql/identifier';
import { typeSql } from '../sql/type';

export interface ColumnDefinition {
	name: string;
	type: SqlType;
	/** True unless set. A primary key's columns never are. */
	nullable?: boolean;
	/** A literal or a date function, as SQL. */
	defaultSql?: string;
	comment?: string;
}

export interface IndexDefinition {
	columns: string[];
	unique: boolean;
}

/** A table as it should be, under its exact names. */
export interface TableDefinition extends TableName {
	columns: ColumnDefinition[];
	primaryKey: string[];
	indexes?: IndexDefinition[];
}

/** The name of a new table or column. */
export const newName = (typed: string, keepCase: boolean): string =>
	keepCase ? bareName(typed) : foldName(bareName(typed));

function columnSql({ name, type, nullable = true, defaultSql, comment }: ColumnDefinition): string {
	const fallback = defaultSql === undefined ? '' : ` DEFAULT ${defaultSql}`;
	const remark = comment ? ` COMMENT ${literal(comment)}` : '';
	return `${quote(name)} ${typeSql(type)}${fallback}${nullable ? '' : ' NOT NULL'}${remark}`;
}

/** Unique indexes are constraints of this statement, so the table never exists without them. */
export function createTableSql(table: TableDefinition): string {
	const { columns, primaryKey, indexes = [] } = table;
	const parts = [
		...columns.map(columnSql),
		...(primaryKey.length > 0 ? [`PRIMARY KEY (${columnList(primaryKey)})`] : []),
		...indexes
			.filter(({ unique }) => unique)
			.map((index) => `UNIQUE (${columnList(index.columns)})`),
	];
	return `CREATE COLUMN TABLE ${qualify(table)} (${parts.join(', ')})`;
}

export function createIndexesSql(table: TableDefinition): string[] {
	return (table.indexes ?? [])
		.filter(({ unique }) => !unique)
		.map(({ columns }) => {
			const index = qualify({ schema: table.schema, name: indexName(table.name, columns) });
			return `CREATE INDEX ${index} ON ${qualify(table)} (${columnList(columns)})`;
		});
}

/** Index names are shared by the whole schema and limited to 127 bytes. */
function indexName(table: string, columns: string[]): string {
	const digest = createHash('sha256')
		.update(JSON.stringify([table, columns]))
		.digest('hex');
	return `IX_${[...table].slice(0, 16).join('')}_${digest.slice(0, 12).toUpperCase()}`;
}

/** Existing rows have no value for a new column, so it is NOT NULL only together with a default. */
export function asAdded(column: ColumnDefinition): ColumnDefinition {
	return column.defaultSql === undefined ? { ...column, nullable: true } : column;
}

export function addColumnsSql(table: TableName, columns: ColumnDefinition[]): string {
	return `ALTER TABLE ${qualify(table)} ADD (${columns.map(asAdded).map(columnSql).join(', ')})`;
}

export function alterColumnSql(table: TableName, column: ColumnDefinition): string {
	return `ALTER TABLE ${qualify(table)} ALTER (${columnSql(column)})`;
}
