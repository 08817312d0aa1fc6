// hdb ships no types. These cover the layer beneath its Client, which the adapter uses because the
// Client cannot be given a socket, reads ahead without limit and names OUT values instead of
// numbering them. That layer is no public API: hence the exact version in package.json.

declare module 'hdb/lib/protocol' {
	import type { EventEmitter } from 'node:events';
	import type { Socket } from 'node:net';

	export interface HdbError extends Error {
		code?: number | string;
		sqlState?: string;
	}
	export type Callback<T> = (error: HdbError | null | undefined, value: T) => void;

	export interface Field {
		dataType: number;
		length: number;
		fraction: number;
	}
	export interface RowData {
		attributes: number;
		argumentCount: number;
		buffer?: Buffer;
	}
	export interface HdbResult {
		id: Buffer;
		metadata?: (Field & {
			columnDisplayName: string;
			schemaName?: string;
			tableName?: string;
			columnName?: string;
		})[];
		data?: RowData;
	}
	export interface HdbReply {
		functionCode: number;
		statementId: Buffer;
		parameterMetadata?: (Field & { name?: string; ioType: number })[];
		resultSets: HdbResult[];
		rowsAffected?: number | number[];
		outputParameters?: { buffer: Buffer };
		transactionFlags?: { committed?: boolean; rolledBack?: boolean };
		readLobReply: { chunk: Buffer | null; isLast: boolean };
		dbConnectInfo?: { name: number; value: string | number }[];
	}
	export interface Endpoint {
		host: string;
		port: number;
	}

	export class Connection extends EventEmitter {
		constructor(settings: object);
		readonly connectOptions: { connectionId: number };
		autoCommit: boolean;
		readonly _settings: { user: string | Buffer; sessionCookie?: Buffer };
		_connectFn: (options: Endpoint, done: Callback<Socket>) => void;
		_parseReplySegment(buffer: Buffer): HdbReply;
		_cleanup(): void;
		receive(buffer: Buffer, done: Callback<HdbReply>): void;
		setInitialHostAndPort(host: string, port: number): void;
		setRedirectHostAndPort(host: string, port: number): void;
		setRedirectType(type: number): void;
		open(options: object, done: Callback<void>): void;
		fetchDbConnectInfo(
			options: { databaseName: string },
			done: Callback<Endpoint & { onCorrectDatabase: boolean }>,
		): void;
		connect(options: object, done: Callback<HdbReply | undefined>): void;
		executeDirect(options: { command: string }, done: Callback<HdbReply>): void;
		prepare(options: { command: string }, done: Callback<HdbReply>): void;
		enqueue(segment: object, done: Callback<HdbReply>): void;
		execute(options: object, done: Callback<HdbReply>): void;
		fetchNext(options: { resultSetId: Buffer; fetchSize: number }, done: Callback<HdbReply>): void;
		readLob(
			options: { locatorId: Buffer; offset: number; length: number },
			done: Callback<HdbReply>,
		): void;
		closeResultSet(options: { resultSetId: Buffer }, done: Callback<HdbReply>): void;
		dropStatement(options: { statementId: Buffer }, done: Callback<HdbReply>): void;
		commit(done: Callback<HdbReply>): void;
		rollback(done: Callback<HdbReply>): void;
		disconnect(done: Callback<void>): void;
	}

	export interface LobDescriptor {
		/** 1 BLOB, 2 CLOB, 3 NCLOB, going by the column's type. */
		defaultType: number;
		locatorId: Buffer;
		chunk: Buffer;
		isLast: boolean;
	}

	export class Reader {
		constructor(buffer: Buffer, lobs: { createLob(lob: LobDescriptor): unknown }, options: object);
		buffer: Buffer;
		offset: number;
		hasMore(): boolean;
		readLengthIndicator(): number | null;
		readString(): string | null;
		readDayDate(): string | null;
		readLongDate(): string | null;
		readFixed8(scale: number): string | null;
		readFixed12(scale: number): string | null;
		readFixed16(scale: number): string | null;
		readBigInt(): number | string | null;
		readDecimal(fraction: number): string | null;
	}

	export type ParameterTypes = Record<'types' | 'fractions' | 'lengths', number[]>;

	export class Writer {
		[typeCode: number]: (this: Writer, value: unknown) => void;
		constructor(parameters: ParameterTypes, options: { useCesu8: true });
		/** These three describe the row that was set last. */
		readonly length: number;
		readonly _buffers: Buffer[];
		readonly _lobs: unknown[];
		setValues(row: unknown[]): void;
		add(type: number, value: unknown, scale: number, length: number): void;
		push(bytes: Buffer): void;
	}

	export const request: { execute(options: object): object };

	export class Parser {
		constructor(metadata: Field[]);
		/** Without options, rows are arrays. */
		createParseFunction(): (this: Reader) => unknown[];
	}

	export const reply: {
		Segment: {
			create(
				buffer: Buffer,
				offset: number,
			): { parts: { kind: number; buffer?: Buffer }[]; getReply(): HdbReply };
		};
	};

	export const common: {
		TypeCode: Record<'STRING' | 'NSTRING' | 'FIXED8' | 'LONGDATE' | 'SECONDTIME', number>;
		PartKind: Record<'ERROR' | 'RESULT_SET_METADATA' | 'PARAMETER_METADATA', number>;
		PartAttributes: Record<'LAST_PACKET' | 'RESULT_SET_CLOSED', number>;
		IoType: Record<'INPUT' | 'IN_OUT' | 'OUTPUT', number>;
		DbConnectInfoOption: Record<'HOST' | 'PORT', number>;
		RedirectType: Record<'REDIRECTION_TENANTWITHAZAWARE', number>;
	};
}

declare module 'hdb/lib/protocol/Proxy' {
	import type { Socket } from 'node:net';

	export class ProxyClient {
		constructor(options: object);
		_socket: Socket;
		connect(done: (error: Error | null, socket: Socket) => void): void;
	}
}

declare module 'hdb/lib/util/calendar' {
	/** Days count from 1, in the Julian calendar until 1582. */
	export function DATE(day: number): { y: number; m: number; d: number };
	export function DAYDATE(year: number, month: number, day: number): number;
	export function isValidDay(day: number, month: number, year: number): boolean;
	export function isValidTime(second: number, minute: number, hour: number): boolean;
}

declare module 'hdb/lib/util/convert' {
	export function encode(text: string, cesu8: true): Buffer;
	export function decode(bytes: Buffer, cesu8: true): string;
}
