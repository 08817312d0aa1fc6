import type { ChangeEvent } from '../../pipeline/event';
import { Failure } from '../../errors';
import {
	readCheckpoint,
	risingFrom,
	writeCheckpoint,
	type Checkpoint,
	type CheckpointStore,
} from './checkpoint';
import { Timeout } from './client';
import { snapshots } from './copy';
import { changeBatches, nextToken, openDelta } from './delta';
import { Events } from './events';
import { deliverAll, Extraction, patiently } from './extraction';
import { Halt } from './halt';
import type { Poll } from './poll';
import { Refusal } from './refusal';
import { after, Subscription } from './subscription';

const HOUR_MS = 3_600_000;
const MAX_LOADS = 3;
/** Long enough to notice a rival that takes the subscription back once a day. */
const SETTLED_AFTER_MS = 48 * HOUR_MS;

/** Keeps one subscription: an initial load, then a delta at each poll. */
export class Follower {
	private checkpoint?: Checkpoint;
	/** Initial loads since the activation, or since a subscription last proved to hold. */
	private loads = 0;
	private flushedAt = 0;

	constructor(private readonly store: CheckpointStore) {
		this.checkpoint = readCheckpoint(store);
	}

	async poll(poll: Poll): Promise<void> {
		const { checkpoint } = this;
		if (!checkpoint?.token) return await this.load(poll);
		const { name } = poll.selection.set;
		const lacksCopy = poll.settings.runMode === 'fullThenChanges' && !checkpoint.copied;
		if (lacksCopy || checkpoint.fingerprint !== poll.selection.fingerprint) {
			const notice = startingOver(poll, `What is read from ${name} has changed`);
			if (poll.settings.runMode === 'changesOnly') poll.workflow.reportFailure(notice);
			else poll.workflow.log('info', notice.message);
		} else {
			const loss = await this.readDelta(poll, checkpoint, checkpoint.token);
			if (loss === undefined) return;
			this.reportLoss(poll, `The subscription to ${name} ${loss}`);
		}
		this.keep({ ...checkpoint, token: null });
		await this.load(poll);
	}

	private reportLoss(poll: Poll, reason: string): void {
		if (poll.settings.onSubscriptionLost === 'stop') {
			throw new Halt(reason, 'To start over with an initial load, set another Checkpoint Key.');
		}
		this.refuseEndlessLoads(reason);
		poll.workflow.reportFailure(startingOver(poll, reason));
	}

	private refuseEndlessLoads(reason: string): void {
		if (this.loads < MAX_LOADS) return;
		throw new Halt(
			`${reason}, and ${MAX_LOADS} initial loads in a row gave no lasting subscription`,
			'Remove the cause that the earlier failed executions name. No other reader may use this SAP user with this service.',
		);
	}

	private async load(poll: Poll): Promise<void> {
		const { client, selection, settings, workflow } = poll;
		const { name } = selection.set;
		this.refuseEndlessLoads(`The initial load of ${name} did not finish`);
		const subscription = new Subscription(client, selection.set);
		const known = await subscription.links();
		if (!this.checkpoint && known.length > 0) {
			workflow.log('warn', `This SAP user's earlier subscription to ${name} is being replaced`);
		}
		const extraction = await this.subscribe(poll);
		const generation = risingFrom(this.checkpoint?.generation);
		const copied = settings.runMode === 'fullThenChanges';
		const begun = { generation, fingerprint: selection.fingerprint, copied, reading: 0 };
		this.keep({ ...begun, token: null });

		const events = new Events(settings.source, selection, generation);
		let token: string | undefined;
		async function* rows(): AsyncGenerator<ChangeEvent[]> {
			if (copied) yield* snapshots(extraction, events);
			else await discard(extraction);
			// Before the last run ends, while the newest token can hardly be another reader's.
			token = extraction.token ?? (await patiently(poll, () => subscription.initialToken(known)));
		}
		if (copied) await deliverAll(poll, [[events.marker('copyStart')]]);
		await deliverAll(poll, rows());
		if (copied) await deliverAll(poll, [[events.marker('copyEnd')]]);
		if (!token) {
			throw new Halt(
				`SAP gave no delta token after the initial load of ${name}`,
				'Check in ODQMON that the provider supports deltas, and that no proxy drops the Prefer header.',
			);
		}
		this.keep({ ...begun, token });
		this.flush();
		workflow.log('info', `Subscribed to ${name} with a load of ${extraction.rowCount} row(s)`);
	}

	/** Counts every load that cost SAP work. One that was turned away, as in an outage, does not. */
	private async subscribe(poll: Poll): Promise<Extraction> {
		this.loads++;
		return await Extraction.open(poll, poll.selection.query(), 'tracked').catch(
			(error: unknown) => {
				if (wasTurnedAway(error)) this.loads--;
				throw error;
			},
		);
	}

	/** Returns what became of the subscription, if it is lost. */
	private async readDelta(
		poll: Poll,
		checkpoint: Checkpoint,
		token: string,
	): Promise<string | undefined> {
		const { client, selection, settings } = poll;
		const subscription = new Subscription(client, selection.set);
		const known = await subscription.links();
		const opened =
			(await subscription.lossOf(token, known)) ?? (await openDelta(poll, subscription, token));
		if (typeof opened === 'string') return opened;

		const reading = risingFrom(checkpoint.reading);
		this.keep({ ...checkpoint, reading });
		const events = new Events(settings.source, selection, checkpoint.generation);
		await deliverAll(poll, changeBatches(poll, opened, events.changeMaker(token, reading)));

		const next = await nextToken(poll, opened, token, known);
		poll.signal.throwIfAborted();
		const moved = { ...checkpoint, reading, token: next };
		this.keep(moved);
		// Storing costs an execution. After empty deltas it only keeps the stored token from expiring.
		const due = opened.rowCount > 0 || Date.now() - this.flushedAt > HOUR_MS;
		if (due && next !== token) this.flush();
		if (Date.now() - checkpoint.generation > SETTLED_AFTER_MS) this.loads = 0;
		// A token that SAP knew already ends a repeat, and newer changes need not wait for the next poll.
		const behind = after(token, known).some((link) => link.token === next);
		return behind ? await this.readDelta(poll, moved, next) : undefined;
	}

	private keep(checkpoint: Checkpoint): void {
		this.checkpoint = checkpoint;
		writeCheckpoint(this.store, checkpoint);
	}

	private flush(): void {
		this.flushedAt = Date.now();
		this.store.flush();
	}
}

function startingOver({ settings }: Poll, reason: string): Failure {
	const sequel =
		settings.runMode === 'changesOnly'
			? 'Subscribing again: changes since the last delta are missed'
			: 'Starting a new full copy';
	return new Failure(`${reason}. ${sequel}`, {
		hint: 'SAP keeps one subscription per user and service, and any new initial load replaces it.',
	});
}

/** A 500, a 504 or a timeout may mean that SAP ran the whole extraction and took too long. */
function wasTurnedAway(error: unknown): boolean {
	if (error instanceof Refusal) return error.status !== 500 && error.status !== 504;
	return error instanceof Failure && error.temporary && !(error instanceof Timeout);
}

/** SAP has no way to subscribe without sending the rows. */
async function discard(extraction: Extraction): Promise<void> {
	const batches = extraction.batches();
	while (!(await batches.next()).done);
}
