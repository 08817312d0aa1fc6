import type { ChangeEvent } from '../pipeline/event';
import type { TableSchema } from '../pipeline/schema';

/** Events of one subscription and table that share a schema: every one, in the order of their positions. */
export interface TableChanges {
	/** The subscription's name. */
	source: string;
	schema: TableSchema;
	events: ChangeEvent[];
}

/** One output item of Apply Changes. Each sink adds its own counts. */
export interface Report {
	schema: string;
	table: string;
	events: number;
	/** Those that had been applied or overtaken before. */
	skipped: number;
	/** Of the last event received. The trigger holds it against the last that it sent. */
	position: string;
	warnings: string[];
}

/** Where change events end up. It owns deduplication, hole detection and the commit. */
export interface Sink {
	/** Stores the whole page or throws. Whatever the page needs in the target is created first. */
	write(page: TableChanges[]): Promise<Report[]>;
}
