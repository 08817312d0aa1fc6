import { fullName } from '../../catalog/table';
import { type Capture } from './capture/model';
import { Failure } from '../../errors';
import type { Checkpoint } from './checkpoint';
import type { Runtime } from './runtime';
import { fingerprintOf } from './selection';
import type { Policy, TableSettings } from './settings';
import { freshStart, type LogCursor, nextGeneration, type Progress } from './store';

const MAX_OVERRUNS = 2;
const MAX_REASON_LENGTH = 900;

const CONSEQUENCES: Record<Exclude<Policy, 'stop'>, string> = {
	reload: 'The table is copied again.',
	carryOn:
		"Delivery carries on. To fill in what was missed, reload the table with CDC Admin's Reset.",
};

/** True once the capture has counted something that the subscriber has not dealt with, and is mended. */
export const isBehind = (progress: Progress, capture?: Capture): boolean =>
	capture?.state === 'active' && (capture.shape > progress.shape || capture.gaps > progress.gaps);

export const stoppedFailure = (reason: string | null): Failure =>
	new Failure(`${reason}. The table is stopped.`, {
		hint: "Other tables go on. Run CDC Admin's Reset to continue with this one.",
	});

export const endedFailure = (table: string, reason?: string | null): Failure =>
	new Failure(
		`${table} is no longer followed: ${reason ?? 'its capture or subscription was removed'}`,
		{
			hint: 'Take the table off the node, or publish the workflow again to subscribe anew.',
		},
	);

export const gapFailure = (table: string, cause: string, hint: string): Failure =>
	new Failure(gapText(table, cause), { hint });

const gapText = (table: string, cause: string): string =>
	`Gap in the changes of ${table}, some may have been missed: ${cause}`;

/** Follows a subscriber's policy when its events can no longer simply continue. */
export class Recovery {
	private readonly name: string;

	constructor(
		private readonly runtime: Runtime,
		private readonly table: TableSettings,
		private readonly checkpoint: Checkpoint,
		private readonly capture: Capture,
	) {
		this.name = fullName(capture.tableName);
	}

	get hasNewSettings(): boolean {
		return this.checkpoint.state.fingerprint !== fingerprintOf(this.table, this.runtime.settings);
	}

	/** Whether new settings mean that the rows copied so far are no longer the ones asked for. */
	get needsNewCopy(): boolean {
		const { fingerprint, phase } = this.checkpoint.state;
		const copies = this.runtime.settings.runMode === 'fullThenChanges' || phase !== 'changes';
		return copies && fingerprint !== null;
	}

	async afterNewSettings(): Promise<void> {
		const { settings, workflow } = this.runtime;
		const { shape, gaps } = this.checkpoint.state;
		const fingerprint = fingerprintOf(this.table, settings);
		if (!this.needsNewCopy) return await this.checkpoint.save({ fingerprint });
		workflow.log('info', `The settings for ${this.name} have changed. ${CONSEQUENCES.reload}`);
		// The old counts stay, so that what the capture has counted meanwhile is still reported.
		await this.reload({ fingerprint, shape, gaps });
	}

	async afterIncidents(): Promise<void> {
		const { state } = this.checkpoint;
		const { shape, gaps, definition } = this.capture;
		const causes = definition.incidents
			.filter((incident) => incident.shape > state.shape || incident.gaps > state.gaps)
			.map(({ text }) => text)
			.join('; ');
		const isGap = gaps > state.gaps;
		const news = `Schema changed in ${this.name}: ${causes}`;
		const policy = this.policy();
		if (policy === 'stop') return await this.stop(isGap ? `${news}. This left a gap` : news);
		// Reported before it is saved: a crash between the two may repeat a report, but loses none.
		if (isGap)
			this.runtime.workflow.reportFailure(gapFailure(this.name, causes, CONSEQUENCES[policy]));
		else
			this.runtime.workflow.log(
				'warn',
				policy === 'reload' ? `${news}. ${CONSEQUENCES.reload}` : news,
			);
		await (policy === 'reload' ? this.reload() : this.checkpoint.save({ shape, gaps }));
	}

	async afterOverrun(purgedThrough: number): Promise<void> {
		const overruns = this.checkpoint.state.overruns + 1;
		const cause = 'the log was purged before they were delivered';
		if (overruns < MAX_OVERRUNS) {
			return await this.afterBreak(cause, overruns, { batch: purgedThrough + 1, seq: 0 });
		}
		await this.stop(gapText(this.name, `${cause}, twice in a row, so the retention is too short`));
	}

	/** The checkpoint went back with the log, but the workflow has seen what came after. */
	async afterRestore(): Promise<void> {
		const { overruns, batch, seq } = this.checkpoint.state;
		await this.afterBreak('the database went back to an earlier state', overruns, { batch, seq });
	}

	/** A gap of this subscriber alone. Carrying on, it continues at `cursor` in a new generation. */
	private async afterBreak(cause: string, overruns: number, cursor: LogCursor): Promise<void> {
		const { shape, gaps, generation } = this.checkpoint.state;
		const policy = this.policy();
		if (policy === 'stop') return await this.stop(gapText(this.name, cause));
		this.runtime.workflow.reportFailure(gapFailure(this.name, cause, CONSEQUENCES[policy]));
		if (policy === 'reload') return await this.reload({ overruns, shape, gaps });
		await this.checkpoint.save({ overruns, generation: nextGeneration(generation), ...cursor });
	}

	/** A copy cannot carry on: its columns or key may be gone, and a gap keeps it from converging. */
	private policy(): Policy {
		const { policy } = this.runtime.settings;
		return policy === 'carryOn' && this.checkpoint.state.phase !== 'changes' ? 'reload' : policy;
	}

	private async stop(reason: string): Promise<void> {
		await this.checkpoint.save({ phase: 'stopped', reason: reason.slice(0, MAX_REASON_LENGTH) });
	}

	private async reload(fields: Partial<Progress> = {}): Promise<void> {
		const { readers } = this.runtime;
		const options = { copy: true, after: this.checkpoint.state.generation };
		const start = await readers.use(async (db) => await freshStart(db, this.capture, options));
		await this.checkpoint.save({ ...start, ...fields });
	}
}
