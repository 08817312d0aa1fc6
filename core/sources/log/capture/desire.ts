import { randomBytes } from 'node:crypto';

import { fullName } from '../../../catalog/table';
import { InputError } from '../../../errors';
import { leftOutColumns } from '../../table/readable';
import { demanded, type Logging } from './demand';
import { type Actual, type ActualTable, objectNames } from './inspect';
import { currentTriggers, lostRows, marksOf, replacedTrigger, returnedColumns } from './marks';
import {
	type Capture,
	type Definition,
	openIncident,
	type Shape,
	shapeOf,
	triggerShape,
} from './model';
import { captureId, EVENTS, triggerPrefix } from './names';
import { convertedColumns, differences, logsAlike, narrowed, shapeFor } from './shape';

const INCIDENTS_KEPT = 50;

/** What is left out stays as it is. */
export interface Intent {
	/** `keep` repairs what is installed, in whatever state it is, and installs nothing new. */
	action: 'install' | 'keep' | 'suspend' | 'resume' | 'remove';
	excluded?: string[];
	sequenceCache?: number;
	/** Whether that cache is an administrator's choice. */
	fixesCache?: boolean;
	logging?: Logging;
}

/** The state that a capture should reach, with what happened to it counted. Undefined: there is none. */
export function desire(actual: Actual, intent: Intent): Capture | undefined {
	const { stored, table } = actual;
	if (intent.action === 'remove') return { ...(stored ?? blank(actual)), state: 'removing' };
	if (!stored) return intent.action === 'install' ? first(actual, intent) : undefined;
	if (stored.state === 'removing') return stored;
	if (intent.action === 'suspend') return { ...stored, state: 'suspended' };
	const rests = stored.state === 'suspended' && intent.action !== 'resume';
	if (rests || (!table && intent.action === 'keep')) {
		return { ...stored, definition: demanded(stored.definition, actual, intent.logging) };
	}
	return revised(stored, requireReadable(actual), actual, intent);
}

function requireReadable({ table, tableName }: Actual): ActualTable {
	if (table) return table;
	throw new InputError(
		`The table ${fullName(tableName)} was not found`,
		'HANA hides what the user has no privilege on.',
	);
}

function blank({ tableName }: Actual): Capture {
	return {
		id: captureId(tableName),
		tableName,
		epoch: randomBytes(8).toString('hex'),
		state: 'active',
		revision: 0,
		shape: 1,
		gaps: 0,
		definition: {
			tableOid: '',
			shapes: [],
			leftOut: [],
			excluded: [],
			sequenceCache: 1,
			incidents: [],
		},
	};
}

function first(actual: Actual, intent: Intent): Capture {
	const table = requireReadable(actual);
	const capture = blank(actual);
	// Objects that have lost their row in the control table hold batches of another epoch.
	if (objectNames(actual).length > 0) return { ...capture, state: 'removing' };
	const definition = baseline(capture.definition, table, actual, intent);
	capture.definition = { ...definition, shapes: [presentShape(table, definition)] };
	capture.definition.marks = marksOf(capture, table, actual);
	return capture;
}

function baseline(old: Definition, table: ActualTable, actual: Actual, intent: Intent): Definition {
	return {
		...demanded(old, actual, intent.logging),
		tableOid: table.oid,
		leftOut: leftOutColumns(table),
		excluded: intent.excluded ?? old.excluded,
		sequenceCache: intent.sequenceCache ?? old.sequenceCache,
		...(intent.fixesCache && { fixedCache: true }),
	};
}

const presentShape = (table: ActualTable, { excluded, shapes, logged }: Definition): Shape =>
	narrowed(shapeFor(table, excluded, shapes), logged);

function revised(stored: Capture, table: ActualTable, actual: Actual, intent: Intent): Capture {
	const definition = baseline(stored.definition, table, actual, intent);
	const next: Capture = { ...stored, state: 'active', definition };
	const note = (gap: boolean, text: string): void => {
		const incident = { shape: next.shape, gaps: next.gaps, gap, text };
		definition.incidents = [...definition.incidents, incident].slice(-INCIDENTS_KEPT);
	};
	const shape = presentShape(table, definition);
	const changes = differences(shapeOf(stored), shape);
	const isInvalid = currentTriggers(stored, actual).some(({ valid }) => !valid);
	if (changes.length === 0 && isInvalid) changes.push('a trigger had become invalid');
	// A new shape has new trigger names, so its triggers can exist before the old ones go.
	const keepsTriggers =
		!isInvalid && !replacedTrigger(stored, actual) && logsAlike(shapeOf(stored), shape);
	if (changes.length > 0 || !keepsTriggers) {
		if (changes.length === 0) shape.sameTable = true;
		if (keepsTriggers) shape.writtenAs = triggerShape(stored);
		definition.shapes = [...definition.shapes, shape];
		next.shape++;
	}
	if (changes.length > 0) note(false, changes.join(', '));
	const gap = gapIn(stored, table, actual, shape);
	if (gap) {
		next.gaps++;
		note(true, gap);
	}
	definition.marks = marksOf(next, table, actual);
	return next;
}

/** Why changes may be missing or wrong in the log, unless the repair under way has counted that already. */
function gapIn(
	stored: Capture,
	table: ActualTable,
	actual: Actual,
	shape: Shape,
): string | undefined {
	const { state, definition } = stored;
	if (state === 'suspended') return 'the capture was suspended';
	if (table.oid !== definition.tableOid) return 'the table was recreated';
	if (state === 'halted') {
		return 'the scheduler job dropped the triggers, because they blocked writes or their subscribers had expired';
	}
	const isFirstInstallation = state === 'installing' && stored.shape === 1 && stored.gaps === 0;
	if (isFirstInstallation || openIncident(stored)?.gap) return undefined;
	return (
		unloggedTime(stored, actual) ??
		lostRows(stored, table, actual) ??
		wrongValues(stored, table, shape)
	);
}

function unloggedTime(stored: Capture, actual: Actual): string | undefined {
	if (actual.logColumns.length === 0) return 'the log table was dropped';
	for (const event of EVENTS) {
		const triggers = actual.triggers.filter(
			({ name, onTable }) => onTable && name.startsWith(triggerPrefix(stored.id) + event[0]),
		);
		if (triggers.some(({ enabled }) => enabled)) continue;
		return `the ${event.toLowerCase()} trigger was ${triggers.length > 0 ? 'disabled' : 'missing'}`;
	}
	const replaced = replacedTrigger(stored, actual);
	return replaced && `the trigger ${replaced} was replaced`;
}

function wrongValues(stored: Capture, table: ActualTable, shape: Shape): string | undefined {
	const converted = convertedColumns(shapeOf(stored), shape).join(', ');
	if (converted) {
		return `until the repair, values of ${converted} were logged in the old type, which may have cut them`;
	}
	const returned = returnedColumns(stored, table, shape).join(', ');
	return returned ? `column ${returned} was dropped and added again` : undefined;
}
