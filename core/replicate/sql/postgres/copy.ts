import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Query, type Connection, type PoolClient } from 'pg';

import type { SqlRow, SqlValue } from '../../../driver/session';

/** The server works on one chunk while the next is written. */
const CHUNK_LENGTH = 2 ** 16;
const SPECIAL = /[\\\t\n\r]/;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** What pg's connection has for COPY, and its types leave out. */
interface CopyConnection extends Connection {
	sendCopyFromChunk(chunk: Buffer): void;
	endCopyFrom(): void;
	sendCopyFail(message: string): void;
}

function fieldOf(value: SqlValue): string {
	if (typeof value === 'string') {
		return SPECIAL.test(value) ? value.replace(/[\\\t\n\r]/g, (it) => ESCAPES[it]) : value;
	}
	if (value === null) return '\\N';
	return typeof value === 'object' ? `\\\\x${value.toString('hex')}` : String(value);
}

async function send(
	connection: CopyConnection,
	rows: SqlRow[],
	signal: AbortSignal,
): Promise<void> {
	const { stream } = connection;
	for (let next = 0; next < rows.length;) {
		let chunk = '';
		while (next < rows.length && chunk.length < CHUNK_LENGTH) {
			chunk += `${rows[next++].map(fieldOf).join('\t')}\n`;
		}
		connection.sendCopyFromChunk(Buffer.from(chunk));
		if (stream.writableLength > 16 * CHUNK_LENGTH) await once(stream, 'drain', { signal });
		else await nextTurn();
		if (signal.aborted) return;
	}
	connection.endCopyFrom();
}

/** Runs a COPY FROM STDIN in its text format. */
export async function copyIn(client: PoolClient, sql: string, rows: SqlRow[]): Promise<void> {
	const over = new AbortController();
	await new Promise((resolve, reject) => {
		const query = Object.assign(new Query(sql), {
			handleCopyInResponse(connection: CopyConnection) {
				send(connection, rows, over.signal).catch((error: Error) => {
					if (!over.signal.aborted) connection.sendCopyFail(error.message);
				});
			},
		});
		client.query(query.once('end', resolve).once('error', reject));
	}).finally(() => over.abort());
}
