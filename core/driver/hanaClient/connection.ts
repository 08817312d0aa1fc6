import type { Connection, Prepared } from '../adapter';
import { connectionLost } from '../error';
import { driverRefusal, isFromServer, refusal, type DriverError } from '../refusal';
import type { SqlRow } from '../session';
import { promised, type NativeConnection } from './library';
import type { NativeStatement } from './library';
import type { DriverCall } from './rows';
import { HanaClientStatement } from './statement';

/** The driver's codes for a socket that died, was aborted or was replaced, and for having none. */
const LOST = [-10108, -10709, -10807, -10821, -20006];

export class HanaClientConnection implements Connection {
	id = 0;
	/** The driver's own state() says "connected" of a dead connection, and its commit() succeeds. */
	alive = true;

	constructor(private readonly native: NativeConnection) {}

	async identify(): Promise<void> {
		const [[id]] = await this.exec<SqlRow[]>('SELECT CURRENT_CONNECTION FROM SYS.DUMMY');
		this.id = Number(id);
	}

	async command(sql: string): Promise<void> {
		await this.exec(sql);
	}

	async prepare(sql: string): Promise<Prepared> {
		return await this.attempt(async () => {
			const native = await promised<NativeStatement>((done) => this.native.prepare(sql, done));
			return new HanaClientStatement(this.attempt, native);
		});
	}

	setAutoCommit(on: boolean): void {
		this.native.setAutoCommit(on);
	}

	async commit(): Promise<void> {
		await this.attempt(async () => await promised((done) => this.native.commit(done)));
	}

	async rollback(): Promise<void> {
		await this.attempt(async () => await promised((done) => this.native.rollback(done)));
	}

	async disconnect(): Promise<void> {
		this.alive = false;
		await promised((done) => this.native.disconnect(done));
	}

	destroy(): void {
		if (!this.alive) return;
		this.alive = false;
		// disconnect() alone would wait for the running statement.
		this.native.abort(() => this.native.disconnect(() => undefined));
	}

	private async exec<T>(sql: string): Promise<T> {
		const run = async (): Promise<T> =>
			await promised((done) => this.native.exec(sql, [], { rowsAsArray: true }, done));
		return await this.attempt(run);
	}

	private readonly attempt: DriverCall = async (work) => {
		if (!this.alive) throw connectionLost();
		return await work().catch((error: DriverError) => {
			if (isFromServer(error)) throw refusal(error);
			if (this.alive && !LOST.includes(Number(error.code))) throw driverRefusal(error);
			this.destroy();
			throw connectionLost(error);
		});
	};
}
