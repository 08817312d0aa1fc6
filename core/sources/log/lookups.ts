import type { Session, SqlRow } from '../../driver/session';
import { whereAll } from '../../sql/condition';
import { qualify, quote } from '../../sql/identifier';
import { type PageLimits, readPage, type RowPage } from '../table/pages';
import type { Selection } from '../table/selection';
import { imageColumn } from './capture/ddl';
import type { Shape, ShapeColumn } from './capture/model';
import { factsOf, LogQueries, type LogRow, LOG_FACTS, pageRange } from './queries';
import type { LogPlace } from './subscriptions';

/**
 * Reads only keys from the log, and joins the table for each row as it is now. The selection's
 * columns are the table's, and its condition is the part that the log can decide.
 */
export class LookupQueries extends LogQueries {
	constructor(
		log: string,
		shape: number,
		selection: Selection<ShapeColumn>,
		latest: Shape,
		/** The whole condition. */
		private readonly condition?: string,
	) {
		super(log, shape, selection, latest);
	}

	override async page(
		session: Session,
		from: LogPlace,
		lastBatch: number,
		limits: PageLimits,
	): Promise<RowPage<LogRow>> {
		const { table, fetched: columns, key } = this.selection;
		const named = columns.map(({ name }, at) => `${quote(name)} AS "C${at}"`);
		const matches = key.map(
			(column) => `"C${columns.indexOf(column)}" = ${imageColumn('N', column)}`,
		);
		const list = [
			...LOG_FACTS,
			this.movesKey,
			...key.map((column) => imageColumn('O', column)),
			'"FOUND"',
			...columns.map((_, at) => `"C${at}"`),
		];
		const range = pageRange(from, lastBatch);
		const query = {
			sql: `SELECT ${list.join(', ')} FROM ${this.log}
				LEFT JOIN (SELECT 1 AS "FOUND", ${named.join(', ')} FROM ${qualify(table)}${whereAll([this.condition])}) AS "NOW"
				ON ${matches.join(' AND ')} ${range.sql}`,
			values: range.values,
			types: [...key, ...columns].map(({ type }) => type),
		};
		const { rows, following } = await readPage(session, query, limits);
		return {
			rows: rows.map((row) => this.lookedUp(row)),
			following: following && this.lookedUp(following),
		};
	}

	/**
	 * A row that is not found was deleted since, and the log says so further on. But an update may also
	 * have taken it out of the filter, and then nothing else will: that has to be a delete.
	 */
	private lookedUp(row: SqlRow): LogRow {
		const { fetched: columns, key, condition } = this.selection;
		const facts = factsOf(row);
		const [moves, ...rest] = row.slice(LOG_FACTS.length);
		const [found, ...current] = rest.slice(key.length);
		const movesKey = moves === 1 && facts.op === 'U';
		const mayHaveLeft = facts.op === 'U' && found === null && condition !== this.condition;
		const deletes = facts.op === 'D' || movesKey || mayHaveLeft;
		return {
			...facts,
			before: deletes ? columns.map((column) => rest[key.indexOf(column)] ?? null) : null,
			after: found === null ? null : current,
			lookedUp: { movesKey },
		};
	}
}
