import { createRequire } from 'node:module';

import { Failure } from '../../errors';
import type { DriverError } from '../refusal';
import type { SqlRow, SqlValue } from '../session';

// The part of @sap/hana-client's public API that the adapter uses. It is an optional peer, so the
// build cannot depend on its typings.
export type Callback<T> = (error: DriverError | null | undefined, value: T) => void;

export interface NativeField {
	nativeType: number;
	precision: number;
	scale: number;
}

export interface NativeResultSet {
	getColumnInfo(): (NativeField &
		Record<'columnName' | 'originalColumnName' | 'tableName' | 'ownerName', string>)[];
	getColumnCount(): number;
	setAsArrayDefault(on: boolean): void;
	nextCanBlock(): boolean;
	next(): boolean;
	next(done: Callback<boolean>): void;
	getValuesCanBlock(): boolean;
	getValues(): SqlRow;
	getValues(done: Callback<SqlRow>): void;
	nextResult(done: Callback<boolean>): void;
	close(done: Callback<void>): void;
}

export interface NativeStatement {
	functionCode(): number;
	getParameterInfo(): (NativeField & { name: string; direction: number })[];
	getParameterValue(index: number, done: Callback<SqlValue>): void;
	exec(values: SqlRow, done: Callback<number | undefined>): void;
	execQuery(values: SqlRow, done: Callback<NativeResultSet | undefined>): void;
	execBatch(rows: SqlRow[], done: Callback<number>): void;
	getRowStatus(): number[];
	drop(done: Callback<void>): void;
}

export interface NativeConnection {
	connect(options: object, done: Callback<void>): void;
	exec<T>(sql: string, values: SqlRow, options: object, done: Callback<T>): void;
	prepare(sql: string, done: Callback<NativeStatement>): void;
	setAutoCommit(on: boolean): void;
	commit(done: Callback<void>): void;
	rollback(done: Callback<void>): void;
	abort(done: Callback<void>): void;
	disconnect(done: Callback<void>): void;
}

interface Library {
	createConnection(): NativeConnection;
	setDynamicThreadsEnabled(on: boolean): void;
	setDynamicThreadLimit(limit: number): void;
}

export function loadHanaClient(from: string = __filename): Library {
	try {
		return createRequire(from)('@sap/hana-client') as Library;
	} catch (error) {
		throw unavailable(error as NodeJS.ErrnoException);
	}
}

function unavailable(cause: NodeJS.ErrnoException): Failure {
	if (cause.code === 'MODULE_NOT_FOUND') {
		return new Failure('The native driver @sap/hana-client is not installed', {
			hint: 'Run "npm install @sap/hana-client --legacy-peer-deps --ignore-scripts" in ~/.n8n/nodes, on every worker too, and restart n8n. Or set Driver in the credential to hdb, which needs nothing installed.',
		});
	}
	return new Failure(`The native driver @sap/hana-client could not be loaded: ${cause.message}`, {
		hint: 'It has no build for some platforms, such as Alpine on ARM. Set Driver in the credential to hdb.',
		cause,
	});
}

export async function promised<T>(call: (done: Callback<T>) => void): Promise<T> {
	return await new Promise((resolve, reject) => {
		call((error, value) => (error ? reject(error) : resolve(value)));
	});
}
