import type { Session } from '../driver/session';
import { literal, qualify, quote } from '../sql/identifier';

/** Privileges on a table or, without `name`, on a schema. */
export interface Need {
	schema: string;
	name?: string;
	privileges: string[];
}

export async function currentUser(session: Session): Promise<string> {
	const { rows } = await session.query('SELECT CURRENT_USER FROM "SYS"."DUMMY"');
	return rows[0][0] as string;
}

export function grantSql({ schema, name, privileges }: Need, user: string): string {
	const object = name === undefined ? `SCHEMA ${quote(schema)}` : qualify({ schema, name });
	return `GRANT ${privileges.join(', ')} ON ${object} TO ${quote(user)}`;
}

/** A sentence, since n8n shows only the message when an activation fails. */
export const askFor = (grants: string[]): string => `Ask a DBA to run: ${grants.join('; ')};`;

/** Owners need no grant, and EFFECTIVE_PRIVILEGES may not list them. */
function heldSql(wanted: Need[]): string {
	const names = wanted.map(({ name }) => literal(name ?? '')).join(', ');
	return `SELECT "OBJECT_NAME", "PRIVILEGE" FROM "SYS"."EFFECTIVE_PRIVILEGES"
		WHERE "USER_NAME" = ? AND "SCHEMA_NAME" = ? AND "IS_VALID" = 'TRUE' AND COALESCE("OBJECT_NAME", '') IN ('', ${names})
	UNION ALL SELECT NULL, 'ALL PRIVILEGES' FROM "SYS"."SCHEMAS" WHERE "SCHEMA_OWNER" = ? AND "SCHEMA_NAME" = ?
	UNION ALL SELECT "OBJECT_NAME", 'ALL PRIVILEGES' FROM "SYS"."OWNERSHIP"
		WHERE "OWNER_NAME" = ? AND "SCHEMA_NAME" = ? AND "OBJECT_NAME" IN (${names})`;
}

export async function missingGrants(session: Session, wanted: Need[]): Promise<string[]> {
	const user = await currentUser(session);
	const grants: string[] = [];
	for (const schema of new Set(wanted.map((need) => need.schema))) {
		const { rows } = await session.query(heldSql(wanted), [
			user,
			schema,
			user,
			schema,
			user,
			schema,
		]);
		for (const need of wanted.filter((one) => one.schema === schema)) {
			const held = rows.filter(([name]) => !name || name === need.name).map((row) => row[1]);
			const privileges = need.privileges.filter((one) => !held.includes(one));
			if (privileges.length === 0 || held.includes('ALL PRIVILEGES')) continue;
			grants.push(grantSql({ ...need, privileges }, user));
		}
	}
	return grants;
}
