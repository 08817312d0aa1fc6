import { fullName } from '../catalog/table';
import { HanaError } from '../driver/error';
import { Failure } from '../errors';
import { pause } from '../retry';
import { Copy, type Stage } from './copy';
import { decide, type Decision, type Notice } from './decide';
import { CopyRequested, Delivery, GaveWay } from './delivery';
import { EventMaker } from './eventMaker';
import { isOutage } from './health';
import { type Page, pageOf } from './page';
import type { Pipeline } from './pipeline';
import { rising } from './position';
import { aborted, withSignal } from './signals';
import { type Batch, Halt, LookAgain, type Observed, type Source } from './source';
import { type Checkpoint, type HealthRecord, Progress, type Store, Superseded } from './store';

/** A statement that fails on a column just dropped works again once the capture is mended. */
const QUIET_ATTEMPTS = 3;
const MAX_REASON_LENGTH = 900;
const MAX_TIMER_MS = 2 ** 31 - 1;

export const deliveryTrouble = (name: string): string => `${name} could not be delivered`;

/** Delivers one source to the workflow until the signal fires. Failures go to the workflow. */
export async function run<Cursor, Part extends object>(
	pipeline: Pipeline,
	source: Source<Cursor, Part>,
	store: Store<Checkpoint<Cursor, Part>>,
	signal: AbortSignal,
): Promise<void> {
	const runner = new Runner(pipeline, source, store);
	const activity = {
		trouble: deliveryTrouble(source.name),
		work: async (succeeded: () => void) =>
			await withSignal(signal, async (own, lost) => await runner.attempt(own, lost, succeeded)),
		isQuiet,
		waitAfter: source.waitAfter?.bind(source),
	};
	await pipeline.health.keepUp(activity, signal);
}

const isQuiet = (error: unknown, failures: number): boolean =>
	error instanceof Superseded ||
	(error instanceof HanaError && !isOutage(error) && failures < QUIET_ATTEMPTS);

const now = (): string => new Date().toISOString();

/** Observes, decides and acts, over and over. */
class Runner<Cursor, Part extends object> {
	private readonly delivery: Delivery;
	private progress?: Progress<Cursor, Part>;
	private copyRequest?: CopyRequested;

	constructor(
		private readonly pipeline: Pipeline,
		private readonly source: Source<Cursor, Part>,
		private readonly store: Store<Checkpoint<Cursor, Part>>,
	) {
		this.delivery = new Delivery(pipeline.outlet, {
			sending: (events) => store.sending?.(events),
			failed: async (summary) => await this.noteFailure(summary),
		});
	}

	/** Lasts until something fails, or someone else takes the checkpoint over. */
	async attempt(signal: AbortSignal, lost: () => void, succeeded: () => void): Promise<void> {
		const { health, workflow } = this.pipeline;
		const { name } = this.source;
		this.progress = undefined;
		try {
			const loaded = await this.store.load(signal, () => {
				this.copyRequest = undefined;
				lost();
			});
			this.progress = loaded && new Progress(loaded, this.store, signal);
			while (!signal.aborted) {
				const observed = await this.source.observe(this.progress?.state);
				health.connected(deliveryTrouble(name));
				await this.act(observed, signal, succeeded).catch(async (error: unknown) => {
					if (error instanceof CopyRequested) this.copyRequest = error;
					else if (error instanceof GaveWay) await pause(error.until - Date.now(), signal);
					else if (!(error instanceof LookAgain)) throw error;
				});
			}
		} catch (error) {
			if (signal.aborted) return;
			if (error instanceof Halt) {
				workflow.reportFailure(error);
				return await aborted(signal);
			}
			if (!isOutage(error) && !(error instanceof Superseded)) {
				const code = error instanceof HanaError ? ` (HANA error ${error.code})` : '';
				await this.noteFailure(deliveryTrouble(name) + code);
			}
			return await Promise.reject(error);
		}
	}

	private async act(
		observed: Observed<Cursor>,
		signal: AbortSignal,
		succeeded: () => void,
	): Promise<void> {
		const { source, copyRequest } = this;
		const { settings } = this.pipeline;
		const situation = { ...observed, name: source.name, copyRequest: copyRequest?.message };
		const decision = decide(this.progress?.state, situation, settings);
		const stage = (): Stage<Cursor, Part> => this.stage(observed, signal, succeeded);
		if ('drain' in decision && decision.drain && source.drain) {
			// The copy that such a run asks for is about to begin.
			await this.deliver(stage(), source.drain(stage().progress.state.cursor)).catch(
				(error: unknown) => {
					if (!(error instanceof CopyRequested)) throw error;
				},
			);
		}
		if (signal.aborted) return;
		switch (decision.action) {
			case 'follow':
				return await this.follow(stage(), succeeded);
			case 'copy':
				await new Copy(stage(), settings.copyConcurrency).run();
				if (!source.changes && this.progress?.state.phase === 'changes')
					await this.idle(stage(), succeeded);
				return;
			case 'restart':
				return await this.restart(decision, observed, signal);
			case 'carryOn':
				this.announce(decision.notice, false);
				return await stage().progress.save(({ cursor }) => ({
					cursor: observed.resumeAt ?? cursor,
					// A selection that has changed as well gets its own decision next.
					...(!decision.notice && { selection: observed.selection }),
				}));
			case 'stop': {
				const reason = decision.reason.slice(0, MAX_REASON_LENGTH);
				this.copyRequest = undefined;
				return await stage().progress.save(() => ({ phase: 'stopped', reason }));
			}
			case 'rest':
				throw new Halt(`${this.progress?.state.reason}. The table is stopped.`, {
					hint: settings.restartHint,
				});
		}
	}

