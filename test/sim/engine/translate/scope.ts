import type { HanaType } from '../../contract';
import {
	type Catalog,
	type NamedObject,
	objectKey,
	type Origin,
	temporarySchema,
} from '../catalog/model';
import { Rights } from '../catalog/privileges';
import type { SystemView } from '../catalog/systemView';
import { findSystemView } from '../catalog/systemViews';
import { denied, fail } from '../errors';
import type { Name } from '../syntax/ast';

/** An expression in PostgreSQL's SQL, with its HANA type. */
export interface Typed {
	sql: string;
	type: HanaType;
	/** Known never to be NULL. */
	required?: boolean;
	/** Known to fit the length, precision and scale of its type. */
	fits?: boolean;
	origin?: Origin;
}

export interface Output extends Typed {
	name: string;
	hidden?: boolean;
}

/** A query whose columns are called x0, x1 and so on. */
export interface Relation {
	sql: string;
	columns: Output[];
}

export interface Source {
	name?: string;
	schema?: string;
	columns: Output[];
}

export interface Variables {
	scalar(name: string, field?: string): Typed | undefined;
	table(name: string): Relation | undefined;
}

/** Whose names and rights a statement is read with. */
export interface Environment {
	catalog: Catalog;
	user: string;
	schema: string;
	connectionId?: number;
	variables?: Variables;
}

/** What translating a statement found out, besides its SQL. */
export class Findings {
	readonly parameters: HanaType[] = [];
	readonly tables = new Set<number>();
	readonly systemViews = new Set<SystemView>();
	/** Catalog keys that were looked up, found or not. */
	readonly needs = new Set<string>();
	locksRows = false;
	lockWaitMs?: number;
	private aliases = 0;

	alias(): string {
		return `a${this.aliases++}`;
	}
}

/** Marks a parameter's place. NUL occurs nowhere else in translated SQL. */
export const placeholder = (index: number) => `\0${index}\0`;

export function fillPlaceholders(sql: string, value: (index: number) => string): string {
	return sql
		.split('\0')
		.map((part, at) => (at % 2 ? value(Number(part)) : part))
		.join('');
}

export class Scope {
	readonly sources: Source[] = [];
	readonly namedQueries = new Map<string, Relation>();
	readonly rights: Rights;

	constructor(
		readonly environment: Environment,
		readonly findings = new Findings(),
		private readonly parent?: Scope,
	) {
		this.rights = parent?.rights ?? new Rights(environment.catalog, environment.user);
	}

	nested(...sources: Source[]): Scope {
		const scope = new Scope(this.environment, this.findings, this);
		scope.sources.push(...sources);
		return scope;
	}

	namedQuery(name: string): Relation | undefined {
		return this.namedQueries.get(name) ?? this.parent?.namedQuery(name);
	}

	sourcesNamed(path: string[]): Source[] {
		const [name, schema] = path.toReversed();
		return this.sources.filter(
			(source) => (!name || source.name === name) && (!schema || source.schema === schema),
		);
	}

	column(path: string[]): Output | undefined {
		const name = path.at(-1);
		const found = this.sourcesNamed(path.slice(0, -1)).flatMap(({ columns }) =>
			columns.filter((column) => column.name === name),
		);
		if (found.some(({ sql }) => sql !== found[0].sql)) fail(268, name);
		return found[0] ?? this.parent?.column(path);
	}

	schemaOf({ schema, name }: Name): string {
		const { catalog, connectionId = 0 } = this.environment;
		if (name.startsWith('#')) return temporarySchema(connectionId);
		if (schema !== undefined && !catalog.schema(schema)) fail(362, schema);
		return schema ?? this.environment.schema;
	}

	/** The object of that very name: no synonym is followed. */
	own(kind: string, name: Name): NamedObject | undefined {
		return this.lookUp(kind, this.schemaOf(name), name.name);
	}

	private lookUp(kind: string, schema: string, name: string): NamedObject | undefined {
		this.findings.needs.add(objectKey(kind, schema, name));
		return this.environment.catalog.object(kind, schema, name);
	}

	resolve(name: Name): NamedObject | SystemView | undefined {
		const inSchema = (schema: string, plain: string) =>
			this.lookUp('object', schema, plain) ??
			(schema === 'SYS' || schema === 'PUBLIC' ? findSystemView(plain) : undefined);
		const found =
			inSchema(this.schemaOf(name), name.name) ??
			(name.schema === undefined ? inSchema('PUBLIC', name.name) : undefined);
		if (found?.kind !== 'synonym') return found;
		return found.database ? undefined : inSchema(found.target.schema, found.target.name);
	}

	missingTable(name: Name): never {
		const schema = name.schema ?? this.environment.schema;
		fail(259, ` Could not find table/view ${name.name} in schema ${schema}`);
	}

	require(privilege: string, object: NamedObject): void {
		if (!this.rights.onObject(privilege, object)) denied();
	}
}
