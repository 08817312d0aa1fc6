import type { Delivery } from '../../pipeline/delivery';
import type { Workflow } from '../../pipeline/feed';
import type { Outage } from '../../pipeline/outage';
import type { ODataClient } from './client';
import type { Request, Selection } from './selection';

export interface Settings extends Request {
	service: string;
	entitySet: string;
	/** The `source` of every event. */
	source: string;
	runMode: 'changesOnly' | 'fullThenChanges' | 'fullEveryRun';
	pollIntervalMs: number;
	pageSize: number;
	onSubscriptionLost: 'reload' | 'stop';
	/** Filters that split an untracked copy. */
	partitions: string[];
	readRemainder: boolean;
	concurrency: number;
}

/** What one poll works with. The client and the selection are fresh each time. */
export interface Poll {
	settings: Settings;
	client: ODataClient;
	selection: Selection;
	workflow: Workflow;
	delivery: Delivery;
	outage: Outage;
	signal: AbortSignal;
	/** Logs a warning, unless it was logged since the activation. */
	warnOnce(message: string): void;
}
