import type { TableName } from '../../../catalog/table';
import type { Session, SqlType } from '../../../driver/session';

/** A connection, and the schema that holds the control tables, logs, sequences and triggers. */
export interface CaptureSession {
	session: Session;
	schema: string;
}

export interface ShapeColumn {
	name: string;
	/** The type in the source table. */
	type: SqlType;
	/** The log keeps the old value in O<slot> and the new one in N<slot>. */
	slot: number;
}

/** The table's columns at one time, and which of them are logged. Shapes are numbered from 1. */
export interface Shape {
	columns: ShapeColumn[];
	primaryKey: string[];
	/** Set when only the choice of logged columns sets it apart from the shape before. */
	sameTable?: true;
	/** The columns that no subscriber needs in the log. */
	unlogged?: string[];
	/** The earlier shape whose triggers go on serving this one. Log rows carry that number. */
	writtenAs?: number;
}

/** Something that subscribers must hear of, with the capture's two counts after it. */
export interface Incident {
	shape: number;
	gaps: number;
	/** Whether changes may be missing or wrong in the log. */
	gap: boolean;
	text: string;
}

/** A table's row count at the end of a batch, from which the log tells what it must be later. */
export interface RowCount {
	batch: number;
	rows: number;
	/** When it was taken, in hours since 1970. */
	hour: number;
}

/** What the catalog showed at the last look, of the things that change without firing a trigger. */
export interface Marks {
	/** Names with their ids. A dropped column stays, so that its return is noticed. */
	columnIds: Array<[string, string]>;
	triggerIds: Array<[string, string]>;
	/** Empty for never. */
	truncatedAt: string;
	logTruncatedAt: string;
	ranges: string[];
	/** `|id:type|id:type|` for the logged columns: a form that the scheduler job can search. */
	logTypes: string;
	rowCount?: RowCount;
}

/** A checkpoint key, and the columns that it needs logged besides the primary key. Null is all. */
export type Demand = [key: string, columns: string[] | null];

/** The baseline that the catalog is compared with. It is stored as JSON. */
export interface Definition {
	tableOid: string;
	shapes: Shape[];
	/** Columns that no trigger can read, each with its type. */
	leftOut: string[];
	/** Columns that an administrator keeps out of the log. */
	excluded: string[];
	/** 1 is no cache. */
	sequenceCache: number;
	/** Set when an administrator has chosen the cache. */
	fixedCache?: true;
	incidents: Incident[];
	/** Format 1 has none. */
	marks?: Marks;
	/** A subscriber without one needs every column. */
	demands?: Demand[];
	/** The columns to log besides the primary key, in upper case. Undefined is all. */
	logged?: string[];
}

/** `halted`: the scheduler job has dropped the triggers, or is about to. */
export type CaptureState = 'installing' | 'active' | 'suspended' | 'halted' | 'removing';

/** The stored state of one source table's capture. */
export interface Capture {
	id: string;
	tableName: TableName;
	/** New with each installation: batch numbers of different epochs have nothing in common. */
	epoch: string;
	state: CaptureState;
	/** Rises with every write of this state. */
	revision: number;
	shape: number;
	gaps: number;
	definition: Definition;
}

export const shapeOf = (capture: Capture, number = capture.shape): Shape =>
	capture.definition.shapes[number - 1];

/** The number in the names of the triggers, and in the rows that they write. */
export const triggerShape = (capture: Capture, number = capture.shape): number =>
	shapeOf(capture, number).writtenAs ?? number;

export const loggedColumns = ({ columns, unlogged = [] }: Shape): ShapeColumn[] =>
	columns.filter(({ name }) => !unlogged.includes(name));

/** What the repair under way is about. A change of what is logged has no incident. */
export function openIncident({ state, shape, definition }: Capture): Incident | undefined {
	const last = definition.incidents.at(-1);
	return state === 'installing' && last?.shape === shape ? last : undefined;
}

export const pendingIncident = (capture: Capture): string | undefined =>
	openIncident(capture)?.text;

/** The last shape up to this one that came from a change of the table, and not of what is logged. */
export function schemaVersion(capture: Capture, number = capture.shape): number {
	return shapeOf(capture, number).sameTable ? schemaVersion(capture, number - 1) : number;
}
