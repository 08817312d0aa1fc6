import type { TableName } from '../catalog/table';
import type { Session, SqlValue } from '../driver/session';
import { qualify, quote } from '../sql/identifier';
import { type Field, requireFields } from './fields';
import { rowsByKey } from './rows';

/** The way from a row to a value: a column of its own, or a field of the row that it refers to. */
export type FieldRoute =
	string | { table: TableName; field: string; key: Array<[string, FieldRoute]> };

/** Stock is valued in the company's currency, but its tables name only a plant or valuation area. */
const BRIDGES = new Map([
	['BUKRS', { table: 'T001K', by: 'BWKEY' }],
	['BWKEY', { table: 'T001W', by: 'WERKS' }],
]);

/**
 * Finds the routes from one table to its currencies. The dictionary names the currency's table but
 * not its row, so that table's whole key must be found among this one's fields.
 */
export function routeFinder(
	session: Session,
	{ schema, name }: TableName,
	fields: Field[],
): (reference: Field['reference']) => Promise<FieldRoute | undefined> {
	const own = (test: (field: Field) => boolean): string[] =>
		fields.filter((field) => field.isActive && test(field)).map((field) => field.name);
	const [client] = own(({ isKey, sapType }) => isKey && sapType === 'CLNT');
	const keys = new Map<string, Field[]>();

	function bridged(wanted: string): FieldRoute | undefined {
		const [same] = own((field) => field.name === wanted);
		const bridge = BRIDGES.get(wanted);
		if (same || !bridge || !client) return same;
		const by = bridged(bridge.by);
		const key = Object.entries({ MANDT: client, [bridge.by]: by }) as Array<[string, FieldRoute]>;
		return by && { table: { schema, name: bridge.table }, field: wanted, key };
	}

	function partOf(table: string, part: Field, isLast: boolean): FieldRoute | undefined {
		if (part.sapType === 'CLNT') return client;
		const [same] = own((field) => field.name === part.name);
		const checked = isLast ? own(({ checkTable }) => checkTable === table) : [];
		return same ?? (checked.length === 1 ? checked[0] : bridged(part.name));
	}

	return async (reference) => {
		if (!reference) return undefined;
		if (reference.table === name)
			return fields.find((field) => field.name === reference.field)?.name;
		const table = { schema, name: reference.table };
		const parts =
			keys.get(table.name) ??
			(await requireFields(session, table)).filter(({ isActive, isKey }) => isActive && isKey);
		keys.set(table.name, parts);
		const key = parts.map((part) => [part.name, partOf(table.name, part, part === parts.at(-1))]);
		if (key.length === 0 || key.some(([, route]) => !route)) return undefined;
		return { table, field: reference.field, key: key as Array<[string, FieldRoute]> };
	};
}

/** The row's own columns that a route starts from. */
export const inputsOf = (route: FieldRoute): string[] =>
	typeof route === 'string' ? [route] : route.key.flatMap(([, part]) => inputsOf(part));

/** The value at the route's end for each of some rows, which `column` gives column by column. */
export async function follow(
	session: Session,
	route: FieldRoute,
	column: (name: string) => SqlValue[],
): Promise<SqlValue[]> {
	if (typeof route === 'string') return column(route);
	const parts: SqlValue[][] = [];
	for (const [, part] of route.key) parts.push(await follow(session, part, column));
	const tuples = parts[0].map((_, row) => parts.map((values) => values[row]));
	const columns = { key: route.key.map(([name]) => name), wanted: [route.field] };
	const found = await rowsByKey(session, route.table, columns, tuples);
	return found.map((row) => row?.[0] ?? null);
}

/** The same as SQL, in a statement that reads `from` without an alias. */
export function routeSql(route: FieldRoute, from: TableName): string {
	if (typeof route === 'string') return `${qualify(from)}.${quote(route)}`;
	const table = qualify(route.table);
	const tests = route.key.map(
		([name, part]) => `${table}.${quote(name)} = ${routeSql(part, from)}`,
	);
	return `(SELECT ${quote(route.field)} FROM ${table} WHERE ${tests.join(' AND ')})`;
}
