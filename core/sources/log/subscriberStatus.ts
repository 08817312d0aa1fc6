import { copiedRows } from '../../pipeline/store';
import type { JsonRow } from '../../values/json';
import type { Subscription } from './subscriptions';

/** A subscription that nothing has read for this long, or for its retention, counts as abandoned. */
const ABANDONED_SECONDS = 24 * 3600;
const STATES = {
	copyStart: 'copying',
	snapshot: 'copying',
	copyEnd: 'copying',
	changes: 'streaming',
	stopped: 'stopped',
};

/** How a subscriber stands to its log. The backlog is unknown while there is no log. */
export interface Backlog {
	gap: boolean;
	pendingChanges?: number;
	lagSeconds?: number;
}

/** Null for a healthy subscriber. A copy keeps changes waiting on purpose, so it does not lag. */
function unhealthyBecause(
	{ running, checkpoint }: Subscription,
	standing: Backlog,
	maxLagSeconds: number,
): string | null {
	const { phase, reason, health } = checkpoint;
	const { gap, lagSeconds = 0 } = standing;
	if (phase === 'stopped') return `The table is stopped: ${reason}`;
	if (!running) return 'No reader is running: the workflow is unpublished, or n8n is down';
	if (health.failing) return health.lastError as string;
	if (gap) return 'Changes may have been missed, and the reader has yet to deal with that';
	if (health.lastCheck?.equal === false)
		return 'The last check left the replica different from the table';
	const lags = phase === 'changes' && lagSeconds > maxLagSeconds;
	return lags ? `The oldest waiting change is ${lagSeconds} s old` : null;
}

function copyStatus({ checkpoint, running }: Subscription, now: number): JsonRow | null {
	const { copy, generation, phase } = checkpoint;
	if (!copy) return null;
	const [rows, totalRows] = [copiedRows(copy), copy.total ?? 0];
	// A generation is the time at which its copy began.
	const secondsPerRow = (now - generation) / 1000 / rows;
	const isUnderWay = running && phase === 'snapshot' && rows > 0;
	return {
		rows,
		totalRows,
		partitions: copy.partitions.length,
		partitionsDone: copy.partitions.filter(({ done }) => done).length,
		secondsLeft: isUnderWay ? Math.ceil(Math.max(totalRows - rows, 0) * secondsPerRow) : null,
	};
}

export type SubscriberStatus = JsonRow & {
	workflow: string;
	reason: string | null;
	lastError: string | null;
	lastErrorAt: string | null;
	lastDeliveredAt: string | null;
};

export function subscriberStatus(
	subscription: Subscription,
	standing: Backlog,
	maxLagSeconds: number,
	now = Date.now(),
): SubscriberStatus {
	const { running, idleSeconds, retentionSeconds, expirySeconds, checkpoint } = subscription;
	const {
		lastError = null,
		lastErrorAt = null,
		lastDeliveredAt = null,
		lastCheck = null,
	} = checkpoint.health;
	const reason = unhealthyBecause(subscription, standing, maxLagSeconds);
	return {
		checkpointKey: subscription.key,
		workflow: subscription.workflowName,
		state: STATES[checkpoint.phase],
		healthy: reason === null,
		reason,
		lastError,
		lastErrorAt,
		lastDeliveredAt,
		lastCheck,
		running,
		idleSeconds: running ? 0 : idleSeconds,
		abandoned: !running && idleSeconds >= Math.min(ABANDONED_SECONDS, retentionSeconds),
		expiresInSeconds: running ? null : Math.max(expirySeconds - idleSeconds, 0),
		retentionSeconds,
		copy: copyStatus(subscription, now),
		...standing,
	};
}

/** A table is healthy when its capture and all its subscribers are. */
export function tableHealth(
	captureTrouble: string | undefined,
	subscribers: SubscriberStatus[],
): JsonRow {
	const ailing = subscribers.find(({ reason }) => reason !== null);
	const nobody = subscribers.length === 0 ? 'No workflow follows the table' : null;
	const reason = captureTrouble ?? (ailing ? `${ailing.workflow}: ${ailing.reason}` : nobody);
	const latest = (time: 'lastErrorAt' | 'lastDeliveredAt'): SubscriberStatus | undefined =>
		subscribers.toSorted((one, other) => (one[time] ?? '').localeCompare(other[time] ?? '')).at(-1);
	return {
		healthy: reason === null,
		reason,
		lastError: latest('lastErrorAt')?.lastError ?? null,
		lastDeliveredAt: latest('lastDeliveredAt')?.lastDeliveredAt ?? null,
	};
}
