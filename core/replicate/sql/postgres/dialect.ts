import { escapeLiteral } from 'pg';

import { quote } from '../../../sql/identifier';
import { codecFor } from '../codec';
import { definitionOf } from '../ddl';
import type { Dialect } from '../target';
import { postgresHash } from './checksum';
import { parseType, typeFor } from './types';

export const postgresDialect: Dialect = {
	quote,
	ownName: (name) => name,
	maxNameBytes: 63,
	parameter: (number) => `$${number}`,
	typeFor,
	parseType,
	codec: codecFor({ emptyDate: () => '-infinity', holdsNul: false }),
	hash: postgresHash,
	createSql: (table, definitions, comment) => [
		`CREATE TABLE ${table} ${definitions}`,
		`COMMENT ON TABLE ${table} IS ${escapeLiteral(comment)}`,
	],
	addSql: (table, column) => `ALTER TABLE ${table} ADD COLUMN ${definitionOf(column, quote)}`,
	retypeSql: (table, { name, type }) =>
		`ALTER TABLE ${table} ALTER COLUMN ${quote(name)} TYPE ${type.sql}`,
	renameSql: (table, column, newName) =>
		`ALTER TABLE ${table} RENAME COLUMN ${quote(column)} TO ${quote(newName)}`,
	commentSql: (table, columns) =>
		columns.map(
			({ name, comment = '' }) =>
				`COMMENT ON COLUMN ${table}.${quote(name)} IS ${escapeLiteral(comment)}`,
		),
};
