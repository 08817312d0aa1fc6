import { createHash } from 'node:crypto';

import { fullName, type Table, type TableName } from '../../catalog/table';
import { clientCondition } from '../../dictionary/client';
import { Converter } from '../../dictionary/converter';
import { type Labels, readLabels } from '../../dictionary/labels';
import { readDictionary, type TableDictionary } from '../../dictionary/table';
import type { ResultColumn, Session, SqlRow } from '../../driver/session';
import { InputError } from '../../errors';
import { describe } from '../../pipeline/schema';
import type { DescribedTable } from '../../pipeline/source';
import { matchName } from '../../sql/identifier';
import type { JsonRow } from '../../values/json';
import { fromSql } from './from';
import type { TableSettings, TriggerSettings } from './settings';

/** A table's settings, with what the catalog and the dictionary add to them. */
export interface Choice extends TableSettings {
	/** The user's filter and the SAP client. */
	condition?: string;
	/** The part of it that is about the client. */
	client?: string;
	/** Changes when rows already delivered would no longer be what the settings ask for. */
	digest: string;
	labels: Labels;
	/** Present with SAP Values. */
	dictionary?: TableDictionary;
	/** With SAP Values, the columns that the table or its dictionary still has. */
	convertible?: Set<string>;
}

/** The columns that there are to choose from: a table's now, or those that a trigger logged. */
export interface Available<Column extends ResultColumn = ResultColumn> {
	columns: Column[];
	primaryKey: string[];
}

/** What one subscriber takes from a table. */
export interface Selection<Column extends ResultColumn = ResultColumn> {
	table: DescribedTable;
	/** The table as it follows FROM. */
	from: string;
	available: Available<Column>;
	/** The columns of the events, which always include the key. */
	columns: Column[];
	/** Those columns, then the ones that SAP Values needs in order to convert them. */
	fetched: Column[];
	converter?: Converter;
	key: Column[];
	/** Undefined when every update counts. */
	watched?: Column[];
	condition?: string;
}

export async function choose(
	session: Session,
	table: Table,
	chosen: TableSettings,
	{ sapClient, runMode, sapValues, labelLanguage }: TriggerSettings,
	{ withLabels = true } = {},
): Promise<Choice> {
	const { filter, keyColumns, columns, clientColumn } = chosen;
	const client = await clientCondition(session, table, sapClient, clientColumn);
	// Stored checkpoints hold this digest, so a further fact may enter it only where it is set.
	const further = client?.startsWith('"MANDT"') === false ? [client] : [];
	if (sapValues) further.push('sapValues');
	if (chosen.parameters) further.push(fromSql(table, chosen.parameters));
	const facts = [filter, keyColumns, columns.toSorted(), sapClient, runMode, ...further];
	const dictionary = sapValues ? await readDictionary(session, table) : undefined;
	return {
		...chosen,
		client,
		condition: [filter, client].filter(Boolean).join(' AND ') || undefined,
		digest: createHash('sha256').update(JSON.stringify(facts)).digest('hex'),
		labels: withLabels ? await readLabels(session, table, labelLanguage) : { columns: new Map() },
		dictionary,
		convertible:
			dictionary && new Set([...table.columns, ...dictionary.fields].map(({ name }) => name)),
	};
}

/** Chosen columns that are not available are passed over: the table may have lost them since. */
export function select<Column extends ResultColumn>(
	{ schema, name }: TableName,
	available: Available<Column>,
	choice: Choice,
	{ values, operations, system, ignoreUsers }: TriggerSettings,
): Selection<Column> {
	const present = (typed: string[]): Column[] =>
		typed.flatMap((one) => columnNamed(available, one) ?? []);
	const keyNames = choice.keyColumns.length > 0 ? choice.keyColumns : available.primaryKey;
	const key = [
		...new Set(keyNames.map((one) => requireAvailable({ schema, name }, available, one))),
	];
	const chosen = new Set([...key, ...present(choice.columns)]);
	// The log can hold a column that is gone from the dictionary, whose stored values would pass for converted.
	const isKnown = (one: Column): boolean =>
		key.includes(one) || choice.convertible?.has(one.name) !== false;
	const columns = available.columns.filter(
		(one) => (choice.columns.length === 0 || chosen.has(one)) && isKnown(one),
	);
	const { condition, parameters, labels, dictionary } = choice;
	const names = key.map(({ name }) => name);
	const converter = dictionary && new Converter(dictionary, columns, names);
	const extra = converter?.extra.map((one) => requireAvailable({ schema, name }, available, one));
	const keepsDeleted = !operations.includes('delete') || ignoreUsers.length > 0;
	const description = describe({
		label: labels.table,
		columns: (converter?.columns ?? columns).map(({ name, type }) => ({
			name,
			type,
			label: labels.columns.get(name),
		})),
		key: names,
		values,
		system,
		origin: {
			condition,
			parameters,
			...(converter && { sapValues: true }),
			...(keepsDeleted && { keepsDeleted }),
		},
	});
	const fetched = [...columns, ...(extra ?? [])];
	const watched = choice.changedColumns.length > 0 ? present(choice.changedColumns) : undefined;
	return {
		table: { schema, name, description },
		from: fromSql({ schema, name }, parameters),
		available,
		key,
		columns,
		fetched,
		converter,
		watched,
		condition,
	};
}

function columnNamed<Column extends ResultColumn>(
	{ columns }: Available<Column>,
	typed: string,
): Column | undefined {
	const names = columns.map(({ name }) => name);
	const exact = matchName(typed, names);
	return columns.find(({ name }) => name === exact);
}

export function requireAvailable<Column extends ResultColumn>(
	table: TableName,
	available: Available<Column>,
	typed: string,
): Column {
	const column = columnNamed(available, typed);
	if (column) return column;
	throw new InputError(
		`${fullName(table)} has no captured column "${typed}"`,
		'Check the table settings. Excluded columns, and TEXT, BINTEXT, spatial, ARRAY and vector columns, are not captured.',
	);
}

/** The key of a row that begins with the selection's columns. */
export const keyValues = ({ key, columns }: Selection, row: SqlRow): SqlRow =>
	key.map((column) => row[columns.indexOf(column)]);

/** Picks the key from an image. A table without one gives null. */
export function keyReader({ key }: Selection): (image: JsonRow) => JsonRow | null {
	if (key.length === 0) return () => null;
	const blank: JsonRow = Object.fromEntries(key.map(({ name }) => [name, null]));
	return (image) => {
		const picked = { ...blank };
		for (const { name } of key) picked[name] = image[name];
		return picked;
	};
}
