import {
	type Catalog,
	type Entry,
	keyOf,
	type NamedObject,
	type SchemaObject,
	type Table,
} from '../catalog/model';
import { denied, fail } from '../errors';
import type { Name } from '../syntax/ast';
import { type Environment, Scope } from '../translate/scope';

/** Weakest first. */
export const LOCK_MODES = ['ACCESS SHARE', 'EXCLUSIVE', 'ACCESS EXCLUSIVE'] as const;
export type LockMode = (typeof LOCK_MODES)[number];

const DUPLICATE = {
	table: 288,
	view: 322,
	index: 289,
	sequence: 324,
	synonym: 330,
	procedure: 329,
	function: 329,
	trigger: 446,
	job: 4737,
};
const MISSING = {
	table: 259,
	view: 321,
	index: 261,
	sequence: 313,
	synonym: 315,
	procedure: 328,
	function: 328,
	trigger: 445,
	job: 4736,
};

type Kind = NamedObject['kind'];

export const now = () => new Date().toISOString();

/** One DDL statement, planned: the catalog after it, and what PostgreSQL must lock and run. */
export class Change {
	readonly catalog: Catalog;
	readonly scope: Scope;
	readonly sql: string[] = [];
	readonly locks = new Map<number, LockMode>();
	/** What each changed key held before. */
	readonly replaced = new Map<string, Entry | undefined>();

	constructor(
		environment: Environment,
		readonly nextId: () => number,
	) {
		this.catalog = environment.catalog.copy();
		this.scope = new Scope({ ...environment, catalog: this.catalog });
	}

	get user(): string {
		return this.scope.environment.user;
	}

	set(key: string, entry: Entry | undefined): void {
		if (!this.replaced.has(key)) this.replaced.set(key, this.catalog.entries.get(key));
		this.catalog.set(key, entry);
	}

	put(entry: Entry): void {
		this.set(keyOf(entry), entry);
	}

	remove(entry: Entry): void {
		this.set(keyOf(entry), undefined);
	}

	lock({ id }: { id: number }, mode: LockMode): void {
		const held = this.locks.get(id) ?? mode;
		this.locks.set(id, LOCK_MODES.indexOf(held) > LOCK_MODES.indexOf(mode) ? held : mode);
	}

	existing<K extends Kind>(kind: K, name: Name): NamedObject & { kind: K } {
		const object = this.scope.own(kind, name);
		return object?.kind === kind
			? (object as NamedObject & { kind: K })
			: fail(MISSING[kind], name.name);
	}

	/** A table that the user may change in the given way, locked against readers too. */
	lockedTable(name: Name, privilege: string): Table {
		const table = this.existing('table', name);
		this.scope.require(privilege, table);
		this.lock(table, 'ACCESS EXCLUSIVE');
		return table;
	}

	requireFree(kind: Kind, name: Name): void {
		if (this.scope.own(kind, name)) fail(DUPLICATE[kind], name.name);
	}

	/** The common part of a new object, once the user is known to be allowed that name. */
	newObject(kind: Kind, name: Name): SchemaObject {
		const schema = this.scope.schemaOf(name);
		const isOpen = name.name.startsWith('#') || schema === 'PUBLIC';
		if (schema === 'SYS' || !(isOpen || this.scope.rights.onSchema('CREATE ANY', schema))) denied();
		this.requireFree(kind, name);
		return { id: this.nextId(), schema, name: name.name, owner: this.user, created: now() };
	}
}
