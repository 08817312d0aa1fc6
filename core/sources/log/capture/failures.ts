import { askFor, missingGrants } from '../../../catalog/privileges';
import { fullName, type TableName } from '../../../catalog/table';
import { HanaCode, HanaError, hasCode } from '../../../driver/error';
import { Failure } from '../../../errors';
import { objectNames, triggerNames } from './inspect';
import { type CaptureSession } from './model';
import { controlTable } from './names';
import { needs } from './privileges';
import { ddlScript } from './script';
import { sqlOf, type CaptureSurvey } from './survey';

export const isLockConflict = (error: unknown): boolean =>
	hasCode(error, HanaCode.lockTimeout, HanaCode.deadlock, HanaCode.resourceBusy);

/** For `catch`: returns HANA's refusal of a statement, and throws anything else on. */
export function asRefusal(error: unknown): HanaError {
	if (error instanceof HanaError && error.kind === 'sql') return error;
	throw error;
}

export class Contended extends Failure {
	constructor(tableName: TableName) {
		super(`The capture of ${fullName(tableName)} is being changed by someone else`, {
			hint: 'Try again in a moment.',
			temporary: true,
		});
	}
}

export const keptLocked = (schema: string, cause: unknown): Failure =>
	new Failure(
		`another transaction keeps its row in ${controlTable(schema, 'CAPTURES')} locked, or the log itself`,
		{
			hint: 'Have that transaction commit or roll back. No change is lost, and delivery then goes on by itself.',
			temporary: true,
			cause,
		},
	);

export const forTheDba = (tableNames: TableName[], statements: string[], cause?: string): Failure =>
	new Failure(
		`The capture of ${tableNames.map(fullName).join(', ')} needs statements that a DBA must run${cause ? ` (${cause})` : ''}, because automatic trigger creation is off. CDC Admin's Generate Script also writes them.`,
		{ hint: ddlScript(statements) },
	);

/** Why HANA refused a step, and what is left to do. `now` is a look taken after the refusal. */
export async function refusedStep(
	db: CaptureSession,
	now: CaptureSurvey,
	error: HanaError,
): Promise<Failure> {
	const { actual, desired } = now;
	const { tableName } = actual;
	const temporary = isLockConflict(error);
	const grants = hasCode(error, HanaCode.insufficientPrivilege)
		? await missingGrants(db.session, needs(db.schema, [tableName], [tableName]))
		: [];
	const reason = [
		temporary ? 'it is locked by an open transaction: ' : '',
		error.message,
		grants.length > 0 ? `. ${askFor(grants)}` : '',
	].join('');
	const details = { temporary, cause: error };
	if (desired?.state === 'removing' || desired?.state === 'suspended') {
		const left = desired.state === 'removing' ? objectNames(actual) : triggerNames(actual);
		return new Failure(`Could not drop ${left.join(', ')} of ${fullName(tableName)}: ${reason}`, {
			hint: `Try again, or have a DBA run:\n\n${ddlScript(sqlOf(now))}`,
			...details,
		});
	}
	return new Failure(`Could not set up the triggers of ${fullName(tableName)}: ${reason}`, {
		hint: temporary
			? 'Creating or dropping a trigger needs a moment without writers. Try again when the transaction has ended.'
			: "CDC Admin's Generate Script writes the statements for a DBA.",
		...details,
	});
}
