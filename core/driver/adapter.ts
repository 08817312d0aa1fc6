import type { Socket } from 'node:net';

import type { Parameter, ResultColumn, SqlRow } from './session';
import type { Address, ProxySettings, TlsSettings } from './settings';

/** How to get a socket to HANA. */
export interface Route {
	/** The server, as it is named in errors and in its certificate. */
	address: Address;
	/** Where to connect instead: the near end of a tunnel. */
	entrance?: Address;
	tls?: TlsSettings;
	proxy?: ResolvedProxy;
	followRedirect: boolean;
}

/** For SAP Cloud Connector, `user` is the connectivity service's token. */
export type ResolvedProxy = Omit<ProxySettings, 'tokenProvider'>;

/** What is shown to HANA at sign-in. */
export type Proof =
	| { method: 'password'; user: string; password: string }
	| { method: 'jwt'; token: string }
	| { method: 'saml'; assertion: string }
	| { method: 'x509'; pem: string }
	| { method: 'kerberos' }
	| SessionCookie;

/** What HANA hands out for an assertion, to sign in with again. */
export interface SessionCookie {
	method: 'cookie';
	user: string;
	cookie: Buffer;
}

export interface ConnectRequest {
	route: Route;
	proof: Proof;
	variables: [name: string, value: string][];
	timeoutMs: number;
	/** Once it fires, the adapter must leave no socket or session behind. */
	signal: AbortSignal;
}

/**
 * One driver's connection. Calls come one at a time, know no time limit and fail with HanaError;
 * `destroy` makes the running one fail.
 */
export interface Connection {
	/** CURRENT_CONNECTION. */
	readonly id: number;
	/** False once the connection is known to be lost. */
	readonly alive: boolean;
	/** The native driver keeps its cookie and its socket to itself. */
	readonly cookie?: SessionCookie;
	readonly socket?: Socket;
	/** One round trip, for a statement whose result is of no interest. */
	command(sql: string): Promise<unknown>;
	/** Runs a statement without preparing it. The native driver cannot describe results that way. */
	direct?(sql: string): Promise<Reply>;
	prepare(sql: string): Promise<Prepared>;
	setAutoCommit(on: boolean): void;
	commit(): Promise<void>;
	rollback(): Promise<void>;
	/** Signs out, while no call is running. */
	disconnect(): Promise<void>;
	destroy(): void;
}

export interface Prepared {
	parameters: Parameter[];
	isQuery: boolean;
	/** Most rows that `executeBatch` takes at once. */
	batchLimit: number;
	execute(values: SqlRow): Promise<Reply>;
	/** One count per row, negative where HANA does not know it. */
	executeBatch(rows: SqlRow[]): Promise<number[]>;
	drop(): Promise<void>;
}

export interface Reply {
	rowsAffected: number;
	outValues: SqlRow;
	/** DDL or SET, after which prepared statements may describe what is no longer there. */
	redefines: boolean;
	/** Each result is read to its end before the next is asked for. */
	nextResult(): Promise<Rows | undefined>;
}

export interface Rows {
	columns: ResultColumn[];
	/** Some rows, at most `chunkRows`; undefined at the end, by when the cursor is closed. */
	next(fetchSize: number): Promise<SqlRow[] | undefined>;
	/** Gives up the rows that are left. */
	close(): Promise<void>;
}

/** As many rows as code that V8 has yet to optimize converts without holding up the event loop. */
export function chunkRows(columnCount: number): number {
	return Math.min(Math.ceil(2000 / columnCount), 1024);
}
