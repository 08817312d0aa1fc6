import { InputError } from '../errors';
import type { JsonRow } from '../values/json';
import { COPY_MARKERS, ROW_OPERATIONS, type ChangeEvent } from './event';
import { isPosition, phaseOf } from './position';

const OPERATIONS: readonly unknown[] = [...ROW_OPERATIONS, ...COPY_MARKERS, 'check'];
const MARKERS: readonly unknown[] = COPY_MARKERS;
const NAMES = ['schema', 'table', 'source', 'description'] as const;

const isRow = (value: unknown): value is JsonRow =>
	typeof value === 'object' && value !== null && !Array.isArray(value);

export const holdsRow = ({ op }: { op?: unknown }): boolean =>
	op !== 'check' && !MARKERS.includes(op);

/** What keeps an item from being a change event, if anything does. */
function faultOf(item: Record<string, unknown>): string | undefined {
	const { op, position, previous, partitionEnds = [], timestamp } = item;
	if (!OPERATIONS.includes(op)) return `"op" is not one of ${OPERATIONS.join(', ')}`;
	for (const name of NAMES) {
		if (typeof item[name] !== 'string' || item[name] === '') return `it has no "${name}"`;
	}
	if (!isPosition(position)) return '"position" is missing or was changed';
	if (previous !== null && !isPosition(previous)) return '"previous" is missing or was changed';
	if (!Array.isArray(partitionEnds) || !partitionEnds.every(isPosition)) {
		return '"partitionEnds" was changed';
	}
	const phase = op === 'snapshot' || MARKERS.includes(op) ? op : 'changes';
	if (op !== 'check' && phase !== phaseOf(position)) {
		return '"op" and "position" do not belong together';
	}
	if (holdsRow(item) && op !== 'delete' && !isRow(item.after)) return 'it has no row in "after"';
	if (typeof timestamp !== 'string' || Number.isNaN(Date.parse(timestamp))) {
		return '"timestamp" is missing or is not a time';
	}
	return undefined;
}

/** Checks the fields that applying an event relies on. `index` is the item's, for the message. */
export function parseEvent(item: Record<string, unknown>, index: number): ChangeEvent {
	if (Array.isArray(item.changes)) {
		throw new InputError(
			`Item ${index} is a document, and a table can only be kept from changes to its rows`,
			'Set the trigger to deliver rows or transactions.',
		);
	}
	const fault = faultOf(item);
	if (fault) {
		throw new InputError(
			`Item ${index} is not a change event: ${fault}`,
			'Connect this node to the SAP HANA CDC Trigger or the SAP ODP Trigger, and keep all fields of their items. To load ordinary rows, use SAP HANA Write.',
		);
	}
	if (holdsRow(item) && !(isRow(item.key) && Object.keys(item.key).length > 0)) {
		throw new InputError(
			`Item ${index}, a change to ${item.schema}.${item.table}, has no key`,
			'A row can only be replicated by its key. If the table has no primary key, set Key Columns on the trigger.',
		);
	}
	return item as ChangeEvent;
}

export function refuseUnordered(events: ChangeEvent[]): void {
	const index = events.findIndex((event) => event.unordered);
	if (index < 0) return;
	throw new InputError(
		`Item ${index} is marked "unordered": an earlier run may not have been applied yet`,
		'Let the trigger wait for its runs, and take any Wait node out of the workflow. Then unpublish it and publish it again.',
	);
}
