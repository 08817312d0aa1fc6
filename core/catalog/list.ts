import type { Session, SqlRow } from '../driver/session';
import { isSystemSchema } from './schema';

export type ObjectKind = 'table' | 'view' | 'procedure';

export type CatalogObject = {
	schema: string;
	name: string;
	kind: ObjectKind;
	/** HANA's subtype: COLUMN or ROW for a table, CALC for a calculation view, and so on. */
	type: string;
	comment: string | null;
	label?: string;
};

export interface ObjectSearch {
	schema: string;
	kinds: ObjectKind[];
	/** A part of the name or label, in any case. */
	search?: string;
	limit?: number;
	offset?: number;
}

const SOURCES: Record<ObjectKind, string> = {
	table: `SELECT TABLE_NAME AS NAME, 'table' AS KIND, TABLE_TYPE AS SUBTYPE, COMMENTS
		FROM SYS.TABLES WHERE IS_USER_DEFINED_TYPE = 'FALSE' AND`,
	view: `SELECT VIEW_NAME AS NAME, 'view' AS KIND, VIEW_TYPE AS SUBTYPE, COMMENTS
		FROM SYS.VIEWS WHERE`,
	procedure: `SELECT PROCEDURE_NAME AS NAME, 'procedure' AS KIND, PROCEDURE_TYPE AS SUBTYPE, NULL AS COMMENTS
		FROM SYS.PROCEDURES WHERE`,
};

/** Text that LIKE takes literally under `ESCAPE '!'`. */
export const escapeLike = (text: string): string => text.replace(/[!%_]/g, '!$&');

export async function listSchemas(
	session: Session,
	{ search = '', includeSystem = false },
): Promise<Array<{ name: string; owner: string }>> {
	const { rows } = await session.query(
		`SELECT SCHEMA_NAME, SCHEMA_OWNER FROM SYS.SCHEMAS WHERE HAS_PRIVILEGES = 'TRUE' ORDER BY SCHEMA_NAME`,
	);
	const part = search.trim().toUpperCase();
	return (rows as string[][])
		.map(([name, owner]) => ({ name, owner }))
		.filter(({ name }) => includeSystem || !isSystemSchema(name))
		.filter(({ name }) => name.toUpperCase().includes(part));
}

/** SQL for a table with the columns NAME and LABEL, and its values. */
export interface LabelSource {
	sql: string;
	values: SqlRow;
}

/** Objects by name. The one whose name is the search text comes first, and those found by label last. */
export async function listObjects(
	session: Session,
	{ schema, kinds, search = '', limit, offset = 0 }: ObjectSearch,
	labels?: LabelSource,
): Promise<CatalogObject[]> {
	const sources = kinds.map((kind) => `${SOURCES[kind]} SCHEMA_NAME = ?`).join(' UNION ALL ');
	const label = labels ? 'COALESCE(L.LABEL, O.COMMENTS)' : 'O.COMMENTS';
	const contains = (text: string): string => `UPPER(${text}) LIKE UPPER(?) ESCAPE '!'`;
	const part = search.trim();
	const pattern = `%${escapeLike(part)}%`;
	const page = limit === undefined ? '' : `LIMIT ${limit} OFFSET ${offset}`;
	const { rows } = await session.query(
		`SELECT O.NAME, O.KIND, O.SUBTYPE, O.COMMENTS, ${label} FROM (${sources}) O
		${labels ? `LEFT JOIN (${labels.sql}) L ON L.NAME = O.NAME` : ''}
		WHERE ${contains('O.NAME')} OR ${contains(label)}
		ORDER BY CASE WHEN UPPER(O.NAME) = UPPER(?) THEN 0 WHEN ${contains('O.NAME')} THEN 1 ELSE 2 END, O.NAME ${page}`,
		[...kinds.map(() => schema), ...(labels?.values ?? []), pattern, pattern, part, pattern],
	);
	return rows.map(
		([name, kind, type, comment, label]: SqlRow) =>
			({
				schema,
				name,
				kind,
				type,
				comment: comment || null,
				...(label && { label }),
			}) as CatalogObject,
	);
}
