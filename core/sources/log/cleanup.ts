import { fullName } from '../../catalog/table';
import { Failure } from '../../errors';
import { failedWork, isOutage } from '../../pipeline/health';
import { delayAfter, pause } from '../../retry';
import { Contended } from './capture/failures';
import { pruneLeases } from './capture/lease';
import type { Capture } from './capture/model';
import { purge } from './capture/purge';
import { type Operator, reconcile } from './capture/reconcile';
import { readCaptures } from './capture/store';
import { tendSchema } from './capture/upkeep';
import { isQuiet, maintain } from './maintenance';
import { type Release, release } from './release';
import type { Runtime } from './runtime';
import { liveSubscriptions, type Subscription } from './subscriptions';

const hasExpired = ({ running, idleSeconds, expirySeconds }: Subscription): boolean =>
	!running && idleSeconds >= expirySeconds;

/** Looks after every capture in the schema, since a paused or deleted workflow cannot. */
export class Cleanup {
	/**
	 * Tables that were taken off the node are let go by the first sweep alone. Later, a table that
	 * this node lacks may belong to a newer version of the workflow, which is standing by.
	 */
	private mustLetGo = true;

	constructor(
		private readonly runtime: Runtime,
		private readonly followed: string[],
	) {}

	async run(signal: AbortSignal): Promise<void> {
		const maxDelayMs = this.runtime.settings.cleanupIntervalMs;
		const work = async (succeeded: () => void): Promise<void> => {
			await this.sweep(signal);
			succeeded();
			await pause(maxDelayMs, signal);
		};
		const waitAfter = async (_error: unknown, failures: number): Promise<void> =>
			await pause(delayAfter(failures, { delayMs: 1000, maxDelayMs }), signal);
		await this.runtime.health.keepUp(
			{ trouble: 'The cleanup failed', work, isQuiet, waitAfter },
			signal,
		);
	}

	private async sweep(signal: AbortSignal): Promise<void> {
		const failures: unknown[] = [];
		for (const capture of await this.use(readCaptures)) {
			if (signal.aborted) return;
			await this.use(async (operator) => await this.tend(operator, capture)).catch(
				(error: unknown) => {
					if (isOutage(error)) throw error;
					if (error instanceof Contended) failures.push(error);
					else failures.unshift(failedWork(fullName(capture.tableName), error));
				},
			);
		}
		if (failures.length > 0) throw failures[0];
		this.mustLetGo = false;
		await this.use(pruneLeases);
		await this.use(tendSchema);
	}

	private async tend(operator: Operator, capture: Capture): Promise<void> {
		// First and in every state: a log also grows while its removal or repair waits for a DBA.
		await purge(operator, capture.id, { keep: 'retention' });
		for (const subscription of await liveSubscriptions(operator, { captureId: capture.id })) {
			const ending = this.endingOf(subscription);
			if (ending) await this.end(operator, capture, ending);
		}
		if (capture.state === 'removing' && operator.runsDdl) {
			await reconcile(operator, capture.tableName, { action: 'keep' });
		}
	}

	private endingOf(subscription: Subscription): Release | undefined {
		const { key, captureId, expirySeconds } = subscription;
		if (key === this.runtime.settings.subscription) {
			return this.mustLetGo && !this.followed.includes(captureId) ? { key } : undefined;
		}
		const reason = `its subscription expired after ${expirySeconds} idle seconds`;
		return hasExpired(subscription) ? { key, reason, when: hasExpired } : undefined;
	}

	private async end(operator: Operator, capture: Capture, ending: Release): Promise<void> {
		const released = await release(operator, capture, ending);
		if (!released) return;
		const { workflow } = this.runtime;
		const name = fullName(capture.tableName);
		const why = ending.reason ?? 'the table was taken off its node';
		workflow.log('info', `"${ending.key}" no longer follows ${name}: ${why}`);
		if (released.removalSql) {
			const message = `Nobody follows ${name} any more. A DBA can remove its capture`;
			workflow.reportFailure(new Failure(message, { hint: released.removalSql }));
		}
	}

	private async use<T>(work: (operator: Operator) => Promise<T>): Promise<T> {
		return await maintain(this.runtime, 'cleanup', work);
	}
}
