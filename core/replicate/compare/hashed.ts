import type { SqlRow, SqlType } from '../../driver/session';
import { type HashDialect, HASHED_LOB_LENGTH, hashField } from '../../sources/table/checksum';
import { whereAll } from '../../sql/condition';
import { literal } from '../../sql/identifier';
import { keyIn } from '../../sql/keyIn';
import { isLob } from '../../values/family';
import { emptyDateOf } from '../../values/moment';
import { valueReader } from '../../values/read';
import type { Checksum, HashRange } from './narrow';

export type SideName = 'source' | 'target';

export interface HashedColumn {
	/** In the source. */
	name: string;
	/** The column, quoted. */
	sql: string;
	type: SqlType;
	/** Its value as the text that both sides hash. */
	text: string;
}

/** The rows of the source or of the target that are compared. */
export interface HashedSide {
	name: SideName;
	hash: HashDialect;
	parameter(number: number): string;
	from: string;
	condition?: string;
	key: HashedColumn[];
	values: HashedColumn[];
	query(sql: string, values?: SqlRow): Promise<SqlRow[]>;
}

/** A row's key as its side stores it, and the hash of the whole row. */
export interface Digest {
	key: SqlRow;
	hash: string;
}

/** HANA may pad a sum, or give it an exponent. */
const readSum = valueReader({ name: 'DECIMAL' });

/** A key that was read, ready to be bound again: HANA's drivers read the empty date as null. */
export const bindable = (columns: Array<{ type: SqlType }>, key: SqlRow): SqlRow =>
	columns.map(({ type }, at) => key[at] ?? emptyDateOf(type) ?? null);

/** Asks one side's database for hashes, so that the rows stay where they are. */
export class HashedTable {
	private readonly keyHash: string;
	private readonly key: string[];
	private readonly rowHash: string;

	constructor(private readonly side: HashedSide) {
		// The two primary keys may list their columns in different orders.
		const sorted = side.key.toSorted((a, b) => (a.name < b.name ? -1 : 1));
		const [key, values] = [sorted, side.values].map((all) => all.map((it) => this.field(it)));
		this.keyHash = side.hash.digest(key);
		this.rowHash = `SUBSTRING(${side.hash.digest([...key, ...values])}, 1, 32)`;
		this.key = side.key.map(({ sql }) => sql);
	}

	async count(): Promise<number> {
		const [[count]] = await this.side.query(this.select('COUNT(*)'));
		return Number(count);
	}

	async checksums(within: HashRange[], length: number): Promise<Map<HashRange, Checksum>> {
		const number = this.side.hash.number(`SUBSTRING(${this.rowHash}, 1, 15)`);
		const hashes = this.select(
			`${this.rangeOf(length)} AS r, ${number} AS n`,
			this.inRanges(within),
		);
		const rows = await this.side.query(`SELECT r, COUNT(*), SUM(n) FROM (${hashes}) h GROUP BY r`);
		return new Map(
			rows.map(([r, count, sum]) => [
				String(r),
				{ rows: Number(count), sum: String(readSum(sum)) },
			]),
		);
	}

	async digestsIn(ranges: HashRange[]): Promise<Digest[]> {
		const select = this.select(`${this.rowHash}, ${this.key}`, this.inRanges(ranges));
		return this.digests(await this.side.query(`${select} ORDER BY ${this.key}`));
	}

	async digestsOf(keys: SqlRow[]): Promise<Digest[]> {
		return this.digests(await this.selectKeys(`${this.rowHash}, ${this.key}`, keys));
	}

	/** The length of all LOBs in these rows, which the columns' types do not limit. */
	async lobLength(keys: SqlRow[]): Promise<number> {
		const lobs = this.side.values.filter(({ type }) => isLob(type));
		if (lobs.length === 0) return 0;
		const sums = lobs.map(({ sql }) => `SUM(1.0 * LENGTH(${sql}))`);
		const lengths = (await this.selectKeys(sums.join(', '), keys)).flat();
		return lengths.reduce<number>((sum, length) => sum + Number(length), 0);
	}

	private digests(rows: SqlRow[]): Digest[] {
		return rows.map(([hash, ...key]) => ({
			key: bindable(this.side.key, key),
			hash: String(hash),
		}));
	}

	private async selectKeys(list: string, keys: SqlRow[]): Promise<SqlRow[]> {
		const rows: SqlRow[] = [];
		for (const { sql, values } of keyIn(this.key, keys, this.side.parameter)) {
			rows.push(...(await this.side.query(this.select(list, sql), values)));
		}
		return rows;
	}

	private select(list: string, condition?: string): string {
		return `SELECT ${list} FROM ${this.side.from}${whereAll([this.side.condition, condition])}`;
	}

	private rangeOf(length: number): string {
		return length > 0 ? `SUBSTRING(${this.keyHash}, 1, ${length})` : "''";
	}

	private inRanges(ranges: HashRange[]): string | undefined {
		const { length } = ranges[0];
		return length > 0 ? `${this.rangeOf(length)} IN (${ranges.map(literal)})` : undefined;
	}

	/** A long LOB stands for nothing that the other side can give, so its row is compared by value. */
	private field({ sql, type, text }: HashedColumn): string {
		const field = hashField(text);
		if (!isLob(type)) return field;
		return `CASE WHEN LENGTH(${sql}) > ${HASHED_LOB_LENGTH} THEN '~${this.side.name}' ELSE ${field} END`;
	}
}
