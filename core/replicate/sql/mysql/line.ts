import { connect, type Socket } from 'node:net';
import type { Connection, FieldPacket, ResultSetHeader } from 'mysql2/promise';

import type { SqlRow } from '../../../driver/session';
import { Failure } from '../../../errors';
import type { ServerSettings } from '../server';

/**
 * Whatever the server's own settings: nothing is cut to fit, an empty text or a key of 0 stays what
 * it is, backslashes escape, and a key may hold the empty date.
 */
const SET_UP = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, completion_type = 0,
	sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
	sql_safe_updates = 0, sql_select_limit = 18446744073709551615, sql_big_selects = 1`;
const IDENTIFY =
	'SELECT VERSION(), CONNECTION_ID(), @@max_allowed_packet, @@lower_case_table_names';

/** The first with the row alias in INSERT, and with RENAME COLUMN. */
const OLDEST = { mySql: '8.0.19', mariaDb: '10.5.2' };

const BINARY_CHARSET = 63;
/** The protocol's numbers for the types from TINYBLOB to BINARY. */
const isBinary = ({ characterSet, columnType = 0 }: FieldPacket): boolean =>
	characterSet === BINARY_CHARSET && columnType >= 249 && columnType <= 254;

export interface Answer {
	/** Binary values are buffers, and all others text. */
	rows: SqlRow[];
	rowsAffected: number;
}

/** One signed-in connection, and what its server said about itself. */
export class MySqlLine {
	version = '';
	id = '';
	maxPacketBytes = 0;
	/** As on Windows and Azure, where table names are stored in lower case. */
	foldsNames = false;
	private interrupt?: (error: Error) => void;

	private constructor(
		private readonly driver: Connection,
		readonly socket: Socket,
	) {
		// Unheard, the loss of an idle connection would end the process.
		driver.on('error', () => socket.destroy());
		socket.once('close', () => this.interrupt?.(new Error('it was closed')));
	}

	/** The signal closes the connection, also later on. */
	static async open(settings: ServerSettings, signal: AbortSignal): Promise<MySqlLine> {
		const { host, port, database, user, password, tls } = settings;
		const { createConnection } = await import('mysql2/promise');
		const socket = connect({ host, port, signal, noDelay: true, keepAlive: true });
		const driver = await createConnection({
			...{ host, port, database, user, password },
			// mysql2 does not tell Node.js an IP address, and the certificate would be checked for "localhost".
			stream: Object.assign(socket, { _host: host }),
			ssl: tls
				? {
						rejectUnauthorized: tls.verify,
						verifyIdentity: tls.verify,
						ca: tls.ca,
						cert: tls.identity,
						key: tls.identity,
					}
				: undefined,
			// Without TLS, which the user has then declined, MySQL's default sign-in works in no other way.
			allowPublicKeyRetrieval: true,
			flags: ['-LOCAL_FILES'],
			connectTimeout: 0,
			rowsAsArray: true,
			typeCast: false,
			trace: false,
		}).catch((error: unknown) => {
			socket.destroy();
			throw error;
		});
		return new MySqlLine(driver, socket);
	}

	get isMariaDb(): boolean {
		return this.version.includes('MariaDB');
	}

	async setUp(): Promise<void> {
		await this.send(SET_UP);
		await this.send('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
		const [version, id, packet, folds] = (await this.send(IDENTIFY)).rows[0].map(String);
		Object.assign(this, { version, id, maxPacketBytes: Number(packet), foldsNames: folds === '1' });
		const oldest = this.isMariaDb ? OLDEST.mariaDb : OLDEST.mySql;
		if (version.localeCompare(oldest, 'en', { numeric: true }) >= 0) return;
		throw new Failure(`The server has version ${version}, and Replicate needs ${oldest} or later`);
	}

	async send(sql: string): Promise<Answer> {
		const [result, fields] = await new Promise<[unknown, FieldPacket[]?]>((resolve, reject) => {
			this.interrupt = reject;
			this.driver.query(sql).then(resolve, reject);
		});
		if (!fields) return { rows: [], rowsAffected: (result as ResultSetHeader).affectedRows };
		const binary = fields.map(isBinary);
		const rows = (result as Array<Array<Buffer | null>>).map((row) =>
			row.map((value, at) => (value === null || binary[at] ? value : value.toString())),
		);
		return { rows, rowsAffected: 0 };
	}

	/** The server holds a connection that ends without a goodbye against the client. */
	close(): void {
		const drop = () => this.socket.destroy();
		if (!this.socket.destroyed) void this.driver.end().then(drop, drop);
	}
}
