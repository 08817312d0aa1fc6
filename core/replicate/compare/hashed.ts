import type { SqlRow, SqlType } from '../../driver/session';
import type { HashDialect } from '../../sources/table/checksum';
import { whereAll } from '../../sql/condition';
import { literal } from '../../sql/identifier';
import { isLob } from '../../values/family';
import { valueReader } from '../../values/read';
import type { Checksum, Range } from './narrow';

export interface HashedColumn {
	/** The column, quoted. */
	sql: string;
	type: SqlType;
	/** Its value as the dialects' text. Absent when the other side cannot give the same. */
	text?: string;
}

/** The rows of the source or of the target that are compared. */
export interface Side {
	name: 'source' | 'target';
	dialect: HashDialect;
	from: string;
	condition?: string;
	key: HashedColumn[];
	values: HashedColumn[];
	query(sql: string, values?: SqlRow): Promise<SqlRow[]>;
	/** The condition for the rows of these keys. */
	keyIn(keys: SqlRow[]): { sql: string; values: SqlRow };
}

/** A row's key as its side stores it, and the hash of the whole row. */
export interface Digest {
	key: SqlRow;
	hash: string;
}

/** HANA may cut a longer LOB when it converts it. */
const HASHED_LOB_LENGTH = 5000;
/** HANA may pad a sum, or give it an exponent. */
const readSum = valueReader({ name: 'DECIMAL' });

/** Asks one side's database for hashes, so that the rows stay where they are. */
export class HashedTable {
	private readonly keyHash: string;
	readonly rowHash: string;

	constructor(private readonly side: Side) {
		const key = side.key.map((column) => this.field(column));
		const values = side.values.filter(({ text }) => text).map((column) => this.field(column));
		this.keyHash = side.dialect.md5(key);
		this.rowHash = side.dialect.md5([...key, ...values]);
	}

	async count(): Promise<number> {
		const [[count]] = await this.side.query(this.select('COUNT(*)'));
		return Number(count);
	}

	async checksums(within: Range[], length: number): Promise<Map<Range, Checksum>> {
		const { dialect, query } = this.side;
		const number = dialect.number(`SUBSTRING(${this.rowHash}, 1, 15)`);
		const range = length > 0 ? `SUBSTRING(${this.keyHash}, 1, ${length})` : "''";
		const hashes = this.select(`${range} AS r, ${number} AS n`, this.inRanges(within));
		const rows = await query(`SELECT r, COUNT(*), SUM(n) FROM (${hashes}) h GROUP BY r`);
		return new Map(
			rows.map(([r, count, sum]) => [
				String(r),
				{ rows: Number(count), sum: String(readSum(sum)) },
			]),
		);
	}

	async digestsIn(ranges: Range[]): Promise<Digest[]> {
		const key = this.side.key.map(({ sql }) => sql).join(', ');
		const sql = `${this.select(`${this.rowHash}, ${key}`, this.inRanges(ranges))} ORDER BY ${key}`;
		return (await this.side.query(sql)).map(([hash, ...key]) => ({ key, hash: String(hash) }));
	}

	async hashesOf(keys: SqlRow[]): Promise<string[]> {
		return (await this.selectKeys(this.rowHash, keys)).map(([hash]) => String(hash));
	}

	/** The length of all LOBs in these rows, which the columns' types do not limit. */
	async lobLength(keys: SqlRow[]): Promise<number> {
		const lobs = this.side.values.filter(({ type }) => isLob(type));
		if (lobs.length === 0) return 0;
		const sums = lobs.map(({ sql }) => `SUM(1.0 * LENGTH(${sql}))`).join(', ');
		const lengths = (await this.selectKeys(sums, keys)).flat();
		return lengths.reduce<number>((sum, length) => sum + Number(length), 0);
	}

	private async selectKeys(list: string, keys: SqlRow[]): Promise<SqlRow[]> {
		if (keys.length === 0) return [];
		const { sql, values } = this.side.keyIn(keys);
		return await this.side.query(this.select(list, sql), values);
	}

	private select(list: string, condition?: string): string {
		return `SELECT ${list} FROM ${this.side.from}${whereAll([this.side.condition, condition])}`;
	}

	private inRanges(ranges: Range[]): string | undefined {
		const { length } = ranges[0];
		if (length === 0) return undefined;
		return `SUBSTRING(${this.keyHash}, 1, ${length}) IN (${ranges.map(literal).join(', ')})`;
	}

	/** Never null, and free of the `|` that parts the fields. A `~` begins all that is not the value. */
	private field({ sql, type, text }: HashedColumn): string {
		const unmatched = `'~${this.side.name}'`;
		if (text === undefined) return unmatched;
		const field = `COALESCE(REPLACE(REPLACE(${text}, '~', '~~'), '|', '~!'), '~0')`;
		return isLob(type)
			? `CASE WHEN LENGTH(${sql}) > ${HASHED_LOB_LENGTH} THEN ${unmatched} ELSE ${field} END`
			: field;
	}
}
