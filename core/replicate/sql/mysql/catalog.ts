import type { SqlRow } from '../../../driver/session';
import { InputError } from '../../../errors';
import { matchName } from '../../../sql/identifier';
import type { TargetColumn, TargetTable } from '../target';
import type { MySqlConnection } from './connection';
import { exactCollation } from './dialect';
import { literal, quote } from './literal';
import { typeInCatalog } from './types';

/** Those that have no transactions, and would keep half of a page that failed. */
const UNSAFE_ENGINES = /^(MyISAM|MRG_MyISAM|Aria|MEMORY|CSV|ARCHIVE|BLACKHOLE)$/i;

/** What one database says about its tables. */
export class Catalog {
	/** The tables last found to have a unique index besides their primary key. */
	readonly withUniqueIndex = new Set<string>();

	constructor(
		private readonly connection: MySqlConnection,
		private readonly schema: string,
	) {}

	/** The catalog's own comparisons may ignore case, so callers check the names that they get. */
	async tables(columns: string, condition: string): Promise<string[][]> {
		const sql = `SELECT TABLE_NAME${columns} FROM information_schema.TABLES
			WHERE TABLE_SCHEMA = ${literal(this.schema)} AND TABLE_TYPE <> 'VIEW' AND ${condition}`;
		return (await this.rows(sql)) as string[][];
	}

	async find(typed: string): Promise<TargetTable | undefined> {
		const found = await this.tables(', ENGINE', `LOWER(TABLE_NAME) = LOWER(${literal(typed)})`);
		const stored = matchName(
			typed,
			found.map(([name]) => name),
		);
		if (stored === undefined) return undefined;
		const name = this.connection.line.foldsNames ? typed : stored;
		const sql = `${quote(this.schema)}.${quote(name)}`;
		const [[, engine]] = found.filter(([it]) => it === stored);
		if (UNSAFE_ENGINES.test(engine)) {
			throw new InputError(
				`The target table ${name} uses ${engine}, which cannot take back half a page`,
				`Run ALTER TABLE ${sql} ENGINE InnoDB.`,
			);
		}
		const described = (await this.rows(`SHOW FULL COLUMNS FROM ${sql}`)).map(textsOf);
		const unique = (await this.rows(`SHOW INDEX FROM ${sql} WHERE Non_unique = 0`)).map(textsOf);
		const primary = unique.filter(([, , index]) => index === 'PRIMARY').map((it) => it[4]);
		if (unique.length > primary.length) this.withUniqueIndex.add(name);
		const columns = described.map(columnIn);
		const key = primary.flatMap((column) => columns.filter((it) => it.name === column));
		this.refuseInexactKey(sql, name, described, primary);
		return { name, columns, key };
	}

	private refuseInexactKey(sql: string, table: string, described: Texts[], key: Texts): void {
		const exact = exactCollation(this.connection.line.isMariaDb);
		const inexact = described.find(
			([name, , collation]) => key.includes(name) && collation && collation !== exact,
		);
		if (!inexact) return;
		throw new InputError(
			`The key column ${inexact[0]} of the target table ${table} has the collation ${inexact[2]}, under which two keys could become one`,
			`Run ALTER TABLE ${sql} CONVERT TO CHARACTER SET utf8mb4 COLLATE ${exact}.`,
		);
	}

	private async rows(sql: string): Promise<SqlRow[]> {
		return (await this.connection.query(sql)).rows;
	}
}

type Texts = Array<string | undefined>;

const textsOf = (row: SqlRow): Texts => row.map((value) => value?.toString());

function columnIn([name = '', type = '', , nullable, , fallback, extra = '', , comment]: Texts) {
	const isComputed = extra.includes('DEFAULT_GENERATED') || /\)$/.test(fallback ?? '');
	const counts = extra.includes('auto_increment');
	const constraints = [
		nullable === 'NO' && 'NOT NULL',
		fallback !== undefined && `DEFAULT ${isComputed ? `(${fallback})` : literal(fallback)}`,
		counts && 'AUTO_INCREMENT',
	];
	return {
		name,
		type: typeInCatalog(type),
		required: nullable === 'NO' && fallback === undefined && extra === '',
		constraints: constraints.filter(Boolean).join(' '),
		comment: comment || undefined,
	} satisfies TargetColumn;
}
