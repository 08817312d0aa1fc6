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

/** What one set of triggers writes. Shapes are numbered from 1, and each log row has its number. */
export interface Shape {
	columns: ShapeColumn[];
	primaryKey: string[];
	/** Set when only the choice of logged columns sets it apart from the shape before. */
	sameTable?: true;
}

/** Something that subscribers must hear of, with the capture's two counts after it. */
export interface Incident {
	shape: number;
	gaps: number;
	/** Whether changes may be missing or wrong in the log. */
	gap: boolean;
	text: string;
}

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
	incidents: Incident[];
}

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

/** What the repair under way is about. */
export const pendingIncident = ({ state, definition }: Capture): string | undefined =>
	state === 'installing' ? definition.incidents.at(-1)?.text : undefined;

/** The last shape up to this one that came from a change of the table, and not of what is logged. */
export function schemaVersion(capture: Capture, number = capture.shape): number {
	return shapeOf(capture, number).sameTable ? schemaVersion(capture, number - 1) : number;
}
