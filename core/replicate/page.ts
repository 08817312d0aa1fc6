import { InputError } from '../errors';
import type { ChangeEvent } from '../pipeline/event';
import { schemaOf } from '../pipeline/schema';
import { familyOf } from '../values/family';
import type { TableChanges } from './sink';

const byPosition = (a: ChangeEvent, b: ChangeEvent): number =>
	a.position < b.position ? -1 : Number(a.position > b.position);

/** A run's events for each subscription and table, in their order. */
export function byTable(events: ChangeEvent[]): ChangeEvent[][] {
	const tables: ChangeEvent[][] = [];
	for (const event of events) {
		const own = tables.findLast(
			([{ source, schema, table }]) =>
				table === event.table && schema === event.schema && source === event.source,
		);
		if (own) own.push(event);
		else tables.push([event]);
	}
	return tables.map((own) => own.sort(byPosition));
}

/** A table's events are cut where its schema changes. */
export function pageOf(events: ChangeEvent[]): TableChanges[] {
	const page = byTable(events).flatMap(bySchema);
	page.forEach(refuseUnusable);
	return page;
}

function bySchema(events: ChangeEvent[]): TableChanges[] {
	const parts: TableChanges[] = [];
	for (const event of events) {
		const part = parts.at(-1);
		if (part?.events[0].description === event.description) part.events.push(event);
		else parts.push({ source: event.source, schema: schemaOf(event), events: [event] });
	}
	return parts;
}

/** Events that are applied together: a marker, or the rows of one phase of one generation. */
export function stepsOf(events: ChangeEvent[]): ChangeEvent[][] {
	const steps: ChangeEvent[][] = [];
	let phaseStart: string | undefined;
	for (const event of events) {
		if (event.op === 'check') continue;
		if (phaseStart === undefined || !event.position.startsWith(phaseStart)) {
			phaseStart = event.position.split('.', 2).join('.');
			steps.push([]);
		}
		steps[steps.length - 1].push(event);
	}
	return steps;
}

function refuseUnusable({ schema, events }: TableChanges): void {
	if (
		schema.values.binaryAsText &&
		schema.columns.some(({ type }) => familyOf(type) === 'binary')
	) {
		throw new InputError(
			`The binary values of ${schema.name} come as text, which cannot be told from base64`,
			"Turn off the trigger's option Output Binary Values as Text.",
		);
	}
	const stray = events.find(
		({ key }) => key && !schema.key.every((name) => Object.hasOwn(key, name)),
	);
	if (stray) {
		throw new InputError(
			`The key of ${schema.name} is (${schema.key.join(', ')}), and a change to it has (${Object.keys(stray.key ?? {}).join(', ')})`,
			'Leave the "key" field as the trigger gives it.',
		);
	}
}
