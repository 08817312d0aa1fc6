import { findTable } from '../../../catalog/lookup';
import { escapeLike } from '../../../catalog/list';
import type { Table, TableName } from '../../../catalog/table';
import type { SqlRow } from '../../../driver/session';
import type { Capture, CaptureSession } from './model';
import { captureId, indexName, logName, logTable, sequenceName, triggerPrefix } from './names';

export interface ActualTrigger {
	name: string;
	/** False after the table was renamed, which takes its triggers along. */
	onTable: boolean;
	valid: boolean;
	enabled: boolean;
}

/** What exists for one source table. */
export interface Actual {
	tableName: TableName;
	stored?: Capture;
	table?: Table & { oid: string };
	/** Empty when there is no log. */
	logColumns: string[];
	hasIndex: boolean;
	hasSequence: boolean;
	/** Where a sequence that has to be created starts. */
	nextSeq: number;
	triggers: ActualTrigger[];
}

export const withoutCapture = ({ tableName, table }: Actual): Actual => ({
	tableName,
	table,
	logColumns: [],
	hasIndex: false,
	hasSequence: false,
	nextSeq: 1,
	triggers: [],
});

export const triggerNames = ({ triggers }: Actual): string[] => triggers.map(({ name }) => name);

export const objectNames = (actual: Actual): string[] => [
	...triggerNames(actual),
	...(actual.logColumns.length > 0 ? [logName(captureId(actual.tableName))] : []),
	...(actual.hasSequence ? [sequenceName(captureId(actual.tableName))] : []),
];

const OBJECTS_SQL = `SELECT 'table', TO_NVARCHAR("TABLE_OID") FROM "SYS"."TABLES" WHERE "SCHEMA_NAME" = ? AND "TABLE_NAME" = ?
	UNION ALL SELECT 'column', "COLUMN_NAME" FROM "SYS"."TABLE_COLUMNS" WHERE "SCHEMA_NAME" = ? AND "TABLE_NAME" = ?
	UNION ALL SELECT 'index', "INDEX_NAME" FROM "SYS"."INDEXES" WHERE "SCHEMA_NAME" = ? AND "INDEX_NAME" = ?
	UNION ALL SELECT 'sequence', "SEQUENCE_NAME" FROM "SYS"."SEQUENCES" WHERE "SCHEMA_NAME" = ? AND "SEQUENCE_NAME" = ?`;
const TRIGGERS_SQL = `SELECT "TRIGGER_NAME", "SUBJECT_TABLE_SCHEMA", "SUBJECT_TABLE_NAME", "IS_VALID", "IS_ENABLED"
	FROM "SYS"."TRIGGERS" WHERE "SCHEMA_NAME" = ? AND "TRIGGER_NAME" LIKE ? ESCAPE '!' ORDER BY "TRIGGER_NAME"`;

/** `stored` is read before the catalog, so a write that rests on an outdated look fails on its revision. */
export async function inspect(
	db: CaptureSession,
	tableName: TableName,
	stored?: Capture,
): Promise<Actual> {
	const { session, schema } = db;
	const id = captureId(tableName);
	// Before the columns, so that an invalid trigger is never seen without its cause.
	const triggers = await session.query(TRIGGERS_SQL, [schema, `${escapeLike(triggerPrefix(id))}%`]);
	const own = [logName(id), indexName(id), sequenceName(id)].flatMap((name) => [schema, name]);
	const { rows } = await session.query(OBJECTS_SQL, [tableName.schema, tableName.name, ...own]);
	const named = (kind: string): string[] =>
		rows.filter((row) => row[0] === kind).map((row) => row[1] as string);
	const [oid] = named('table');
	const table = oid && (await findTable(session, tableName.schema, tableName.name));
	const logColumns = named('column');
	const hasSequence = named('sequence').length > 0;
	return {
		tableName,
		stored,
		table: table ? { ...table, oid } : undefined,
		logColumns,
		hasIndex: named('index').length > 0,
		hasSequence,
		nextSeq: hasSequence || logColumns.length === 0 ? 1 : (await lastSeq(db, id)) + 1,
		triggers: triggers.rows.map((row) => toTrigger(row, tableName)),
	};
}

function toTrigger(
	[name, schema, table, valid, enabled]: SqlRow,
	tableName: TableName,
): ActualTrigger {
	return {
		name: name as string,
		onTable: schema === tableName.schema && table === tableName.name,
		valid: valid === 'TRUE',
		enabled: enabled === 'TRUE',
	};
}

async function lastSeq({ session, schema }: CaptureSession, id: string): Promise<number> {
	const { rows } = await session.query(`SELECT MAX("SEQ") FROM ${logTable(schema, id)}`);
	return Number(rows[0][0]);
}
