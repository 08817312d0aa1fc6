import { fullName } from '../../catalog/table';
import { Failure } from '../../errors';
import { isOutage } from '../../pipeline/health';
import type { Pipeline } from '../../pipeline/pipeline';
import type { Stop } from '../../pipeline/start';
import { delayAfter, pause } from '../../retry';
import type { Lane } from '../table/connections';
import type { TableSettings, TriggerSettings } from '../table/settings';
import { droppedMeanwhile, findMatches, type PatternSettings } from './matches';

const POLLS_PER_LOOK = 20;
const MAX_LOOK_MS = 20_000;
const MAX_RETRY_MS = 10 * 60_000;
/** An ERP converts a table by dropping and creating it, and a dropped table's log needs time to be read. */
const LOOKS_UNTIL_GONE = 2;

/** The trigger for a fixed list of tables. */
export interface FixedTrigger {
	/** Checks, installs and subscribes all of the tables or none, and delivers nothing. */
	prepare(settings: TriggerSettings): Promise<void>;
	start(settings: TriggerSettings): Promise<Stop>;
}

interface Unfollowed {
	error: unknown;
	failures: number;
	retryAt: number;
}

/** Keeps a trigger running on the tables that match, and starts it anew when they are other ones. */
export class PatternFollower {
	private schema = '';
	/** With the number of looks that have missed each. */
	private readonly followed = new Map<string, { table: TableSettings; misses: number }>();
	private readonly refused = new Map<string, Unfollowed>();
	private stopTrigger?: Stop;
	private isClosed = false;
	private readonly lookMs: number;

	constructor(
		private readonly settings: PatternSettings,
		private readonly pipeline: Pipeline,
		private readonly lane: Lane,
		private readonly trigger: FixedTrigger,
	) {
		this.lookMs = Math.min(settings.pollIntervalMs * POLLS_PER_LOOK, MAX_LOOK_MS);
	}

	/** Fails if a listed table cannot be followed, or none at all can. */
	async begin(): Promise<void> {
		const { settings, followed, refused } = this;
		const tables = await this.lane.use(async (session) => {
			const { schema, tables } = await findMatches(session, settings);
			this.schema = schema;
			return [...tables, ...(await droppedMeanwhile(session, settings, schema))];
		});
		await this.trigger.prepare(settings);
		const error = await this.admit(tables);
		if (error && followed.size + settings.tables.length === 0) throw error;
		this.reportRefusals([...refused.keys()]);
		if (tables.length === 0)
			this.pipeline.workflow.log('info', 'No table matches the patterns yet');
		await this.restart();
	}

	async run(signal: AbortSignal): Promise<void> {
		let running = this.names();
		const work = async (succeeded: () => void): Promise<void> => {
			await pause(this.lookMs, signal);
			if (signal.aborted) return;
			await this.look();
			if (this.names() !== running) await this.restart();
			running = this.names();
			succeeded();
		};
		await this.pipeline.health.keepUp(
			{ trouble: 'New tables could not be looked for', work },
			signal,
		);
	}

	async close(): Promise<void> {
		this.isClosed = true;
		await this.stop();
	}

	private async look(): Promise<void> {
		const { followed, refused } = this;
		const { tables } = await this.lane.use(
			async (session) => await findMatches(session, this.settings),
		);
		const matching = new Set(tables.map(({ name }) => name));
		for (const name of refused.keys()) if (!matching.has(name)) refused.delete(name);
		for (const [name, entry] of followed) {
			entry.misses = matching.has(name) ? 0 : entry.misses + 1;
			if (entry.misses < LOOKS_UNTIL_GONE) continue;
			followed.delete(name);
			const message = `${this.nameOf(name)} was dropped or renamed, and is no longer followed`;
			const hint = 'If a table of that name is created again, it is followed as a new one.';
			this.pipeline.workflow.reportFailure(new Failure(message, { hint }));
		}
		const due = tables.filter(
			({ name }) => !followed.has(name) && (refused.get(name)?.retryAt ?? 0) <= Date.now(),
		);
		await this.admit(due);
		this.reportRefusals(due.map(({ name }) => name));
	}

	/** Halves a set that fails, until the tables at fault stand alone. Returns the whole set's error. */
	private async admit(tables: TableSettings[]): Promise<unknown> {
		if (tables.length === 0 || this.isClosed) return undefined;
		const error = await this.trigger
			.prepare({ ...this.settings, tables })
			.catch((error: unknown) => error);
		if (isOutage(error)) throw error;
		if (!error) for (const table of tables) this.accept(table);
		else if (tables.length === 1) this.refuse(tables[0].name, error);
		else {
			await this.admit(tables.slice(0, tables.length >> 1));
			await this.admit(tables.slice(tables.length >> 1));
		}
		return error;
	}

	private accept(table: TableSettings): void {
		this.followed.set(table.name, { table, misses: 0 });
		this.refused.delete(table.name);
		this.pipeline.health.succeeded(this.troubleOf(table.name));
	}

	private refuse(name: string, error: unknown): void {
		const failures = (this.refused.get(name)?.failures ?? 0) + 1;
		const delay = delayAfter(failures, { delayMs: this.lookMs, maxDelayMs: MAX_RETRY_MS });
		this.refused.set(name, { error, failures, retryAt: Date.now() + delay });
	}

	private reportRefusals(names: string[]): void {
		for (const name of names) {
			const refusal = this.refused.get(name);
			if (refusal) this.pipeline.health.failed(this.troubleOf(name), refusal.error);
		}
	}

	private async restart(): Promise<void> {
		const { settings, schema } = this;
		await this.stop();
		if (this.isClosed) return;
		const tables = [...settings.tables, ...[...this.followed.values()].map(({ table }) => table)];
		const spared = [...this.refused.keys()].map((name) => ({ schema, name }));
		this.stopTrigger = await this.trigger.start({ ...settings, tables, spared });
		if (this.isClosed) await this.stop();
	}

	private async stop(): Promise<void> {
		const { stopTrigger } = this;
		this.stopTrigger = undefined;
		await stopTrigger?.();
	}

	private names(): string {
		return JSON.stringify([...this.followed.keys()].sort());
	}

	private nameOf(name: string): string {
		return fullName({ schema: this.schema, name });
	}

	private troubleOf(name: string): string {
		return `${this.nameOf(name)} matches the patterns but cannot be followed`;
	}
}
