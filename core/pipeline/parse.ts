import { InputError } from '../errors';
import type { JsonRow } from '../values/json';
import { COPY_MARKERS, ROW_OPERATIONS, type ChangeEvent } from './event';
import { isPosition, phaseOf } from './position';

const OPERATIONS: readonly unknown[] = [...ROW_OPERATIONS, ...COPY_MARKERS];
const MARKERS: readonly unknown[] = COPY_MARKERS;
const NAMES = ['schema', 'table', 'source'] as const;

const isRow = (value: unknown): value is JsonRow =>
	typeof value === 'object' && value !== null && !Array.isArray(value);

/** What keeps an item from being a change event, if anything does. */
function faultOf(item: Record<string, unknown>): string | undefined {
	const { op, position, timestamp } = item;
	if (!OPERATIONS.includes(op)) return `"op" is not one of ${OPERATIONS.join(', ')}`;
	for (const name of NAMES) {
		if (typeof item[name] !== 'string' || item[name] === '') return `it has no "${name}"`;
	}
	if (!isPosition(position)) return '"position" is missing or was changed';
	const phase = phaseOf(position);
	if (MARKERS.includes(op) || MARKERS.includes(phase)) {
		if (op !== phase) return '"op" and "position" do not belong together';
	} else if (op !== 'delete' && !isRow(item.after)) {
		return 'it has no row in "after"';
	}
	if (typeof timestamp !== 'string' || Number.isNaN(Date.parse(timestamp))) {
		return '"timestamp" is missing or is not a time';
	}
	return undefined;
}

/** Checks the fields that applying an event relies on. `index` is the item's, for the message. */
export function parseEvent(item: Record<string, unknown>, index: number): ChangeEvent {
	const fault = faultOf(item);
	if (fault) {
		throw new InputError(
			`Item ${index} is not a change event: ${fault}`,
			'Connect this node to the SAP HANA CDC Trigger or the SAP ODP Trigger, and keep all fields of their items. To load ordinary rows, use SAP HANA Write.',
		);
	}
	if (!MARKERS.includes(item.op) && !(isRow(item.key) && Object.keys(item.key).length > 0)) {
		throw new InputError(
			`Item ${index}, a change to ${item.schema}.${item.table}, has no key`,
			'A row can only be replicated by its key. If the table has no primary key, set Key Columns on the trigger.',
		);
	}
	return item as ChangeEvent;
}
