import type { Session, SqlRow } from '../../driver/session';
import { quote } from '../../sql/identifier';
import { type PageLimits, readPage, type RowPage } from '../table/pages';
import type { Selection } from '../table/selection';
import { imageColumn, type ImageSide } from './capture/ddl';
import type { Shape, ShapeColumn } from './capture/model';
import { logType } from './capture/shape';
import type { LogPlace } from './subscriptions';

export const LOG_FACTS = 'BATCH SEQ SHAPE OP TX FIRED_AT DB_USER APP_USER'.split(' ').map(quote);

export interface LogRow extends LogPlace {
	shape: number;
	op: 'I' | 'U' | 'D';
	tx: number | string;
	firedAt: string;
	user: string | null;
	applicationUser: string | null;
	/** The images, in the order of `LogQueries.columns`. Null where there is none, or it is filtered out. */
	before: SqlRow | null;
	after: SqlRow | null;
	/** Set when an update moved the row away from a key that another row had already taken. */
	keyReused?: boolean;
	/** Set when `after` is the table's row as it is now, and `before` is only a key to delete. */
	lookedUp?: { movesKey: boolean };
}

/** A row that begins with `LOG_FACTS`, as yet without its images. */
export function factsOf([
	batch,
	seq,
	shape,
	op,
	tx,
	firedAt,
	user,
	applicationUser,
]: SqlRow): LogRow {
	return {
		batch,
		seq,
		shape,
		op,
		tx,
		firedAt,
		user,
		applicationUser,
		before: null,
		after: null,
	} as LogRow;
}

export const pageRange = (
	{ batch, seq, only }: LogPlace,
	lastBatch: number,
): { sql: string; values: SqlRow } => ({
	sql: `WHERE "BATCH" BETWEEN ? AND ? AND ("BATCH" > ? OR "SEQ" > ?)${only ? ` AND ${only.sql}` : ''} ORDER BY "BATCH", "SEQ"`,
	values: [batch, lastBatch, batch, seq, ...(only?.values ?? [])],
});

/** The questions that a reader asks of a log, about rows of one shape. */
export class LogQueries {
	/** The selection's fetched columns, then those that are only watched. */
	readonly columns: ShapeColumn[];

	/** `latest` is the capture's shape now, which the user's condition was written for. */
	constructor(
		protected readonly log: string,
		private readonly shape: number,
		readonly selection: Selection<ShapeColumn>,
		private readonly latest: Shape,
	) {
		this.columns = [...new Set([...selection.fetched, ...(selection.watched ?? [])])];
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
		const range = pageRange(from, lastBatch);
		const query = {
			sql: `SELECT ${[...LOG_FACTS, ...images].join(', ')} FROM ${this.log} ${range.sql}`,
			values: range.values,
			types: [...this.columns, ...this.columns].map(({ type }) => type),
		};
		const { rows, following } = await readPage(session, query, limits);
		return {
			rows: rows.map((row) => this.toLogRow(row)),
			following: following && this.toLogRow(following),
		};
	}

	private toLogRow(row: SqlRow): LogRow {
		const logRow = factsOf(row);
		const middle = LOG_FACTS.length + this.columns.length;
		if (logRow.op !== 'I') logRow.before = row.slice(LOG_FACTS.length, middle);
		if (logRow.op !== 'D') logRow.after = row.slice(middle);
		return logRow;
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
		const range = `"SHAPE" = ${this.shape} AND "BATCH" BETWEEN ? AND ? AND "SEQ" BETWEEN ? AND ?`;
		const passing = (side: ImageSide): string =>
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

	/** SQL that is 1 for a log row whose two keys differ, as an insert's and a delete's do, and else 0. */
	get movesKey(): string {
		const stays = this.selection.key.map(
			(one) => `${imageColumn('O', one)} = ${imageColumn('N', one)}`,
		);
		return `CASE WHEN ${stays.join(' AND ')} THEN 0 ELSE 1 END`;
	}

	/**
	 * One side of the log under the source table's own names, for the user's condition to run on.
	 * A column that was added later is NULL.
	 */
	images(side: ImageSide, range: string): string {
		const { available, table } = this.selection;
		const values = new Map([
			...this.latest.columns.map(
				({ name, type }) => [name, `CAST(NULL AS ${logType(type)})`] as const,
			),
			...available.columns.map((column) => [column.name, imageColumn(side, column)] as const),
		]);
		const columns = [...values].map(([name, value]) => `${value} AS ${quote(name)}`);
		return `(SELECT "SEQ" AS "n8n SEQ", "TX" AS "n8n TX", "STMT" AS "n8n STMT", "OP" AS "n8n OP", "SHAPE" AS "n8n SHAPE", ${columns.join(', ')}
			FROM ${this.log} WHERE "OP" <> '${side === 'O' ? 'I' : 'D'}' AND ${range}) AS ${quote(table.name)}`;
	}
}

/** The least and the greatest value. A BIGINT may be digits rather than a number. */
export function spanOf(rows: LogRow[], field: 'batch' | 'seq' | 'shape' | 'tx'): SqlRow {
	let [least, greatest] = [rows[0][field], rows[0][field]];
	for (const { [field]: value } of rows) {
		if (BigInt(value) < BigInt(least)) least = value;
		if (BigInt(value) > BigInt(greatest)) greatest = value;
	}
	return [least, greatest];
}
