import { fullName } from '../../catalog/table';
import type { ChangeEvent } from '../../pipeline/event';
import { Halt } from '../../pipeline/source';
import { type Store, Superseded } from '../../pipeline/store';
import type { CaptureSession } from './capture/model';
import { withoutGroup } from './group/membership';
import type { Runtime } from './runtime';
import {
	type LogCheckpoint,
	readSubscriptions,
	type SubscriptionId,
	termsOf,
	updateSubscription,
} from './subscriptions';
import type { Watch } from './watch';
import type { Witness } from './witness';

export const ended = ({ tableName }: Watch, reason?: string | null): Halt =>
	new Halt(
		`${fullName(tableName)} is no longer followed: ${reason ?? 'its capture or subscription was removed'}`,
		{
			hint: 'Take the table off the node. To subscribe anew, unpublish the workflow and publish it again.',
		},
	);

/** One table's checkpoint in HANA's control tables, for as long as this reader has the right to write it. */
export class LogStore implements Store<LogCheckpoint> {
	private readonly id: SubscriptionId;
	private revision?: number;

	constructor(
		private readonly runtime: Runtime,
		private readonly watch: Watch,
		private readonly witness: Witness,
	) {
		this.id = { key: runtime.settings.subscription, captureId: watch.id };
	}

	async load(signal: AbortSignal, lost: () => void): Promise<LogCheckpoint> {
		const stored = await this.claim(signal, lost);
		if (!stored.group) return stored;
		const checkpoint = withoutGroup(stored);
		await this.save(checkpoint);
		return checkpoint;
	}

	async claim(signal: AbortSignal, lost: () => void): Promise<LogCheckpoint> {
		const { holder, settings, readers } = this.runtime;
		const subscription = await readers.use(async (db) => {
			const claimed = await updateSubscription(
				db,
				this.id,
				{ terms: termsOf(settings) },
				{ holder },
			);
			const [found] = await readSubscriptions(db, this.id);
			if (found && !claimed) throw new Superseded();
			return found as typeof found | undefined;
		});
		const [revision, claimedAt] = [subscription?.revision, performance.now()];
		this.revision = revision;
		this.witness.isFreshlyLoaded = true;
		void this.watch
			.until((seen) => seen.at > claimedAt && seen.subscriptionRevision !== revision, signal)
			.then(() => signal.aborted || lost());
		if (!subscription?.isLive) throw ended(this.watch, subscription?.checkpoint.reason);
		return subscription.checkpoint;
	}

	async save(checkpoint: LogCheckpoint): Promise<void> {
		this.witness.isFreshlyLoaded = false;
		await this.runtime.readers.use(async (db) => await this.write(db, checkpoint));
	}

	async write(db: CaptureSession, checkpoint: LogCheckpoint): Promise<void> {
		const guard = { holder: this.runtime.holder, revision: this.revision };
		if (!(await updateSubscription(db, this.id, { checkpoint }, guard))) throw new Superseded();
	}

	sending(events: ChangeEvent[]): void {
		this.witness.sending(events);
	}
}
