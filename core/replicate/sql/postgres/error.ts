import { DatabaseError } from 'pg';

import { Failure, messageOf } from '../../../errors';
import { UNIQUE_INDEX_HINT } from '../target';

/** SQLSTATEs of lost connections, restarts, deadlocks and too many connections. */
const TEMPORARY = /^(08...|57P0[1-3]|25P03|40001|40P01|53300)$/;

const HINTS = new Map([
	['23505', UNIQUE_INDEX_HINT],
	['28P01', 'Check the user and password in the credential.'],
	['28000', "Check the user and the TLS setting in the credential, and the server's pg_hba.conf."],
	['3D000', 'Check the database name in the credential. Replicate does not create databases.'],
	[
		'42501',
		'The user needs USAGE and CREATE on the target schema, SELECT, INSERT, UPDATE and DELETE on its tables, and must own a table to add columns to it.',
	],
	['42701', 'PostgreSQL keeps this column name for itself. Choose another under Column Renames.'],
	['55P03', 'Another session is using the table, so it could not be changed yet.'],
	['57014', 'Raise the Timeout option, or look for a session that locks the target table.'],
]);

const CONNECT_HINTS: Array<[RegExp, string]> = [
	[/does not support SSL/, 'Turn on TLS on the server, or set TLS to Off in the credential.'],
	[
		/certificate/i,
		"Put the server's CA certificate in the credential, and use the host name that its certificate is for.",
	],
	[
		/timeout exceeded when trying/,
		'All connections were in use. Raise Max Connections or Connect Timeout in the credential.',
	],
];

function refusal(error: DatabaseError): Failure {
	const { code = '', message, detail } = error;
	return new Failure(`PostgreSQL: ${message}`, {
		hint: HINTS.get(code) ?? detail,
		temporary: TEMPORARY.test(code),
		cause: error,
	});
}

export function statementFailure(error: unknown): Failure {
	if (error instanceof DatabaseError) return refusal(error);
	return new Failure(`The connection to PostgreSQL was lost: ${messageOf(error)}`, {
		hint: 'Applying the page again is safe: the ledger knows whether it was committed.',
		temporary: true,
		cause: error,
	});
}

export function connectFailure(error: unknown, address: string): Failure {
	if (error instanceof DatabaseError) return refusal(error);
	// When a host has several addresses and all refuse, Node.js gives a code and no message.
	const reason = messageOf(error) || String((error as NodeJS.ErrnoException).code);
	const hint = CONNECT_HINTS.find(([pattern]) => pattern.test(reason))?.[1];
	return new Failure(`Could not connect to PostgreSQL at ${address}: ${reason}`, {
		hint: hint ?? 'Check the host and port in the credential, and that n8n can reach them.',
		cause: error,
	});
}
