import { createHash } from 'node:crypto';

import type { TableName } from '../../catalog/table';
import type { SqlRow, SqlType } from '../../driver/session';
import { Failure } from '../../errors';
import type { ChangeEvent } from '../../pipeline/event';
import { describe, schemaOf, type TableSchema } from '../../pipeline/schema';
import type { JsonRow } from '../../values/json';
import type { Applied } from '../chain';
import type { Mapping } from '../mapping';
import { createStatements, tableSql } from './ddl';
import type { AfterCopy } from './sweep';
import type { SqlTarget } from './target';
import type { LastWrites } from './witness';

const FORMAT = 2;
const NAME = 'n8n_replicate_ledger';
const COMMENT = 'How far n8n SAP HANA Replicate has applied each source to each table';
const text = (length: number): SqlType => ({ name: 'NVARCHAR', length });
const JSON_TEXT: SqlType = { name: 'NCLOB' };
const COLUMNS: Record<string, SqlType> = {
	id: text(24),
	format_version: { name: 'INTEGER' },
	source_name: text(5000),
	source_schema: text(500),
	source_table: text(500),
	target_table: text(127),
	last_position: text(500),
	written_at: { name: 'SECONDDATE' },
	// Format 1 ends here. Its rows are valid with these null.
	last_state: JSON_TEXT,
	last_settings: JSON_TEXT,
	last_verdict: JSON_TEXT,
};

/** The id alone is unique, but MySQL would lock every row that it passes on its way to a table's. */
const KEY = ['target_table', 'id'];

/** How the node that applies the changes is set. */
export interface ApplySettings {
	mapping: Mapping;
	afterCopy: AfterCopy;
	/** Nodes in between change the rows, so the target need not equal the source. */
	altered: boolean;
}

/** The row that says how far one subscription's table has been applied to one target table. */
export interface LedgerEntry extends Partial<ApplySettings> {
	id: string;
	source: string;
	table: TableName;
	targetTable: string;
	progress: Applied;
	/** It has applied events, and has not been replaced since. */
	writes: boolean;
	/** Another subscription has taken its rows over. */
	replaced?: boolean;
	/** The table is not Replicate's, but at one time it held no row that could be another writer's. */
	adopted?: boolean;
	/** Marks its rows in a shared table: see sharing.ts. */
	owner: string;
	/** Changes are missing, until Repair or a new copy has run. */
	needsRepair: boolean;
	witness?: LastWrites;
	/** As last applied, like the settings. */
	schema?: TableSchema;
	/** Of the last comparison. */
	verdict?: JsonRow;
}

export const digestOf = (value: unknown): string =>
	createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

const ledgerName = ({ dialect }: SqlTarget): string => dialect.ownName(NAME);

/** Our own statement, with its `?` in the dialect's spelling. A schema's name may hold one too. */
function statement(target: SqlTarget, verb: string, rest: string): string {
	let count = 0;
	const bound = rest.replaceAll('?', () => target.dialect.parameter(++count));
	return `${verb} ${tableSql(target, ledgerName(target))} ${bound}`;
}

/** Creates the ledger, or adds what an older format lacks. */
export async function openLedger(target: SqlTarget): Promise<void> {
	const { ownName, typeFor, addSql } = target.dialect;
	const name = ledgerName(target);
	const columns = Object.entries(COLUMNS).map(([column, type]) => ({
		name: ownName(column),
		type: typeFor(type, KEY.includes(column)),
	}));
	const key = KEY.flatMap((column) => columns.filter(({ name }) => name === ownName(column)));
	await target.define(async () => {
		const table = await target.findTable(name);
		if (!table) return createStatements(target, { name, columns, key }, COMMENT);
		return columns
			.filter((column) => !table.columns.some((has) => has.name === column.name))
			.map((column) => addSql(tableSql(target, name), column));
	});
}

function entryIn(row: SqlRow): LedgerEntry {
	const [id, format, source, schema, name, targetTable, position, writtenAt, ...texts] =
		row as string[];
	if (Number(format) > FORMAT) {
		throw new Failure(`The ledger has format ${format}, and this version knows format ${FORMAT}`, {
			hint: 'A newer version of n8n-nodes-sap-hana has written to this target. Update the package.',
		});
	}
	const [state, applied, verdict] = texts.map((json) => (json ? JSON.parse(json) : undefined));
	const { description, ...settings } = applied ?? {};
	return {
		...{ id, source, table: { schema, name }, targetTable, writes: writtenAt !== null },
		...{ owner: '', needsRepair: false, ...state, ...settings, verdict },
		progress: { ...state?.progress, position: position ?? undefined },
		schema: description && schemaOf({ schema, table: name, description } as ChangeEvent),
	};
}

