import { HanaCode, HanaError, hasCode } from '../../../driver/error';
import { asRefusal } from './failures';
import { createJobSql, dropJobSql } from './jobSql';
import type { CaptureSession } from './model';
import { controlTable, JOB_NAME, JOB_PROCEDURE } from './names';
import { readCaptures } from './store';

const SILENT_SECONDS = 120;
const DUPLICATE_JOB = 4737;

/** The scheduler job, which looks after a capture schema while n8n is down. */
export type JobStatus = {
	state: 'scheduled' | 'stopped' | 'missing';
	/** What it means that it does not run. */
	warning: string | null;
};

const CONSEQUENCE =
	'While n8n is down, a logged column that is dropped or renamed blocks writes to its table, and nothing purges the logs.';
const SCHEDULED: JobStatus = { state: 'scheduled', warning: null };
const STOPPED: JobStatus = {
	state: 'stopped',
	warning: `The scheduler job ${JOB_NAME} is disabled, invalid or failing. ${CONSEQUENCE} SYS.M_SCHEDULER_JOBS shows its runs.`,
};
const missing = (what: string): JobStatus => ({
	state: 'missing',
	warning: `${what}. ${CONSEQUENCE} CDC Admin's Generate Script writes the job for a DBA, and a purge for any other scheduler.`,
});
const MISSING = missing(`The scheduler job ${JOB_NAME} is not installed`);

/** HANA shows a job to its owner. Everyone else goes by the time that it notes on each run. */
export async function jobStatus({ session, schema }: CaptureSession): Promise<JobStatus> {
	const { rows } = await session.query(
		`SELECT CASE WHEN "OWNER_NAME" = CURRENT_USER THEN 1 ELSE 0 END, (
			SELECT SECONDS_BETWEEN("RENEWED_AT", CURRENT_UTCTIMESTAMP) FROM ${controlTable(schema, 'LEASES')}
			WHERE "KIND" = 'job' AND "NAME" = 'ran')
		FROM "SYS"."PROCEDURES" WHERE "SCHEMA_NAME" = ? AND "PROCEDURE_NAME" = ?`,
		[schema, JOB_PROCEDURE],
	);
	const [isOwn, silence = null] = rows[0] ?? [];
	if (silence === null) return MISSING;
	const byTime = Number(silence) > SILENT_SECONDS ? STOPPED : SCHEDULED;
	if (isOwn !== 1) return byTime;
	const jobs = await session.query(
		`SELECT "IS_ENABLED", "IS_VALID" FROM "SYS"."SCHEDULER_JOBS" WHERE "SCHEMA_NAME" = ? AND "SCHEDULER_JOB_NAME" = ?`,
		[schema, JOB_NAME],
	);
	if (jobs.rows.length === 0) return MISSING;
	return jobs.rows[0].includes('FALSE') ? STOPPED : byTime;
}

/** A capture works without the job, so a refusal is only told. A job that was disabled stays so. */
export async function installJob(db: CaptureSession): Promise<JobStatus> {
	const found = await jobStatus(db);
	if (found.state !== 'missing') return found;
	for (const sql of createJobSql(db.schema)) {
		const outcome = await db.session.execute(sql).catch(asRefusal);
		// A duplicate comes from another workflow that is doing the same.
		if (outcome instanceof HanaError && !hasCode(outcome, DUPLICATE_JOB, HanaCode.uniqueViolated)) {
			return missing(`HANA refused the scheduler job ${JOB_NAME} (${outcome.message})`);
		}
	}
	return SCHEDULED;
}

/** For a DBA who removes the captures with these ids: nothing, unless they are the last. */
export async function jobRemovalSql(db: CaptureSession, ids: string[]): Promise<string[]> {
	const areLast = (await readCaptures(db)).every(({ id }) => ids.includes(id));
	return areLast ? dropJobSql(db.schema) : [];
}

/** Drops the job once the schema has no capture left. A DBA's job is the DBA's to drop. */
export async function retireJob({ session, schema }: CaptureSession): Promise<void> {
	const { rows } = await session.query(`SELECT COUNT(*) FROM ${controlTable(schema, 'CAPTURES')}`);
	if (Number(rows[0][0]) > 0) return;
	for (const sql of dropJobSql(schema)) {
		const outcome = await session.execute(sql).catch(asRefusal);
		if (hasCode(outcome, HanaCode.insufficientPrivilege)) return;
	}
}
