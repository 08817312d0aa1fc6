import type { SqlType } from '../../../driver/session';
import { literal, MAX_NAME_LENGTH } from '../../../sql/identifier';
import { parseType, typeSql } from '../../../sql/type';
import { valueReader } from '../../../values/read';
import { valueWriter } from '../../../values/write';
import { definitionOf } from '../ddl';
import type { ColumnType, Dialect } from '../target';

/** HANA Cloud has neither of these. */
const ON_PREMISE_TEXT = ['ALPHANUM', 'SHORTTEXT'];

export const columnType = (like: SqlType): ColumnType => ({ sql: typeSql(like), like });

export const hanaDialect: Dialect = {
	ownName: (name) => name.toUpperCase(),
	maxNameBytes: MAX_NAME_LENGTH,
	parameter: () => '?',
	typeFor(source) {
		const type = ON_PREMISE_TEXT.includes(source.name) ? { ...source, name: 'NVARCHAR' } : source;
		// Through its text, a type without a length gets the one that the DDL gives it.
		return columnType(parseType(typeSql(type)));
	},
	parseType: (text) => columnType(parseType(text)),
	codec: ({ type }) => ({ encode: valueWriter(type.like), decode: valueReader(type.like) }),
	createSql: (table, definitions, comment) => [
		`CREATE COLUMN TABLE ${table} ${definitions} COMMENT ${literal(comment)}`,
	],
	addSql: (table, column) => `ALTER TABLE ${table} ADD (${definitionOf(column)})`,
	retypeSql: (table, column) => `ALTER TABLE ${table} ALTER (${definitionOf(column)})`,
};
