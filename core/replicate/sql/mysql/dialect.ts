import { emptyDateOf } from '../../../values/moment';
import { isText } from '../capacity';
import { codecFor } from '../codec';
import type { Dialect, TargetColumn } from '../target';
import { mySqlHash } from './checksum';
import { literal, parameter, quote } from './literal';
import { parseType, typeFor } from './types';

/** Only these tell `a` from `A`, `ä` and `a `. Even utf8mb4_bin passes over spaces at the end. */
export const exactCollation = (isMariaDb: boolean): string =>
	isMariaDb ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin';

const COMMENT_LENGTH = 1024;

/** The catalog holds no emoji. */
const commentLiteral = (comment: string): string =>
	literal(comment.slice(0, COMMENT_LENGTH).replace(/[\uD800-\uDFFF]+/g, '\uFFFD'));

export function mySqlDialect(isMariaDb: boolean): Dialect {
	const collation = `COLLATE ${exactCollation(isMariaDb)}`;
	/** MODIFY drops whatever it does not say again. */
	const definition = ({ name, type, constraints, comment }: TargetColumn): string =>
		[
			`${quote(name)} ${type.sql}`,
			isText(type.like) && collation,
			constraints,
			comment && `COMMENT ${commentLiteral(comment)}`,
		]
			.filter(Boolean)
			.join(' ');
	const modify = (table: string, columns: TargetColumn[]): string =>
		`ALTER TABLE ${table} ${columns.map((column) => `MODIFY ${definition(column)}`).join(', ')}`;
	return {
		quote,
		ownName: (name) => name,
		maxNameBytes: 64,
		parameter,
		typeFor,
		parseType,
		codec: codecFor({ emptyDate: (type) => emptyDateOf(type) as string, holdsNul: true }),
		hash: mySqlHash,
		createSql: (table, definitions, comment) => [
			`CREATE TABLE ${table} ${definitions} ENGINE InnoDB ROW_FORMAT DYNAMIC ${collation} COMMENT ${literal(comment)}`,
		],
		addSql: (table, column) => `ALTER TABLE ${table} ADD COLUMN ${definition(column)}`,
		retypeSql: (table, column) => modify(table, [column]),
		renameSql: (table, column, newName) =>
			`ALTER TABLE ${table} RENAME COLUMN ${quote(column)} TO ${quote(newName)}`,
		commentSql: (table, columns) => (columns.length > 0 ? [modify(table, columns)] : []),
	};
}
