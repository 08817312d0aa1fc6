import { randomBytes } from 'node:crypto';

import type { Connections, Lane } from '../table/connections';
import type { Reading } from '../table/reader';
import type { CaptureSession } from './capture/model';
import { DDL_LOCK_WAIT_MS } from './capture/script';

const MINUTE = 60_000;

/** What the parts of a trigger that follows logs share. */
export interface Runtime extends Reading {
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

/** Two, so that a long purge does not delay a repair. */
export const maintenanceLane = (connections: Connections): Lane =>
	connections.lane(2, { timeoutMs: 30 * MINUTE, lockWaitMs: DDL_LOCK_WAIT_MS });

export function createRuntime(reading: Reading, schema: string, maintenance: Lane): Runtime {
	const captureLane = (
		size: number,
		timeoutMs: number,
		lockWaitMs: number,
	): Lane<CaptureSession> => {
		const lane = reading.connections.lane(size, { timeoutMs, lockWaitMs });
		return {
			use: async (work) => await lane.use(async (session) => await work({ session, schema })),
		};
	};
	return {
		...reading,
		schema,
		holder: randomBytes(12).toString('hex'),
		readers: captureLane(3, 5 * MINUTE, 5000),
		housekeeping: captureLane(1, MINUTE, DDL_LOCK_WAIT_MS),
		maintenance,
	};
}