async function select(
	target: SqlTarget,
	where: string,
	values: SqlRow,
	columns = Object.keys(COLUMNS),
): Promise<LedgerEntry[]> {
	const sql = statement(target, `SELECT ${columns.join(', ')} FROM`, `WHERE ${where}`);
	return (await target.query(sql, values)).map(entryIn);
}

/** The subscriptions that write a source table here. It only reads, whatever the ledger's format. */
export async function entriesOf(target: SqlTarget, table: TableName): Promise<LedgerEntry[]> {
	const ledger = await target.findTable(ledgerName(target));
	if (!ledger) return [];
	const where = 'source_schema = ? AND source_table = ? AND written_at IS NOT NULL';
	const columns = Object.keys(COLUMNS).slice(0, ledger.columns.length);
	return await select(target, where, [table.schema, table.name], columns);
}

/** Every entry of a target table. Others may change them until `lockEntries`. */
export const readEntries = async (target: SqlTarget, targetTable: string): Promise<LedgerEntry[]> =>
	await select(target, 'target_table = ?', [targetTable]);

/** Holds back every other writer of the target table, until the transaction ends. */
export const lockEntries = async (target: SqlTarget, targetTable: string): Promise<LedgerEntry[]> =>
	await select(target, 'target_table = ? ORDER BY id FOR UPDATE', [targetTable]);

/** Adds the entry if need be, and gives its id among all entries of the target table. */
export async function openEntry(
	target: SqlTarget,
	source: string,
	{ schema, name }: TableName,
	targetTable: string,
): Promise<{ id: string; entries: LedgerEntry[] }> {
	const names = [source, schema, name, targetTable];
	const id = digestOf(names);
	const known = await readEntries(target, targetTable);
	if (known.some((entry) => entry.id === id)) return { id, entries: known };
	const columns = Object.keys(COLUMNS).slice(0, 6).join(', ');
	const insert = statement(target, 'INSERT INTO', `(${columns}) VALUES (?, ?, ?, ?, ?, ?)`);
	// A concurrent page may add it first.
	const outcome = await target.execute(insert, [id, FORMAT, ...names]).catch((error) => error);
	const entries = await readEntries(target, targetTable);
	if (!entries.some((entry) => entry.id === id)) throw outcome;
	return { id, entries };
}

export function entryWith(id: string, entries: LedgerEntry[]): LedgerEntry {
	const entry = entries.find((one) => one.id === id);
	if (entry) return entry;
	throw new Failure('A row of the ledger was deleted during this run', { temporary: true });
}

/** Only for an entry that is locked. The settings are saved along with a schema. */
export async function saveEntry(
	target: SqlTarget,
	entry: LedgerEntry,
	changes: Partial<LedgerEntry>,
): Promise<void> {
	const {
		progress: { position = null, ...progress },
		writes,
		replaced,
		adopted,
		owner,
		needsRepair,
		witness,
	} = { ...entry, ...changes };
	const { schema, mapping, afterCopy, altered, verdict } = changes;
	const settings = schema && { description: describe(schema), mapping, afterCopy, altered };
	const values = {
		format_version: FORMAT,
		last_position: position,
		written_at: writes ? new Date().toISOString().slice(0, 19).replace('T', ' ') : null,
		last_state: JSON.stringify({ progress, replaced, adopted, owner, needsRepair, witness }),
		...(settings && { last_settings: JSON.stringify(settings) }),
		...(verdict && { last_verdict: JSON.stringify(verdict) }),
	};
	const set = Object.keys(values).map((column) => `${column} = ?`);
	const sql = statement(
		target,
		'UPDATE',
		`SET ${set.join(', ')} WHERE target_table = ? AND id = ?`,
	);
	await target.execute(sql, [...Object.values(values), entry.targetTable, entry.id]);
}

/** Keeps a comparison's result. `repaired` says that the table now lacks nothing. */
export async function saveVerdict(
	target: SqlTarget,
	{ id, targetTable }: LedgerEntry,
	verdict: JsonRow,
	{ repaired = false } = {},
): Promise<void> {
	await openLedger(target);
	await target.transaction(async () => {
		const entry = entryWith(id, await lockEntries(target, targetTable));
		await saveEntry(target, entry, { verdict, needsRepair: entry.needsRepair && !repaired });
	});
}
