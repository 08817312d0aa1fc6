import { askFor, currentUser, missingGrants, type Need } from '../../../catalog/privileges';
import type { TableName } from '../../../catalog/table';
import type { Session } from '../../../driver/session';
import { InputError } from '../../../errors';
import type { Capture, CaptureSession } from './model';
import { scriptOf } from './script';

const SEQUENCE_CACHE = 1000;
const USE_SCHEMA = ['SELECT', 'INSERT', 'UPDATE', 'DELETE'];
export const CREATE_IN_SCHEMA = ['CREATE ANY', ...USE_SCHEMA];
/** On the capture schema, to repair and drop objects that someone else has created. */
export const MAINTAIN_SCHEMA = ['ALTER', 'DROP', 'INDEX'];

/** What a user needs to follow `sources`, and to create the captures of those that are `installed` too. */
export function needs(
	captureSchema: string,
	tableNames: TableName[],
	installed: TableName[],
): Need[] {
	return [
		{ schema: captureSchema, privileges: installed.length > 0 ? CREATE_IN_SCHEMA : USE_SCHEMA },
		...tableNames.map((tableName) => ({
			schema: tableName.schema,
			name: tableName.name,
			privileges: installed.includes(tableName) ? ['SELECT', 'TRIGGER'] : ['SELECT'],
		})),
	];
}

export async function lackOfPrivileges(
	{ session, schema }: CaptureSession,
	tableNames: TableName[],
	installed: TableName[],
): Promise<InputError | undefined> {
	const grants = await missingGrants(session, needs(schema, tableNames, installed));
	if (grants.length === 0) return undefined;
	return new InputError(`Change capture lacks privileges. ${askFor(grants)}`, scriptOf(grants));
}

export async function requirePrivileges(
	db: CaptureSession,
	tableNames: TableName[],
	installed: TableName[],
): Promise<void> {
	const lack = await lackOfPrivileges(db, tableNames, installed);
	if (lack) throw lack;
}

/**
 * Each node of a scale-out system caches its own range of a sequence, which breaks the order per key.
 * Undefined without CATALOG READ: the list of services may then be incomplete, and proves nothing.
 */
export async function provenSequenceCache(session: Session): Promise<number | undefined> {
	const { rows } = await session.query(
		`SELECT (SELECT COUNT(*) FROM "SYS"."M_SERVICES" WHERE "SERVICE_NAME" IN ('indexserver', 'computeserver')), COUNT(*)
		FROM "SYS"."EFFECTIVE_PRIVILEGES" WHERE "USER_NAME" = ? AND "PRIVILEGE" = 'CATALOG READ'`,
		[await currentUser(session)],
	);
	const [servers, grants] = rows[0].map(Number);
	if (servers > 1) return 1;
	return servers === 1 && grants > 0 ? SEQUENCE_CACHE : undefined;
}

export const safeSequenceCache = async (session: Session): Promise<number> =>
	(await provenSequenceCache(session)) ?? 1;

/** Format 1 does not say who chose the cache, but only an administrator chose another size. */
export const hasFixedCache = ({ definition }: Capture): boolean =>
	definition.fixedCache ?? ![1, SEQUENCE_CACHE].includes(definition.sequenceCache);
