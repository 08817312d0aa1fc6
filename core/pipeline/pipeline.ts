import { Budget } from './budget';
import type { Policy } from './decide';
import type { DeliveryOptions, Outlet } from './delivery';
import { Health } from './health';
import type { Workflow } from './workflow';

export const DEFAULT_IN_FLIGHT_MEGABYTES = 64;

export interface PipelineSettings extends Policy {
	/** The events' `source`. */
	subscription: string;
	delivery: DeliveryOptions;
	/** The most that a page's values take, unless it is a single row. */
	pageBytes: number;
	inFlightBytes: number;
	copyConcurrency: number;
	/** How often a check event is sent. 0 is never. */
	checkIntervalMs: number;
	/** What gets a stopped table going again. */
	restartHint: string;
}

/** What the sources of one trigger share. */
export interface Pipeline {
	settings: PipelineSettings;
	workflow: Workflow;
	health: Health;
	outlet: Outlet;
}

export function createPipeline(settings: PipelineSettings, workflow: Workflow): Pipeline {
	const { delivery, pageBytes, inFlightBytes } = settings;
	const budget = new Budget(inFlightBytes);
	const outlet = { ...delivery, workflow, budget, pageBytes, unordered: !delivery.waitForRuns };
	return { settings, workflow, health: new Health(workflow), outlet };
}
