import { isOutage } from '../../pipeline/health';
import { isTemporary } from '../../retry';
import { Contended } from './capture/failures';
import type { Operator } from './capture/reconcile';
import type { Runtime } from './runtime';

const QUIET_ATTEMPTS = 5;

/**
 * A lock is worth a report only when it lasts. The poll reports outages, and whoever holds a
 * capture's lease reports their own trouble.
 */
export function isQuiet(error: unknown, failures: number): boolean {
	if (isOutage(error) || error instanceof Contended) return true;
	return isTemporary(error) && failures < QUIET_ATTEMPTS;
}

/** Runs background work on captures. Repairs and cleanup hold leases apart, to keep each other out. */
export async function maintain<T>(
	{ maintenance, schema, holder, settings }: Runtime,
	role: 'repair' | 'cleanup',
	work: (operator: Operator) => Promise<T>,
): Promise<T> {
	const terms = {
		schema,
		holder: `${holder}:${role}`,
		runsDdl: settings.createTriggers,
		waits: false,
	};
	return await maintenance.use(async (session) => await work({ ...terms, session }));
}
