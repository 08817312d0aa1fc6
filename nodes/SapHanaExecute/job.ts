import type { IExecuteFunctions } from 'n8n-workflow';

import { HanaError } from '../../core/driver/error';
import type { Outcome, Session, SqlRow, Statement } from '../../core/driver/session';
import type { Compiled } from '../../core/sql/compile';
import type { StatementKind } from '../../core/sql/guard';
import type { JsonRow } from '../../core/values/json';
import type { ReadOptions } from '../../core/values/options';
import { rowReader } from '../../core/values/read';
import { castsFor, prepareBound } from '../shared/statement/bind';
import { type ResultLimits, rowSizer } from '../shared/statement/resultLimits';
import type { NodeConnection, Results } from '../shared/statement/run';
import { withSpellingHint } from '../shared/statement/spelling';
import type { LastingResults } from './retries';

/** One input item's statement. */
export interface Job extends Compiled {
	itemIndex: number;
	kind: StatementKind;
}

/** Gives a job for each item, or fails it. It changes nothing. */
export type Planner = (
	context: IExecuteFunctions,
	results: Results,
	connection: NodeConnection,
) => Promise<Job[]>;

export interface Run {
	connection: NodeConnection;
	results: LastingResults;
	limits: ResultLimits;
	read: ReadOptions;
}

/** HANA said no to the statement, and the session is as it was. */
export const isRefusal = (error: unknown): error is HanaError & { kind: 'sql' } =>
	error instanceof HanaError && error.kind === 'sql';

const BULK_SIZE = 1000;

/** Neighbours with the same statement. Only neighbours, since the order of changes matters. */
export function intoBulks(jobs: Job[]): Job[][] {
	const bulks: Job[][] = [];
	for (const job of jobs) {
		const open = bulks.at(-1);
		const canJoin = job.kind === 'rows' && job.binds.length > 0 && open?.[0].sql === job.sql;
		if (open && canJoin && open.length < BULK_SIZE) open.push(job);
		else bulks.push([job]);
	}
	return bulks;
}

/** False when a value needs a statement of its own. */
export const fitsBulk = (statement: Statement, bulk: Job[]): boolean =>
	bulk.every(({ binds }) => castsFor(statement, binds).size === 0);

export async function runOne(session: Session, job: Job, { limits, read }: Run): Promise<JsonRow> {
	if (job.kind === 'other') {
		const send = async (): Promise<Outcome> => await session.execute(job.sql);
		return { rowsAffected: (await withSpellingHint(session, job.sql, send)).rowsAffected };
	}
	const { statement, values } = await prepareBound(session, job);
	const meter = limits.meter();
	const outcome = await statement.execute(values, (columns) => {
		const bytesOf = rowSizer(columns);
		return (row) => meter.admits(bytesOf(row));
	});
	const isCut = meter.finish();
	const { rowsAffected } = outcome;
	if (job.kind === 'rows') return { rowsAffected };
	const outs = statement.parameters
		.filter(({ direction }) => direction !== 'in')
		.map(({ name, type }, index) => ({ name: name || `OUT_${index + 1}`, type }));
	return {
		rowsAffected,
		out: rowReader(outs, read)(outcome.outValues),
		resultSets: outcome.resultSets.map(({ columns, rows }) => rows.map(rowReader(columns, read))),
		...(isCut && { _truncated: true }),
	};
}

/** Only inside a transaction. */
export async function runBulk(statement: Statement, rows: SqlRow[]): Promise<JsonRow[]> {
	const { perRow } = await statement.executeBatch(rows);
	return perRow.map((rowsAffected) => ({ rowsAffected }));
}
