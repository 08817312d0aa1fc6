import { fullName } from '../../catalog/table';
import { HanaCode, hasCode } from '../../driver/error';
import { isOutage } from '../../pipeline/health';
import { pause, retry } from '../../retry';
import { literal } from '../../sql/identifier';
import { versionOf } from './bounds';
import { CatalogHashes } from './capture/catalogHash';
import { refuseNewerFormat } from './capture/control';
import { isLockConflict } from './capture/failures';
import type { CaptureSession } from './capture/model';
import { controlTable, logName, logTable } from './capture/names';
import { stamp } from './capture/stamp';
import type { Runtime } from './runtime';
import type { Watch } from './watch';

/** A long poll interval must not keep a trigger down after an outage. */
const MAX_RETRY_MS = 5000;

/** Watches the catalog and stamps the logs. When idle, a poll is two queries for all tables. */
export class Poller {
	private readonly catalogHashes: CatalogHashes;

	constructor(
		private readonly runtime: Runtime,
		private readonly tables: Watch[],
	) {
		this.catalogHashes = new CatalogHashes(
			tables.flatMap(({ tableName, id }) => [
				tableName,
				{ schema: runtime.schema, name: logName(id) },
			]),
		);
	}

	async run(signal: AbortSignal): Promise<void> {
		const { pollIntervalMs } = this.runtime.settings;
		const work = async (succeeded: () => void): Promise<void> => {
			const due = performance.now() + pollIntervalMs;
			const hasBacklog = await this.poll();
			succeeded();
			await pause(hasBacklog ? 0 : Math.max(due - performance.now(), 0), signal);
		};
		const waitAfter = async (): Promise<void> =>
			await pause(Math.min(pollIntervalMs, MAX_RETRY_MS), signal);
		await this.runtime.health.keepUp({ trouble: 'The poll failed', work, waitAfter }, signal);
	}

	private async poll(): Promise<boolean> {
		// A log can be dropped between the two queries.
		const when = (error: unknown): boolean => hasCode(error, HanaCode.invalidTable);
		const look = async (): Promise<Watch[]> =>
			await this.runtime.housekeeping.use(async (db) => await this.look(db));
		const waiting = await retry(look, { retries: 2, delayMs: 0, when });
		let hasBacklog = false;
		for (const table of waiting) {
			if (await this.stamp(table)) hasBacklog = true;
		}
		return hasBacklog;
	}

	/** Returns the tables that have rows to stamp. */
	private async look(db: CaptureSession): Promise<Watch[]> {
		const at = performance.now();
		const hashes = await this.catalogHashes.read(db.session);
		const logged = this.tables.filter((_, index) => hashes[2 * index + 1] !== undefined);
		const found = await this.probe(db, logged);
		return this.tables.filter((table, index) => {
			const [subscriptionRevision, epoch, revision, lastBatch, unstamped] =
				found.get(table.id) ?? [];
			table.report({
				at,
				stampedAt: table.sighting.stampedAt,
				...(subscriptionRevision && { subscriptionRevision: Number(subscriptionRevision) }),
				...(epoch && {
					version: versionOf({ epoch, revision: Number(revision) }),
					lastBatch: Number(lastBatch),
					catalogHash: [epoch, revision, hashes[2 * index], hashes[2 * index + 1]].join(),
				}),
			});
			return unstamped === '1';
		});
	}

	/** One row, since the drivers would fetch a hundred in several round trips. */
	private async probe(
		{ session, schema }: CaptureSession,
		logged: Watch[],
	): Promise<Map<string, string[]>> {
		const cases = logged.map(
			({ id }) =>
				` UNION ALL SELECT ${literal(id)} FROM "SYS"."DUMMY" WHERE EXISTS (SELECT 1 FROM ${logTable(schema, id)} WHERE "BATCH" = 0)`,
		);
		const capture = ['C."EPOCH"', 'C."REVISION"', 'C."LAST_BATCH"'].map((fact) => `':' || ${fact}`);
		const { rows } = await session.query(
			`SELECT STRING_AGG(S."CAPTURE_ID" || ':' || S."REVISION" || COALESCE(${capture.join(' || ')} || CASE WHEN U."ID" IS NULL THEN ':0' ELSE ':1' END, ''), ','),
				MAX(F."VERSION")
			FROM ${controlTable(schema, 'SUBSCRIPTIONS')} S
			LEFT JOIN ${controlTable(schema, 'CAPTURES')} C ON C."ID" = S."CAPTURE_ID"
			CROSS JOIN (SELECT MAX("VERSION") AS "VERSION" FROM ${controlTable(schema, 'FORMAT')}) F
			LEFT JOIN (SELECT CAST('' AS NVARCHAR(64)) AS "ID" FROM "SYS"."DUMMY"${cases.join('')}) U ON U."ID" = C."ID"
			WHERE S."CHECKPOINT_KEY" = ?`,
			[this.runtime.settings.subscription],
		);
		refuseNewerFormat(schema, Number(rows[0][1]));
		const entries = String(rows[0][0] ?? '').split(',');
		return new Map(entries.map((entry) => entry.split(':')).map(([id, ...rest]) => [id, rest]));
	}

	/** True when rows may be left to stamp or to read. One table's trouble holds up no other. */
	private async stamp(table: Watch): Promise<boolean> {
		const { health, housekeeping } = this.runtime;
		const trouble = `The log of ${fullName(table.tableName)} could not be read`;
		return await housekeeping
			.use(async (db) => await stamp(db, table.id))
			.then(
				({ batch, below, last }) => {
					health.succeeded(trouble);
					table.report({ ...table.sighting, lastBatch: batch, stampedAt: performance.now() });
					return last >= below;
				},
				(error: unknown) => {
					if (isOutage(error)) throw error;
					// Someone else is stamping the same rows, and the next poll finds their batch.
					if (isLockConflict(error)) return true;
					health.failed(trouble, error);
					return false;
				},
			);
	}
}
