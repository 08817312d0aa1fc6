import type { Session, SqlRow } from '../../driver/session';
import { whereAll } from '../../sql/condition';
import { columnList, quote } from '../../sql/identifier';
import { valueReader } from '../../values/read';
import { type PageLimits, readPage, type RowPage } from '../table/pages';
import { keyValues, type Selection } from '../table/selection';
import { imageColumn, type Side } from './capture/ddl';
import type { Shape, ShapeColumn } from './capture/model';
import { logType } from './capture/shape';
import type { LogPlace } from './subscriptions';

const FACTS = 'BATCH SEQ SHAPE OP TX STMT FIRED_AT DB_USER APP_USER'.split(' ');
const KEYS_PER_LOOKUP = 500;

export interface LogRow extends LogPlace {
	shape: number;
	op: 'I' | 'U' | 'D';
	tx: number | string;
	stmt: number;
	firedAt: string;
	user: string | null;
	applicationUser: string | null;
	/** The images, in the order of `LogQueries.columns`. Null where there is none, or it is filtered out. */
	before: SqlRow | null;
	after: SqlRow | null;
	/** Set when an update moved the row away from a key that the same statement gave to another. */
	keyReused?: boolean;
}

/** The questions that a reader asks of a log, about rows of one shape. */
export class LogQueries {
	/** The events' columns, then those that are only watched. */
	readonly columns: ShapeColumn[];

	/** `latest` is the capture's shape now, which the user's condition was written for. */
	constructor(
		private readonly log: string,
		private readonly shape: number,
		private readonly selection: Selection<ShapeColumn>,
		private readonly latest: Shape,
	) {
		this.columns = [...new Set([...selection.columns, ...(selection.watched ?? [])])];
	}

	/** Rows of other shapes come too, with images that mean nothing. */
	async page(
		session: Session,
		from: LogPlace,
		lastBatch: number,
		limits: PageLimits,
	): Promise<RowPage<LogRow>> {
		const images = (['O', 'N'] as const).flatMap((side) =>
			this.columns.map((column) => imageColumn(side, column)),
		);
		const query = {
			sql: `SELECT ${[...FACTS.map(quote), ...images].join(', ')} FROM ${this.log}
				WHERE "BATCH" BETWEEN ? AND ? AND ("BATCH" > ? OR "SEQ" > ?) ORDER BY "BATCH", "SEQ"`,
			values: [from.batch, lastBatch, from.batch, from.seq],
			types: [...this.columns, ...this.columns].map(({ type }) => type),
		};
		const { rows, following } = await readPage(session, query, limits);
		return {
			rows: rows.map((row) => this.toLogRow(row)),
			following: following && this.toLogRow(following),
		};
	}

	private toLogRow(row: SqlRow): LogRow {
		const [batch, seq, shape, op, tx, stmt, firedAt, user, applicationUser] = row;
		const middle = FACTS.length + this.columns.length;
		const before = op === 'I' ? null : row.slice(FACTS.length, middle);
		const after = op === 'D' ? null : row.slice(middle);
		return {
			batch,
			seq,
			shape,
			op,
			tx,
			stmt,
			firedAt,
			user,
			applicationUser,
			before,
			after,
		} as LogRow;
	}

	/**
	 * While triggers are being replaced, the old and the new one both log each change. A transaction
	 * meets one set of triggers throughout, since DDL on the table waits for its end.
	 */
	async withoutDoubleLogged(session: Session, rows: LogRow[]): Promise<LogRow[]> {
		const { rows: newest } = await session.query(
			`SELECT "TX", "OP", MAX("SHAPE") FROM ${this.log} WHERE "SHAPE" > ? AND "TX" BETWEEN ? AND ?
			GROUP BY "TX", "OP"`,
			[spanOf(rows, 'shape')[0], ...spanOf(rows, 'tx')],
		);
		const shapes = new Map(newest.map(([tx, op, shape]) => [`${tx}${op}`, shape as number]));
		return rows.filter(({ tx, op, shape }) => shape >= (shapes.get(`${tx}${op}`) ?? 0));
	}

