import type { Operation } from '../../pipeline/event';
import type { DeliveryOptions } from '../../pipeline/feed';
import type { ReadOptions } from '../../values/options';

export type RunMode = 'changesOnly' | 'fullThenChanges' | 'fullEveryRun';

/** What a subscriber does about a schema change or a gap. */
export type Policy = 'reload' | 'carryOn' | 'stop';

/** One table of the node, with names as the user typed them. */
export interface TableSettings {
	name: string;
	keyColumns: string[];
	/** Empty for all. */
	columns: string[];
	/** An update is delivered only if it changed one of these. Empty for every update. */
	changedColumns: string[];
	filter?: string;
	partitions: string[];
	keyRanges: number;
}

export interface Settings {
	schema: string;
	tables: TableSettings[];
	runMode: RunMode;
	captureSchema: string;
	/** The checkpoint key, which is also the events' `source`. */
	key: string;
	/** Tells an administrator whose subscription this is. */
	workflowName: string;
	pollIntervalMs: number;
	pageSize: number;
	pageBytes: number;
	operations: Operation[];
	sapClient?: string;
	policy: Policy;
	retentionSeconds: number;
	cleanupIntervalMs: number;
	expirySeconds: number;
	createTriggers: boolean;
	copyConcurrency: number;
	/** 0 is no limit. */
	rowsPerSecond: number;
	values: ReadOptions;
	delivery: DeliveryOptions;
}
