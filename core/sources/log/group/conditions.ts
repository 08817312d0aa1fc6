import type { SqlRow } from '../../../driver/session';
import type { LogPlace } from '../subscriptions';

/** A condition on a log's rows, with its values. */
export interface Condition {
	sql: string;
	values: SqlRow;
}

export const joined = (operator: string, ...parts: Condition[]): Condition => ({
	sql: `(${parts.map(({ sql }) => sql).join(` ${operator} `)})`,
	values: parts.flatMap(({ values }) => values),
});

export const not = ({ sql, values }: Condition): Condition => ({ sql: `NOT (${sql})`, values });

export const after = ({ batch, seq }: LogPlace): Condition => ({
	sql: '"BATCH" >= ? AND ("BATCH" > ? OR "SEQ" > ?)',
	values: [batch, batch, seq],
});

export const upTo = ({ batch, seq }: LogPlace): Condition => ({
	sql: '"BATCH" <= ? AND ("BATCH" < ? OR "SEQ" <= ?)',
	values: [batch, batch, seq],
});

/** Rows that nobody has stamped will come after every place there is now. */
export const beyond = (place: LogPlace): Condition =>
	joined('OR', { sql: '"BATCH" = 0', values: [] }, after(place));

/** The list is padded to a few sizes, so that a few prepared statements serve all. */
export function inTransactions(ids: string[]): Condition {
	if (ids.length === 0) return { sql: '1 = 0', values: [] };
	const length = 2 ** Math.ceil(Math.log2(ids.length));
	const values = Array.from({ length }, (_, at) => ids[at] ?? ids[0]);
	return { sql: `"TX" IN (${values.map(() => '?')})`, values };
}
