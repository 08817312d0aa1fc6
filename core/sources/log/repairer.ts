import { fullName } from '../../catalog/table';
import { Failure } from '../../errors';
import { isOutage } from '../../pipeline/health';
import { delayAfter, isTemporary } from '../../retry';
import { leftOutNotice } from '../table/source';
import type { Demand } from './capture/model';
import { reconcile } from './capture/reconcile';
import { isQuiet, maintain } from './maintenance';
import type { Runtime } from './runtime';
import type { Sighting, Watch } from './watch';

const LOCKED_BACKOFF = { delayMs: 500, maxDelayMs: 15_000 };
const FAILED_BACKOFF = { delayMs: 5000, maxDelayMs: 60_000 };

/** Holds one table against its stored baseline whenever its catalog hash changes, and mends it. */
export class Repairer {
	private leftOut?: string;
	private suspended = false;

	constructor(
		private readonly runtime: Runtime,
		private readonly watch: Watch,
		private readonly demand?: Demand,
	) {}

	async run(signal: AbortSignal): Promise<void> {
		const { watch } = this;
		let tried: string | undefined;
		const hasChanged = ({ catalogHash }: Sighting): boolean => catalogHash !== tried;
		const work = async (succeeded: () => void): Promise<void> => {
			tried = watch.sighting.catalogHash;
			if (tried !== undefined) await this.repair().then(succeeded);
			await watch.until(hasChanged, signal);
		};
		const waitAfter = async (error: unknown, failures: number): Promise<void> => {
			const backoff = isTemporary(error) || isOutage(error) ? LOCKED_BACKOFF : FAILED_BACKOFF;
			await watch.until(hasChanged, signal, delayAfter(failures, backoff));
		};
		const trouble = `The capture of ${fullName(watch.tableName)} could not be repaired`;
		await this.runtime.health.keepUp({ trouble, work, isQuiet, waitAfter }, signal);
	}

	private async repair(): Promise<void> {
		const { stored, table } = await maintain(
			this.runtime,
			'repair',
			async (operator) =>
				await reconcile(operator, this.watch.tableName, {
					action: 'keep',
					logging: { demand: this.demand },
				}),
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
		const name = fullName(this.watch.tableName);
		if (leftOut !== (this.leftOut ?? '')) workflow.log('warn', leftOutNotice(name, leftOut));
		if (suspended !== this.suspended) {
			workflow.log('warn', `The capture of ${name} is ${suspended ? 'suspended' : 'resumed'}`);
		}
		[this.leftOut, this.suspended] = [leftOut, suspended];
	}
}
