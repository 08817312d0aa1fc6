import { common } from 'hdb/lib/protocol';
import type { Field, HdbError, HdbReply, ParameterTypes } from 'hdb/lib/protocol';
import { encode } from 'hdb/lib/util/convert';
import type { Socket } from 'node:net';

import type { Connection, Prepared, Reply, SessionCookie } from '../adapter';
import { connectionLost, HanaCode } from '../error';
import { driverRefusal, isFromServer, refusal } from '../refusal';
import type { Parameter, SqlRow } from '../session';
import { parameterOf, StatementKind, wireType } from '../wireType';
import { encodeBatch } from './batch';
import { ROW_BYTES_LIMIT, type Channel } from './channel';
import { rowParser, ValueReader } from './reader';
import { completeLobs, HdbRows, type Send } from './rows';

const { INPUT, OUTPUT } = common.IoType;

export class HdbConnection implements Connection {
	readonly id: number;
	readonly cookie?: SessionCookie;
	readonly socket: Socket;

	constructor(private readonly channel: Channel) {
		this.id = channel.connectOptions.connectionId;
		this.socket = channel.socket;
		const { user, sessionCookie } = channel._settings;
		if (sessionCookie?.length)
			this.cookie = { method: 'cookie', user: String(user), cookie: sessionCookie };
	}

	get alive(): boolean {
		return this.channel.alive;
	}

	async command(command: string): Promise<HdbReply> {
		return await this.send((channel, done) => channel.executeDirect({ command }, done));
	}

	async direct(sql: string): Promise<Reply> {
		return replyOf(this.send, await this.command(sql));
	}

	async prepare(command: string): Promise<Prepared> {
		const reply = await this.send((channel, done) => channel.prepare({ command }, done));
		return new HdbStatement(this.send, reply);
	}

	setAutoCommit(on: boolean): void {
		this.channel.autoCommit = on;
	}

	async commit(): Promise<void> {
		const { transactionFlags } = await this.send((channel, done) => channel.commit(done));
		if (transactionFlags?.rolledBack && !transactionFlags.committed) {
			throw refusal({ code: HanaCode.rolledBack, message: 'the commit ended in a rollback' });
		}
	}

	async rollback(): Promise<void> {
		await this.send((channel, done) => channel.rollback(done));
	}

	async disconnect(): Promise<void> {
		await this.channel.request<void>((done) => this.channel.disconnect(done));
	}

	destroy(): void {
		this.channel.end();
	}

	private readonly send: Send = async (request) => {
		const { channel } = this;
		return await channel
			.request((done) => request(channel, done))
			.catch((error: HdbError) => {
				if (isFromServer(error)) throw refusal(error);
				// Only what hdb refuses before sending has no code.
				if (error.code === undefined && channel.alive) throw driverRefusal(error);
				channel.end(error);
				throw connectionLost(error);
			});
	};
}

class HdbStatement implements Prepared {
	readonly parameters: Parameter[];
	readonly isQuery: boolean;
	/** hdb counts a packet's rows in 16 bits, and throws out of reach beyond that. */
	readonly batchLimit = 2 ** 15 - 1;
	private readonly inputs: ParameterTypes;
	private readonly outputs: Field[];
	private readonly clobs: number[];

	constructor(
		private readonly send: Send,
		private readonly described: HdbReply,
	) {
		const fields = described.parameterMetadata ?? [];
		this.parameters = fields.map(({ name, dataType, length, fraction, ioType }) => {
			const direction = ioType === INPUT ? 'in' : ioType === OUTPUT ? 'out' : 'inout';
			return parameterOf(name, wireType(dataType, length, fraction), direction);
		});
		this.isQuery = StatementKind.isQuery(described.functionCode);
		const inputs = fields.filter(({ ioType }) => ioType !== OUTPUT);
		this.inputs = {
			types: inputs.map(({ dataType }) => dataType),
			fractions: inputs.map(({ fraction }) => fraction),
			lengths: inputs.map(({ length }) => length),
		};
		this.outputs = fields.filter(({ ioType }) => ioType !== INPUT);
		this.clobs = this.parameters
			.filter(({ direction }) => direction !== 'out')
			.flatMap(({ type }, index) => (type.name === 'CLOB' ? [index] : []));
	}

	async execute(values: SqlRow): Promise<Reply> {
		const reply = await this.run([values]);
		// HANA describes a query's columns again only if they have changed.
		const [first] = reply.resultSets;
		if (first) first.metadata ??= this.described.resultSets[0]?.metadata;
		const bytes = reply.outputParameters?.buffer;
		const outValues = bytes ? rowParser(this.outputs)(new ValueReader(bytes)) : [];
		await completeLobs(this.send, outValues);
		return { ...replyOf(this.send, reply), outValues };
	}

	async executeBatch(rows: SqlRow[]): Promise<number[]> {
		const { statementId, functionCode } = this.described;
		const isPlain =
			StatementKind.isChange(functionCode) &&
			this.inputs.types.length > 0 &&
			this.clobs.length === 0;
		const encoded = isPlain && (await encodeBatch(this.inputs, rows, ROW_BYTES_LIMIT));
		if (!encoded) return countsOf(await this.run(rows));
		return countsOf(
			await this.send((channel, done) => channel.executeEncoded(statementId, encoded, done)),
		);
	}

	async drop(): Promise<void> {
		const { statementId } = this.described;
		await this.send((channel, done) => channel.dropStatement({ statementId }, done));
	}

	private async run(rows: SqlRow[]): Promise<HdbReply> {
		const { inputs, described } = this;
		const values = this.clobs.length > 0 ? rows.map((row) => this.encodeClobs(row)) : rows;
		const parameters = { ...inputs, values };
		const { statementId, functionCode } = described;
		const options = { statementId, functionCode, ...(inputs.types.length > 0 && { parameters }) };
		return await this.send((channel, done) => channel.execute(options, done));
	}

	/** hdb would send a CLOB as Latin-1, without a word about what that loses. */
	private encodeClobs(row: SqlRow): SqlRow {
		return row.map((value, index) =>
			typeof value === 'string' && this.clobs.includes(index) ? encode(value, true) : value,
		);
	}
}

function countsOf({ rowsAffected = [] }: HdbReply): number[] {
	return Array.isArray(rowsAffected) ? rowsAffected : [rowsAffected];
}

function replyOf(send: Send, reply: HdbReply): Reply {
	const results = reply.resultSets.filter(({ metadata }) => metadata);
	return {
		rowsAffected: StatementKind.isChange(reply.functionCode) ? Math.max(0, ...countsOf(reply)) : 0,
		outValues: [],
		redefines: StatementKind.isDefinition(reply.functionCode),
		nextResult: async () => {
			const result = results.shift();
			return result && new HdbRows(send, result);
		},
	};
}
