import { Failure } from '../../errors';
import type { Pipeline } from '../../pipeline/pipeline';
import { rising } from '../../pipeline/position';
import { deliveryTrouble } from '../../pipeline/run';
import {
	type Batch,
	type CopyPlan,
	LookAgain,
	type Observed,
	type Source,
} from '../../pipeline/source';
import { delayAfter, isTemporary, pause } from '../../retry';
import type { JsonRow } from '../../values/json';
import { type OdpCheckpoint, type OdpCursor, type OdpPart, withCopy } from './checkpoint';
import { type ODataClient, Timeout } from './client';
import { changesIn, nextToken, openDelta } from './delta';
import { refuseDuplicateKeys } from './duplicateKeys';
import {
	Extraction,
	patiently,
	type Poll,
	selectFrom,
	snapshotsOf,
	tableOfSelection,
} from './extraction';
import { halt } from './halt';
import { askedWaitMs, Refusal } from './refusal';
import type { OdpSettings } from './settings';
import { after, type DeltaLink, OdpSubscription } from './subscription';

const FIRST_RETRY_MS = 30_000;
const MAX_LOADS = 3;
/** Long enough to notice a rival that takes the subscription back once a day. */
const SETTLED_AFTER_MS = 48 * 3_600_000;

/** A tracked read without a token, which subscribes. */
interface InitialLoad {
	extraction: Extraction;
	/** The delta links from before it. */
	known: DeltaLink[];
}

/** An entity set: an initial load and then a delta at each poll, or untracked copies. */
export class OdpSource implements Source<OdpCursor, OdpPart> {
	name: string;
	readonly changes?: Source<OdpCursor, OdpPart>['changes'];
	private poll!: Poll;
	private checkpoint?: OdpCheckpoint;
	private readonly warned = new Set<string>();
	/** Initial loads since the activation, or since a subscription last proved to hold. */
	private loads = 0;
	private checkKey?: (key: JsonRow) => void;
	private opened?: InitialLoad;
	/** Set once this generation's initial load has been read to its end. */
	private loaded?: { token?: string };
	/** What became of the subscription, once a delta has found it gone. */
	private loss?: string;

	/** `connect` is called for every poll, so that a changed password takes effect. */
	constructor(
		private readonly pipeline: Pipeline,
		private readonly settings: OdpSettings,
		private readonly connect: () => Promise<ODataClient>,
		private readonly signal: AbortSignal,
	) {
		this.name = settings.entitySet;
		if (settings.runMode !== 'fullEveryRun') this.changes = (from) => this.follow(from);
	}

	async observe(checkpoint: OdpCheckpoint | undefined): Promise<Observed<OdpCursor>> {
		const { settings, signal, loss } = this;
		const { health, workflow } = this.pipeline;
		const client = await this.connect();
		const selection = await selectFrom(client, settings);
		const report = (error: unknown): void => health.failed(deliveryTrouble(this.name), error);
		const warnOnce = (message: string): void => {
			if (!this.warned.has(message)) workflow.log('warn', message);
			this.warned.add(message);
		};
		[this.poll, this.checkpoint] = [
			{ settings, client, selection, signal, report, warnOnce },
			checkpoint,
		];
		if (loss && settings.onGap !== 'stop') this.refuseEndlessLoads(`Changes were lost: ${loss}`);

		const copied = withCopy(selection.digest);
		// Changes Only can go on with a subscription whose load was delivered.
		const hasCopy = settings.runMode !== 'changesOnly' || checkpoint?.selection === copied;
		const lacksToken =
			settings.runMode === 'fullThenChanges' && checkpoint?.cursor.token === null && !this.loaded;
		return {
			tables: [tableOfSelection(selection)],
			selection: hasCopy ? copied : selection.digest,
			cursorFitsOneSelection: true,
			loss,
			// SAP can repeat a whole load, but not a page of it.
			interrupted:
				checkpoint?.phase === 'snapshot' || (lacksToken && checkpoint.phase !== 'copyStart'),
		};
	}

	async head(): Promise<OdpCursor> {
		this.loss = this.loaded = undefined;
		return { token: null, reading: 0 };
	}

	async planCopy(): Promise<CopyPlan<OdpPart>> {
		const needsUniqueKeys = this.changes !== undefined || this.settings.replicates;
		this.checkKey = needsUniqueKeys ? refuseDuplicateKeys(this.poll.selection) : undefined;
		if (!this.changes) return { parts: partitionsOf(this.settings).map((filter) => ({ filter })) };
		this.opened = await this.subscribe();
		return { parts: [{ filter: '' }] };
	}

