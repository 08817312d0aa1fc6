import type { JsonRow } from '../values/json';

export const ROW_OPERATIONS = ['insert', 'update', 'delete', 'upsert', 'snapshot'] as const;
export const COPY_MARKERS = ['copyStart', 'copyEnd'] as const;
export type RowOperation = (typeof ROW_OPERATIONS)[number];
export type Operation = RowOperation | (typeof COPY_MARKERS)[number] | 'check';
export type TransactionPart = 'first' | 'middle' | 'last';

/** One item of either trigger. docs/change-events.md describes each field. */
export type ChangeEvent = {
	/** The same when a change is delivered again. */
	id: string;
	op: Operation;
	schema: string;
	table: string;
	/** Null for copyStart, copyEnd and check. */
	key: JsonRow | null;
	before: JsonRow | null;
	after: JsonRow | null;
	/** The columns that an update changed; null for other operations and where it is unknown. */
	changed: string[] | null;
	timestamp: string;
	transactionId: string | null;
	user: string | null;
	applicationUser: string | null;
	/** Names the subscription. */
	source: string;
	/** Orders the events of one source and table: see position.ts. */
	position: string;
	/**
	 * The position of the event delivered before this one, by which a consumer sees a hole. Each
	 * partition of a copy is a chain of its own from copyStart. Null where a generation begins.
	 */
	previous: string | null;
	/** On copyEnd: the last position of each partition that had rows. */
	partitionEnds?: string[];
	/** The table's columns, key and selection, packed: see schema.ts. */
	description: string;
	/** How many values of the row SAP Values could not convert, and gave as null. */
	invalidValues?: number;
	/** Set when whole transactions are delivered, and this one was too large for one run. */
	transactionPart?: TransactionPart;
	/** On a document: the events of its rows that caused it. */
	changes?: ChangeEvent[];
	/** Set when an earlier run may still be under way. */
	unordered?: true;
};
