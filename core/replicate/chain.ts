import { InputError } from '../errors';
import { CopyNeeded } from '../pipeline/copyRequest';
import type { ChangeEvent } from '../pipeline/event';
import { generationOf, phaseOf, type Phase } from '../pipeline/position';
import type { TableChanges } from './sink';

/** How far a sink has come with one subscription's table. Plain JSON, stored with the rows. */
export interface Applied {
	/** The greatest that has been applied. */
	position?: string;
	/** The latest time of an applied event. */
	time?: number;
	/** While a copy is open, each partition's greatest position. Unknown in a migrated ledger. */
	partitions?: Record<string, string>;
}

export interface Advance {
	due: ChangeEvent[];
	/** What to store along with `due`. */
	progress: Applied;
	/** Changes are missing before or among `due`. Only for a sink that mends them. */
	hasHole: boolean;
}

const ONE_WAY =
	"Send all of a table's events through one Replicate node, and choose rows with the trigger's filter.";

export const isAt = (position: string | undefined, generation: number, phase: Phase): boolean =>
	position !== undefined && generationOf(position) === generation && phaseOf(position) === phase;

export const partitionOf = (position: string): string => position.split('.', 3)[2];

/**
 * The events that are still to be applied. A copy's partitions run side by side, and a page that is
 * read again may hold other rows: while the copy is open all its rows pass, to be sorted out by key.
 */
export function dueAfter({ position: applied }: Applied, events: ChangeEvent[]): ChangeEvent[] {
	if (applied === undefined) return events;
	const copying = phaseOf(applied) === 'snapshot' ? generationOf(applied) : undefined;
	return events.filter(
		({ position }) =>
			position > applied || (copying !== undefined && isAt(position, copying, 'snapshot')),
	);
}

/** Whether the events begin a generation, which builds on nothing that the sink has stored. */
export function startsAfresh({ position }: Applied, [first]: ChangeEvent[]): boolean {
	if (first?.op !== 'copyStart' && first?.previous !== null) return false;
	return position === undefined || generationOf(first.position) > generationOf(position);
}

/** A run that is merely late holds nothing newer than what has been applied since. */
function isBehind({ position, time }: Applied, last: ChangeEvent): boolean {
	if (position === undefined || time === undefined) return false;
	return generationOf(last.position) < generationOf(position) && Date.parse(last.timestamp) > time;
}

const hasCome = (partitions: Applied['partitions'], needed: string | null): boolean =>
	needed === null ||
	phaseOf(needed) !== 'snapshot' ||
	partitions === undefined ||
	needed <= (partitions[partitionOf(needed)] ?? '');

function continuesCopy({ position, partitions }: Applied, event: ChangeEvent): boolean {
	if (position === undefined || generationOf(position) !== generationOf(event.position)) {
		return false;
	}
	return event.op === 'copyEnd'
		? (event.partitionEnds ?? []).every((end) => hasCome(partitions, end))
		: hasCome(partitions, event.previous);
}

/** Whether a row between two neighbours of a copy's page has been taken out. */
const skipsRow = (before: ChangeEvent | undefined, { previous, position }: ChangeEvent): boolean =>
	before?.op === 'snapshot' &&
	previous !== null &&
	previous > before.position &&
	partitionOf(position) === partitionOf(before.position);

const follows = (before?: ChangeEvent, event?: ChangeEvent): boolean =>
	before?.op === 'snapshot' && event?.op === 'snapshot' && event.previous === before.position;

function pass(progress: Applied, { op, position }: ChangeEvent): void {
	if (op === 'copyStart') progress.partitions = {};
	else if (phaseOf(position) !== 'snapshot') progress.partitions = undefined;
	else if (progress.partitions) {
		const partition = partitionOf(position);
		if (position > (progress.partitions[partition] ?? ''))
			progress.partitions[partition] = position;
	}
	if (position > (progress.position ?? '')) progress.position = position;
}

/**
 * Follows each event's `previous`, and throws where one is missing. So a sink never moves past an
 * event that it has not seen. With `mendsHoles`, missing changes are reported instead.
 */
export function advance(
	stored: Applied,
	{ schema, events }: TableChanges,
	mendsHoles = false,
): Advance {
	const last = events[events.length - 1];
	if (isBehind(stored, last)) {
		throw new CopyNeeded(schema, 'the trigger has gone back to a checkpoint older than the target');
	}
	const due = dueAfter(stored, events);
	const progress = { ...stored, partitions: stored.partitions && { ...stored.partitions } };
	let hasHole = false;
	due.forEach((event, index) => {
		// Of an unbroken run of copied rows, only the first needs checking and only the last noting.
		if (follows(due[index - 1], event)) {
			if (!follows(event, due[index + 1])) pass(progress, event);
			return;
		}
		if (event.op === 'snapshot' && skipsRow(due[index - 1], event)) {
			// Another copy would lose the same rows.
			throw new InputError(`Rows of the copy of ${schema.name} were dropped on their way`, ONE_WAY);
		}
		if (event.op === 'snapshot' || event.op === 'copyEnd') {
			if (!continuesCopy(progress, event)) {
				throw new CopyNeeded(schema, `a part of its copy has not reached the target. ${ONE_WAY}`);
			}
		} else if (event.op !== 'copyStart') {
			hasHole ||= event.previous !== null && event.previous > (progress.position ?? '');
		}
		pass(progress, event);
	});
	if (hasHole && !mendsHoles) {
		throw new CopyNeeded(
			schema,
			`earlier changes are not in the target: they were lost or sent elsewhere, or the target was restored. ${ONE_WAY}`,
		);
	}
	if (due.length > 0) progress.time = Math.max(stored.time ?? 0, Date.parse(last.timestamp));
	return { due, progress, hasHole };
}
