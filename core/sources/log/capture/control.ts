import { HanaCode, hasCode } from '../../../driver/error';
import { Failure } from '../../../errors';
import type { CaptureSession } from './model';
import { type ControlTable, controlTable, PREFIX } from './names';
import { requireEssentials } from './rehearsal';

const FORMAT_VERSION = 2;

/** docs/internals/formats.md describes them. */
const COLUMNS: Record<ControlTable, string[]> = {
	CAPTURES: [
		'"ID" NVARCHAR(64) NOT NULL',
		'"SOURCE_SCHEMA" NVARCHAR(256) NOT NULL',
		'"SOURCE_TABLE" NVARCHAR(256) NOT NULL',
		'"EPOCH" NVARCHAR(36) NOT NULL',
		'"STATE" NVARCHAR(16) NOT NULL',
		'"REVISION" INTEGER NOT NULL',
		'"SHAPE" INTEGER NOT NULL',
		'"GAPS" INTEGER NOT NULL',
		'"DEFINITION" NCLOB NOT NULL',
		'"LAST_BATCH" BIGINT NOT NULL',
		'"PURGED_THROUGH" BIGINT NOT NULL',
		'PRIMARY KEY ("ID")',
	],
	SUBSCRIPTIONS: [
		'"CHECKPOINT_KEY" NVARCHAR(256) NOT NULL',
		'"CAPTURE_ID" NVARCHAR(64) NOT NULL',
		'"WORKFLOW" NVARCHAR(512) NOT NULL',
		'"RETENTION_SECONDS" BIGINT NOT NULL',
		'"EXPIRY_SECONDS" BIGINT NOT NULL',
		'"MAY_DROP" BOOLEAN NOT NULL',
		'"REVISION" BIGINT NOT NULL',
		'"SEEN_AT" TIMESTAMP NOT NULL',
		'"EPOCH" NVARCHAR(36) NOT NULL',
		'"GENERATION" BIGINT NOT NULL',
		'"PHASE" NVARCHAR(16) NOT NULL',
		'"REASON" NVARCHAR(2000)',
		'"BATCH" BIGINT NOT NULL',
		'"SEQ" BIGINT NOT NULL',
		'"SHAPE" INTEGER NOT NULL',
		'"GAPS" INTEGER NOT NULL',
		'"FINGERPRINT" NVARCHAR(64)',
		'"OVERRUNS" INTEGER NOT NULL',
		'"COPY_PROGRESS" NCLOB',
		'PRIMARY KEY ("CHECKPOINT_KEY", "CAPTURE_ID")',
	],
	LEASES: [
		'"KIND" NVARCHAR(16) NOT NULL',
		'"NAME" NVARCHAR(256) NOT NULL',
		'"HOLDER" NVARCHAR(36)',
		'"RENEWED_AT" TIMESTAMP NOT NULL',
		'PRIMARY KEY ("KIND", "NAME")',
	],
	FORMAT: ['"VERSION" INTEGER NOT NULL', 'PRIMARY KEY ("VERSION")'],
};
const TABLES = Object.keys(COLUMNS) as ControlTable[];

/** The statements that the control tables still need: none once they are there. Refuses a newer format. */
export async function controlSql({ session, schema }: CaptureSession): Promise<string[]> {
	const { rows } = await session.query(
		`SELECT "TABLE_NAME" FROM "SYS"."TABLES" WHERE "SCHEMA_NAME" = ? AND "TABLE_NAME" IN (${TABLES.map(() => '?').join(', ')})`,
		[schema, ...TABLES.map((table) => PREFIX + table)],
	);
	const missing = TABLES.filter((table) => !rows.flat().includes(PREFIX + table));
	const statements = missing.map(
		(table) =>
			`CREATE COLUMN TABLE ${controlTable(schema, table)} (\n  ${COLUMNS[table].join(',\n  ')}\n)`,
	);
	const format = controlTable(schema, 'FORMAT');
	const version = missing.includes('FORMAT')
		? null
		: (await session.query(`SELECT MAX("VERSION") FROM ${format}`)).rows[0][0];
	if (version === null) return [...statements, `INSERT INTO ${format} VALUES (${FORMAT_VERSION})`];
	refuseNewerFormat(schema, Number(version));
	return statements;
}

export function refuseNewerFormat(schema: string, version: number): void {
	if (version <= FORMAT_VERSION) return;
	throw new Failure(
		`The change capture in the schema "${schema}" has format ${version}, and this version of the package knows only format ${FORMAT_VERSION}`,
		{ hint: 'Update n8n-nodes-sap-hana, or choose another capture schema.' },
	);
}

export const hasControlTables = async (db: CaptureSession): Promise<boolean> =>
	(await controlSql(db)).length === 0;

/** Format 2 differs only in its JSON, which a package that knows format 1 must not meet. */
export const raiseFormatSql = (schema: string): string =>
	`UPDATE ${controlTable(schema, 'FORMAT')} SET "VERSION" = ${FORMAT_VERSION} WHERE "VERSION" < ${FORMAT_VERSION}`;

/** Also brings those of an older format up to date. A first use is rehearsed, unless it is to remove. */
export async function createControlTables(
	db: CaptureSession,
	{ toRemove = false } = {},
): Promise<void> {
	const statements = await controlSql(db);
	if (statements.length > 0 && !toRemove) await requireEssentials(db);
	for (const sql of statements) {
		await db.session.execute(sql).catch((error: unknown) => {
			// Another workflow is doing the same.
			if (!hasCode(error, HanaCode.duplicateTable, HanaCode.uniqueViolated)) throw error;
		});
	}
	await db.session.execute(raiseFormatSql(db.schema));
}