	private stage(
		{ tables }: Observed<Cursor>,
		signal: AbortSignal,
		succeeded: () => void,
	): Stage<Cursor, Part> {
		const { source, delivery } = this;
		const { settings, workflow } = this.pipeline;
		const progress = this.progress as Progress<Cursor, Part>;
		const events = new EventMaker(settings.subscription, progress.state.generation);
		const advance: Stage<Cursor, Part>['advance'] = async (edit) => {
			await progress.save((state) => ({
				...edit(state),
				health: { ...state.health, failing: false, lastDeliveredAt: now() },
			}));
			succeeded();
		};
		const log = (message: string): void => workflow.log('info', message);
		return { source, progress, tables, events, delivery, signal, advance, log };
	}

	/** Begins a generation. */
	private async restart(
		{ copy, setback, notice }: Extract<Decision, { action: 'restart' }>,
		{ selection, resumeAt, keepsChain }: Observed<Cursor>,
		signal: AbortSignal,
	): Promise<void> {
		const last = this.progress?.state;
		const start: Checkpoint<Cursor, Part> = {
			cursor:
				copy || resumeAt === undefined
					? await this.source.head(last, this.copyRequest?.table)
					: resumeAt,
			generation: rising(last?.generation),
			phase: copy ? 'copyStart' : 'changes',
			reason: null,
			selection,
			setbacks: (last?.setbacks ?? 0) + Number(setback === true),
			copy: null,
			delivered: keepsChain && last ? last.delivered : {},
			health: last?.health ?? {},
		};
		this.announce(notice, copy);
		await (this.progress ??= new Progress(start, this.store, signal)).save(() => start);
		this.copyRequest = undefined;
	}

	/** Comes before the write: a crash between the two may repeat a report, but loses none. */
	private announce(notice: Notice | undefined, copies: boolean): void {
		if (!notice) return;
		const { workflow } = this.pipeline;
		const hint = copies ? 'The table is copied again.' : 'Delivery carries on.';
		if (notice.gap) workflow.reportFailure(new Failure(notice.text, { hint }));
		else workflow.log('warn', `${notice.text}. ${hint}`);
	}

	private async follow(stage: Stage<Cursor, Part>, succeeded: () => void): Promise<void> {
		const { source, progress, signal } = stage;
		const batches = source.changes?.(progress.state.cursor, signal) as AsyncIterable<Batch<Cursor>>;
		await this.deliver(stage, batches);
		if (this.untilCheckMs(stage) <= 0) await this.check(stage);
		else await this.idle(stage, succeeded);
	}

	private async deliver(
		stage: Stage<Cursor, Part>,
		batches: AsyncIterable<Batch<Cursor>>,
	): Promise<void> {
		const { progress, events, signal } = stage;
		const chain = { ...progress.state.delivered };
		const save = async (cursor: Cursor): Promise<void> => {
			const moved = { cursor, delivered: { ...chain } };
			const hasRun = Object.keys(chain).some(
				(table) => chain[table] !== progress.state.delivered[table],
			);
			await (hasRun ? stage.advance(() => moved) : progress.save(() => moved));
		};
		async function* pages(): AsyncIterable<Page> {
			for await (const batch of batches) yield pageOf(batch, events.changes(batch.changes), save);
		}
		await this.delivery.deliver(pages(), chain, signal);
	}

	/** Having caught up ends a row of setbacks and failures. */
	private async idle(stage: Stage<Cursor, Part>, succeeded: () => void): Promise<void> {
		const { progress, source } = stage;
		if (stage.signal.aborted) return;
		if (progress.state.setbacks > 0 || progress.state.health.failing) {
			await progress.save(({ health }) => ({ setbacks: 0, health: { ...health, failing: false } }));
		}
		succeeded();
		this.store.flush?.();
		await withSignal(stage.signal, async (signal, end) => {
			void pause(Math.min(this.untilCheckMs(stage), MAX_TIMER_MS), signal).then(end);
			await source.wait(signal);
		});
	}

	/** A generation is a time, and the copy that began it counts as a check. */
	private untilCheckMs({ progress: { state }, source }: Stage<Cursor, Part>): number {
		const { checkIntervalMs } = this.pipeline.settings;
		if (checkIntervalMs === 0 || !source.changes) return Infinity;
		const checkedAt = Date.parse(state.health.lastCheck?.at ?? '') || 0;
		return Math.max(Math.max(checkedAt, state.generation) + checkIntervalMs - Date.now(), 0);
	}

	/** A failed check is not repeated before the next is due: it must not hold the changes up. */
	private async check({ progress, tables, events, signal }: Stage<Cursor, Part>): Promise<void> {
		const verdicts: Array<boolean | undefined> = [];
		for (const table of tables) {
			const chain = { ...progress.state.delivered };
			const event = events.check(table, chain[fullName(table)]);
			const result = await this.delivery.runOnce([event], { chain, signal });
			if (!result) return;
			if (result.status !== 'failed') verdicts.push(result.equal);
			else if (result.unreported) this.pipeline.workflow.reportFailure(new Failure(result.reason));
		}
		const isKnown = verdicts.length === tables.length && !verdicts.includes(undefined);
		await this.note({ lastCheck: { at: now(), equal: isKnown ? verdicts.every(Boolean) : null } });
	}

	/** Status can do without it, so a failure to write it changes nothing. */
	private async noteFailure(lastError: string): Promise<void> {
		await this.note({ failing: true, lastError, lastErrorAt: now() }).catch(() => undefined);
	}

	private async note(news: HealthRecord): Promise<void> {
		await this.progress?.save(({ health }) => ({ health: { ...health, ...news } }));
	}
}