	/** Takes away the images that fail the filter. HANA decides, exactly as it does for the copy. */
	async applyFilter(session: Session, rows: LogRow[]): Promise<void> {
		const range = '"BATCH" BETWEEN ? AND ? AND "SEQ" BETWEEN ? AND ?';
		const passing = (side: Side): string =>
			`SELECT '${side}', "n8n SEQ" FROM ${this.images(side, range)} WHERE ${this.selection.condition}`;
		const bounds = [...spanOf(rows, 'batch'), ...spanOf(rows, 'seq')];
		const result = await session.query(`${passing('O')} UNION ALL ${passing('N')}`, [
			...bounds,
			...bounds,
		]);
		const passed = new Set(result.rows.map((row) => row.join('')));
		for (const row of rows) {
			if (!passed.has(`O${row.seq}`)) row.before = null;
			if (!passed.has(`N${row.seq}`)) row.after = null;
		}
	}

	/**
	 * Marks the key changes whose old key went to another row in the same statement, as it does in
	 * `SET ID = ID + 1`. Deleting such a key would delete that other row. The log is asked, because
	 * the other row may be on any page.
	 */
	async markReusedKeys(session: Session, rows: LogRow[]): Promise<void> {
		const { selection } = this;
		const { key, condition } = selection;
		const readers = key.map(({ type }) => valueReader(type));
		// By value: a floating decimal can spell one number in several ways.
		const identify = ([tx, stmt, ...values]: SqlRow): string =>
			JSON.stringify([tx, stmt, values.map((value, index) => readers[index](value))]);
		const stays = key.map((column) => `${imageColumn('O', column)} = ${imageColumn('N', column)}`);
		const arrives = `"TX" BETWEEN ? AND ? AND CASE WHEN ${stays.join(' AND ')} THEN 1 ELSE 0 END = 0`;
		for (let start = 0; start < rows.length; start += KEYS_PER_LOOKUP) {
			const some = rows.slice(start, start + KEYS_PER_LOOKUP);
			const left = some.map((row) => keyValues(selection, row.before as SqlRow));
			const lists = key.map((_, index) => [...new Set(left.map((values) => values[index]))]);
			const among = key.map(
				(column, index) => ` AND ${imageColumn('N', column)} IN (${lists[index].map(() => '?')})`,
			);
			const written = await session.query(
				`SELECT "n8n TX", "n8n STMT", ${columnList(key)}
				FROM ${this.images('N', arrives + among.join(''))}${whereAll([condition])}`,
				[...spanOf(some, 'tx'), ...lists.flat()],
			);
			const found = new Set(written.rows.map(identify));
			some.forEach((row, index) => {
				row.keyReused = found.has(identify([row.tx, row.stmt, ...left[index]]));
			});
		}
	}

	/**
	 * One side of the log under the source table's own names, for the user's condition to run on.
	 * A column that was added later is NULL.
	 */
	private images(side: Side, range: string): string {
		const { available, table } = this.selection;
		const values = new Map([
			...this.latest.columns.map(
				({ name, type }) => [name, `CAST(NULL AS ${logType(type)})`] as const,
			),
			...available.columns.map((column) => [column.name, imageColumn(side, column)] as const),
		]);
		const columns = [...values].map(([name, value]) => `${value} AS ${quote(name)}`);
		return `(SELECT "SEQ" AS "n8n SEQ", "TX" AS "n8n TX", "STMT" AS "n8n STMT", ${columns.join(', ')}
			FROM ${this.log} WHERE "SHAPE" = ${this.shape} AND "OP" <> '${side === 'O' ? 'I' : 'D'}' AND ${range}) AS ${quote(table.name)}`;
	}
}

/** The least and the greatest value. A BIGINT may be digits rather than a number. */
function spanOf(rows: LogRow[], field: 'batch' | 'seq' | 'shape' | 'tx'): SqlRow {
	let [least, greatest] = [rows[0][field], rows[0][field]];
	for (const { [field]: value } of rows) {
		if (BigInt(value) < BigInt(least)) least = value;
		if (BigInt(value) > BigInt(greatest)) greatest = value;
	}
	return [least, greatest];
}
