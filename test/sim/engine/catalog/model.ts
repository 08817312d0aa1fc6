import type { Partitioning } from '../syntax/partitions';
import type {
	ColumnDefinition,
	Field,
	FunctionDefinition,
	Mask,
	ProcedureDefinition,
	ReferentialRules,
	SequenceOptions,
	TriggerDefinition,
	ViewDefinition,
} from '../syntax/statements';

/** PostgreSQL knows objects and columns by their ids alone, so names may be long and may change. */
export interface SchemaObject {
	id: number;
	schema: string;
	name: string;
	owner: string;
	created: string;
	comment?: string;
}

export interface TableColumn extends ColumnDefinition {
	id: number;
	nullable: boolean;
	mask?: Mask;
}

/** The table's column that a result column passes on unchanged. */
export interface Origin {
	schema: string;
	table: string;
	column?: string;
}

export interface Constraint {
	id: number;
	name: string;
	kind: 'primary' | 'unique' | 'check' | 'foreign';
	columns: number[];
	condition?: string;
	references?: { table: number; columns: number[]; rules: ReferentialRules };
}

export interface Table extends SchemaObject {
	kind: 'table';
	store: 'ROW' | 'COLUMN';
	isType?: boolean;
	partitioned?: Partitioning;
	/** When it was last truncated. */
	truncated?: string;
	columns: TableColumn[];
	constraints: Constraint[];
}

export interface View extends SchemaObject {
	kind: 'view';
	definition: ViewDefinition;
	defaultSchema: string;
	columns: (Field & { comment?: string; origin?: Origin })[];
	text: string;
	valid: boolean;
	needs: string[];
}

export interface Index extends SchemaObject {
	kind: 'index';
	table: number;
	unique: boolean;
	columns: { id: number; descending: boolean }[];
}

export interface Sequence extends SchemaObject {
	kind: 'sequence';
	options: SequenceOptions;
}

export interface Synonym extends SchemaObject {
	kind: 'synonym';
	/** Only the catalog shows it: there is one database, so a statement cannot go through to another. */
	database?: string;
	target: { schema: string; name: string };
}

export interface Procedure extends SchemaObject {
	kind: 'procedure';
	definition: ProcedureDefinition;
	defaultSchema: string;
	text: string;
}

export interface UserFunction extends SchemaObject {
	kind: 'function';
	definition: FunctionDefinition;
	defaultSchema: string;
	text: string;
	valid: boolean;
	needs: string[];
}

export interface Trigger extends SchemaObject {
	kind: 'trigger';
	table: number;
	definition: TriggerDefinition;
	defaultSchema: string;
	text: string;
	enabled: boolean;
	valid: boolean;
	/** Keys of the entries that it was compiled against; likewise for a view or function. */
	needs: string[];
}

export interface Job extends SchemaObject {
	kind: 'job';
	cron: string;
	enabled: boolean;
	procedure: { schema: string; name: string };
}

export interface Schema {
	kind: 'schema';
	name: string;
	owner: string;
	created: string;
}

export interface Principal {
	kind: 'user' | 'role';
	id: number;
	name: string;
	created: string;
	administrator?: boolean;
	password?: string | null;
	mustChange?: boolean;
	deactivated?: boolean;
	failures?: number;
}

export interface Grant {
	kind: 'grant';
	grantee: string;
	grantor: string;
	privilege: string;
	/** `system`, `role`, a schema's key, or an object's id. */
	on: string | number;
	grantable: boolean;
}

export type NamedObject =
	Table | View | Index | Sequence | Synonym | Procedure | UserFunction | Trigger | Job;
export type Entry = NamedObject | Schema | Principal | Grant;
type EntryOf<K> = Entry & { kind: K };

export const schemaKey = (name: string) => JSON.stringify(['schema', name]);
const principalKey = (name: string) => JSON.stringify(['principal', name]);
export const grantKey = ({ grantee, privilege, on }: Pick<Grant, 'grantee' | 'privilege' | 'on'>) =>
	JSON.stringify(['grant', grantee, privilege, on]);

/** Indexes, triggers and jobs have name spaces of their own. */
export function objectKey(kind: string, schema: string, name: string): string {
	return JSON.stringify([/^(index|trigger|job)$/.test(kind) ? kind : 'object', schema, name]);
}

export function keyOf(entry: Entry): string {
	if (entry.kind === 'grant') return grantKey(entry);
	if (entry.kind === 'schema') return schemaKey(entry.name);
	return 'schema' in entry
		? objectKey(entry.kind, entry.schema, entry.name)
		: principalKey(entry.name);
}

export const tableSql = (table: { id: number }) => `t${table.id}`;
export const functionSql = (routine: { id: number }) => `f${routine.id}`;
export const columnSql = (column: { id: number }) => `c${column.id}`;
export const primaryKey = (table: Table) =>
	table.constraints.find(({ kind }) => kind === 'primary');

/** Local temporary tables live in a schema that only their session can name. */
export const temporarySchema = (connectionId: number) => `#${connectionId}`;

/** One state of the catalog. Once published it never changes, so it can key a cache. */
export class Catalog {
	private byKind?: Map<string, Entry[]>;
	private byId?: Map<number, NamedObject>;

	constructor(readonly entries = new Map<string, Entry>()) {}

	all<K extends Entry['kind']>(kind: K): EntryOf<K>[] {
		if (!this.byKind) {
			this.byKind = new Map();
			for (const entry of this.entries.values()) {
				if (!this.byKind.get(entry.kind)?.push(entry)) this.byKind.set(entry.kind, [entry]);
			}
		}
		return (this.byKind.get(kind) ?? []) as EntryOf<K>[];
	}

	objects(): NamedObject[] {
		return [...this.entries.values()].filter((entry) => 'schema' in entry);
	}

	withId(id: number): NamedObject | undefined {
		this.byId ??= new Map(this.objects().map((object) => [object.id, object]));
		return this.byId.get(id);
	}

	object(kind: string, schema: string, name: string): NamedObject | undefined {
		return this.entries.get(objectKey(kind, schema, name)) as NamedObject | undefined;
	}

	schema(name: string): Schema | undefined {
		return this.entries.get(schemaKey(name)) as Schema | undefined;
	}

	principal(name: string): Principal | undefined {
		return this.entries.get(principalKey(name)) as Principal | undefined;
	}

	/** Only for a copy that is not published yet. */
	set(key: string, entry: Entry | undefined): void {
		if (entry) this.entries.set(key, entry);
		else this.entries.delete(key);
		this.byKind = this.byId = undefined;
	}

	copy(): Catalog {
		return new Catalog(new Map(this.entries));
	}
}
