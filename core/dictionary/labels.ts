import { type CatalogObject, listObjects, type ObjectSearch } from '../catalog/list';
import type { TableName } from '../catalog/table';
import type { Session } from '../driver/session';
import { literal, qualify } from '../sql/identifier';
import { queryDictionary } from './access';

/** SAP's key for English, which stands in where a text is not translated. */
const ENGLISH = 'E';

export interface Labels {
	table?: string;
	columns: Map<string, string>;
}

/** Rows of an active text in the language or in English, as SQL that takes the language. */
const IN_LANGUAGE = `T.AS4LOCAL = 'A' AND T.DDLANGUAGE IN (?, '${ENGLISH}') AND T.DDTEXT <> ''`;

const COMMENTS_SQL = ['TABLE', 'VIEW']
	.flatMap((kind) => {
		const named = `SCHEMA_NAME = ? AND ${kind}_NAME = ? AND COMMENTS <> ''`;
		return [
			`SELECT '', COMMENTS FROM SYS.${kind}S WHERE ${named}`,
			`SELECT COLUMN_NAME, COMMENTS FROM SYS.${kind}_COLUMNS WHERE ${named}`,
		];
	})
	.join(' UNION ALL ');

/** Each gives a column's name, or '' for the table's own text. A field without a data element has its text in DD03T. */
const TEXTS: Record<string, (from: (name: string) => string) => string> = {
	DD02T: (from) => `SELECT '', T.DDTEXT, T.DDLANGUAGE FROM ${from('DD02T')} T WHERE T.TABNAME = ?`,
	DD03T: (from) =>
		`SELECT T.FIELDNAME, T.DDTEXT, T.DDLANGUAGE FROM ${from('DD03T')} T WHERE T.TABNAME = ?`,
	DD04T: (from) => `SELECT F.FIELDNAME, T.DDTEXT, T.DDLANGUAGE FROM ${from('DD03L')} F
		JOIN ${from('DD04T')} T ON T.ROLLNAME = F.ROLLNAME WHERE F.TABNAME = ? AND F.AS4LOCAL = 'A'`,
};

/** Rows without a comment name the text tables, so that a schema without them costs one query. */
const CATALOG_SQL = `${COMMENTS_SQL} UNION ALL SELECT OBJECT_NAME, NULL FROM SYS.OBJECTS
	WHERE SCHEMA_NAME = ? AND OBJECT_NAME IN (${Object.keys(TEXTS).map(literal)})`;

/** The dictionary's texts in a language, else in English, else HANA's comments. */
export async function readLabels(
	session: Session,
	{ schema, name }: TableName,
	language = ENGLISH,
): Promise<Labels> {
	const catalog = await session.query(CATALOG_SQL, [
		...Array(4).fill([schema, name]).flat(),
		schema,
	]);
	const comments = catalog.rows.filter(([, comment]) => comment !== null) as string[][];
	const texts: string[][] = [];
	for (const [source, sql] of Object.entries(TEXTS)) {
		if (!catalog.rows.some((row) => row[0] === source && row[1] === null)) continue;
		const inLanguage: typeof sql = (from) => `${sql(from)} AND ${IN_LANGUAGE}`;
		const found = await queryDictionary(session, schema, inLanguage, [name, language]);
		texts.push(...((found?.rows ?? []) as string[][]));
	}
	const preferred = texts.filter(([, , written]) => written === language);
	const all = [...comments, ...texts, ...preferred];
	const columns = new Map(all.map(([column, text]) => [column, text.trim()]));
	const table = columns.get('');
	columns.delete('');
	return { table, columns };
}

/** Objects whose label is the dictionary's text, where the schema has one that may be read. */
export async function listLabelled(
	session: Session,
	search: ObjectSearch,
	language = ENGLISH,
): Promise<CatalogObject[]> {
	const { schema } = search;
	const sql = `SELECT T.TABNAME AS NAME, COALESCE(MAX(CASE WHEN T.DDLANGUAGE <> '${ENGLISH}' THEN T.DDTEXT END), MAX(T.DDTEXT)) AS LABEL
		FROM ${qualify({ schema, name: 'DD02T' })} T WHERE ${IN_LANGUAGE}`;
	const grouped = (more: string): string => `${sql} ${more} GROUP BY T.TABNAME`;
	const readable = await queryDictionary(session, schema, () => grouped('AND 1 = 0'), [language]);
	return await listObjects(session, search, readable && { sql: grouped(''), values: [language] });
}
