import type { Patterns } from '../../catalog/patterns';
import type { TableName } from '../../catalog/table';
import type { RowOperation } from '../../pipeline/event';
import type { PipelineSettings } from '../../pipeline/pipeline';
import type { ReadOptions } from '../../values/options';

export const MAX_TABLES = 500;
export const DETECTIONS = ['triggers', 'keyTriggers', 'column'] as const;
export const DELIVERIES = ['rows', 'transactions', 'documents'] as const;

/** One table of the node, with names as the user typed them. */
export interface TableSettings {
	name: string;
	keyColumns: string[];
	cursorColumns?: string[];
	/** Empty for all. */
	columns: string[];
	/** An update is delivered only if it changed one of these. Empty for every update. */
	changedColumns: string[];
	/** Empty to have it found. */
	clientColumn: string;
	/** A calculation view's inputs, named without `$$`. */
	parameters?: Record<string, string>;
	filter?: string;
	partitions: string[];
	keyRanges: number;
	/** For documents: the table that its rows belong to. */
	parent?: string;
	/** Its own column and the parent's, where their names differ. */
	link?: Array<[string, string]>;
}

export interface TablePatterns extends Patterns {
	/** The settings of a table that matches. */
	settingsOf(name: string): TableSettings;
}

/** The CDC Trigger's settings. `subscription` is its checkpoint key. */
export interface TriggerSettings extends PipelineSettings {
	/** Whether the checkpoint key is the default one, which no other reader has reason to use. */
	ownsKey: boolean;
	/** Stands for the HANA system in events. */
	system: string;
	schema: string;
	tables: TableSettings[];
	patterns?: TablePatterns;
	/** Matches that cannot be followed for now. They keep a subscription that they have. */
	spared?: TableName[];
	detectBy: (typeof DETECTIONS)[number];
	deliver: (typeof DELIVERIES)[number];
	captureSchema: string;
	/** Tells an administrator whose subscription this is. */
	workflowName: string;
	pollIntervalMs: number;
	/** For cursor columns. Undefined leaves it to their type. */
	overlapMs?: number;
	pageSize: number;
	operations: RowOperation[];
	/** Whose deletes are not delivered, in upper case. */
	ignoreUsers: string[];
	sapClient?: string;
	sapValues: boolean;
	labelLanguage?: string;
	retentionSeconds: number;
	cleanupIntervalMs: number;
	expirySeconds: number;
	createTriggers: boolean;
	/** 0 is no limit. */
	rowsPerSecond: number;
	values: ReadOptions;
}

/** Whether the trigger has objects in HANA. Otherwise it only reads. */
export const hasCapture = ({
	runMode,
	detectBy,
}: Pick<TriggerSettings, 'runMode' | 'detectBy'>): boolean =>
	runMode !== 'fullEveryRun' && detectBy !== 'column';
