import type { HanaType } from '../../contract';
import { nvarchar } from '../types';
import { arraySql, encodeText, type Stored, textSql, toStored } from '../values';
import type { Catalog } from './model';
import type { Rights } from './privileges';

export interface Connection {
	connectionId: number;
	user: string;
	schema: string;
	started: string;
	running: boolean;
	idleMs: number;
	/** The SQL that is being executed. */
	statement?: string;
	/** Whether it has a transaction that has written or locked anything. */
	writing: boolean;
	processId: string;
	variables: Map<string, string>;
	statements: Set<{ id: number; sql: string }>;
}

/** A lock that a writer holds on a table or one of its rows, or waits for. */
export interface TableLock {
	processId: string;
	table: number;
	onRow: boolean;
	exclusive: boolean;
	granted: boolean;
	/** The process that this one is waiting for, whether for this lock or another. */
	blocker: string | null;
}

/** All that the SYS views report on. */
export interface SystemState {
	catalog: Catalog;
	connections: Connection[];
	locks: TableLock[];
	database: { name: string; version: string; started: string };
}

/** A row shows to its owner, and to those with a privilege on the object or one of the schemas. */
export interface Audience {
	owner?: string;
	id?: number;
	schemas?: string[];
}

export const EVERYONE: Audience = { schemas: ['SYS'] };

/** A view in schema SYS. Its rows are copied to a PostgreSQL table, where queries read them. */
export interface SystemView {
	kind: 'systemView';
	name: string;
	/** Whether its rows can change while the catalog stays the same. */
	live: boolean;
	columns: { name: string; type: HanaType }[];
	/** Each as the JSON of its audience's three fields followed by its values. */
	rows?(state: SystemState): string[];
	query(rights: Rights): string;
}

type Cell = string | number | boolean | null | undefined;

export interface ViewColumn<T> {
	type: HanaType;
	value(subject: T): Cell;
	/** For a value that depends on who asks, or when. */
	sql?(stored: string, rights: Rights): string;
}

export const typed = <T>(type: HanaType, value: (subject: T) => Cell): ViewColumn<T> => ({
	type,
	value,
});
export const text = <T>(value: (subject: T) => Cell, length = 256) =>
	typed(nvarchar(length), value);
export const flag = <T>(test: (subject: T) => unknown) =>
	text((subject: T) => (test(subject) ? 'TRUE' : 'FALSE'), 5);
export const flagSql = (test: string) => `CASE WHEN ${test} THEN 'TRUE' ELSE 'FALSE' END`;
export const textsSql = (texts: string[]) => arraySql(texts.map(encodeText), 'text');
export const mirrorSql = ({ name }: { name: string }) => `sim.view_${name}`;

function visibleSql(rights: Rights): string {
	if (rights.seesAll) return 'true';
	const { schemas, objects } = rights.reach();
	const ids = arraySql(objects.map(String), 'int8');
	return `owner = ${textSql(rights.user)} OR schemas && ${textsSql(schemas)} OR id = ANY (${ids})`;
}

/** A row depends on its subject alone, so an unchanged subject is not looked at again. */
function defineView<T extends object>(
	name: string,
	subjects: (state: SystemState) => T[],
	audience: (subject: T) => Audience,
	definitions: Record<string, ViewColumn<T>>,
): SystemView {
	const columns = Object.entries(definitions).map(([title, column]) => ({
		name: title,
		...column,
	}));
	const known = new WeakMap<T, string>();
	const row = (subject: T) => {
		const { owner = '', id = 0, schemas = [] } = audience(subject);
		const cells: Stored[] = columns.map(({ type, value }) =>
			toStored(value(subject) ?? null, type),
		);
		const json = JSON.stringify([encodeText(owner), id, schemas.map(encodeText), ...cells]);
		known.set(subject, json);
		return json;
	};
	return {
		kind: 'systemView',
		name,
		live: /^M_(?!DATABASE|SERVICES|([CR]S_)?TABLES)/.test(name),
		columns: columns.map((column) => ({ name: column.name, type: column.type })),
		rows: (state) => subjects(state).map((subject) => known.get(subject) ?? row(subject)),
		query(rights) {
			const list = columns.map(
				({ sql }, index) => `${sql?.(`x${index}`, rights) ?? `x${index}`} AS x${index}`,
			);
			return `SELECT ${list} FROM ${mirrorSql({ name })} WHERE ${visibleSql(rights)}`;
		},
	};
}

/** Takes the rest in a second call, by when the type of the subjects is known. */
export function systemView<T extends object>(name: string, subjects: (state: SystemState) => T[]) {
	return (audience: (subject: T) => Audience, columns: Record<string, ViewColumn<T>>) =>
		defineView(name, subjects, audience, columns);
}

/** Derives subjects once per catalog entry, so that their rows are not made again after each DDL. */
export function remembered<E extends object, T>(derive: (entry: E, catalog: Catalog) => T[]) {
	const known = new WeakMap<E, T[]>();
	return (entries: E[], catalog: Catalog): T[] =>
		entries.flatMap((entry) => {
			if (!known.has(entry)) known.set(entry, derive(entry, catalog));
			return known.get(entry)!;
		});
}
