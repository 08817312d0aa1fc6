import { fullName } from '../../catalog/table';
import { isOutage } from '../../pipeline/health';
import { pause } from '../../retry';
import { isLockConflict, keptLocked } from './capture/failures';
import { stamp } from './capture/stamp';
import { Probe } from './probe';
import type { Runtime } from './runtime';
import type { Watch } from './watch';

/** A long poll interval must not keep a trigger down after an outage. */
const MAX_RETRY_MS = 5000;
const MIN_WAIT_MS = 50;
/** Far longer than another workflow takes to stamp a batch. */
const LOCK_PATIENCE_MS = 15_000;

/**
 * Changes come in bursts, so polls are quick while they flow: a twentieth of the Poll Interval apart.
 * Once they stop, the wait is an eighth of the quiet so far, until it is the whole interval again.
 */
export const waitBetweenPolls = (pollIntervalMs: number, quietMs: number): number =>
	Math.min(Math.max(quietMs / 8, pollIntervalMs / 20, MIN_WAIT_MS), pollIntervalMs);

/** Watches the catalog and stamps the logs. When idle, a poll is one statement for all tables. */
export class Poller {
	private readonly probe: Probe;
	/** These times are by `performance.now()`. */
	private changedAt = -Infinity;
	private catalogSeenAt = -Infinity;
	/** When a table's stamp first met a lock, and the last batch at that time. */
	private readonly locked = new Map<Watch, { since: number; lastBatch?: number }>();

	constructor(
		private readonly runtime: Runtime,
		private readonly tables: Watch[],
	) {
		this.probe = new Probe(runtime.schema, runtime.settings.subscription, tables);
	}

	async run(signal: AbortSignal): Promise<void> {
		const { pollIntervalMs } = this.runtime.settings;
		let waitMs = pollIntervalMs;
		const work = async (succeeded: () => void): Promise<void> => {
			const at = performance.now();
			// The catalog is the costly part, so quick polls leave it out.
			const withCatalog = waitMs === pollIntervalMs || at - this.catalogSeenAt >= pollIntervalMs;
			const hasBacklog = await this.poll(at, withCatalog);
			succeeded();
			waitMs = hasBacklog ? 0 : waitBetweenPolls(pollIntervalMs, at - this.changedAt);
			await pause(Math.max(at + waitMs - performance.now(), 0), signal);
		};
		const waitAfter = async (): Promise<void> =>
			await pause(Math.min(pollIntervalMs, MAX_RETRY_MS), signal);
		await this.runtime.health.keepUp({ trouble: 'The poll failed', work, waitAfter }, signal);
	}

	private async poll(at: number, withCatalog: boolean): Promise<boolean> {
		const { housekeeping } = this.runtime;
		const found = await housekeeping.use(async (db) => await this.probe.read(db, withCatalog));
		if (withCatalog) this.catalogSeenAt = at;
		const waiting = this.tables.filter((table, index) => {
			const { hasUnstamped, ...seen } = found[index];
			const { lastBatch = Infinity, stampedAt } = table.sighting;
			// Another workflow may do all the stamping.
			if (hasUnstamped || (seen.lastBatch ?? 0) > lastBatch) this.changedAt = at;
			table.report({ ...seen, at, stampedAt });
			return hasUnstamped;
		});
		let hasBacklog = false;
		for (const table of waiting) {
			if (await this.stamp(table)) hasBacklog = true;
		}
		return hasBacklog;
	}

	/** True when rows may be left to stamp or to read. One table's trouble holds up no other. */
	private async stamp(table: Watch): Promise<boolean> {
		const { health, housekeeping, schema } = this.runtime;
		const trouble = `The log of ${fullName(table.tableName)} could not be read`;
		return await housekeeping
			.use(async (db) => await stamp(db, table.id))
			.then(
				({ batch, below, last }) => {
					health.succeeded(trouble);
					table.report({ ...table.sighting, lastBatch: batch, stampedAt: performance.now() });
					return last >= below;
				},
				(error: unknown) => {
					if (isOutage(error)) throw error;
					// Someone else is stamping the same rows, and the next poll finds their batch.
					if (isLockConflict(error) && this.lockedForMs(table) < LOCK_PATIENCE_MS) return true;
					health.failed(trouble, isLockConflict(error) ? keptLocked(schema, error) : error);
					return false;
				},
			);
	}

	/** The count starts anew with each batch, whoever stamps it. */
	private lockedForMs(table: Watch): number {
		const { lastBatch } = table.sighting;
		let lock = this.locked.get(table);
		if (!lock || lock.lastBatch !== lastBatch) {
			lock = { since: performance.now(), lastBatch };
			this.locked.set(table, lock);
		}
		return performance.now() - lock.since;
	}
}
