import type { HanaType } from '../../contract';
import type { Argument, Dml, Expr, Name, Query } from './ast';
import type { Partitioning, Range } from './partitions';

export interface ColumnDefinition {
	name: string;
	/** The type NULL where none is given. */
	type: HanaType;
	nullable?: boolean;
	default?: { expr: Expr; text: string };
	identity?: { always: boolean; options: SequenceOptions };
	generated?: { expr: Expr; text: string; calculated: boolean };
	hidden?: boolean;
	comment?: string;
}

export interface Mask {
	expr: Expr;
	text: string;
}

/** A column without a mask loses the one that it has. */
export type MaskChange = { column: string; mask?: Mask };

export type ReferentialRules = { DELETE?: string; UPDATE?: string };

export type ConstraintDefinition = { name?: string } & (
	| { kind: 'primary' | 'unique'; columns: string[] }
	| { kind: 'check'; condition: Expr; text: string }
	| {
			kind: 'foreign';
			columns: string[];
			parent: Name;
			parentColumns?: string[];
			rules: ReferentialRules;
	  }
);

export interface TableElements {
	columns: ColumnDefinition[];
	constraints: ConstraintDefinition[];
}

export interface SequenceOptions {
	start?: string;
	increment?: string;
	min?: string;
	max?: string;
	cache?: string;
	cycle?: boolean;
}

export interface Field {
	name: string;
	type: HanaType;
}

export interface RoutineParameter {
	name: string;
	direction: 'in' | 'out' | 'inout';
	/** A scalar type, the columns of a table, or the name of a table type. */
	type?: HanaType;
	columns?: Field[];
	tableType?: Name;
	/** The default; in a DO block, the argument. */
	value?: Expr;
}

export interface CreateTable extends TableElements {
	kind: 'createTable';
	name: Name;
	store: 'ROW' | 'COLUMN';
	isType?: boolean;
	partitioned?: Partitioning;
	like?: Name;
	/** Other names for the columns of the query. */
	columnNames?: string[];
	query?: Query;
	withData?: boolean;
	masks?: MaskChange[];
	comment?: string;
}

export type TableChange =
	| ({ kind: 'add' | 'alter' } & TableElements)
	| { kind: 'store'; store: 'ROW' | 'COLUMN' }
	| { kind: 'masks'; masks: MaskChange[] }
	| { kind: 'partition'; adds: boolean; range: Range }
	| { kind: 'dropColumns'; columns: string[] }
	/** The primary key when it has no name. */
	| { kind: 'dropConstraint'; name?: string }
	| { kind: 'triggers'; enabled: boolean; trigger?: Name };

export interface TriggerDefinition {
	table: Name;
	timing: 'BEFORE' | 'AFTER';
	events: string[];
	updateOf?: { except: boolean; columns: string[] };
	level: 'ROW' | 'STATEMENT';
	aliases: { name: string; image: 'OLD' | 'NEW'; isTable: boolean }[];
	body: Block;
}

export interface ProcedureDefinition {
	parameters: RoutineParameter[];
	invoker: boolean;
	readOnly: boolean;
	defaultSchema?: string;
	body: Block;
}

export interface FunctionDefinition {
	parameters: RoutineParameter[];
	/** A scalar, or a table. */
	result: RoutineParameter;
	body: Block;
}

export interface ViewDefinition {
	columnNames?: string[];
	parameters: RoutineParameter[];
	query: Query;
}

export interface UserSettings {
	password?: string | null;
	mustChange?: boolean;
	deactivated?: boolean;
	failures?: number;
}

export type ObjectKind =
	| 'table'
	| 'view'
	| 'index'
	| 'sequence'
	| 'synonym'
	| 'procedure'
	| 'function'
	| 'trigger'
	| 'job';

type Replaceable = { name: Name; replace: boolean; text: string };

