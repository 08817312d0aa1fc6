import type { TableName } from '../../../catalog/table';
import { desire, type Intent } from './desire';
import { type Actual, inspect, withoutCapture } from './inspect';
import type { Capture, CaptureSession } from './model';
import { captureId } from './names';
import { isNews, plan, type PlannedStep } from './plan';
import { readCapture, subscriberKeys } from './store';

/** The state of a capture, and all the statements that it needs. */
export interface CaptureSurvey {
	actual: Actual;
	desired?: Capture;
	steps: PlannedStep[];
}

/** Plans to the end, as a script must: it cannot look at the catalog between the stages of a removal. */
export function assess(schema: string, actual: Actual, intent: Intent): CaptureSurvey {
	const desired = desire(actual, intent);
	const steps = desired ? plan(schema, desired, actual) : [];
	if (desired?.state === 'removing' && actual.triggers.length > 0) {
		const next = { ...actual, stored: actual.stored && desired, triggers: [] };
		steps.push(...assess(schema, next, intent).steps);
	} else if (desired?.state === 'removing' && intent.action === 'install') {
		steps.push(...assess(schema, withoutCapture(actual), intent).steps);
	}
	return { actual, desired, steps };
}

export async function survey(
	db: CaptureSession,
	tableName: TableName,
	intent: Intent,
): Promise<CaptureSurvey> {
	return await surveyOf(db, tableName, await readCapture(db, captureId(tableName)), intent);
}

/** For a caller that knows the stored state, and perhaps the subscribers. */
export async function surveyOf(
	db: CaptureSession,
	tableName: TableName,
	stored: Capture | undefined,
	intent: Intent,
	known?: string[],
): Promise<CaptureSurvey> {
	const subscribers =
		known ?? (stored && intent.logging ? await subscriberKeys(db, stored.id) : []);
	return assess(db.schema, { ...(await inspect(db, tableName, stored)), subscribers }, intent);
}

/** For someone else to run. Marks that only need noting are left to the next reader. */
export function sqlOf({ actual: { stored }, desired, steps }: CaptureSurvey): string[] {
	const isNote = desired?.state === stored?.state && desired && !isNews(desired, stored);
	return isNote && steps.every(({ kind }) => kind !== 'ddl') ? [] : steps.map(({ sql }) => sql);
}
