import { common, Connection, reply, request } from 'hdb/lib/protocol';
import type { Callback, HdbError, HdbReply } from 'hdb/lib/protocol';
import type { Socket } from 'node:net';

import { Turns } from '../waiting';
import { decodeText } from './reader';

const { ERROR, RESULT_SET_METADATA, PARAMETER_METADATA } = common.PartKind;
const PARTS_WITH_TEXT = [ERROR, RESULT_SET_METADATA, PARAMETER_METADATA];

const PACKET_LIMIT = 2 ** 24;
/** The bytes of rows that one request takes, with ample room for its other parts. */
export const ROW_BYTES_LIMIT = PACKET_LIMIT - 2 ** 20;

/** hdb's protocol on a socket of ours. Every request ends, at the latest when the socket does. */
export class Channel extends Connection {
	private readonly turns = new Turns();
	private interrupt?: (error: HdbError) => void;
	private endedBy?: HdbError;

	constructor(readonly socket: Socket) {
		super({
			useCesu8: true,
			holdCursorsOverCommit: true,
			// A thousand rows fit one packet. The limit is for one statement, or one row without its LOBs.
			packetSize: 2 ** 20,
			packetSizeLimit: PACKET_LIMIT,
		});
		this._connectFn = (_options, done) => done(null, socket);
		socket.on('error', (error) => this.end(error)).on('close', () => this.end());
	}

	get alive(): boolean {
		return !this.endedBy && this.socket.readyState === 'open';
	}

	/** hdb's own queue is kept empty: when the socket ends, it hangs or throws on what waits there. */
	async request<T = HdbReply>(send: (done: Callback<T>) => void): Promise<T> {
		return await this.turns.take(async () => {
			if (this.endedBy) throw this.endedBy;
			return await new Promise<T>((resolve, reject) => {
				this.interrupt = reject;
				send((error, value) => (error ? reject(error) : resolve(value)));
			});
		});
	}

	/** Within a transaction, for rows that are encoded already. */
	executeEncoded(statementId: Buffer, parameters: Buffer[], done: Callback<HdbReply>): void {
		const options = { autoCommit: false, holdCursorsOverCommit: true, useCesu8: true };
		this.enqueue(request.execute({ ...options, statementId, parameters }), done);
	}

	end(
		reason: HdbError = Object.assign(new Error('Connection closed'), { code: 'EHDBCLOSE' }),
	): void {
		this.endedBy ??= reason;
		// Given an error, hdb also clears the timer that it keeps during the handshake.
		this.socket.destroy(this.endedBy);
		this.interrupt?.(this.endedBy);
	}

	/**
	 * Here hdb would drop its state when the socket closes. Encoding parameters or hashing a password
	 * goes on past that, and would then throw outside any call, which ends the process.
	 */
	override _cleanup(): void {}

	/** hdb throws inside the socket's handler, which would end the process, at a wrong server proof. */
	override receive(buffer: Buffer, done: Callback<HdbReply>): void {
		try {
			super.receive(buffer, done);
		} catch (error) {
			this.end(error as HdbError);
		}
	}

	/** hdb takes names and error texts for UTF-8, which garbles characters such as emoji. */
	override _parseReplySegment(buffer: Buffer): HdbReply {
		const segment = reply.Segment.create(buffer, 0);
		for (const { kind, buffer: bytes } of segment.parts) {
			if (!bytes || !PARTS_WITH_TEXT.includes(kind) || !bytes.includes(0xed)) continue;
			const plain = bytes.subarray();
			bytes.toString = (_encoding, start = 0, end = plain.length) => decodeText(plain, start, end);
		}
		return segment.getReply();
	}
}
