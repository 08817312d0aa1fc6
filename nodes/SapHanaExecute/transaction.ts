import { HanaError, retryRolledBack } from '../../core/driver/error';
import type { Session, Statement } from '../../core/driver/session';
import { Failure, InputError } from '../../core/errors';
import type { JsonRow } from '../../core/values/json';
import { bindValues, prepare } from '../shared/statement/bind';
import type { Results } from '../shared/statement/run';
import { fitsBulk, intoBulks, isRefusal, type Job, type Run, runBulk, runOne } from './job';

/** All items or none. When none, every item is an error: the one at fault, and the others as undone. */
export async function runInTransaction(jobs: Job[], run: Run): Promise<void> {
	const { connection, results } = run;
	const commits = jobs.find(({ kind }) => kind === 'other');
	if (commits) results.fail(commits.itemIndex, notTransactional());
	if (results.hasFailures) return undoOthers(results);
	const attempt = new TransactionTry(jobs, run);
	await connection.database
		.withSession(async (session) => await attempt.commit(session), connection.options)
		.then(
			(outputs) => jobs.forEach((job, at) => results.succeed(job.itemIndex, outputs[at])),
			(error: unknown) => {
				const isOfAll = error instanceof HanaError && !isRefusal(error);
				if (isOfAll || !attempt.current) return results.failPending(error);
				results.fail(attempt.current.itemIndex, error);
				undoOthers(results);
			},
		);
}

class TransactionTry {
	/** The job that was being run or checked when an error came. */
	current?: Job;
	private readonly bulks: Job[][];
	private openBulk?: Job[];
	/** A procedure may commit part of its work, so a transaction that calls one runs only once. */
	private readonly isRepeatable: boolean;

	constructor(
		jobs: Job[],
		private readonly run: Run,
	) {
		this.isRepeatable = jobs.every(({ kind }) => kind === 'rows');
		this.bulks = this.isRepeatable ? intoBulks(jobs) : jobs.map((job) => [job]);
	}

	async commit(session: Session): Promise<JsonRow[]> {
		const once = async () => await session.transaction(async () => await this.send(session));
		if (!this.isRepeatable) return await once();
		return await retryRolledBack(once, this.run.connection.options.signal).catch(
			async (error: unknown) => {
				if (!this.unbundle(error)) throw error;
				return await this.commit(session);
			},
		);
	}

	/** A bulk hides which item was refused. Single runs tell. */
	private unbundle(error: unknown): boolean {
		const { openBulk, bulks } = this;
		if (!openBulk || !isRefusal(error) || error.temporary) return false;
		bulks.splice(bulks.indexOf(openBulk), 1, ...openBulk.map((job) => [job]));
		return true;
	}

	private async send(session: Session): Promise<JsonRow[]> {
		const outputs: JsonRow[] = [];
		for (const bulk of this.bulks) {
			[this.current, this.openBulk] = [bulk[0], undefined];
			const statement = bulk.length > 1 && (await prepare(session, bulk[0].sql));
			if (statement && fitsBulk(statement, bulk)) {
				outputs.push(...(await this.sendBulk(statement, bulk)));
				continue;
			}
			for (const job of bulk) {
				this.current = job;
				outputs.push(await runOne(session, job, this.run));
			}
		}
		[this.current, this.openBulk] = [undefined, undefined];
		return outputs;
	}

	private async sendBulk(statement: Statement, bulk: Job[]): Promise<JsonRow[]> {
		const rows = bulk.map((job) => {
			this.current = job;
			return bindValues(statement, job.binds);
		});
		[this.current, this.openBulk] = [undefined, bulk];
		return await runBulk(statement, rows);
	}
}

function undoOthers(results: Results): void {
	const error = new Failure('Not saved, because another item of the transaction failed');
	for (const index of results.pending()) results.fail(index, error, { rolledBack: true });
}

const notTransactional = (): InputError =>
	new InputError(
		'Only INSERT, UPDATE, DELETE, UPSERT, MERGE, CALL and DO can be part of one transaction',
		'HANA commits at DDL, so that could not be undone. Use the mode Each Item on Its Own.',
	);
