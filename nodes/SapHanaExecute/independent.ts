import { HanaError, retryRolledBack } from '../../core/driver/error';
import type { Session, SqlRow, Statement } from '../../core/driver/session';
import type { JsonRow } from '../../core/values/json';
import { bindValues, prepare } from '../shared/statement/bind';
import { forEachJob } from '../shared/statement/run';
import { fitsBulk, intoBulks, isRefusal, type Job, type Run, runBulk, runOne } from './job';

/** Below this, halving a refused bulk takes more round trips than sending its items singly. */
const SMALLEST_SPLIT = 8;

/**
 * Each item succeeds or fails on its own. Unless the node continues on errors, the items before
 * the first failure are saved and those after it are not sent.
 */
export async function runIndependently(jobs: Job[], run: Run): Promise<void> {
	const { connection, results } = run;
	const sender = new Sender(run);
	const bulks = intoBulks(jobs);
	await forEachJob(
		connection,
		bulks,
		async (session, bulk) => await sender.send(session, bulk),
		(bulk, error) => {
			const rest = bulk.filter(({ itemIndex }) => !results.has(itemIndex));
			if (error instanceof SessionEnded) {
				bulks.splice(bulks.indexOf(bulk) + 1, 0, ...rest.map((job) => [job]));
			} else for (const { itemIndex } of rest) results.fail(itemIndex, error);
		},
	);
}

/** The items of its bulk that have no result yet go on singly, with another session. */
class SessionEnded extends Error {}

class Sender {
	constructor(private readonly run: Run) {}

	async send(session: Session, bulk: Job[]): Promise<void> {
		if (bulk.length === 1) return await this.singly(session, bulk);
		const statement = await prepare(session, bulk[0].sql);
		if (!fitsBulk(statement, bulk)) return await this.singly(session, bulk);
		const rows = new Map<Job, SqlRow>();
		for (const job of bulk) {
			try {
				rows.set(job, bindValues(statement, job.binds));
			} catch (error) {
				if (!this.run.results.continues) await this.together(session, statement, [...rows]);
				this.run.results.fail(job.itemIndex, error);
			}
		}
		await this.together(session, statement, [...rows]);
	}

	/** The drivers do not say which row HANA refused, so a refused bulk is undone and halved. */
	private async together(
		session: Session,
		statement: Statement,
		bound: Array<[Job, SqlRow]>,
	): Promise<void> {
		const jobs = bound.map(([job]) => job);
		if (jobs.length < 2) return await this.singly(session, jobs);
		const rows = bound.map(([, row]) => row);
		const outputs = await session
			.transaction(async () => await runBulk(statement, rows))
			.catch((error: unknown) => this.nextStep(jobs, error));
		if (Array.isArray(outputs)) {
			jobs.forEach((job, at) => this.run.results.succeed(job.itemIndex, outputs[at]));
		} else if (outputs === 'singly' || jobs.length <= SMALLEST_SPLIT) {
			await this.singly(session, jobs);
		} else {
			const half = Math.ceil(jobs.length / 2);
			await this.together(session, statement, bound.slice(0, half));
			await this.together(session, statement, bound.slice(half));
		}
	}

	/** After a wait for a lock, every half that holds the locked row would wait as long again. */
	private nextStep(jobs: Job[], error: unknown): 'halve' | 'singly' {
		if (isRefusal(error)) return error.temporary ? 'singly' : 'halve';
		// A bulk that timed out was rolled back, and any one of its items may be the cause.
		if ((error as HanaError).kind !== 'timeout') {
			for (const { itemIndex } of jobs) this.run.results.fail(itemIndex, error);
		}
		throw new SessionEnded();
	}

	private async singly(session: Session, jobs: Job[]): Promise<void> {
		const { results } = this.run;
		for (const job of jobs) {
			await this.sendOne(session, job).then(
				(json) => results.succeed(job.itemIndex, json),
				(error: unknown) => {
					results.fail(job.itemIndex, error);
					if (error instanceof HanaError && !isRefusal(error)) throw new SessionEnded();
				},
			);
		}
	}

	private async sendOne(session: Session, job: Job): Promise<JsonRow> {
		const { connection, results } = this.run;
		const once = async (): Promise<JsonRow> => await runOne(session, job, this.run);
		if (job.kind === 'rows') return await retryRolledBack(once, connection.options.signal);
		if (job.kind === 'other') return await once();
		// In a transaction, so that a result past its limit undoes the call that it fails.
		return await session.transaction(once).catch((error: unknown) => {
			// A procedure may have committed part of its work.
			results.neverRepeat(job.itemIndex, error);
			throw error;
		});
	}
}
