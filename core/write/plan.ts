import { requireColumn } from '../catalog/lookup';
import type { Table, TableColumn } from '../catalog/table';
import { InputError } from '../errors';
import { matchName } from '../sql/identifier';
import { isLob } from '../values/family';
import { alterColumnSql, asAdded, newName } from './ddl';
import type { ColumnDefinition, TableDefinition } from './ddl';
import { plannedDdl } from './ensure';
import { INFERRED, LONGEST_TEXT, widenedType } from './infer';
import { matchFields } from './match';
import type { Part } from './parts';
import type { WriteRequest } from './request';
import { quotedNames } from './row';
import type { Target } from './statement';
import { Survey } from './survey';
import { retyped } from './widen';

/** What a write will do, worked out without touching the database. */
export interface Plan {
	/** Its table is as it will be once `ddl` has run. */
	target: Target;
	/** From each field that is written to its place among the target's columns. */
	places: Map<string, number>;
	skippedFields: string[];
	/** The columns to create. */
	wanted: TableDefinition;
	/** The inferred columns that need a wider type, with that type. */
	widened: ColumnDefinition[];
	ddl: string[];
	survey: Survey;
}

/** `existing` is the table, or the exact name of the schema in which to create it. No rows, no plan. */
export async function planWrite(
	request: WriteRequest,
	existing: Table | string,
	parts: Part[],
): Promise<Plan | undefined> {
	if (request.files.length === 0 && parts[0].blank === request.rows.length) return undefined;
	const found = typeof existing === 'string' ? undefined : existing;
	const fields = [...new Set(parts.flatMap((part) => part.fields))];
	const { columnOf, fresh: names, skipped } = matchFields(request, found, fields);
	const known = [...request.definitions.columns, ...(found?.columns ?? [])];
	const survey = await Survey.of(request, parts, columnOf, known);
	if (survey.rows === 0) return undefined;
	const fresh = names.map((name) => newColumn(request, name, survey));
	const wanted =
		typeof existing === 'string' ? creation(request, existing, fresh) : addition(existing, fresh);
	const widened = found ? widenings(request, found, survey) : [];
	const table = tableAfter(wanted, found, widened);
	const mentioned = new Set(columnOf.values());
	const keys = keysOf(request, table, mentioned);
	const columns = table.columns.filter(
		(column) =>
			keys.includes(column.name) || (mentioned.has(column.name) && writes(request, column)),
	);
	const target = { table, columns, keys };
	refuseIdle(request, target, fields);
	const places = new Map<string, number>();
	for (const [field, name] of columnOf) {
		const at = columns.findIndex((column) => column.name === name);
		if (at < 0) skipped.push(field);
		else places.set(field, at);
	}
	const ddl = [...widened.map((one) => alterColumnSql(table, one)), ...plannedDdl(wanted, found)];
	return { target, places, skippedFields: skipped, wanted, widened, ddl, survey };
}

function newColumn(request: WriteRequest, name: string, survey: Survey): ColumnDefinition {
	const defined = request.definitions.columns.find((column) => column.name === name);
	if (defined) return defined;
	const isListed = (typed: string): boolean => matchName(typed, [name]) !== undefined;
	if (request.sapDates.some(isListed)) return { name, type: { name: 'NVARCHAR', length: 8 } };
	const isPadded = request.padding.some(({ column }) => isListed(column));
	const type = isPadded ? { name: 'NVARCHAR', length: LONGEST_TEXT } : survey.typeOf(name);
	return { name, type, comment: INFERRED };
}

/** A value that does not fit a key is more likely wrong than the key's type is. */
function widenings(request: WriteRequest, table: Table, survey: Survey): ColumnDefinition[] {
	if (!request.widen || table.kind !== 'table') return [];
	const isKey = (name: string): boolean =>
		[...table.primaryKey, ...request.keyColumns].some((key) => matchName(key, [name]));
	return table.columns.flatMap((column) => {
		if (column.comment !== INFERRED || isKey(column.name)) return [];
		const type = widenedType(column.type, survey.seenIn(column.name));
		return type ? [retyped(column, type)] : [];
	});
}

