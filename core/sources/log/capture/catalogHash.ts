import type { TableName } from '../../../catalog/table';
import type { Session } from '../../../driver/session';
import { literal } from '../../../sql/identifier';

/** The catalog views to look in: each with its schema column, table column, and one fact per row. */
const VIEWS = [
	['TABLES', 'SCHEMA_NAME', 'TABLE_NAME', 'TO_NVARCHAR("TABLE_OID")'],
	[
		'TABLE_COLUMNS',
		'SCHEMA_NAME',
		'TABLE_NAME',
		`"COLUMN_NAME" || ' ' || "DATA_TYPE_NAME" || ' ' || COALESCE("LENGTH", 0) || ' ' || COALESCE("SCALE", -1)`,
	],
	[
		'CONSTRAINTS',
		'SCHEMA_NAME',
		'TABLE_NAME',
		`COALESCE("COLUMN_NAME" || ' ' || "POSITION" || ' ' || "IS_PRIMARY_KEY", '')`,
	],
	[
		'TRIGGERS',
		'SUBJECT_TABLE_SCHEMA',
		'SUBJECT_TABLE_NAME',
		`"TRIGGER_NAME" || ' ' || "IS_VALID" || ' ' || "IS_ENABLED"`,
	],
];

/**
 * A hash for each table of its identity, columns, key and triggers, in one row and so in one round
 * trip however many tables there are. It only tells which table deserves a closer look.
 */
export class CatalogHashes {
	private readonly sql: string;

	constructor(private readonly tables: TableName[]) {
		const facts = VIEWS.map(
			([view, schema, table, fact]) =>
				`SELECT "${schema}" AS "OWNER", "${table}" AS "NAME", ${fact} AS "FACT"
				FROM "SYS"."${view}" WHERE ${this.among(schema, table)}`,
		);
		const numbers = tables.map(
			({ schema, name }, index) =>
				`WHEN "NAME" = ${literal(name)} AND "OWNER" = ${literal(schema)} THEN ${index}`,
		);
		this.sql = `SELECT STRING_AGG("N" || ':' || "HASH", ',') FROM (
			SELECT CASE ${numbers.join(' ')} END AS "N",
				BINTOHEX(HASH_SHA256(TO_BINARY(STRING_AGG("FACT", ';' ORDER BY "FACT")))) AS "HASH"
			FROM (${facts.join(' UNION ALL ')}) AS "FACTS" GROUP BY "OWNER", "NAME") AS "HASHES"`;
	}

	/** In the order of the tables; undefined for one that does not exist. */
	async read(session: Session): Promise<Array<string | undefined>> {
		// The native driver would prepare and drop a plain query anew for each poll.
		const { resultSets } = await (await session.prepare(this.sql)).execute([]);
		const entries = String(resultSets[0].rows[0][0] ?? '').split(',');
		const hashes = new Map(entries.map((entry) => entry.split(':') as [string, string]));
		return this.tables.map((_, index) => hashes.get(String(index)));
	}

	/** Plain comparisons, which HANA pushes down into the catalog views. */
	private among(schemaColumn: string, tableColumn: string): string {
		const schemas = [...new Set(this.tables.map(({ schema }) => schema))];
		const conditions = schemas.map((schema) => {
			const names = this.tables.filter((one) => one.schema === schema).map(({ name }) => name);
			return `("${schemaColumn}" = ${literal(schema)} AND "${tableColumn}" IN (${names.map(literal).join(', ')}))`;
		});
		return conditions.join(' OR ');
	}
}
