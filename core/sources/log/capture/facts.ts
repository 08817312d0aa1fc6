/** One row of the catalog about one table. The parts of a value are separated by semicolons. */
export interface Fact {
	kind: string;
	schema: string;
	table: string;
	name: string;
	value: string;
}

interface FactView {
	view: string;
	/** The columns that name the table, where they are not the usual ones. */
	subject?: [schema: string, table: string];
	name?: string;
	value?: string;
	only?: string;
}

const text = (column: string): string => `COALESCE(TO_NVARCHAR("${column}"), '')`;
const joined = (...columns: string[]): string => columns.map(text).join(` || ';' || `);
const clock = (format: string): string => `TO_NVARCHAR(CURRENT_UTCTIMESTAMP, '${format}')`;

const RANGE = ['1_RANGE_MIN', '1_RANGE_MAX', '2_RANGE_MIN', '2_RANGE_MAX'];

const VIEWS = {
	trigger: {
		view: 'TRIGGERS',
		subject: ['"SUBJECT_TABLE_SCHEMA"', '"SUBJECT_TABLE_NAME"'],
		name: '"TRIGGER_NAME"',
		value: joined('IS_VALID', 'IS_ENABLED', 'TRIGGER_OID', 'CREATE_TIME'),
	},
	table: { view: 'TABLES', value: text('TABLE_OID') },
	column: {
		view: 'TABLE_COLUMNS',
		name: '"COLUMN_NAME"',
		value: joined(
			'POSITION',
			'COLUMN_ID',
			'IS_NULLABLE',
			'IS_MASKED',
			'LENGTH',
			'SCALE',
			'DATA_TYPE_NAME',
		),
		only: `COALESCE("IS_HIDDEN", 'FALSE') <> 'TRUE'`,
	},
	key: {
		view: 'CONSTRAINTS',
		name: '"COLUMN_NAME"',
		value: text('POSITION'),
		only: `"IS_PRIMARY_KEY" = 'TRUE'`,
	},
	truncation: {
		view: 'M_CS_TABLES',
		name: `COALESCE(TO_NVARCHAR("LAST_TRUNCATION_TIME", 'YYYY-MM-DD HH24:MI:SS.FF7'), '')`,
	},
	// With the hour, so that the rows of a partitioned table are counted that often.
	range: {
		view: 'TABLE_PARTITIONS',
		name: joined(...RANGE.map((bound) => `LEVEL_${bound}_VALUE`)),
		value: clock('YYYYMMDDHH24'),
		only: `${text('LEVEL_1_RANGE_MIN_VALUE')} || ${text('LEVEL_2_RANGE_MIN_VALUE')} <> ''`,
	},
	// With the minute: a row table can be truncated and filled to the same size between two polls.
	size: { view: 'M_RS_TABLES', name: text('RECORD_COUNT'), value: clock('YYYYMMDDHH24MI') },
} satisfies Record<string, FactView>;

type FactKind = keyof typeof VIEWS;

/** A condition on the columns that hold a table's schema and name. */
type Among = (schema: string, table: string) => string;

export const TABLE_FACTS: FactKind[] = ['table', 'column', 'key', 'truncation', 'range'];

/** An aggregate over facts. */
export const HASH_SQL = `BINTOHEX(HASH_SHA256(TO_BINARY(STRING_AGG("NAME" || ';' || "FACT", ';' ORDER BY "KIND", "NAME", "FACT"))))`;

/** Its columns are in the order of a `Fact`'s fields. */
export function factSql(kind: FactKind, among: Among): string {
	const { view, subject, name = "''", value = "''", only }: FactView = VIEWS[kind];
	const [schema, table] = subject ?? ['"SCHEMA_NAME"', '"TABLE_NAME"'];
	return `SELECT '${kind}' AS "KIND", ${schema} AS "OWNER", ${table} AS "SUBJECT", ${name} AS "NAME", ${value} AS "FACT"
		FROM "SYS"."${view}" WHERE (${among(schema, table)})${only ? ` AND ${only}` : ''}`;
}

/** One value that changes with a table's columns. Its schema and name are bound. */
export const COLUMNS_HASH_SQL = `SELECT ${HASH_SQL} FROM (${factSql('column', (schema, table) => `${schema} = ? AND ${table} = ?`)}) AS "FACTS"`;

export const watchedFactsSql = (among: Among): string =>
	(Object.keys(VIEWS) as FactKind[]).map((kind) => factSql(kind, among)).join(' UNION ALL ');
