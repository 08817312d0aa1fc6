import { HanaError } from '../../driver/error';
import { Failure } from '../../errors';
import { isTemporary, retry } from '../../retry';
import type { Runtime } from './runtime';
import {
	type Progress,
	readSubscriptions,
	type Subscription,
	type SubscriptionId,
	termsOf,
	updateSubscription,
} from './store';

/** Giving up would repeat a run that succeeded. A write that may have been saved can be sent again. */
const WRITE_RETRY = {
	retries: 6,
	delayMs: 200,
	when: (error: unknown) =>
		isTemporary(error) || (error instanceof HanaError && error.kind === 'outcomeUnknown'),
};

interface Owner {
	signal: AbortSignal;
	progressed(): void;
}

/** Another reader, an administrator or a restore has taken the checkpoint. The follower starts over. */
export class Superseded extends Failure {
	constructor() {
		super('The checkpoint was taken over');
	}
}

/** One table's stored progress, for as long as this reader has the right to write it. */
export class Checkpoint {
	private lastWrite: Promise<unknown> = Promise.resolve();

	private constructor(
		private readonly runtime: Runtime,
		public state: Subscription,
		private readonly owner: Owner,
	) {}

	/** Undefined when there is no such subscription. */
	static async claim(
		runtime: Runtime,
		id: SubscriptionId,
		owner: Owner,
	): Promise<Checkpoint | undefined> {
		const { holder, settings, readers } = runtime;
		return await readers.use(async (db) => {
			const claimed = await updateSubscription(db, id, termsOf(settings), { holder });
			const [state] = await readSubscriptions(db, id);
			if (state && !claimed) throw new Superseded();
			return state && new Checkpoint(runtime, state, owner);
		});
	}

	/** Writes go one at a time, since the partitions of a copy share one field. */
	async save(fields: Partial<Progress>): Promise<void> {
		const policy = { ...WRITE_RETRY, signal: this.owner.signal };
		const write = this.lastWrite.then(
			async () => await retry(async () => await this.write(fields), policy),
		);
		this.lastWrite = write.catch(() => undefined);
		await write;
	}

	private async write(fields: Partial<Progress>): Promise<void> {
		const { holder, readers } = this.runtime;
		const guard = { holder, revision: this.state.revision };
		const saved = await readers.use(
			async (db) => await updateSubscription(db, this.state, fields, guard),
		);
		if (!saved) throw new Superseded();
		this.state = { ...this.state, ...fields };
		this.owner.progressed();
	}
}
