import { HanaCode as Code, HanaError, hasCode } from './error';
import { AFTER_REFUSAL } from './signInGuard';

const STOPPED =
	'The SAP HANA Cloud instance is stopped. Start it in SAP HANA Cloud Central; free and trial instances stop every night.';

const HINTS: Record<number, string> = {
	[Code.authenticationFailed]: `Check the user and password (or token), and that the port or Tenant Database leads to the database in which the user exists. HANA gives the same answer for a locked or deactivated user: see SYS.USERS. ${AFTER_REFUSAL}`,
	[Code.outsideValidityPeriod]:
		'Have an administrator run ALTER USER <user> VALID FROM NOW UNTIL FOREVER.',
	[Code.lockTimeout]:
		'Another transaction held a lock for too long, and HANA rolled this one back. Find the holder in M_BLOCKED_TRANSACTIONS, or run the work when the table is quieter.',
	[Code.deadlock]:
		"Two transactions waited for each other's locks, and HANA rolled this one back. Write rows in the same key order everywhere, or in smaller batches.",
	[Code.insufficientPrivilege]:
		"Grant the credential's user the missing privilege, for example GRANT SELECT ON SCHEMA <schema> TO <user>. If the message holds a GUID, CALL SYS.GET_INSUFFICIENT_PRIVILEGE_ERROR_DETAILS('<GUID>', ?) names the privilege.",
	[Code.invalidTable]:
		'Write the name as "SCHEMA"."TABLE", or set Default Schema in the credential. HANA turns unquoted names into upper case, so a name with lower-case letters needs double quotes. Also check that the credential reaches the tenant and not the system database (SYSTEMDB): its test button says which.',
	[Code.invalidSchema]:
		"Check the schema's name, and Default Schema in the credential. HANA turns unquoted names into upper case.",
	[Code.passwordChangeRequired]:
		'Have an administrator run ALTER USER <user> PASSWORD "<new password>" NO FORCE_FIRST_PASSWORD_CHANGE, and ALTER USER <user> DISABLE PASSWORD LIFETIME so that it does not expire again.',
	[Code.userDeactivated]: `Have an administrator run ALTER USER <user> ACTIVATE USER NOW. ${AFTER_REFUSAL}`,
	[Code.userLocked]: `Correct the password wherever this user is stored, then have an administrator run ALTER USER <user> RESET CONNECT ATTEMPTS. ${AFTER_REFUSAL}`,
	[Code.connectNotAllowed]: 'Have an administrator run ALTER USER <user> ENABLE CLIENT CONNECT.',
	[Code.protocol]:
		"This is usually one of HANA's internal ports. Use the SQL port, which is SQL_PORT in M_SERVICES: 3<nn>15 or 3<nn>41 for a tenant, 3<nn>13 for the system database.",
	[Code.tooManyConnections]: "Lower Max Open Connections in the credential's Advanced Settings.",
	[Code.instanceStopped]: STOPPED,
	[Code.instanceStopping]: STOPPED,
};

const TEMPORARY = new Set<number>([
	Code.rolledBack,
	Code.lockTimeout,
	Code.deadlock,
	Code.serializationFailure,
	Code.resourceBusy,
	Code.tooManyConnections,
	Code.serverBusy,
	Code.instanceUnavailable,
	Code.instanceStarting,
	Code.instanceUpgrading,
	Code.instanceResizing,
	Code.instanceRecovering,
	Code.instanceInMaintenance,
]);

/** An error as both drivers report it. HANA's own have a positive code. */
export interface DriverError {
	message: string;
	code?: number | string;
	sqlState?: string;
}

export function isFromServer(error: DriverError): error is DriverError & { code: number } {
	return typeof error.code === 'number' && error.code > 0;
}

/** HANA's answer to a statement or a sign-in, with what to do about it. */
export function refusal(
	{ code, sqlState, message }: DriverError & { code: number },
	kind: 'sql' | 'connect' = 'sql',
): HanaError {
	return new HanaError(`HANA error ${code}: ${message.trim()}`, {
		kind,
		code,
		sqlState,
		hint: HINTS[code],
		temporary: TEMPORARY.has(code),
	});
}

/** The driver would not send the statement, and the connection is unharmed. */
export function driverRefusal({ message }: DriverError): HanaError {
	return new HanaError(`The driver refused the statement: ${message}`, { kind: 'sql' });
}

/** The identity provider would not take its user's password. */
export class GrantRefusal extends HanaError {}

/** Repeating the sign-in would count towards locking the user. */
export function isSignInRefusal(error: unknown): boolean {
	return (
		error instanceof GrantRefusal ||
		hasCode(error, Code.authenticationFailed, Code.userDeactivated, Code.userLocked)
	);
}

/** HANA has undone the whole transaction, not only the statement. */
export function endsTransaction(error: unknown): boolean {
	const { rolledBack, lockTimeout, deadlock, serializationFailure, cancelled } = Code;
	return (
		hasCode(error, rolledBack, lockTimeout, deadlock, serializationFailure, cancelled) ||
		(error instanceof HanaError && error.kind !== 'sql')
	);
}
