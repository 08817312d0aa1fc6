import { common } from 'hdb/lib/protocol';
import type { Callback, HdbReply, HdbResult, LobDescriptor, RowData } from 'hdb/lib/protocol';
import { setImmediate as nextTurn } from 'node:timers/promises';

import { chunkRows, type Rows } from '../adapter';
import type { ResultColumn, SqlRow } from '../session';
import { columnOf, wireType } from '../wireType';
import type { Channel } from './channel';
import { lobValue, PartialLob, rowParser, ValueReader } from './reader';

const { LAST_PACKET, RESULT_SET_CLOSED } = common.PartAttributes;
const MAX_FETCH_SIZE = 2 ** 15 - 1;
const LOB_READ_SIZE = 2 ** 18;
const NO_BYTES = Buffer.alloc(0);

/** Sends one request, and fails with HanaError. */
export type Send = (
	request: (channel: Channel, done: Callback<HdbReply>) => void,
) => Promise<HdbReply>;

export class HdbRows implements Rows {
	readonly columns: ResultColumn[];
	private readonly id: Buffer;
	private readonly parse: (reader: ValueReader) => SqlRow;
	private readonly hasLobs: boolean;
	private reader = new ValueReader(NO_BYTES);
	private attributes = 0;
	private ahead?: Promise<HdbReply>;

	constructor(
		private readonly send: Send,
		{ id, metadata = [], data }: HdbResult,
	) {
		this.id = id;
		this.columns = metadata.map(({ dataType, length, fraction, ...names }) =>
			columnOf(names.columnDisplayName, wireType(dataType, length, fraction), [
				names.schemaName,
				names.tableName,
				names.columnName,
			]),
		);
		this.parse = rowParser(metadata);
		this.hasLobs = this.columns.some(({ type }) => /LOB$|^(BIN)?TEXT$/.test(type.name));
		if (data) this.take(data);
	}

	async next(fetchSize: number): Promise<SqlRow[] | undefined> {
		if (!this.reader.hasMore()) {
			if (this.attributes & LAST_PACKET) return await this.close().then(() => undefined);
			await this.fetch(Math.min(fetchSize, MAX_FETCH_SIZE));
		}
		// Even behind a reply: timers do not run between its callback and the next immediate.
		await nextTurn();
		const { reader, parse } = this;
		const limit = chunkRows(this.columns.length);
		const rows: SqlRow[] = [];
		while (rows.length < limit && reader.hasMore()) {
			const row: unknown[] = parse(reader);
			rows.push(row as SqlRow);
			// A long LOB ends the chunk, so that a reader with a size limit can stop before the next.
			if (this.hasLobs && row.some((value) => value instanceof PartialLob)) {
				await completeLobs(this.send, row);
				break;
			}
		}
		return rows;
	}

	async close(): Promise<void> {
		if (this.ahead) await this.receive(this.ahead);
		if (this.attributes & RESULT_SET_CLOSED) return;
		this.attributes |= RESULT_SET_CLOSED;
		await this.send((channel, done) => channel.closeResultSet({ resultSetId: this.id }, done));
	}

	/** HANA works on the next packet while this one is decoded, unless LOBs have yet to be read. */
	private async fetch(fetchSize: number): Promise<void> {
		const request = async (): Promise<HdbReply> =>
			await this.send((channel, done) =>
				channel.fetchNext({ resultSetId: this.id, fetchSize }, done),
			);
		await this.receive(this.ahead ?? request());
		if (!this.hasLobs && !(this.attributes & LAST_PACKET)) {
			this.ahead = request();
			this.ahead.catch(() => undefined);
		}
	}

	private async receive(fetching: Promise<HdbReply>): Promise<void> {
		this.ahead = undefined;
		const { resultSets } = await fetching;
		this.take(resultSets[0]?.data ?? { attributes: LAST_PACKET, argumentCount: 0 });
	}

	private take({ attributes, argumentCount, buffer }: RowData): void {
		this.attributes = attributes;
		this.reader = new ValueReader(argumentCount > 0 && buffer ? buffer : NO_BYTES);
	}
}

export async function completeLobs(send: Send, row: unknown[]): Promise<void> {
	for (const [index, value] of row.entries()) {
		if (value instanceof PartialLob) row[index] = await readLob(send, value.descriptor);
	}
}

async function readLob(send: Send, lob: LobDescriptor): Promise<string | Buffer> {
	const { locatorId, defaultType } = lob;
	// An NCLOB's offsets count UTF-16 units. A chunk may end between two surrogates, so text is decoded whole.
	const sizeOf = defaultType === 3 ? countCharacters : (bytes: Buffer): number => bytes.length;
	const chunks = [lob.chunk];
	let offset = 1 + sizeOf(lob.chunk);
	for (let isLast = false; !isLast;) {
		const { readLobReply } = await send((channel, done) =>
			channel.readLob({ locatorId, offset, length: LOB_READ_SIZE }, done),
		);
		const chunk = readLobReply.chunk ?? NO_BYTES;
		chunks.push(chunk);
		offset += sizeOf(chunk);
		isLast = readLobReply.isLast || chunk.length === 0;
	}
	return lobValue(lob, Buffer.concat(chunks));
}

function countCharacters(cesu8: Buffer): number {
	let count = 0;
	for (let index = 0; index < cesu8.length; index++) if ((cesu8[index] & 0xc0) !== 0x80) count++;
	return count;
}
