import { findTable } from '../../catalog/lookup';
import { fullName, type Table } from '../../catalog/table';
import { HanaCode, hasCode } from '../../driver/error';
import { isOutage } from '../../pipeline/health';
import {
	type Batch,
	type CopyPlan,
	LookAgain,
	type Observed,
	type Source,
} from '../../pipeline/source';
import { Superseded } from '../../pipeline/store';
import { delayAfter, pause } from '../../retry';
import type { TablePart } from '../table/partitions';
import { TableReader } from '../table/reader';
import { refuseMasked } from '../table/refusals';
import { type Choice, choose, select, type Selection } from '../table/selection';
import type { TableSettings } from '../table/settings';
import { type LogBounds, readLogBounds, versionOf } from './bounds';
import { type Capture, type CaptureSession, schemaVersion, shapeOf } from './capture/model';
import { stampBacklog } from './capture/stamp';
import { readCapture } from './capture/store';
import { Pacing } from './pacing';
import { type LogPage, LogReader } from './reader';
import type { Runtime } from './runtime';
import { ended } from './store';
import { headOf, type LogCheckpoint, type LogCursor } from './subscriptions';
import type { Watch } from './watch';
import type { Witness } from './witness';

const BACKOFF = { delayMs: 1000, maxDelayMs: 60_000 };
export const RESTORED = 'the database went back to an earlier state';
const TAKEN =
	'another n8n with the same checkpoint key has taken them, as one restored from a backup of this n8n would';

type Disturbances = Omit<Observed<LogCursor>, 'tables' | 'selection'>;

/** What follows from one version of the capture. */
interface Known {
	capture: Capture;
	choice: Choice;
	log: LogReader;
	/** The table's columns can change before the capture does. */
	columnsHash: string | null;
}

interface Standing {
	capture: Capture;
	selection: Selection;
	lastBatch: number;
	/** The capture has changed since it was observed. */
	isOutdated: boolean;
}

/** A table whose changes are logged by triggers. */
export class LogSource implements Source<LogCursor, TablePart> {
	readonly name: string;
	private known!: Known;
	private table!: TableReader;
	private checkpoint!: LogCheckpoint;
	private bounds!: LogBounds;
	/** When `bounds` was read, by `performance.now()`. */
	private lookedAt = 0;

	constructor(
		private readonly runtime: Runtime,
		private readonly chosen: TableSettings,
		private readonly watch: Watch,
		private readonly witness: Witness,
	) {
		this.name = fullName(watch.tableName);
	}

	async observe(loaded: LogCheckpoint | undefined): Promise<Observed<LogCursor>> {
		const checkpoint = loaded as LogCheckpoint;
		const { cursor } = checkpoint;
		this.checkpoint = checkpoint;
		return await this.runtime.readers.use(async (db) => {
			if (!(await this.look(db, cursor))) throw ended(this.watch);
			const isKnown =
				this.known &&
				versionOf(this.known.capture) === versionOf(this.bounds) &&
				this.known.columnsHash === this.bounds.columnsHash;
			if (!isKnown) await this.learn(db);
			const { capture, choice, log } = this.known;
			// Until the subscriber has dealt with a schema change, its copy keeps the columns it began with.
			const shape = schemaVersion(capture) > cursor.shape ? cursor.shape : capture.shape;
			this.table = new TableReader(this.runtime, log.selectionOf(shape), choice);
			const incidents = incidentsSince(cursor, capture);
			const loss = await this.lossOf(db, checkpoint);
			const resumeAt = { ...(incidents.resumeAt ?? cursor), ...loss.place };
			const tables = [this.table.selection.table];
			return { tables, selection: choice.digest, ...incidents, ...loss.findings, resumeAt };
		});
	}

	async head(): Promise<LogCursor> {
		const { capture } = this.known;
		// While the triggers are being mended, the old ones still log: those counts are not dealt with yet.
		const { shape, gaps } = capture.state === 'active' ? capture : this.checkpoint.cursor;
		return await this.runtime.readers.use(
			async (db) => await headOf(db, { ...capture, shape, gaps }),
		);
	}

	async planCopy(): Promise<CopyPlan<TablePart>> {
		return await this.table.planCopy();
	}

	async *copy(part: TablePart, signal: AbortSignal): AsyncIterable<Batch<TablePart>> {
		const isOutdated = (): boolean => {
			const { at, version } = this.watch.sighting;
			return at > this.lookedAt && version !== versionOf(this.known.capture);
		};
		if (isOutdated()) return;
		for await (const batch of this.table.copy(part, signal)) {
			yield batch;
			if (isOutdated()) return;
		}
	}

	async *changes(from: LogCursor): AsyncIterable<Batch<LogCursor>> {
		for await (const batch of this.read(from, () => this.bounds.lastBatch)) {
			yield batch;
			if (this.standing.isOutdated) throw new LookAgain();
		}
	}

	async *drain(from: LogCursor): AsyncIterable<Batch<LogCursor>> {
		const head = await this.runtime.readers.use(
			async (db) => await stampBacklog(db, this.watch.id),
		);
		yield* this.read(from, () => head);
	}

	/** An older poll can tell only of batches that it stamped after this source had looked. */
	async wait(signal: AbortSignal): Promise<void> {
		const { lastBatch } = this.bounds;
		const version = versionOf(this.known.capture);
		await this.watch.until(
			(seen) =>
				seen.at > this.lookedAt
					? seen.version !== version || seen.lastBatch !== lastBatch
					: seen.stampedAt > this.lookedAt,
			signal,
		);
	}

