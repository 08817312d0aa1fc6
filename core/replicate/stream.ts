import type { ChangeEvent } from '../pipeline/event';
import { generationOf, phaseOf, type Phase } from '../pipeline/position';
import { InputError } from '../errors';

/** The events of one source and table in a page, in the order they happened. */
export interface Stream {
	source: string;
	schema: string;
	table: string;
	events: ChangeEvent[];
	/** Where its first event stood in the page. */
	firstItem: number;
}

/** Events that are applied together: a marker, or the rows of one phase of one generation. */
export interface Step {
	generation: number;
	phase: Phase;
	events: ChangeEvent[];
}

const byPosition = (a: ChangeEvent, b: ChangeEvent): number =>
	a.position < b.position ? -1 : Number(a.position > b.position);

export function streamsOf(events: ChangeEvent[]): Stream[] {
	const streams: Stream[] = [];
	events.forEach((event, firstItem) => {
		const { source, schema, table } = event;
		const stream = streams.findLast(
			(known) => known.table === table && known.schema === schema && known.source === source,
		);
		if (stream) stream.events.push(event);
		else streams.push({ source, schema, table, events: [event], firstItem });
	});
	for (const stream of streams) stream.events.sort(byPosition);
	return streams;
}

export function stepsOf(events: ChangeEvent[]): Step[] {
	const steps: Step[] = [];
	for (const event of events) {
		const [generation, phase] = [generationOf(event.position), phaseOf(event.position)];
		const step = steps.at(-1);
		if (step?.generation === generation && step.phase === phase) step.events.push(event);
		else steps.push({ generation, phase, events: [event] });
	}
	return steps;
}

export const isAt = (position: string | undefined, generation: number, phase: Phase): boolean =>
	position !== undefined && generationOf(position) === generation && phaseOf(position) === phase;

/**
 * The events that are still to be applied. A copy's partitions run side by side, so positions do
 * not order its rows: while it is open they all pass, and copy.ts sorts them out key by key.
 */
export function eventsAfter(events: ChangeEvent[], applied: string | undefined): ChangeEvent[] {
	if (applied === undefined) return events;
	const copying = phaseOf(applied) === 'snapshot' ? generationOf(applied) : undefined;
	return events.filter(
		({ position }) =>
			position > applied || (copying !== undefined && isAt(position, copying, 'snapshot')),
	);
}

/** The key columns that all row events share. Empty when there are only markers. */
export function keyColumnsOf(events: ChangeEvent[]): string[] {
	let columns: string[] | undefined;
	for (const { op, key, table } of events) {
		if (!key || op === 'copyStart' || op === 'copyEnd') continue;
		const own = Object.keys(key);
		columns ??= own;
		if (own.length !== columns.length || !columns.every((name) => Object.hasOwn(key, name))) {
			throw new InputError(
				`The changes to ${table} have different keys: (${columns.join(', ')}) and (${own.join(', ')})`,
				'Leave the "key" field as the trigger gives it.',
			);
		}
	}
	return columns ?? [];
}

/** The columns that the events' rows hold. */
export function columnsOf(events: ChangeEvent[]): Set<string> {
	const columns = new Set<string>();
	for (const { before, after } of events) {
		for (const name in after ?? before) columns.add(name);
	}
	return columns;
}
