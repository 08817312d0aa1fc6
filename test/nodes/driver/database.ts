import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

import { pooledDatabase } from '../../../core/driver/database';
import type { Environment } from '../../../core/driver/settings';
import { Form } from '../../../nodes/shared/connection/form';
import { parseSettings } from '../../../nodes/shared/connection/settings';

let credentials = 0;

/** The Database for a credential's fields, without n8n, and so without tokens or tunnels. */
export function databaseFor(fields, id = `credential ${++credentials}`) {
	const settings = parseSettings(new Form(fields));
	settings.quietMs = fields.quietMs ?? settings.quietMs;
	return pooledDatabase({ id, version: fields }, settings, {} as Environment);
}

export const scalar = async (session, sql, values?) =>
	(await session.query(sql, values)).rows[0][0];

/** Connects, and gives the one value that a query selects. */
export const ask = (database, sql = 'SELECT CURRENT_USER FROM DUMMY', options?) =>
	database.withSession((session) => scalar(session, sql), options);

/** The user, or the error, from a process of its own that closes nothing and must end by itself. */
export async function askInProcess(fields, env = {}) {
	const script = `const { ask, databaseFor } = require('./database.ts');
		ask(databaseFor(${JSON.stringify(fields)}))
			.catch((error) => ({ ...error, message: error.message }))
			.then((answer) => console.log(JSON.stringify(answer)));`;
	const options = { cwd: __dirname, env: { ...process.env, ...env }, timeout: 50_000 };
	const run = promisify(execFile)(process.execPath, ['-r', 'tsx/cjs', '-e', script], options);
	return JSON.parse((await run).stdout);
}

export const connectionId = (database, options?) =>
	ask(database, 'SELECT CURRENT_CONNECTION FROM DUMMY', options);

export const failureOf = (promise) =>
	promise.then(
		(value) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(value)}`)),
		(error) => error,
	);

export async function rowsOf(cursor) {
	const rows = [];
	for await (const chunk of cursor) rows.push(...chunk);
	return rows;
}

/** A table NUMBERS(N, PAD) of `count` rows, too large for one fetch of either driver from 5,000 on. */
export async function createNumbers(sql, count) {
	await sql('CREATE TABLE NUMBERS (N INTEGER PRIMARY KEY, PAD NVARCHAR(1000))');
	await sql(
		`INSERT INTO NUMBERS SELECT GENERATED_PERIOD_START, LPAD('x', 600, 'x') FROM SERIES_GENERATE_INTEGER(1, 0, ${count})`,
	);
}
