import { fullName } from '../../catalog/table';
import { reconcile } from './capture/reconcile';
import { Failure } from '../../errors';
import { delayAfter, isTemporary } from '../../retry';
import { failedWork, isOutage } from './health';
import { deservesReport, maintain } from './maintenance';
import type { Runtime } from './runtime';
import type { Watched } from './watched';

const LOCKED_BACKOFF = { delayMs: 500, maxDelayMs: 15_000 };
const FAILED_BACKOFF = { delayMs: 5000, maxDelayMs: 60_000 };

/** Holds one table against its stored baseline whenever its fingerprint changes, and mends it. */
export class Repairer {
	private readonly activity: string;
	private leftOut?: string;
	private suspended = false;

	constructor(
		private readonly runtime: Runtime,
		private readonly watched: Watched,
	) {
		this.activity = `repair ${watched.id}`;
	}

	async run(signal: AbortSignal): Promise<void> {
		const { health } = this.runtime;
		let [tried, failures, retryAt] = [undefined as string | undefined, 0, Infinity];
		for (; !signal.aborted; await this.watched.nextPoll(signal)) {
			const { capture, fingerprint } = this.watched;
			if (!capture || (fingerprint === tried && Date.now() < retryAt)) continue;
			tried = fingerprint;
			try {
				await this.repair();
				health.succeeded(this.activity);
				[failures, retryAt] = [0, Infinity];
			} catch (error) {
				const passes = isTemporary(error) || isOutage(error);
				retryAt = Date.now() + delayAfter(++failures, passes ? LOCKED_BACKOFF : FAILED_BACKOFF);
				if (signal.aborted || !deservesReport(error, failures)) continue;
				const work = `The capture of ${fullName(this.watched.tableName)} could not be repaired`;
				health.failed(this.activity, failedWork(work, error));
			}
		}
	}

	private async repair(): Promise<void> {
		const { stored, table } = await maintain(
			this.runtime,
			'repair',
			async (operator) => await reconcile(operator, this.watched.tableName, { action: 'keep' }),
		);
		if (!stored) return;
		this.notice(stored.definition.leftOut.join(', '), stored.state === 'suspended');
		if (table || stored.state === 'suspended') return;
		throw new Failure('the table was dropped or renamed, or its privileges were revoked', {
			hint: 'The capture goes on when the table is back. Take it off the node if it is gone for good.',
		});
	}

	private notice(leftOut: string, suspended: boolean): void {
		const { workflow } = this.runtime;
		const name = fullName(this.watched.tableName);
		if (leftOut !== (this.leftOut ?? '')) workflow.log('warn', leftOutNotice(name, leftOut));
		if (suspended !== this.suspended) {
			workflow.log('warn', `The capture of ${name} is ${suspended ? 'suspended' : 'resumed'}`);
		}
		[this.leftOut, this.suspended] = [leftOut, suspended];
	}
}

export const leftOutNotice = (table: string, columns: string): string =>
	`Columns of ${table} that are left out because triggers cannot read their type: ${columns || 'none'}`;
