import { type Catalog, type Grant, grantKey, type SchemaObject, schemaKey } from './model';

export const OBJECT_PRIVILEGES = [
	...['ALTER', 'DELETE', 'DROP', 'INDEX', 'INSERT', 'REFERENCES', 'SELECT', 'TRIGGER', 'UPDATE'],
	...['EXECUTE', 'UNMASKED'],
];
export const SCHEMA_PRIVILEGES = [
	...OBJECT_PRIVILEGES,
	...['CREATE ANY', 'CREATE TEMPORARY TABLE', 'DEBUG', 'SELECT METADATA'],
];
export const SYSTEM_PRIVILEGES = [
	...['CATALOG READ', 'CREATE SCHEMA', 'DATA ADMIN'],
	...['ROLE ADMIN', 'SESSION ADMIN', 'USER ADMIN'],
];

/** What one user may do, in one state of the catalog. */
export class Rights {
	/** The user, PUBLIC, and every role that they hold. */
	readonly grantees: string[];
	private readonly administrator: boolean;

	constructor(
		readonly catalog: Catalog,
		readonly user: string,
	) {
		const names = new Set([user, 'PUBLIC']);
		for (const grantee of names) {
			for (const { name } of catalog.all('role')) {
				if (catalog.entries.has(grantKey({ grantee, privilege: name, on: 'role' })))
					names.add(name);
			}
		}
		this.grantees = [...names];
		this.administrator = Boolean(catalog.principal(user)?.administrator);
	}

	private granted(privilege: string, on: Grant['on'], toPassOn: boolean): boolean {
		return (
			this.administrator ||
			this.grantees.some((grantee) => {
				const grant = this.catalog.entries.get(grantKey({ grantee, privilege, on })) as Grant;
				return grant && (grant.grantable || !toPassOn);
			})
		);
	}

	onSystem(privilege: string, toPassOn = false): boolean {
		return this.granted(privilege, 'system', toPassOn);
	}

	onSchema(privilege: string, schema: string, toPassOn = false): boolean {
		const owns = this.catalog.schema(schema)?.owner === this.user;
		return owns || this.granted(privilege, schemaKey(schema), toPassOn);
	}

	onObject(privilege: string, object: SchemaObject, toPassOn = false): boolean {
		return (
			object.owner === this.user ||
			this.onSchema(privilege, object.schema, toPassOn) ||
			this.granted(privilege, object.id, toPassOn)
		);
	}

	get seesAll(): boolean {
		return this.onSystem('CATALOG READ') || this.onSystem('DATA ADMIN');
	}

	/** The ids and schemas on which the user holds anything, which is what the catalog shows them. */
	reach(): { schemas: string[]; objects: number[] } {
		const grants = this.catalog
			.all('grant')
			.filter(({ grantee }) => this.grantees.includes(grantee));
		const targets = new Set(grants.map(({ on }) => on));
		const schemas = this.catalog
			.all('schema')
			.filter(({ name, owner }) => owner === this.user || targets.has(schemaKey(name)));
		return {
			schemas: [...schemas.map(({ name }) => name), 'SYS', 'PUBLIC'],
			objects: [...targets].filter((on) => typeof on === 'number'),
		};
	}
}
