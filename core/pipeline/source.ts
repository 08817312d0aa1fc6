import type { TableName } from '../catalog/table';
import { Failure } from '../errors';
import type { ChangeEvent, RowOperation } from './event';
import type { Checkpoint } from './store';

export interface DescribedTable extends TableName {
	/** Its packed schema: see schema.ts. */
	description: string;
}

type Facts = 'timestamp' | 'transactionId' | 'user' | 'applicationUser';

/** A row as a source reads it. The engine makes the event, and names and numbers a copy's rows. */
export interface Change
	extends
		Pick<ChangeEvent, 'key' | 'before' | 'after'>,
		Partial<Pick<ChangeEvent, Facts | 'id' | 'invalidValues' | 'transactionPart'>> {
	table: DescribedTable;
	op: RowOperation;
	/** Orders the changes of one generation: see `counters` in position.ts. */
	place?: string;
	/** Makes it a document. */
	changes?: Change[];
}

/** What one read gives. `Place` is a cursor, or a part of a copy. */
export interface Batch<Place> {
	/** May be empty, when a filter took every row. */
	changes: Change[];
	/** Where they are more than a page: the indexes at which a further run begins. */
	cuts?: number[];
	/** Where reading goes on once these are delivered. Absent where a source cannot resume. */
	resumeAt?: Place;
	/** The same after one change that is not the last: before a cut, and for One Run per Change. */
	resumeAfter?(index: number): Place | undefined;
	/** Ends a part of a copy. */
	last?: boolean;
	/** Lets go of what the source holds besides `changes`, once they are delivered. */
	release?(): void;
}

/** What a source finds when it holds a checkpoint against the system. No text holds a row value. */
export interface Observed<Cursor> {
	tables: DescribedTable[];
	/** A digest that changes when the rows delivered so far are no longer the ones asked for. */
	selection: string;
	/** Set when a cursor is of no use for another selection, as a delta token is. */
	cursorFitsOneSelection?: boolean;
	/** What has changed in the table's columns or key. */
	schemaChange?: string;
	/** Why changes may be missing, although reading can go on from the cursor. */
	gap?: string;
	/** Why reading cannot go on from the cursor. */
	loss?: string;
	/** The loss came from reading too slowly, so it is likely to come again. */
	overrun?: boolean;
	/** Where to carry on after those. Without it, a loss carries on at the head. */
	resumeAt?: Cursor;
	/** The copy under way cannot be resumed. */
	interrupted?: boolean;
	/** A new generation may leave some tables as they are, so their events must stay chained. */
	keepsChain?: boolean;
}

export interface CopyPlan<Part> {
	/** The number of rows, where the source can count them. */
	total?: number;
	parts: Part[];
}

/** A table, a group of tables or an entity set. Cursors and parts are JSON, and opaque to the engine. */
export interface Source<Cursor, Part extends object> {
	/** For messages. */
	readonly name: string;
	/** Comes before every other step, and decides it. */
	observe(checkpoint: Checkpoint<Cursor, Part> | undefined): Promise<Observed<Cursor>>;
	/** The cursor from which only changes to come are read. A run has asked for a copy of `requested`. */
	head(last: Checkpoint<Cursor, Part> | undefined, requested?: string): Promise<Cursor>;
	planCopy(): Promise<CopyPlan<Part>>;
	/** It may end before its last batch, when there is something new to observe. */
	copy(part: Part, signal: AbortSignal): AsyncIterable<Batch<Part>>;
	/** The changes that are there now. It ends without waiting for more. */
	changes?(from: Cursor, signal: AbortSignal): AsyncIterable<Batch<Cursor>>;
	/** All changes so far, whatever else is new: a restart at the head would pass over them. */
	drain?(from: Cursor): AsyncIterable<Batch<Cursor>>;
	/** Until another look is due. */
	wait(signal: AbortSignal): Promise<void>;
	/** The wait after the nth failure in a row, where the engine's own does not suit. */
	waitAfter?(error: unknown, failures: number, signal: AbortSignal): Promise<void>;
}

/** Ends a source's changes before it has caught up, because there is something new to observe. */
export class LookAgain extends Error {}

/** Another try would only do harm. The table rests until its checkpoint is reset or the trigger restarts. */
export class Halt extends Failure {}
