import { fullName, type TableName } from '../../../catalog/table';
import { HanaError } from '../../../driver/error';
import { Failure } from '../../../errors';
import { pause } from '../../../retry';
import { dropTrigger } from './ddl';
import type { Intent } from './desire';
import { asRefusal, Contended, forTheDba, isLockConflict, refusedStep } from './failures';
import type { Actual } from './inspect';
import { retireJob } from './job';
import { Lease, LEASE_SECONDS } from './lease';
import { pendingIncident, type CaptureSession } from './model';
import { captureId } from './names';
import { plan, type PlannedStep } from './plan';
import { lackOfPrivileges } from './privileges';
import { blockOf } from './script';
import { sqlOf, type CaptureSurvey, survey, surveyOf } from './survey';

const MAX_ROUNDS = 12;
const MAX_ATTEMPTS = 3;
const LOCKED_PAUSE_MS = 300;
const RENEW_AFTER_MS = 2000;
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
	let renewedAt = performance.now();
	const holdOn = async (): Promise<void> => {
		if (performance.now() - renewedAt < RENEW_AFTER_MS) return;
		renewedAt = performance.now();
		if (!(await lease.renew(operator))) throw new Contended(tableName);
	};
	try {
		return await work(async (intent) => await converge(operator, holdOn, tableName, intent));
	} finally {
		// It runs out by itself if the connection is gone.
		await lease.release(operator).catch(() => undefined);
	}
}

async function converge(
	operator: Operator,
	holdOn: () => Promise<void>,
	tableName: TableName,
	wanted: Intent,
): Promise<Actual> {
	let intent = operator.runsDdl ? wanted : onlyWidening(wanted);
	let [refusals, conflicts] = [0, 0];
	// After its own save, this need not read the state again. The lease keeps the subscribers as they are.
	let known: Pick<Actual, 'stored' | 'subscribers'> | undefined;
	for (let round = 0; round < MAX_ROUNDS; round++) {
		const found: CaptureSurvey = known
			? await surveyOf(operator, tableName, known.stored, intent, known.subscribers)
			: await survey(operator, tableName, intent);
		known = undefined;
		const { actual, desired } = found;
		if (!desired || found.steps.length === 0) return actual;
		const refusal = await refusalToRelog(operator, found);
		if (refusal && intent.logging?.onlyWidens) {
			// What has happened to the table is still noted and mended.
			await converge(operator, holdOn, tableName, { action: 'keep' });
			throw refusal;
		}
		if (refusal) {
			intent = onlyWidening(intent);
			continue;
		}
		const steps = stepsFor(operator, found, plan(operator.schema, desired, actual));
		const outcome = await run(operator, holdOn, steps).catch(asRefusal);
		if (outcome instanceof HanaError) {
			const isLocked = isLockConflict(outcome);
			if (isLocked && operator.waits && ++conflicts < MAX_ATTEMPTS) await pause(LOCKED_PAUSE_MS);
			// The table may have been altered again since the look that the plan rests on.
			else if (isLocked || ++refusals === MAX_ATTEMPTS) {
				const now = await survey(operator, tableName, intent);
				if (operator.runsDdl && !isLocked) await unblockWriters(operator, now.actual);
				throw await refusedStep(operator, now, outcome);
			}
		} else if (desired.state === 'removing') {
			if (steps.at(-1)?.kind === 'dml') await retireJob(operator);
		} else if (outcome === 'done') {
			const stored = steps.findLast(({ saved }) => saved)?.saved;
			if (found.steps.every(({ kind }) => kind !== 'ddl')) return { ...actual, stored };
			known = stored && { stored, subscribers: actual.subscribers };
		}
	}
	throw new Failure(`The capture of ${fullName(tableName)} does not stay as it is set up`, {
		hint: "The table is being altered, or its triggers do not become valid. CDC Admin's Status shows them.",
	});
}

const onlyWidening = (intent: Intent): Intent =>
	intent.logging ? { ...intent, logging: { ...intent.logging, onlyWidens: true } } : intent;

/** Asked before anything is written: one subscriber's wish must not leave the others with a repair. */
async function refusalToRelog(
	operator: Operator,
	found: CaptureSurvey,
): Promise<Error | undefined> {
	const { stored, tableName } = found.actual;
	const isRelogged = String(stored?.definition.logged) !== String(found.desired?.definition.logged);
	if (!stored || !isRelogged || found.steps.every(({ kind }) => kind !== 'ddl')) return undefined;
	const cause = 'a subscriber needs columns that are not logged';
	if (!operator.runsDdl) return forTheDba([tableName], sqlOf(found), cause);
	return await lackOfPrivileges(operator, [tableName], [tableName]);
}

/** The part of a plan to run before the next look. */
function stepsFor(
	{ runsDdl }: Operator,
	found: CaptureSurvey,
	steps: PlannedStep[],
): PlannedStep[] {
	const { stored, tableName, logColumns } = found.actual;
	const firstDdl = steps.findIndex(({ kind }) => kind === 'ddl');
	if (firstDdl < 0) return steps;
	const notes = steps.slice(0, firstDdl);
	if (!runsDdl) {
		// What was noticed is written down first: the DBA may mend it in a way that leaves no trace.
		if (stored && notes.length > 0) return notes;
		throw forTheDba([tableName], sqlOf(found), stored && pendingIncident(stored));
	}
	const addsTriggers = steps.some(({ sql }) => sql.startsWith('CREATE TRIGGER'));
	if (found.desired?.state !== 'active' || !addsTriggers || steps.at(-1)?.kind !== 'save')
		return steps;
	// The state becomes active with the next look, which knows the ids of the new triggers.
	const work = steps.slice(firstDdl, -1);
	if (stored || logColumns.length > 0) return [...notes, ...work];
	// Only for a new log. A block that held one while it waited for the table could deadlock a writer.
	return [...notes, { kind: 'ddl', sql: blockOf(work.map(({ sql }) => sql)) }];
}

/** `outdated`: it stopped early, because the stored state is no longer the one that the plan rests on. */
async function run(
	{ session }: Operator,
	holdOn: () => Promise<void>,
	steps: PlannedStep[],
): Promise<'done' | 'outdated'> {
	for (const { sql, kind } of steps) {
		await holdOn();
		const { rowsAffected } = await session.execute(sql);
		if (kind === 'save' && rowsAffected !== 1) return 'outdated';
	}
	return 'done';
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