const writes = ({ operation }: WriteRequest, column: TableColumn): boolean =>
	operation !== 'delete' && column.generated !== 'always';

function creation(
	request: WriteRequest,
	schema: string,
	fresh: ColumnDefinition[],
): TableDefinition {
	const { columns, primaryKey, indexes } = request.definitions;
	const name = newName(request.table, request.keepCase);
	const wanted = { schema, name, columns: [...columns, ...fresh], primaryKey, indexes };
	if (primaryKey.length > 0 || request.operation === 'replace') return wanted;
	return { ...wanted, primaryKey: chosenKeys(request, tableAfter(wanted)) };
}

function addition(table: Table, fresh: ColumnDefinition[]): TableDefinition {
	if (table.kind === 'view' && fresh.length > 0) {
		throw new InputError(
			`"${table.name}" is a view, and cannot get the columns ${quotedNames(fresh.map(({ name }) => name))}`,
			'Write to its table, or turn off "Evolve Schema".',
		);
	}
	return { ...table, columns: fresh.map(asAdded) };
}

function tableAfter(
	{ schema, name, columns, primaryKey }: TableDefinition,
	found?: Table,
	widened: ColumnDefinition[] = [],
): Table {
	const added = columns.map((column) => ({
		name: column.name,
		type: column.type,
		nullable: (column.nullable ?? true) && !primaryKey.includes(column.name),
		defaultValue: column.defaultSql,
	}));
	const kept = (found?.columns ?? []).map((column) => ({
		...column,
		type: widened.find((one) => one.name === column.name)?.type ?? column.type,
	}));
	const all = [...kept, ...added];
	return { schema, name, kind: found?.kind ?? 'table', columns: all, primaryKey };
}

/** Whether the operation tells rows apart by a key. The columns that a replace matches on are none. */
const isKeyed = ({ operation, skipDuplicates }: WriteRequest): boolean =>
	operation === 'insert' ? skipDuplicates : operation !== 'replace';

function chosenKeys({ keyColumns }: WriteRequest, table: Table): string[] {
	const columns = keyColumns.map((typed) => requireColumn(table, typed));
	const lob = columns.find(({ type }) => isLob(type));
	if (!lob) return [...new Set(columns.map(({ name }) => name))];
	throw new InputError(
		`"${lob.name}" is a ${lob.type.name}, which HANA cannot compare`,
		'Choose other columns to match on.',
	);
}

function keysOf(request: WriteRequest, table: Table, mentioned: Set<string>): string[] {
	if (request.operation === 'insert' && !request.skipDuplicates) return [];
	const chosen = chosenKeys(request, table);
	if (chosen.length > 0 || !isKeyed(request)) return chosen;
	if (table.primaryKey.length === 0) {
		throw new InputError(
			`"${table.name}" has no primary key, so its rows cannot be told apart`,
			'Name the columns that identify a row in the option "Key Columns". A new table can also get its key from Column Definitions.',
		);
	}
	// Where HANA fills in the key, duplicates show only as its refusals under other unique indexes.
	const filledIn = table.columns.some(
		({ name, generated }) =>
			table.primaryKey.includes(name) && (generated === 'always' || !mentioned.has(name)),
	);
	return request.operation === 'insert' && filledIn ? [] : table.primaryKey;
}

function refuseIdle(
	request: WriteRequest,
	{ table, columns, keys }: Target,
	fields: string[],
): void {
	if (request.operation === 'delete') return;
	const isUpdate = request.operation === 'update';
	if (columns.some((c) => writes(request, c) && !(isUpdate && keys.includes(c.name)))) return;
	throw new InputError(
		`None of the fields ${quotedNames(fields)} is a column of "${table.name}" that can be ${isUpdate ? 'updated' : 'written'}`,
		`Keys are not updated and generated columns are not written. The columns are ${quotedNames(table.columns.map(({ name }) => name))}.`,
	);
}
