/** A HANA type, from the catalog or from a statement's metadata. */
export interface SqlType {
	/** As in SYS.TABLE_COLUMNS.DATA_TYPE_NAME: NVARCHAR, DECIMAL, TIMESTAMP, SECONDDATE, NCLOB, ... */
	name: string;
	/** Length of text and binary types; precision of DECIMAL. */
	length?: number;
	/** Absent for a floating DECIMAL. */
	scale?: number;
}

/**
 * A value in the one form that both adapters give and take, which core/values converts from and to JSON.
 *
 * - TINYINT to INTEGER, REAL, DOUBLE: number. BIGINT: number when safe, else digits. BOOLEAN: boolean.
 * - Decimals: decimal text. On the way out it may be padded with zeros or carry an exponent.
 * - DATE `2026-03-01`, TIME `13:14:15`, SECONDDATE and TIMESTAMP `2026-03-01 13:14:15[.fraction]`.
 * - Text, CLOB and NCLOB: string. VARBINARY, BLOB and spatial types: Buffer. LOBs are whole.
 */
export type SqlValue = string | number | boolean | Buffer | null;
export type SqlRow = SqlValue[];

export interface ResultColumn {
	name: string;
	type: SqlType;
	/** The table's column that HANA traces it to. */
	origin?: { table: { schema: string; name: string }; column: string };
}

export interface ResultSet {
	columns: ResultColumn[];
	rows: SqlRow[];
}

/**
 * Yields rows in chunks small enough to convert without holding up the event loop, and fetches at
 * most one packet ahead. Leaving the loop early closes it, and the rest is never fetched.
 */
export interface Cursor extends AsyncIterable<SqlRow[]> {
	columns: ResultColumn[];
}

export interface Parameter {
	name?: string;
	type: SqlType;
	direction: 'in' | 'out' | 'inout';
}

export interface Outcome {
	/** 0 for DDL and for calls. */
	rowsAffected: number;
	/** OUT and INOUT values of a CALL or DO block, in the order of their parameters. */
	outValues: SqlRow;
	resultSets: ResultSet[];
}

/** Asked about each row of a result. At the first no, the rest of that result is not fetched. */
export type RowGate = (columns: ResultColumn[]) => (row: SqlRow) => boolean;

/** Lives until it is dropped or its session is released. Values are those of the in and inout parameters. */
export interface Statement {
	parameters: Parameter[];
	open(values: SqlRow, options?: { fetchSize?: number }): Promise<Cursor>;
	execute(values: SqlRow, gate?: RowGate): Promise<Outcome>;
	/** Only inside a transaction: under autocommit the drivers keep part of a failed batch. */
	executeBatch(rows: SqlRow[]): Promise<BatchOutcome>;
	drop(): Promise<void>;
}

export interface BatchOutcome {
	rowsAffected: number;
	/** One count per row; null where HANA reported success without a count. */
	perRow: (number | null)[];
}

/** One connection, in autocommit outside `transaction`. Calls run one at a time, and fail with HanaError. */
export interface Session {
	/** The same text gives the same statement again, without a round trip, from a bounded cache. */
	prepare(sql: string): Promise<Statement>;
	/** All rows of a query that the product wrote. One round trip without values, or once prepared. */
	query(sql: string, values?: SqlRow): Promise<ResultSet>;
	/** Any statement that the product wrote, with the round trips of `query`. */
	execute(sql: string, values?: SqlRow): Promise<Outcome>;
	/**
	 * Commits when `work` returns and rolls back when it throws. It does not retry or nest, and
	 * every call on this session meanwhile is part of it.
	 */
	transaction<T>(work: () => Promise<T>): Promise<T>;
}

export interface SessionOptions {
	/** Limit for each statement, which is then cancelled on the server. 30 minutes if absent. */
	timeoutMs?: number;
	/** Cancels the running statement on the server. */
	signal?: AbortSignal;
	/** Has the database refuse every change. */
	readOnly?: boolean;
	/** SET TRANSACTION LOCK WAIT TIMEOUT for this use, after which the connection is closed. */
	lockWaitMs?: number;
	/** The work may leave state on the connection (a user's own statements), so it is closed after. */
	discard?: boolean;
}

/** A connection outside the pool, for a trigger's long life. After it is lost, open another. */
export interface DedicatedSession extends Session {
	readonly alive: boolean;
	close(): Promise<void>;
}

/** The HANA system behind one credential. */
export interface Database {
	readonly settings: {
		readOnly: boolean;
		includeSystemObjects: boolean;
		/** SAP client (MANDT), three digits. */
		sapClient?: string;
		/** SAP's one-character key for the language of labels. */
		labelLanguage?: string;
	};
	/** Lends a pooled session for the length of `work`. */
	withSession<T>(work: (session: Session) => Promise<T>, options?: SessionOptions): Promise<T>;
	openSession(options?: SessionOptions): Promise<DedicatedSession>;
}
