import { refuseNewerFormat } from './capture/control';
import { CatalogHashes } from './capture/catalogHash';
import { fullName } from '../../catalog/table';
import { type CaptureSession } from './capture/model';
import { controlTable, logName, logTable } from './capture/names';
import { isLockConflict } from './capture/failures';
import { stamp } from './capture/stamp';
import { readCapture } from './capture/store';
import { HanaCode, hasCode } from '../../driver/error';
import { pause, retry } from '../../retry';
import { literal } from '../../sql/identifier';
import { failedWork, isOutage } from './health';
import type { Runtime } from './runtime';
import type { Watched } from './watched';

const ACTIVITY = 'poll';
/** A long poll interval must not keep a trigger down after an outage. */
const MAX_RETRY_MS = 5000;

/** Watches the catalog and stamps the logs. When idle, a poll is two queries for all tables. */
export class Poller {
	private readonly fingerprints: CatalogHashes;

	constructor(
		private readonly runtime: Runtime,
		private readonly tables: Watched[],
	) {
		this.fingerprints = new CatalogHashes(
			tables.flatMap(({ tableName, id }) => [
				tableName,
				{ schema: runtime.schema, name: logName(id) },
			]),
		);
	}

	async run(signal: AbortSignal): Promise<void> {
		const { health, settings } = this.runtime;
		while (!signal.aborted) {
			const started = performance.now();
			let waitMs = Math.min(settings.pollIntervalMs, MAX_RETRY_MS);
			try {
				const hasBacklog = await this.poll();
				health.succeeded(ACTIVITY);
				waitMs = hasBacklog ? 0 : settings.pollIntervalMs - (performance.now() - started);
			} catch (error) {
				if (!signal.aborted) health.failed(ACTIVITY, error);
			}
			await pause(Math.max(waitMs, 0), signal);
		}
	}

	private async poll(): Promise<boolean> {
		// A log can be dropped between the two queries.
		const when = (error: unknown): boolean => hasCode(error, HanaCode.invalidTable);
		const look = async (): Promise<Watched[]> =>
			await this.runtime.housekeeping.use(async (db) => await this.look(db));
		const waiting = await retry(look, { retries: 2, delayMs: 0, when });
		for (const table of this.tables) table.emit('polled');
		let hasBacklog = false;
		for (const table of waiting) {
			if (await this.stamp(table)) hasBacklog = true;
			table.emit('polled');
		}
		return hasBacklog;
	}

	/** Returns the tables that have rows to stamp. */
	private async look(db: CaptureSession): Promise<Watched[]> {
		const hashes = await this.fingerprints.read(db.session);
		const logged = this.tables.filter((_, index) => hashes[2 * index + 1] !== undefined);
		const found = await this.probe(db, logged);
		const waiting: Watched[] = [];
		for (const [index, table] of this.tables.entries()) {
			const [epoch, revision, head, subscriptionRevision, unstamped] = found.get(table.id) ?? [];
			if (epoch === undefined) {
				table.capture = undefined;
				table.subscriptionRevision = 0;
				continue;
			}
			if (table.capture?.epoch === epoch && Number(head) < table.head) table.wasRestored = true;
			if (table.capture?.epoch !== epoch || table.capture.revision !== Number(revision)) {
				table.capture = await readCapture(db, table.id);
			}
			table.head = Number(head);
			table.subscriptionRevision = Number(subscriptionRevision);
			table.fingerprint = [revision, hashes[2 * index], hashes[2 * index + 1]].join();
			if (unstamped === '1') waiting.push(table);
		}
		return waiting;
	}

	/** One row, since the drivers would fetch a hundred in several round trips. */
	private async probe(
		{ session, schema }: CaptureSession,
		logged: Watched[],
	): Promise<Map<string, string[]>> {
		const cases = logged.map(
			({ id }) =>
				` UNION ALL SELECT ${literal(id)} FROM "SYS"."DUMMY" WHERE EXISTS (SELECT 1 FROM ${logTable(schema, id)} WHERE "BATCH" = 0)`,
		);
		const facts = ['C."ID"', 'C."EPOCH"', 'C."REVISION"', 'C."LAST_BATCH"', 'S."REVISION"'];
		const { rows } = await session.query(
			`SELECT STRING_AGG(${facts.join(` || ':' || `)} || CASE WHEN U."ID" IS NULL THEN ':0' ELSE ':1' END, ','),
				MAX(F."VERSION")
			FROM ${controlTable(schema, 'SUBSCRIPTIONS')} S
			JOIN ${controlTable(schema, 'CAPTURES')} C ON C."ID" = S."CAPTURE_ID"
			CROSS JOIN (SELECT MAX("VERSION") AS "VERSION" FROM ${controlTable(schema, 'FORMAT')}) F
			LEFT JOIN (SELECT CAST('' AS NVARCHAR(64)) AS "ID" FROM "SYS"."DUMMY"${cases.join('')}) U ON U."ID" = C."ID"
			WHERE S."CHECKPOINT_KEY" = ?`,
			[this.runtime.settings.key],
		);
		refuseNewerFormat(schema, Number(rows[0][1]));
		const entries = String(rows[0][0] ?? '').split(',');
		return new Map(entries.map((entry) => entry.split(':')).map(([id, ...rest]) => [id, rest]));
	}

	/** True when rows may be left to stamp or to read. One table's trouble holds up no other. */
	private async stamp(table: Watched): Promise<boolean> {
		const { health, housekeeping } = this.runtime;
		const activity = `stamp ${table.id}`;
		return await housekeeping
			.use(async (db) => await stamp(db, table.id))
			.then(
				({ batch, below, last }) => {
					health.succeeded(activity);
					table.head = batch;
					return last >= below;
				},
				(error: unknown) => {
					if (isOutage(error)) throw error;
					// Someone else is stamping the same rows, and the next poll finds their batch.
					if (isLockConflict(error)) return true;
					const work = `The log of ${fullName(table.tableName)} could not be read`;
					health.failed(activity, failedWork(work, error));
					return false;
				},
			);
	}
}
