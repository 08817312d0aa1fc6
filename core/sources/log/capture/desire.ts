import { randomBytes } from 'node:crypto';

import { InputError } from '../../../errors';
import { type Actual, objectNames } from './inspect';
import { fullName } from '../../../catalog/table';
import { type Capture, type Definition, shapeOf } from './model';
import { captureId, EVENTS, triggerName, triggerPrefix } from './names';
import { convertedColumns, differences, leftOutColumns, shapeFor } from './shape';

const INCIDENTS_KEPT = 50;

/** `keep` repairs what is installed, in whatever state it is, and installs nothing new. */
export type Intent =
	| { action: 'keep' | 'suspend' | 'resume' | 'remove' }
	| { action: 'install'; excluded?: string[]; sequenceCache?: number };

type Source = NonNullable<Actual['table']>;

/** The state that a capture should reach, with what happened to it counted. Undefined: there is none. */
export function desire(actual: Actual, intent: Intent): Capture | undefined {
	const { stored, table } = actual;
	if (intent.action === 'remove') return { ...(stored ?? blank(actual)), state: 'removing' };
	if (!stored) return intent.action === 'install' ? first(actual, intent) : undefined;
	if (stored.state === 'removing') return stored;
	if (intent.action === 'suspend') return { ...stored, state: 'suspended' };
	if (stored.state === 'suspended' && intent.action !== 'resume') return stored;
	if (!table && intent.action === 'keep') return stored;
	return revised(stored, requireReadable(actual), actual, intent);
}

function requireReadable({ table, tableName }: Actual): Source {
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
	const definition = baseline(capture.definition, table, intent);
	return {
		...capture,
		definition: { ...definition, shapes: [shapeFor(table, definition.excluded)] },
	};
}

function baseline(old: Definition, table: Source, intent: Intent): Definition {
	const chosen = intent.action === 'install' ? intent : undefined;
	return {
		...old,
		tableOid: table.oid,
		leftOut: leftOutColumns(table),
		excluded: chosen?.excluded ?? old.excluded,
		sequenceCache: chosen?.sequenceCache ?? old.sequenceCache,
	};
}

function revised(stored: Capture, table: Source, actual: Actual, intent: Intent): Capture {
	const definition = baseline(stored.definition, table, intent);
	const next: Capture = { ...stored, state: 'active', definition };
	const note = (gap: boolean, text: string): void => {
		const incident = { shape: next.shape, gaps: next.gaps, gap, text };
		definition.incidents = [...definition.incidents, incident].slice(-INCIDENTS_KEPT);
	};
	const shape = shapeFor(table, definition.excluded, definition.shapes);
	const changes = differences(shapeOf(stored), shape);
	// A new shape has new trigger names, so its triggers can exist before the invalid ones go.
	if (changes.length === 0 && hasInvalidTrigger(stored, actual)) {
		changes.push('a trigger had become invalid');
	}
	if (changes.length > 0) {
		definition.shapes = [...definition.shapes, shape];
		next.shape++;
		note(false, changes.join(', '));
	}
	const gap = gapIn(stored, table, actual, convertedColumns(shapeOf(stored), shape));
	if (gap) {
		next.gaps++;
		note(true, gap);
	}
	return next;
}

function hasInvalidTrigger({ id, shape }: Capture, { triggers }: Actual): boolean {
	const current = EVENTS.map((event) => triggerName(id, event, shape));
	return triggers.some(({ name, valid, onTable }) => current.includes(name) && onTable && !valid);
}

/** Why changes may be missing or wrong in the log, unless the repair under way has counted that already. */
function gapIn(
	stored: Capture,
	table: Source,
	actual: Actual,
	converted: string[],
): string | undefined {
	const { state, definition, id } = stored;
	if (state === 'suspended') return 'the capture was suspended';
	if (table.oid !== definition.tableOid) return 'the table was recreated';
	if (state === 'installing' && (definition.incidents.at(-1)?.gap ?? true)) return undefined;
	if (actual.logColumns.length === 0) return 'the log table was dropped';
	for (const event of EVENTS) {
		const triggers = actual.triggers.filter(
			({ name, onTable }) => onTable && name.startsWith(triggerPrefix(id) + event[0]),
		);
		if (triggers.some(({ enabled }) => enabled)) continue;
		return `the ${event.toLowerCase()} trigger was ${triggers.length > 0 ? 'disabled' : 'missing'}`;
	}
	if (converted.length === 0) return undefined;
	return `until the repair, values of ${converted.join(', ')} were logged in the old type, which may have cut them`;
}
