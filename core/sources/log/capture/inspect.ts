import { escapeLike } from '../../../catalog/list';
import type { Table, TableColumn, TableName } from '../../../catalog/table';
import { catalogType } from '../../../sql/type';
import { type Fact, factSql, TABLE_FACTS } from './facts';
import type { Capture, CaptureSession, Marks } from './model';
import { captureId, indexName, logName, logTable, sequenceName, triggerPrefix } from './names';
import { type Recount, recount } from './recount';

export interface ActualTrigger {
	name: string;
	/** Another trigger under the same name has another. */
	id: string;
	/** False after the table was renamed, which takes its triggers along. */
	onTable: boolean;
	valid: boolean;
	enabled: boolean;
}

export interface ActualTable extends Table, Pick<Marks, 'columnIds' | 'ranges'> {
	oid: string;
	/** Empty for never. Undefined where HANA does not tell, as of a row table. */
	truncatedAt?: string;
}

/** What exists for one source table. */
export interface Actual {
	tableName: TableName;
	stored?: Capture;
	table?: ActualTable;
	/** Empty when there is no log. */
	logColumns: string[];
	logTruncatedAt?: string;
	hasIndex: boolean;
	hasSequence: boolean;
	/** Where a sequence that has to be created starts. */
	nextSeq: number;
	triggers: ActualTrigger[];
	/** Only where the catalog can miss a loss of rows. */
	recount?: Recount;
	/** Their checkpoint keys, when the intent is about what to log. */
	subscribers?: string[];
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

const named = (kind: string, view: string): string =>
	`SELECT '${kind}', '', '', "${kind.toUpperCase()}_NAME", '' FROM "SYS"."${view}" WHERE "SCHEMA_NAME" = ? AND "${kind.toUpperCase()}_NAME" = ?`;

/** Our triggers are found by name, wherever they are; the other facts are of the table and its log. */
const FACTS_SQL = [
	factSql('trigger', () => `"SCHEMA_NAME" = ? AND "TRIGGER_NAME" LIKE ? ESCAPE '!'`),
	named('index', 'INDEXES'),
	named('sequence', 'SEQUENCES'),
	...TABLE_FACTS.map((kind) =>
		factSql(kind, (schema, table) => `${schema} IN (?, ?) AND ${table} IN (?, ?)`),
	),
].join(' UNION ALL ');

/** `stored` is read before the catalog, so a write that rests on an outdated look fails on its revision. */
export async function inspect(
	db: CaptureSession,
	tableName: TableName,
	stored?: Capture,
): Promise<Actual> {
	const { session, schema } = db;
	const id = captureId(tableName);
	const own = [`${escapeLike(triggerPrefix(id))}%`, indexName(id), sequenceName(id)];
	const { rows } = await session.query(FACTS_SQL, [
		...own.flatMap((name) => [schema, name]),
		...TABLE_FACTS.flatMap(() => [tableName.schema, schema, tableName.name, logName(id)]),
	]);
	const facts = (rows as string[][]).map(([kind, schema, table, name, value]): Fact => ({
		kind,
		schema,
		table,
		name,
		value,
	}));
	const about = (one: TableName): Fact[] =>
		facts.filter((fact) => fact.schema === one.schema && fact.table === one.name);
	const [ofTable, ofLog] = [about(tableName), about({ schema, name: logName(id) })];
	const table = toTable(tableName, ofTable);
	const logColumns = ofKind(ofLog, 'column').map(({ name }) => name);
	const hasSequence = ofKind(facts, 'sequence').length > 0;
	const isCounted = table && (table.truncatedAt === undefined || table.ranges.length > 0);
	return {
		tableName,
		stored,
		table,
		logColumns,
		logTruncatedAt: truncationOf(ofLog),
		hasIndex: ofKind(facts, 'index').length > 0,
		hasSequence,
		nextSeq: hasSequence || logColumns.length === 0 ? 1 : (await lastSeq(db, id)) + 1,
		triggers: ofKind(facts, 'trigger').map((fact) => toTrigger(fact, ofTable.includes(fact))),
		recount: stored && isCounted ? await recount(db, stored) : undefined,
	};
}

const ofKind = (facts: Fact[], kind: string): Fact[] =>
	facts.filter((fact) => fact.kind === kind).sort((a, b) => (a.name < b.name ? -1 : 1));

const byPosition = (facts: Fact[]): Fact[] =>
	facts.toSorted((a, b) => parseInt(a.value) - parseInt(b.value));

/** The latest among the partitions. */
const truncationOf = (facts: Fact[]): string | undefined =>
	ofKind(facts, 'truncation').at(-1)?.name;

function toTable(tableName: TableName, facts: Fact[]): ActualTable | undefined {
	const [identity] = ofKind(facts, 'table');
	const columns = byPosition(ofKind(facts, 'column')).map(({ name, value }) => {
		const [, id, nullable, masked, length, scale, typeName] = value.split(';');
		const type = catalogType(typeName, Number(length), scale === '' ? null : Number(scale));
		const column: TableColumn = { name, type, nullable: nullable === 'TRUE' };
		if (masked === 'TRUE') column.masked = true;
		return { id, column };
	});
	if (!identity || columns.length === 0) return undefined;
	return {
		...tableName,
		kind: 'table',
		oid: identity.value,
		columns: columns.map(({ column }) => column),
		primaryKey: byPosition(ofKind(facts, 'key')).map(({ name }) => name),
		columnIds: columns.map(({ id, column }) => [column.name, id]),
		ranges: [...new Set(ofKind(facts, 'range').map(({ name }) => name))],
		truncatedAt: truncationOf(facts),
	};
}

function toTrigger({ name, value }: Fact, onTable: boolean): ActualTrigger {
	const [valid, enabled, ...id] = value.split(';');
	return { name, id: id.join(' '), onTable, valid: valid === 'TRUE', enabled: enabled === 'TRUE' };
}

async function lastSeq({ session, schema }: CaptureSession, id: string): Promise<number> {
	const { rows } = await session.query(`SELECT MAX("SEQ") FROM ${logTable(schema, id)}`);
	return Number(rows[0][0]);
}
