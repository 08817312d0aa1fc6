import { raiseFormatSql } from './control';
import * as ddl from './ddl';
import type { Actual, ActualTrigger } from './inspect';
import { type Capture, triggerShape } from './model';
import { EVENTS, triggerName } from './names';
import { slotsOf } from './shape';
import { forgetSql, saveSql } from './store';

export interface PlannedStep {
	sql: string;
	/** `save` writes the capture's state, and must change one row. */
	kind: 'save' | 'ddl' | 'dml';
	/** What a `save` writes. */
	saved?: Capture;
}

/**
 * The statements that lead from what exists to what should. DDL commits, so any step may be the last
 * before a crash: the state is written first, and planning again from there finishes the job.
 */
export function plan(schema: string, desired: Capture, actual: Actual): PlannedStep[] {
	const steps: PlannedStep[] = [];
	let stored = actual.stored;
	const save = (capture: Capture): void => {
		if (stored && contentOf(stored) === contentOf(capture)) return;
		if (stored && !stored.definition.marks && capture.definition.marks) {
			steps.push({ kind: 'dml', sql: raiseFormatSql(schema) });
		}
		stored = { ...capture, revision: (stored?.revision ?? 0) + 1 };
		steps.push({ kind: 'save', sql: saveSql(schema, stored), saved: stored });
	};
	const add = (kind: PlannedStep['kind'], statements: string[]): void => {
		steps.push(...statements.map((sql) => ({ kind, sql })));
	};

	if (desired.state === 'removing') {
		if (stored) save(desired);
		add('ddl', removal(schema, desired, actual));
		if (stored && actual.triggers.length === 0) add('dml', forgetSql(schema, desired));
	} else if (desired.state === 'suspended' || !actual.table) {
		save(desired);
		const unwanted = actual.triggers.filter((one) => desired.state === 'suspended' || !one.onTable);
		add('ddl', drops(schema, unwanted));
	} else {
		// Before the state is written: afterwards nothing would show that it is still to do.
		if (changesCache(desired, actual)) add('ddl', [ddl.alterSequence(schema, desired)]);
		const work = [...storage(schema, desired, actual), ...triggers(schema, desired, actual)];
		if (work.length > 0 && isNews(desired, stored)) save({ ...desired, state: 'installing' });
		add('ddl', work);
		save(desired);
	}
	return steps;
}

const contentOf = ({ state, shape, gaps, definition }: Capture): string =>
	JSON.stringify([state, shape, gaps, definition]);

/** Subscribers act on the counts only once the state is `active` again, with the triggers in place. */
export const isNews = (desired: Capture, stored?: Capture): boolean =>
	stored?.shape !== desired.shape || stored.gaps !== desired.gaps;

const changesCache = ({ definition }: Capture, { stored, hasSequence }: Actual): boolean =>
	hasSequence && stored?.definition.sequenceCache !== definition.sequenceCache;

const drops = (schema: string, unwanted: ActualTrigger[]): string[] =>
	unwanted.map(({ name }) => ddl.dropTrigger(schema, name));

function storage(schema: string, desired: Capture, actual: Actual): string[] {
	const { id, definition } = desired;
	const statements: string[] = [];
	if (!actual.hasSequence) statements.push(ddl.createSequence(schema, desired, actual.nextSeq));

	const present = new Set(actual.logColumns);
	const missing = slotsOf(definition.shapes).filter(({ slot }) => !present.has(`N${slot}`));
	if (present.size === 0) statements.push(ddl.createLog(schema, id, missing));
	else if (missing.length > 0) statements.push(ddl.widenLog(schema, id, missing));
	if (!actual.hasIndex) statements.push(ddl.createIndex(schema, id));
	return statements;
}

/** Each new trigger exists before its predecessor goes. Readers drop what both have logged. */
function triggers(schema: string, desired: Capture, actual: Actual): string[] {
	const wanted = EVENTS.map((event) => triggerName(desired.id, event, triggerShape(desired)));
	const replacements = EVENTS.flatMap((event, index) => {
		const existing = actual.triggers.filter(({ name }) => name === wanted[index]);
		const isSound = existing.some(({ onTable, valid, enabled }) => onTable && valid && enabled);
		if (isSound) return [];
		return [...drops(schema, existing), ddl.createTrigger(schema, desired, event)];
	});
	const stale = actual.triggers.filter(({ name }) => !wanted.includes(name));
	return [...replacements, ...drops(schema, stale)];
}

/** The log and the sequence go only when the catalog shows no trigger that could need them. */
function removal(schema: string, { id }: Capture, actual: Actual): string[] {
	if (actual.triggers.length > 0) return drops(schema, actual.triggers);
	return [
		...(actual.logColumns.length > 0 ? [ddl.dropLog(schema, id)] : []),
		...(actual.hasSequence ? [ddl.dropSequence(schema, id)] : []),
	];
}
