import { fullName } from '../../catalog/table';
import { leftOutColumns, shapeFor } from './capture/shape';
import { requireReadable } from './capture/tables';
import type { Session } from '../../driver/session';
import { delayAfter, pause } from '../../retry';
import { type CopyJob, type CopyState, FullCopy } from './fullCopy';
import { failedWork, isOutage } from './health';
import { leftOutNotice } from './repairer';
import type { Context } from './runtime';
import { checkKey, checkSettings, requireKey, select, type Selection } from './selection';
import type { TableSettings } from './settings';
import { nextGeneration } from './store';

/** "Full copy on every run" for one table or view. Its checkpoint is in memory, and HANA is only read. */
export class RepeatedCopy {
	private generation = 0;
	private leftOut = '';

	constructor(
		private readonly context: Context,
		private readonly table: TableSettings,
	) {}

	async check(session: Session): Promise<void> {
		const selection = await this.select(session);
		await checkSettings(session, selection, this.table);
		requireKey(selection);
		await checkKey(session, selection);
	}

	async run(signal: AbortSignal): Promise<void> {
		const { health, settings } = this.context;
		const activity = `copy ${this.table.name}`;
		let job: CopyJob | undefined;
		for (let failures = 0; !signal.aborted;) {
			const due = Date.now() + settings.pollIntervalMs;
			try {
				job ??= await this.newJob();
				await new FullCopy(this.context, job, signal).run();
				health.succeeded(activity);
				[job, failures] = [undefined, 0];
				await pause(Math.max(due - Date.now(), 0), signal);
			} catch (error) {
				if (signal.aborted) return;
				health.failed(activity, failedWork(`The copy of ${this.table.name} failed`, error));
				// After an outage the copy resumes. After anything else the table may have changed.
				if (!isOutage(error)) job = undefined;
				const maxDelayMs = isOutage(error) ? 30_000 : Math.max(settings.pollIntervalMs, 1000);
				await pause(delayAfter(++failures, { delayMs: 1000, maxDelayMs }), signal);
			}
		}
	}

	private async newJob(): Promise<CopyJob> {
		const selection = await this.context.copiers.use(async (session) => await this.select(session));
		this.generation = nextGeneration(this.generation);
		const state: CopyState = { generation: this.generation, phase: 'copyStart', copy: null };
		const save = async (fields: Partial<CopyState>): Promise<void> => {
			Object.assign(state, fields);
		};
		return { selection, table: this.table, checkpoint: { state, save }, isOutdated: () => false };
	}

	private async select(session: Session): Promise<Selection> {
		const { settings, workflow } = this.context;
		const found = await requireReadable(session, settings.schema, this.table.name);
		const leftOut = leftOutColumns(found).join(', ');
		if (leftOut !== this.leftOut) workflow.log('warn', leftOutNotice(fullName(found), leftOut));
		this.leftOut = leftOut;
		return select(found, shapeFor(found), this.table, settings);
	}
}
