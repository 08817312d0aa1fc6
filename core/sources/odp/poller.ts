import { Delivery } from '../../pipeline/delivery';
import type { DeliveryOptions, Workflow } from '../../pipeline/feed';
import { Outage } from '../../pipeline/outage';
import { InputError } from '../../errors';
import { delayAfter, isTemporary, pause } from '../../retry';
import { risingFrom, type CheckpointStore } from './checkpoint';
import type { ODataClient } from './client';
import { copyUntracked } from './copy';
import { Follower } from './follower';
import { Halt } from './halt';
import { readEntitySet } from './metadata';
import type { Poll, Settings } from './poll';
import { askedWaitMs } from './refusal';
import { Selection } from './selection';

export interface Host {
	workflow: Workflow;
	deliveryOptions: DeliveryOptions;
	store: CheckpointStore;
	/** Called for every poll, so that a changed password takes effect. */
	connect(signal: AbortSignal): Promise<ODataClient>;
}

const FIRST_RETRY_MS = 30_000;

/** Reads $metadata, and refuses settings that the entity set cannot serve. */
export async function select(client: ODataClient, settings: Settings): Promise<Selection> {
	const set = await readEntitySet(client, settings.service, settings.entitySet);
	if (settings.runMode !== 'fullEveryRun' && !(set.tracksChanges && set.modeColumn)) {
		throw new InputError(
			`${set.name} does not deliver changes`,
			'Use the run mode Full Copy on Every Run, or enable deltas for the provider and generate the service again.',
		);
	}
	return new Selection(set, settings);
}

/** The life of an active trigger. */
export class Poller {
	private readonly stopped = new AbortController();
	private readonly shared: Omit<Poll, 'client' | 'selection'>;
	private readonly follower?: Follower;
	private generation = 0;

	constructor(
		private readonly settings: Settings,
		private readonly host: Host,
	) {
		const { workflow } = host;
		const warned = new Set<string>();
		this.shared = {
			settings,
			workflow,
			delivery: new Delivery(workflow, host.deliveryOptions),
			outage: new Outage(workflow),
			signal: this.stopped.signal,
			warnOnce(message) {
				if (!warned.has(message)) workflow.log('warn', message);
				warned.add(message);
			},
		};
		if (settings.runMode !== 'fullEveryRun') this.follower = new Follower(host.store);
	}

	/** Resolves once stopped. Failures go to the workflow. */
	async run(): Promise<void> {
		const { signal, outage, workflow } = this.shared;
		const { pollIntervalMs } = this.settings;
		let failures = 0;
		while (!signal.aborted) {
			let waitMs = pollIntervalMs;
			try {
				await this.pollOnce();
				outage.healed();
				failures = 0;
			} catch (error) {
				if (signal.aborted) return;
				if (error instanceof Halt) return workflow.reportFailure(error);
				outage.failed(error);
				const backoff = { delayMs: FIRST_RETRY_MS, maxDelayMs: pollIntervalMs };
				if (isTemporary(error)) waitMs = delayAfter(++failures, backoff);
				waitMs = Math.max(waitMs, askedWaitMs(error));
			}
			await pause(waitMs, signal);
		}
	}

	stop(): void {
		this.stopped.abort();
	}

	private async pollOnce(): Promise<void> {
		const client = await this.host.connect(this.stopped.signal);
		const selection = await select(client, this.settings);
		const poll = { ...this.shared, client, selection };
		if (selection.keyIsWholeRow) {
			poll.warnOnce(
				`$metadata gives every column of ${selection.set.name} as its key, so a changed row looks like a new one. Set Key Columns.`,
			);
		}
		if (this.follower) return await this.follower.poll(poll);
		// Changes from an earlier subscription would be older than this copy, and Replicate would drop them.
		this.host.store.clear();
		this.generation = risingFrom(this.generation);
		await copyUntracked(poll, this.generation);
	}
}
