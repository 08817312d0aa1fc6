import { findTable } from '../../catalog/lookup';
import { maskedColumns } from '../../catalog/masks';
import { currentUser, grantSql, missingGrants, type Need } from '../../catalog/privileges';
import type { Session } from '../../driver/session';
import type { CaptureSession } from '../../sources/log/capture/model';
import { CREATE_IN_SCHEMA } from '../../sources/log/capture/privileges';
import { assumedName } from '../../sources/table/readable';
import type { JsonRow } from '../../values/json';
import { type Check, type Checks, Skipped } from '../check';
import { cells } from './lab';

/** Stands for the name in a GRANT. Schemas get one too, since most are named after a user. */
const USER = '<user>';
const EDITIONS: Record<string, string> = { 2: 'SAP HANA 2.0', 4: 'SAP HANA Cloud' };

const lacking = (privileges: string[], grant: string): Skipped =>
	new Skipped(`The user lacks ${privileges.join(', ')}`, grant);

async function notHeld(session: Session, need: Need): Promise<string[]> {
	const missing: string[] = [];
	for (const privilege of need.privileges) {
		const grants = await missingGrants(session, [{ ...need, privileges: [privilege] }]);
		if (grants.length > 0) missing.push(privilege);
	}
	return missing;
}

export async function requireCatalogRead(session: Session): Promise<void> {
	const { rows } = await session.query(
		`SELECT 1 FROM SYS.EFFECTIVE_PRIVILEGES WHERE USER_NAME = ? AND PRIVILEGE = 'CATALOG READ'`,
		[await currentUser(session)],
	);
	if (rows.length === 0) throw lacking(['CATALOG READ'], `GRANT CATALOG READ TO "${USER}"`);
}

export async function requireOnSchema(
	{ session, schema }: CaptureSession,
	wanted: string[],
): Promise<void> {
	const privileges = await notHeld(session, { schema, privileges: wanted });
	if (privileges.length === 0) return;
	throw lacking(privileges, grantSql({ schema: '<capture schema>', privileges }, USER));
}

/** These only read the catalog. */
export const systemChecks: Checks<CaptureSession> = {
	version: {
		feature: 'All nodes',
		assumption: 'The system is SAP HANA 2.0 or SAP HANA Cloud',
		otherwise: 'Statements of the nodes may be refused',
		expected: { edition: Object.values(EDITIONS).join(' or ') },
		accepts: (seen) => (seen as JsonRow).edition !== 'unknown',
		async observe(db) {
			const [version] = await cells(db, 'SELECT VERSION FROM SYS.M_DATABASE');
			return { version, edition: EDITIONS[String(version).split('.')[0]] ?? 'unknown' };
		},
	},
	captureSchemaPrivileges: {
		feature: 'Change capture',
		assumption: 'The user may create and use objects in the capture schema',
		otherwise: "A DBA has to install captures, with Generate Script's statements",
		expected: CREATE_IN_SCHEMA,
		observe: async (db) => await requireOnSchema(db, CREATE_IN_SCHEMA).then(() => CREATE_IN_SCHEMA),
	},
};

/** From the catalog alone: the table is neither read nor locked. */
export const tablePrivileges = (schema: string, typed: string): Check<CaptureSession> => ({
	feature: 'Change capture',
	assumption: `The user may read ${assumedName(typed)} unmasked, and put triggers on it`,
	otherwise: 'A view has no changes of its own. Follow its tables, or detect changes by a column',
	expected: { kind: 'table' },
	async observe({ session }) {
		const table = await findTable(session, schema, typed);
		const grant = (privileges: string[]): string =>
			grantSql({ schema: '<schema>', name: table?.name ?? assumedName(typed), privileges }, USER);
		if (!table) {
			const reason = 'The table does not exist, or the user has no privilege on it';
			throw new Skipped(reason, grant(['SELECT', 'TRIGGER']));
		}
		const privileges = table.kind === 'view' ? ['SELECT'] : ['SELECT', 'TRIGGER'];
		const missing = await notHeld(session, { ...table, privileges });
		if ((await maskedColumns(session, table)).length > 0) missing.push('UNMASKED');
		if (missing.length > 0) throw lacking(missing, grant(missing));
		return { kind: table.kind };
	},
});
