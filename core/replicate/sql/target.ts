import type { SqlRow, SqlType, SqlValue } from '../../driver/session';
import type { HashDialect } from '../../sources/table/checksum';
import type { Json } from '../../values/json';

export interface ColumnType {
	/** As the target's DDL spells it. */
	sql: string;
	/** The HANA type that holds the same values, so that one set of rules serves all targets. */
	like: SqlType;
}

export interface TargetColumn {
	name: string;
	type: ColumnType;
	/** NOT NULL without a default. */
	required?: boolean;
	/** As DDL spells them, where a change of the column's type must repeat them. */
	constraints?: string;
	comment?: string;
}

export interface TargetTable {
	name: string;
	columns: TargetColumn[];
	key: TargetColumn[];
}

/** What a target could not store as it came. */
export interface Losses {
	timestampsCut: number;
	charactersReplaced: number;
	invalidDates: number;
}

export const noLosses = (): Losses => ({
	timestampsCut: 0,
	charactersReplaced: 0,
	invalidDates: 0,
});

/** Between an item's value and a column's. Equal values decode to deeply equal results. */
export interface Codec {
	encode(value: Json): SqlValue;
	decode(value: SqlValue): Json;
}

/** Names, types and DDL of one kind of database. Nothing here touches the connection. */
export interface Dialect {
	quote(name: string): string;
	/** The name of one of Replicate's own objects, in the case that needs no quotes. */
	ownName(name: string): string;
	readonly maxNameBytes: number;
	parameter(number: number): string;
	typeFor(source: SqlType, isKey: boolean): ColumnType;
	/** A type as a user typed it. */
	parseType(text: string): ColumnType;
	codec(column: TargetColumn, isKey: boolean, losses: Losses): Codec;
	readonly hash: HashDialect;
	createSql(table: string, definitions: string, comment: string): string[];
	addSql(table: string, column: TargetColumn): string;
	retypeSql(table: string, column: TargetColumn): string;
	renameSql(table: string, column: string, newName: string): string;
	/** Gives each of these columns its comment. */
	commentSql(table: string, columns: TargetColumn[]): string[];
}

/** Reads one table by key. Rows hold the key's columns, then the chosen ones. */
export interface KeyedReader {
	/** The next rows in key order. */
	scan(after: SqlRow | undefined, limit: number): Promise<SqlRow[]>;
	/** For each key, in the same order, its row or nothing. */
	lookup(keys: SqlRow[]): Promise<Array<SqlRow | undefined>>;
}

/** One schema of a target database, on one connection. */
export interface SqlTarget {
	readonly dialect: Dialect;
	readonly schema: string;
	/** By the exact name, or else without regard to case. */
	findTable(name: string): Promise<TargetTable | undefined>;
	commentOf(table: TargetTable): Promise<string | null>;
	tablesStartingWith(prefix: string): Promise<string[]>;
	/**
	 * Runs the DDL that `plan` asks for, planning again when another execution got there first.
	 * Only outside a transaction, since DDL commits on HANA and MySQL.
	 */
	define(plan: () => Promise<string[]>): Promise<void>;
	transaction<T>(work: () => Promise<T>): Promise<T>;
	query(sql: string, values?: SqlRow): Promise<SqlRow[]>;
	/** Gives the number of rows affected. */
	execute(sql: string, values?: SqlRow): Promise<number>;
	/** `condition` is SQL over the table, without an alias. Other rows count as absent. */
	reader(table: TargetTable, columns: TargetColumn[], condition?: string): KeyedReader;
	/** Rows hold the key's values, then those of `columns`. Other columns stay as they are. */
	upsert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void>;
	/** Like upsert, for rows that are known to be new. */
	insert(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void>;
	/** Like upsert, for the rows that exist. */
	update(table: TargetTable, columns: TargetColumn[], rows: SqlRow[]): Promise<void>;
	delete(table: TargetTable, keys: SqlRow[]): Promise<void>;
}

/** Rows of a page are written in no order, and a swap of two values may span pages. */
export const UNIQUE_INDEX_HINT =
	'Drop that unique index, or make it an ordinary one. Rows that swap values in the source pass through states that it forbids.';
