import type { SqlType } from '../../../driver/session';
import { hanaHash } from '../../../sources/table/checksum';
import { literal, MAX_NAME_LENGTH, quote } from '../../../sql/identifier';
import { parseType, typeSql } from '../../../sql/type';
import { emptyDateOf } from '../../../values/moment';
import { valueReader } from '../../../values/read';
import { valueWriter } from '../../../values/write';
import { definitionOf } from '../ddl';
import type { ColumnType, Dialect } from '../target';

/** HANA Cloud has neither of these. */
const ON_PREMISE_TEXT = ['ALPHANUM', 'SHORTTEXT'];

export const columnType = (like: SqlType): ColumnType => ({ sql: typeSql(like), like });

export const hanaDialect: Dialect = {
	quote,
	ownName: (name) => name.toUpperCase(),
	maxNameBytes: MAX_NAME_LENGTH,
	parameter: () => '?',
	typeFor(source) {
		const type = ON_PREMISE_TEXT.includes(source.name) ? { ...source, name: 'NVARCHAR' } : source;
		// Through its text, a type without a length gets the one that the DDL gives it.
		return columnType(parseType(typeSql(type)));
	},
	parseType: (text) => columnType(parseType(text)),
	codec({ type }, isKey) {
		const write = valueWriter(type.like);
		// The empty date is null in items, and a key needs it as a value.
		const forNull = (isKey ? emptyDateOf(type.like) : null) ?? null;
		return { encode: (value) => write(value) ?? forNull, decode: valueReader(type.like) };
	},
	hash: hanaHash,
	createSql: (table, definitions, comment) => [
		`CREATE COLUMN TABLE ${table} ${definitions} COMMENT ${literal(comment)}`,
	],
	addSql: (table, column) => `ALTER TABLE ${table} ADD (${definitionOf(column, quote)})`,
	retypeSql: (table, column) => `ALTER TABLE ${table} ALTER (${definitionOf(column, quote)})`,
	renameSql: (table, column, newName) =>
		`RENAME COLUMN ${table}.${quote(column)} TO ${quote(newName)}`,
	commentSql: (table, columns) =>
		columns.map(
			({ name, comment = '' }) =>
				`COMMENT ON COLUMN ${table}.${quote(name)} IS ${literal(comment)}`,
		),
};