export type Ddl =
	| CreateTable
	| { kind: 'alterTable'; name: Name; change: TableChange }
	| { kind: 'renameTable'; name: Name; to: Name }
	| { kind: 'renameColumn'; name: Name; column: string; to: string }
	| { kind: 'truncate'; name: Name }
	| { kind: 'comment'; name: Name; column?: string; text?: string }
	| {
			kind: 'createIndex';
			name: Name;
			table: Name;
			unique: boolean;
			columns: { name: string; descending: boolean }[];
	  }
	| { kind: 'createSequence' | 'alterSequence'; name: Name; options: SequenceOptions }
	| ({ kind: 'createSynonym'; target: Name; database?: string } & Replaceable)
	| ({ kind: 'createView'; definition: ViewDefinition } & Replaceable)
	| ({ kind: 'createTrigger'; definition: TriggerDefinition } & Replaceable)
	| ({ kind: 'createProcedure'; definition: ProcedureDefinition } & Replaceable)
	| ({ kind: 'createFunction'; definition: FunctionDefinition } & Replaceable)
	| { kind: 'createJob'; name: Name; cron: string; enabled: boolean; procedure: Name }
	| { kind: 'alterJob'; name: Name; enabled: boolean }
	| { kind: 'drop'; what: ObjectKind; name: Name; option?: 'CASCADE' | 'RESTRICT' }
	| { kind: 'createSchema'; name: string; owner?: string }
	| { kind: 'createRole'; name: string }
	| { kind: 'createUser' | 'alterUser'; name: string; settings: UserSettings }
	| { kind: 'dropSchema' | 'dropUser' | 'dropRole'; name: string; cascade: boolean }
	| {
			kind: 'grant' | 'revoke';
			privileges: string[];
			schema?: string;
			object?: Name;
			grantees: string[];
			grantable: boolean;
	  };

export interface TransactionSettings {
	readOnly: boolean;
	snapshot: boolean;
	lockWaitMs: number;
	ddlCommits: boolean;
}

export type Command =
	| { kind: 'commit' | 'rollback' }
	| { kind: 'savepoint' | 'rollbackTo' | 'release'; name: string }
	| { kind: 'setSchema'; name: string }
	| { kind: 'setVariable'; name: string; value: string | null }
	| { kind: 'setTransaction'; settings: Partial<TransactionSettings> }
	| { kind: 'lockTable'; name: Name; exclusive: boolean; nowait: boolean; waitSeconds?: number }
	/** MERGE DELTA, LOAD and UNLOAD, which change no row. */
	| { kind: 'storage'; name: Name }
	| { kind: 'endSession'; id: number; disconnect: boolean };

export interface CallStatement {
	kind: 'call';
	name: Name;
	/** The part after the colon, for a library's member. */
	member?: string;
	args: Argument[];
}

export interface DoStatement {
	kind: 'do';
	parameters: RoutineParameter[];
	body: Block;
}

export type Statement =
	| Query
	| { kind: 'dml'; dml: Dml }
	| { kind: 'ddl'; ddl: Ddl }
	| { kind: 'command'; command: Command }
	| CallStatement
	| DoStatement;

export interface Handler {
	/** Any error when absent. */
	codes?: number[];
	resumes: boolean;
	action: Step;
}

export interface Block {
	kind: 'block';
	variables: RoutineParameter[];
	cursors: { name: string; query: Query }[];
	handlers: Handler[];
	steps: Step[];
}

export type Step =
	| Block
	| Exclude<Statement, DoStatement>
	| { kind: 'assign'; name: string; field?: string; value: Expr }
	| { kind: 'if'; branches: { condition: Expr; steps: Step[] }[]; otherwise: Step[] }
	| { kind: 'while'; condition?: Expr; steps: Step[] }
	| { kind: 'for'; name: string; from: Expr; to: Expr; reverse: boolean; steps: Step[] }
	| { kind: 'forCursor'; name: string; cursor: string; steps: Step[] }
	| { kind: 'break' | 'continue' | 'resignal' }
	| { kind: 'return'; value?: Expr }
	| { kind: 'open' | 'close'; cursor: string }
	| { kind: 'fetch'; cursor: string; into: string[] }
	| { kind: 'signal'; code: number; message?: Expr }
	| { kind: 'exec'; sql: Expr; into?: string[] };
