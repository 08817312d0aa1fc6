import { DatabaseError } from 'pg';

import { Failure } from '../../../errors';
import { FULL_DISK_HINT, WAITING_HINT } from '../server';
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
	['53100', FULL_DISK_HINT],
	['55P03', 'Another session is using the table, so it could not be changed yet.'],
	['57014', WAITING_HINT],
]);

/** Undefined unless the error is the server's answer. */
export function refusal(error: unknown): Failure | undefined {
	if (!(error instanceof DatabaseError)) return undefined;
	const { code = '', message, detail } = error;
	return new Failure(`PostgreSQL: ${message}`, {
		hint: HINTS.get(code) ?? detail,
		temporary: TEMPORARY.test(code),
		cause: error,
	});
}
