import { Failure } from '../../../errors';
import { FULL_DISK_HINT, WAITING_HINT } from '../server';
import { UNIQUE_INDEX_HINT } from '../target';

export const ROW_TOO_LARGE = 1118;

/** Too many connections, a shutdown, a deadlock, and a session that was killed or left idle. */
const TEMPORARY = new Set([1040, 1053, 1203, 1213, 1317, 1927, 3169, 4031]);

const HINTS: Array<[number[], string]> = [
	[[3, 1021, 1114], FULL_DISK_HINT],
	[
		[1044, 1049],
		'Check Database in the credential, and Target Schema: the user needs rights on both, and the first must exist.',
	],
	[
		[1045, 1130, 1698],
		"Check the user, password and TLS setting in the credential, and that the account may sign in from n8n's address.",
	],
	[
		[1060, 1166],
		'MySQL does not take this column name, or not beside one that differs only in case. Choose another under Column Renames.',
	],
	[[1062], UNIQUE_INDEX_HINT],
	[
		[1070, 1071, 1170],
		'A primary key holds 16 columns and 768 characters. Give long key columns a shorter varchar under Type Overrides: each value is then checked.',
	],
	[
		[ROW_TOO_LARGE],
		'Add columns to Columns to Leave Out, or give long ones the type text under Type Overrides.',
	],
	[
		[1142, 1143],
		'The user needs CREATE, ALTER, DROP, SELECT, INSERT, UPDATE and DELETE on the target database.',
	],
	[[1205], WAITING_HINT],
	[[1290, 1792, 1836], 'The server is read-only, as a replica is. Connect to the primary.'],
	[[3159], 'Set TLS to On in the credential.'],
];

/** The server's number for the error behind a failure. */
export const codeOf = (failure: unknown): number | undefined =>
	((failure as Error).cause as { errno?: number } | undefined)?.errno;

/** Undefined unless the error is the server's answer. */
export function refusal(error: unknown): Failure | undefined {
	const { errno = 0, sqlMessage } = error as { errno?: number; sqlMessage?: string };
	if (sqlMessage === undefined) return undefined;
	return new Failure(`MySQL: ${sqlMessage}`, {
		hint: HINTS.find(([codes]) => codes.includes(errno))?.[1],
		temporary: TEMPORARY.has(errno),
		// The driver's own error holds the statement, and so the rows.
		cause: { errno },
	});
}
