import { randomBytes } from 'node:crypto';

import type { CaptureSession } from './capture/model';
import { DDL_LOCK_WAIT_MS } from './capture/script';
import { Delivery } from '../../pipeline/delivery';
import type { Workflow } from '../../pipeline/feed';
import type { Connections, Lane } from './connections';
import { Health } from './health';
import type { Settings } from './settings';
import { Throttle } from './throttle';

const MINUTE = 60_000;

/** What the parts of one running trigger share. */
export interface Context {
	settings: Settings;
	workflow: Workflow;
	connections: Connections;
	delivery: Delivery;
	health: Health;
	throttle: Throttle;
	/** Reads of the source tables, which can take long and so must not hold up any table's changes. */
	copiers: Lane;
}

/** The same, for a trigger that keeps its state in HANA. */
export interface Runtime extends Context {
	/** The capture schema. */
	schema: string;
	/** This reader's name in leases. */
	holder: string;
	/** Pages of the logs, and checkpoints. */
	readers: Lane<CaptureSession>;
	/** Polls and heartbeats, which neither a run nor a long read may hold up. */
	housekeeping: Lane<CaptureSession>;
	/** Repairs and cleanup. */
	maintenance: Lane;
}

export function createContext(
	connections: Connections,
	settings: Settings,
	workflow: Workflow,
): Context {
	return {
		settings,
		workflow,
		connections,
		delivery: new Delivery(workflow, settings.delivery),
		health: new Health(workflow),
		throttle: new Throttle(settings.rowsPerSecond),
		copiers: connections.lane(settings.copyConcurrency, { timeoutMs: 30 * MINUTE }),
	};
}

/** Two, so that a long purge does not delay a repair. */
export const maintenanceLane = (connections: Connections): Lane =>
	connections.lane(2, { timeoutMs: 30 * MINUTE, lockWaitMs: DDL_LOCK_WAIT_MS });

export function createRuntime(context: Context, schema: string, maintenance: Lane): Runtime {
	const siteLane = (size: number, timeoutMs: number, lockWaitMs: number): Lane<CaptureSession> => {
		const lane = context.connections.lane(size, { timeoutMs, lockWaitMs });
		return {
			use: async (work) => await lane.use(async (session) => await work({ session, schema })),
		};
	};
	return {
		...context,
		schema,
		holder: randomBytes(12).toString('hex'),
		readers: siteLane(3, 5 * MINUTE, 5000),
		housekeeping: siteLane(1, MINUTE, DDL_LOCK_WAIT_MS),
		maintenance,
	};
}
