/** Lays out tables as an ABAP system does in HANA: the table itself, and its rows in the dictionary. */
import { literal, quote } from '../../core/sql/identifier';

export type Texts = [english: string, german?: string];

/** A data element: its ABAP type such as `CHAR 10` or `CURR 15,2`, its texts, and its domain. */
export type Element = [type: string, texts: Texts, domain?: string];

export interface AbapTable {
	texts: Texts;
	/** Each is a name, then `:ELEMENT` if that differs, then `>TABLE.FIELD` for its currency or unit. */
	key: string;
	fields?: string;
	rows?: Array<Array<string | number>>;
}

const texts = (key: string): string =>
	`${key} NVARCHAR(30), DDLANGUAGE NVARCHAR(1), AS4LOCAL NVARCHAR(1), DDTEXT NVARCHAR(60)`;

/** With only the columns that the nodes read. */
export const DICTIONARY = [
	`DD03L (TABNAME NVARCHAR(30), FIELDNAME NVARCHAR(30), AS4LOCAL NVARCHAR(1), POSITION NVARCHAR(4),
		KEYFLAG NVARCHAR(1), ROLLNAME NVARCHAR(30), DATATYPE NVARCHAR(10), DECIMALS NVARCHAR(6), DOMNAME NVARCHAR(30),
		REFTABLE NVARCHAR(30), REFFIELD NVARCHAR(30), CHECKTABLE NVARCHAR(30), PRECFIELD NVARCHAR(30))`,
	'DD01L (DOMNAME NVARCHAR(30), AS4LOCAL NVARCHAR(1), CONVEXIT NVARCHAR(5))',
	`DD02T (${texts('TABNAME')})`,
	`DD03T (FIELDNAME NVARCHAR(30), ${texts('TABNAME')})`,
	`DD04T (${texts('ROLLNAME')})`,
	'TCURX (CURRKEY NVARCHAR(5) PRIMARY KEY, CURRDEC TINYINT)',
].map((definition) => `CREATE COLUMN TABLE ${definition}`);

export function insert(table: string, rows: Array<Array<string | number>>): string[] {
	const selects = rows.map(
		(row) =>
			`SELECT ${row.map((value) => (typeof value === 'string' ? literal(value) : value))} FROM DUMMY`,
	);
	return rows.length > 0 ? [`INSERT INTO ${quote(table)} ${selects.join(' UNION ALL ')}`] : [];
}

export const textRows = (name: string, [english, german]: Texts): string[][] => [
	[name, 'E', 'A', english],
	...(german ? [[name, 'D', 'A', german]] : []),
];

export function createTable(
	name: string,
	table: AbapTable,
	elements: Record<string, Element>,
): string[] {
	const key = table.key.split(' ');
	const fields = [...key, ...(table.fields?.split(' ') ?? [])].map((text, index) => {
		const [, field, element = field, refTable = '', refField = ''] =
			/^(\w+)(?::(\w+))?(?:>(\w+)\.(\w+))?$/.exec(text)!;
		const [type, , domain = element] = elements[element];
		const [sapType, length, decimals] = type.split(/[ ,]/);
		const position = String(index + 1).padStart(4, '0');
		const keyFlag = index < key.length ? 'X' : '';
		return {
			field: quote(field),
			type: decimals ? `DECIMAL(${length},${decimals})` : `NVARCHAR(${length})`,
			row: [
				...[name, field, 'A', position, keyFlag, element, sapType],
				...[(decimals ?? '').padStart(6, '0'), domain, refTable, refField, '', ''],
			],
		};
	});
	const columns = fields.map(({ field, type }) => `${field} ${type} NOT NULL`);
	const primaryKey = fields.slice(0, key.length).map(({ field }) => field);
	return [
		`CREATE COLUMN TABLE ${quote(name)} (${columns.join(', ')}, PRIMARY KEY (${primaryKey}))`,
		...insert(name, table.rows ?? []),
		...insert('DD02T', textRows(name, table.texts)),
		...insert(
			'DD03L',
			fields.map(({ row }) => row),
		),
	];
}