	/** The poll finds out when HANA is back, so that not every table has to try. */
	async waitAfter(error: unknown, failures: number, signal: AbortSignal): Promise<void> {
		const [failedAt, delayMs] = [performance.now(), delayAfter(failures, BACKOFF)];
		if (!isOutage(error) && !(error instanceof Superseded)) return await pause(delayMs, signal);
		await this.watch.until(({ at }) => at > failedAt, signal, BACKOFF.maxDelayMs);
	}

	/** What the last look found, for a group that this table is in. */
	get standing(): Standing {
		const { capture, log } = this.known;
		return {
			capture,
			selection: log.selectionOf(capture.shape),
			lastBatch: this.bounds.lastBatch,
			isOutdated: versionOf(this.bounds) !== versionOf(capture),
		};
	}

	/** Only a look after a read proves that no purge, restore or retyping came between. */
	async confirm(
		db: CaptureSession,
		from: LogCursor,
		lastBatch: number,
		{ capture, columnsHash } = this.known,
	): Promise<LogBounds> {
		const isWhole =
			(await this.look(db, from)) &&
			this.bounds.columnsHash === columnsHash &&
			this.bounds.lastBatch >= lastBatch &&
			this.bounds.purgedThrough < from.batch &&
			!(await this.witness.seesRestore(db, this.checkpoint.generation, capture));
		if (!isWhole) throw new LookAgain();
		return this.bounds;
	}

	/** Each read takes `rows` rows, or else as many as suit the ones before. */
	async *read(from: LogCursor, head: () => number, rows?: number): AsyncIterable<LogPage> {
		const { known } = this;
		const { log, capture } = known;
		const pacing = new Pacing(this.runtime.settings);
		for (let cursor = from; cursor.batch <= head();) {
			const lastBatch = head();
			const page = await this.runtime.readers.use(async (db) => {
				const confirm = async (): Promise<LogBounds> =>
					await this.confirm(db, cursor, lastBatch, known);
				return await log
					.page(db, cursor, lastBatch, rows ?? pacing.rows, confirm)
					.catch(async (error: unknown) => {
						// Key triggers read the table, which may just have lost a column.
						if (hasCode(error, HanaCode.invalidColumn)) await confirm();
						throw error;
					});
			});
			if (!page) return;
			if (page.lastRow) this.witness.read(page.lastRow, this.checkpoint.generation, capture);
			pacing.learn(page.changes);
			yield page;
			cursor = page.resumeAt;
		}
	}

	/** False when the capture that the cursor belongs to is gone. */
	private async look(db: CaptureSession, { epoch }: LogCursor): Promise<boolean> {
		const lookedAt = performance.now();
		const bounds = await readLogBounds(db, this.watch.id, this.watch.tableName);
		if (bounds?.epoch !== epoch) return false;
		[this.bounds, this.lookedAt] = [bounds, lookedAt];
		return true;
	}

	private async learn(db: CaptureSession): Promise<void> {
		const { settings } = this.runtime;
		const { tableName, id } = this.watch;
		const capture = await readCapture(db, id);
		if (!capture || capture.state === 'removing') throw ended(this.watch);
		const shape = shapeOf(capture);
		// What is in the log is still delivered after its table was dropped.
		const table =
			(await findTable(db.session, tableName.schema, tableName.name)) ?? asTable(capture);
		const choice = await choose(db.session, table, this.chosen, settings);
		await refuseMasked(db.session, table, select(tableName, shape, choice, settings));
		const log = new LogReader(settings, capture, choice, table);
		this.known = { capture, choice, log, columnsHash: this.bounds.columnsHash };
	}

	/** Why this subscriber alone cannot go on from its cursor, and where it could. */
	private async lossOf(
		db: CaptureSession,
		checkpoint: LogCheckpoint,
	): Promise<{ findings?: Disturbances; place?: Partial<LogCursor> }> {
		const { witness, bounds } = this;
		const { cursor, generation } = checkpoint;
		const isRestored =
			cursor.batch > bounds.lastBatch + 1 ||
			(await witness.seesRestore(db, generation, this.known.capture));
		// The stored checkpoint went back with the log, and is the place to carry on from.
		if (isRestored && !witness.isFreshlyLoaded) throw new Superseded();
		if (isRestored)
			return {
				findings: { loss: RESTORED },
				place: { batch: Math.min(cursor.batch, bounds.lastBatch + 1) },
			};
		if (bounds.purgedThrough >= cursor.batch) {
			const findings = { loss: 'the log was purged before they were delivered', overrun: true };
			return { findings, place: { batch: bounds.purgedThrough + 1, seq: 0 } };
		}
		return this.runtime.settings.ownsKey && witness.seesOtherReader(checkpoint)
			? { findings: { loss: TAKEN } }
			: {};
	}
}

/** What the capture has counted since the cursor. It counts only once the triggers are mended. */
function incidentsSince(cursor: LogCursor, capture: Capture): Disturbances {
	const { state, shape, gaps, definition } = capture;
	if (state !== 'active' || (schemaVersion(capture) <= cursor.shape && gaps <= cursor.gaps))
		return {};
	const causes = definition.incidents
		.filter((incident) => incident.shape > cursor.shape || incident.gaps > cursor.gaps)
		.map(({ text }) => text)
		.join('; ');
	return {
		[gaps > cursor.gaps ? 'gap' : 'schemaChange']: causes,
		resumeAt: { ...cursor, shape, gaps },
	};
}

function asTable(capture: Capture): Table {
	const { columns, primaryKey } = shapeOf(capture);
	return {
		...capture.tableName,
		kind: 'table',
		primaryKey,
		columns: columns.map((one) => ({ ...one, nullable: true })),
	};
}
