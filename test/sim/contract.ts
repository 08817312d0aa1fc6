/** What the protocol half of the stand-in asks of the SQL engine in ./engine. */

export interface PostgresAddress {
	host: string;
	port: number;
	database: string;
	user: string;
	password: string;
}

export interface EngineOptions {
	/** An empty database, as a superuser; or one that an earlier engine filled, after a restart. */
	postgres: PostgresAddress;
	/** What M_DATABASE reports. */
	databaseName: string;
	version: string;
	/** Users who own a schema of their name and may create schemas and users. */
	administrators: { name: string; password: string }[];
	/** Whether scheduler jobs run by the clock. */
	runsJobs?: boolean;
}

/** Exported by engine/index.ts as `openEngine`. */
export type OpenEngine = (options: EngineOptions) => Promise<Engine>;

export interface Engine {
	/** The name is exact: the protocol has already applied HANA's upper-case folding. */
	findUser(name: string): Promise<User | undefined>;
	/** Told of each password attempt, so that failures can lock the user. */
	recordSignIn(name: string, succeeded: boolean): Promise<void>;
	openSession(options: SessionOptions): Promise<EngineSession>;
	/** Called after every session was closed. */
	close(): Promise<void>;
}

export interface User {
	name: string;
	/** In the clear, since SCRAM is salted anew for each sign-in. Absent when disabled. */
	password?: string;
	/** Why a correct password is still refused. */
	refusal?: SqlError;
}

export interface SessionOptions {
	user: string;
	/** Drops the client's socket, for ALTER SYSTEM DISCONNECT SESSION. `close` follows. */
	disconnect(): void;
}

/**
 * Calls come one at a time, except `cancel` and `close`. All fail with SqlError.
 *
 * A user who must change the password signs in, and statements then fail with 414.
 */
export interface EngineSession {
	/** CURRENT_CONNECTION; above zero. */
	readonly connectionId: number;
	/** Whether the open transaction has written or locked anything. Read after every call. */
	readonly writing: boolean;
	/** Client info, which SESSION_CONTEXT() reads. Null unsets. */
	setVariables(variables: Map<string, string | null>): Promise<void>;
	/** Runs nothing. A direct execution is `prepare`, `execute`, `drop`. */
	prepare(sql: string): Promise<Prepared>;
	/** These two succeed with no transaction open. Cursors outlive a commit. */
	commit(): Promise<void>;
	rollback(): Promise<void>;
	/** Makes the running call fail with `reason`; does nothing when idle. */
	cancel(reason: SqlError): Promise<void>;
	/** Stops the running call, rolls back, and frees statements and cursors. */
	close(): Promise<void>;
}

/** `call` is CALL and DO; `ddl` is also SET, LOCK TABLE, ALTER SYSTEM, COMMIT and the like. */
export type StatementKind = 'select' | 'insert' | 'update' | 'delete' | 'call' | 'ddl';

export interface Prepared {
	kind: StatementKind;
	/** Every `?`, in order. */
	parameters: Parameter[];
	/** Of a select. */
	columns?: Column[];
	/** `values` are those of the in and inout parameters. Under autocommit the engine commits. */
	execute(values: Row, autocommit: boolean): Promise<Result>;
	/** Two rows or more. A row that fails is reported in its place, and the others still run. */
	executeBatch(rows: Row[], autocommit: boolean): Promise<(number | SqlError)[]>;
	/** Cursors that it opened stay open. */
	drop(): Promise<void>;
}

export interface Result {
	rowsAffected?: number;
	/** Of the out and inout parameters, in order. */
	outValues?: Row;
	/** One for a select, any number for a call. */
	cursors?: Cursor[];
	warnings?: SqlError[];
}

export interface Cursor {
	columns: Column[];
	/** Up to `count` rows. It is not called again after `done`, nor is `close`. */
	fetch(count: number): Promise<{ rows: Row[]; done: boolean }>;
	close(): Promise<void>;
}

export interface HanaType {
	/** As in SYS.TABLE_COLUMNS.DATA_TYPE_NAME. One that the wire does not know goes as NVARCHAR. */
	name: string;
	/** Length of text and binary types; precision of DECIMAL. */
	length?: number;
	/** Absent for a floating DECIMAL. */
	scale?: number;
}

export interface Column {
	name: string;
	type: HanaType;
	/** True when absent. */
	nullable?: boolean;
	table?: string;
	schema?: string;
	/** Its name in that table, where `name` is the alias. */
	column?: string;
}

export interface Parameter {
	name?: string;
	type: HanaType;
	direction: 'in' | 'out' | 'inout';
}

/**
 * From the engine, PostgreSQL's text output can be passed on as it is:
 * - Numbers: a number or its text. Decimals: text, with or without an exponent.
 * - BOOLEAN: a boolean, `t` or `f`. Binary, BLOB and spatial: a Buffer or `\x0a1b`.
 * - `2026-03-01`, `13:14:15`, `2026-03-01 13:14:15[.up to 7 digits]`. The empty date is `''`.
 * - Text, CLOB and NCLOB: the whole string.
 *
 * To the engine, a value has the form of the type that the driver sent, which need not be the
 * declared one (the native driver sends a number for NVARCHAR as DOUBLE). The engine converts it
 * and checks length and precision.
 * - TINYINT to INTEGER, REAL, DOUBLE: number. BIGINT, decimals: plain text with no exponent.
 * - BOOLEAN: boolean (0 or 1 from hdb's default format). Binary and BLOB: Buffer.
 * - Dates as above; a TIMESTAMP always has 7 fraction digits. Text and text LOBs: string.
 */
export type Value = string | number | boolean | Buffer | null;
export type Row = Value[];

/** An error or warning as HANA numbers it. `message` is HANA's whole text. */
export class SqlError extends Error {
	constructor(
		readonly code: number,
		message: string,
		readonly details: { sqlState?: string; position?: number } = {},
	) {
		super(message);
	}
}
