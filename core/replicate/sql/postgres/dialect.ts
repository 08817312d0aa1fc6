import { literal, quote } from '../../../sql/identifier';
import { definitionOf } from '../ddl';
import type { Dialect } from '../target';
import { parseType, typeFor } from './types';
import { codec } from './values';

export const postgresDialect: Dialect = {
	ownName: (name) => name,
	maxNameBytes: 63,
	parameter: (number) => `$${number}`,
	typeFor,
	parseType,
	codec,
	createSql: (table, definitions, comment) => [
		`CREATE TABLE ${table} ${definitions}`,
		`COMMENT ON TABLE ${table} IS ${literal(comment)}`,
	],
	addSql: (table, column) => `ALTER TABLE ${table} ADD COLUMN ${definitionOf(column)}`,
	retypeSql: (table, { name, type }) =>
		`ALTER TABLE ${table} ALTER COLUMN ${quote(name)} TYPE ${type.sql}`,
};
