import type { TableName } from '../../../catalog/table';
import type { SqlValue } from '../../../driver/session';
import { literal } from '../../../sql/identifier';
import { HASH_SQL, watchedFactsSql } from './facts';

/**
 * A hash for each table of all that a capture watches in the catalog, in one row and so in one round
 * trip however many tables there are. It only tells which table deserves a closer look.
 */
export class CatalogHashes {
	readonly sql: string;

	constructor(private readonly tables: TableName[]) {
		const numbers = tables.map(
			({ schema, name }, index) =>
				`WHEN "SUBJECT" = ${literal(name)} AND "OWNER" = ${literal(schema)} THEN ${index}`,
		);
		const facts = watchedFactsSql((schema, table) => this.among(schema, table));
		this.sql = `SELECT STRING_AGG("N" || ':' || "HASH", ',') AS "CATALOG" FROM (
			SELECT CASE ${numbers.join(' ')} END AS "N",
				${HASH_SQL} AS "HASH"
			FROM (${facts}) AS "FACTS" GROUP BY "OWNER", "SUBJECT") AS "HASHES"`;
	}

	/** In the order of the tables; undefined for one that does not exist. */
	parse(answer: SqlValue): Array<string | undefined> {
		const entries = String(answer ?? '').split(',');
		const hashes = new Map(entries.map((entry) => entry.split(':') as [string, string]));
		return this.tables.map((_, index) => hashes.get(String(index)));
	}

	/** Plain comparisons, which HANA pushes down into the catalog views. */
	private among(schemaColumn: string, tableColumn: string): string {
		const schemas = [...new Set(this.tables.map(({ schema }) => schema))];
		const conditions = schemas.map((schema) => {
			const names = this.tables.filter((one) => one.schema === schema).map(({ name }) => name);
			return `(${schemaColumn} = ${literal(schema)} AND ${tableColumn} IN (${names.map(literal).join(', ')}))`;
		});
		return conditions.join(' OR ');
	}
}