	async *copy(part: OdpPart): AsyncIterable<Batch<OdpPart>> {
		const { poll, opened } = this;
		const extraction =
			opened?.extraction ??
			(await Extraction.open(poll, poll.selection.query(part.filter), 'untracked'));
		for await (const entries of extraction.batches()) {
			const changes = snapshotsOf(poll.selection, entries);
			for (const { key } of changes) this.checkKey?.(key as JsonRow);
			yield { changes };
		}
		// Before the last run ends, while the newest token can hardly be another reader's.
		if (opened) this.loaded = await this.tokenOf(opened);
		yield { changes: [], resumeAt: part, last: true };
	}

	async wait(signal: AbortSignal): Promise<void> {
		await pause(this.settings.pollIntervalMs, signal);
	}

	async waitAfter(error: unknown, failures: number, signal: AbortSignal): Promise<void> {
		const maxDelayMs = this.settings.pollIntervalMs;
		const ms = isTemporary(error)
			? delayAfter(failures, { delayMs: FIRST_RETRY_MS, maxDelayMs })
			: maxDelayMs;
		await pause(Math.max(ms, askedWaitMs(error)), signal);
	}

	private async *follow(from: OdpCursor): AsyncIterable<Batch<OdpCursor>> {
		const { token } = from;
		if (token === null)
			return yield { changes: [], resumeAt: { ...from, token: await this.firstToken() } };
		const { poll } = this;
		const { generation } = this.checkpoint as OdpCheckpoint;
		const subscription = new OdpSubscription(poll.client, poll.selection.set);
		const known = await subscription.links();
		const delta =
			(await subscription.lossOf(token, known)) ?? (await openDelta(poll, subscription, token));
		if (typeof delta === 'string') {
			this.loss = `the subscription to ${poll.selection.set.name} ${delta}`;
			throw new LookAgain();
		}
		const reading = rising(from.reading);
		let resumeAt = from;
		for await (const changes of changesIn(poll, delta, { generation, token, reading })) {
			// The number must be kept before an event bears it, or a crash could let it come twice.
			if (resumeAt === from) yield { changes: [], resumeAt: (resumeAt = { token, reading }) };
			// SAP can repeat a whole delta but not a page, so no single page moves the checkpoint.
			yield { changes };
		}
		const next = await nextToken(poll, delta, token, known);
		yield { changes: [], resumeAt: { ...resumeAt, token: next } };
		if (Date.now() - generation > SETTLED_AFTER_MS) this.loads = 0;
		// A token that SAP knew already ends a repeat, and newer changes need not wait for the next poll.
		if (after(token, known).some((link) => link.token === next)) throw new LookAgain();
	}

	private async firstToken(): Promise<string> {
		if (!this.loaded) {
			// SAP has no way to subscribe without sending the rows.
			const load = await this.subscribe();
			for (const batches = load.extraction.batches(); !(await batches.next()).done;);
			this.loaded = await this.tokenOf(load);
		}
		if (this.loaded.token) return this.loaded.token;
		throw halt(
			`SAP gave no delta token after the initial load of ${this.name}`,
			'Check in ODQMON that the provider supports deltas, and that no proxy drops the Prefer header.',
		);
	}

	/** Counts every load that cost SAP work. One that was turned away, as in an outage, does not. */
	private async subscribe(): Promise<InitialLoad> {
		const { poll } = this;
		this.refuseEndlessLoads(`The initial load of ${this.name} did not finish`);
		const known = await new OdpSubscription(poll.client, poll.selection.set).links();
		if (known.length > 0)
			poll.warnOnce(`This SAP user's earlier subscription to ${this.name} is being replaced`);
		this.loads++;
		const extraction = await Extraction.open(poll, poll.selection.query(), 'tracked').catch(
			(error: unknown) => {
				if (wasTurnedAway(error)) this.loads--;
				throw error;
			},
		);
		return { extraction, known };
	}

	private async tokenOf({ extraction, known }: InitialLoad): Promise<{ token?: string }> {
		const subscription = new OdpSubscription(this.poll.client, this.poll.selection.set);
		return {
			token:
				extraction.token ?? (await patiently(this.poll, () => subscription.initialToken(known))),
		};
	}

	private refuseEndlessLoads(reason: string): void {
		if (this.loads < MAX_LOADS) return;
		throw halt(
			`${reason}, and ${MAX_LOADS} initial loads in a row gave no lasting subscription`,
			'Remove the cause that the earlier failed executions name. No other reader may use this SAP user with this service.',
		);
	}
}

/** A 500, a 504 or a timeout may mean that SAP ran the whole extraction and took too long. */
function wasTurnedAway(error: unknown): boolean {
	if (error instanceof Refusal) return error.status !== 500 && error.status !== 504;
	return error instanceof Failure && error.temporary && !(error instanceof Timeout);
}

/** Without the remainder, Replicate would remove the rows that no partition holds. */
function partitionsOf({ partitions, readRemainder }: OdpSettings): string[] {
	if (partitions.length === 0) return [''];
	const remainder = `not (${partitions.map((filter) => `(${filter})`).join(' or ')})`;
	return readRemainder ? [...partitions, remainder] : partitions;
}
