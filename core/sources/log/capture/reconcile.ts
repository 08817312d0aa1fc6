import { fullName, type TableName } from '../../../catalog/table';
import { HanaError } from '../../../driver/error';
import { Failure } from '../../../errors';
import { pause, retry } from '../../../retry';
import { dropTrigger } from './ddl';
import type { Intent } from './desire';
import { Contended, forTheDba, isLockConflict, refusedStep } from './failures';
import type { Actual } from './inspect';
import { Lease, LEASE_SECONDS } from './lease';
import { pendingIncident, type CaptureSession } from './model';
import { captureId } from './names';
import { plan, type Step } from './plan';
import { sqlOf, survey } from './survey';

const MAX_ROUNDS = 8;
const MAX_REFUSALS = 3;
const LEASE_POLL_MS = 200;
/** Long enough for the lease of a crashed process to run out. */
const LEASE_POLLS = ((LEASE_SECONDS + 4) * 1000) / LEASE_POLL_MS;

/** Someone who changes captures. */
export interface Operator extends CaptureSession {
	/** Holds leases. One that comes back after a lost connection finds its own. */
	holder: string;
	/** False when a DBA runs the DDL, which is then reported as SQL. */
	runsDdl: boolean;
	/** False in the background, where the next attempt comes anyway. */
	waits: boolean;
}

/** Brings a capture into the intended state. It takes no lease when there is nothing to do. */
export async function reconcile(
	operator: Operator,
	tableName: TableName,
	intent: Intent,
): Promise<Actual> {
	const { actual, steps } = await survey(operator, tableName, intent);
	if (steps.length === 0) return actual;
	return await exclusively(operator, tableName, async (converge) => await converge(intent));
}

export type Converge = (intent: Intent) => Promise<Actual>;

/** Runs `work` while nobody else changes this capture or its list of subscribers. */
export async function exclusively<T>(
	operator: Operator,
	tableName: TableName,
	work: (converge: Converge) => Promise<T>,
): Promise<T> {
	const lease = new Lease('capture', captureId(tableName), operator.holder);
	for (
		let attempts = operator.waits ? LEASE_POLLS : 0;
		!(await lease.acquire(operator));
		attempts--
	) {
		if (attempts === 0) throw new Contended(tableName);
		await pause(LEASE_POLL_MS);
	}
	try {
		return await work(async (intent) => await converge(operator, lease, tableName, intent));
	} finally {
		// It runs out by itself if the connection is gone.
		await lease.release(operator).catch(() => undefined);
	}
}

async function converge(
	operator: Operator,
	lease: Lease,
	tableName: TableName,
	intent: Intent,
): Promise<Actual> {
	for (let round = 0, refusals = 0; round < MAX_ROUNDS; round++) {
		const found = await survey(operator, tableName, intent);
		const { actual, desired } = found;
		if (!desired || found.steps.length === 0) return actual;
		const steps = plan(operator.schema, desired, actual);
		const needsDba = !operator.runsDdl && steps.some(({ kind }) => kind === 'ddl');
		// What was noticed is written down first: the DBA may mend it in a way that leaves no trace.
		if (needsDba && (steps[0].kind === 'ddl' || !actual.stored)) {
			throw forTheDba([tableName], sqlOf(found), actual.stored && pendingIncident(actual.stored));
		}
		await run(operator, lease, tableName, needsDba ? [steps[0]] : steps).catch(
			async (error: unknown) => {
				if (!(error instanceof HanaError) || error.kind !== 'sql') throw error;
				// The table may have been altered again since the look that the plan rests on.
				if (!isLockConflict(error) && ++refusals < MAX_REFUSALS) return;
				const now = await survey(operator, tableName, intent);
				if (operator.runsDdl && !isLockConflict(error)) await unblockWriters(operator, now.actual);
				throw await refusedStep(operator, now, error);
			},
		);
	}
	throw new Failure(`The capture of ${fullName(tableName)} does not stay as it is set up`, {
		hint: "The table is being altered, or its triggers do not become valid. CDC Admin's Status shows them.",
	});
}

/** Stops early when the stored state is no longer the one that the plan rests on. */
async function run(
	operator: Operator,
	lease: Lease,
	tableName: TableName,
	steps: Step[],
): Promise<void> {
	const policy = { retries: operator.waits ? 2 : 0, delayMs: 300, when: isLockConflict };
	for (const { sql, kind } of steps) {
		const { rowsAffected } = await retry(async () => {
			if (!(await lease.renew(operator))) throw new Contended(tableName);
			return await operator.session.execute(sql);
		}, policy);
		if (kind === 'save' && rowsAffected !== 1) return;
	}
}

/** When invalid triggers cannot be replaced, a reported gap is better than a table nobody can write. */
async function unblockWriters(
	{ session, schema }: CaptureSession,
	{ triggers }: Actual,
): Promise<void> {
	for (const { name } of triggers.filter(({ valid }) => !valid)) {
		// The first error is the one to report.
		await session.execute(dropTrigger(schema, name)).catch(() => undefined);
	}
}
