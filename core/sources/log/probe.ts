import { HanaCode, hasCode } from '../../driver/error';
import type { SqlRow } from '../../driver/session';
import { literal } from '../../sql/identifier';
import { versionOf } from './bounds';
import { CatalogHashes } from './capture/catalogHash';
import { refuseNewerFormat } from './capture/control';
import type { CaptureSession } from './capture/model';
import { controlTable, logName, logTable } from './capture/names';
import type { Sighting, Watch } from './watch';

export type Probed = Omit<Sighting, 'at' | 'stampedAt'> & { hasUnstamped?: boolean };

/** Asks about all of a trigger's tables in one statement, whose answer is one row and so one round trip. */
export class Probe {
	private readonly catalog: CatalogHashes;
	/** Two for each table: its own and its log's. Undefined for one that does not exist. */
	private hashes?: Array<string | undefined>;

	constructor(
		schema: string,
		private readonly key: string,
		private readonly tables: Watch[],
	) {
		this.catalog = new CatalogHashes(
			tables.flatMap(({ tableName, id }) => [tableName, { schema, name: logName(id) }]),
		);
	}

	/** In the order of the tables. Without `withCatalog`, the catalog counts as it was last seen. */
	async read(db: CaptureSession, withCatalog: boolean): Promise<Probed[]> {
		this.hashes ??= await this.readCatalog(db);
		const [states, format, hashes] = await this.ask(db, withCatalog).catch(
			async (error: unknown) => {
				if (!hasCode(error, HanaCode.invalidTable)) throw error;
				// A log has been dropped since the catalog was last seen.
				this.hashes = await this.readCatalog(db);
				return await this.ask(db, false);
			},
		);
		refuseNewerFormat(db.schema, Number(format));
		if (hashes !== undefined) this.hashes = this.catalog.parse(hashes);
		const entries = String(states ?? '')
			.split(',')
			.map((entry) => entry.split(':'));
		const found = new Map(entries.map(([id, ...rest]) => [id, rest]));
		return this.tables.map(({ id }, index) => {
			const [subscriptionRevision, epoch, revision, lastBatch, unstamped] = found.get(id) ?? [];
			return {
				...(subscriptionRevision && { subscriptionRevision: Number(subscriptionRevision) }),
				...(epoch && {
					version: versionOf({ epoch, revision: Number(revision) }),
					lastBatch: Number(lastBatch),
					catalogHash: [epoch, revision, this.hashes?.slice(2 * index, 2 * index + 2)].join(),
					hasUnstamped: unstamped === '1',
				}),
			};
		});
	}

	private async readCatalog({ session }: CaptureSession): Promise<Array<string | undefined>> {
		return this.catalog.parse((await session.query(this.catalog.sql)).rows[0][0]);
	}

	private async ask({ session, schema }: CaptureSession, withCatalog: boolean): Promise<SqlRow> {
		const waiting = this.tables
			.filter((_, index) => this.hashes?.[2 * index + 1] !== undefined)
			.map(
				({ id }) =>
					` UNION ALL SELECT ${literal(id)} FROM "SYS"."DUMMY" WHERE EXISTS (SELECT 1 FROM ${logTable(schema, id)} WHERE "BATCH" = 0)`,
			);
		const capture = ['C."EPOCH"', 'C."REVISION"', 'C."LAST_BATCH"'].map((fact) => `':' || ${fact}`);
		const states = `SELECT STRING_AGG(S."CAPTURE_ID" || ':' || S."REVISION" || COALESCE(${capture.join(' || ')} || CASE WHEN U."ID" IS NULL THEN ':0' ELSE ':1' END, ''), ',') AS "STATES"
			FROM ${controlTable(schema, 'SUBSCRIPTIONS')} S
			LEFT JOIN ${controlTable(schema, 'CAPTURES')} C ON C."ID" = S."CAPTURE_ID"
			LEFT JOIN (SELECT CAST('' AS NVARCHAR(64)) AS "ID" FROM "SYS"."DUMMY"${waiting.join('')}) U ON U."ID" = C."ID"
			WHERE S."CHECKPOINT_KEY" = ?`;
		const format = `SELECT MAX("VERSION") AS "VERSION" FROM ${controlTable(schema, 'FORMAT')}`;
		const parts = [states, format, ...(withCatalog ? [this.catalog.sql] : [])];
		const from = parts.map((sql, index) => `(${sql}) P${index}`).join(' CROSS JOIN ');
		return (await session.query(`SELECT * FROM ${from}`, [this.key])).rows[0];
	}
}
