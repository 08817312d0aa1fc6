import type { Actual, ActualTable, ActualTrigger } from './inspect';
import {
	type Capture,
	loggedColumns,
	shapeOf,
	type Marks,
	type Shape,
	type RowCount,
	triggerShape,
} from './model';
import { EVENTS, triggerName } from './names';
import { logTypeName } from './shape';

/** The triggers on the table that bear the names which this state of the capture gives them. */
export function currentTriggers(capture: Capture, { triggers }: Actual): ActualTrigger[] {
	const names = EVENTS.map((event) => triggerName(capture.id, event, triggerShape(capture)));
	return triggers.filter(({ name, onTable }) => onTable && names.includes(name));
}

/** The name of a trigger that is not the one that was created under it. */
export function replacedTrigger(stored: Capture, actual: Actual): string | undefined {
	const known = new Map(stored.definition.marks?.triggerIds);
	return currentTriggers(stored, actual).find(({ name, id }) => (known.get(name) ?? id) !== id)
		?.name;
}

/** Columns that have the name of an earlier one, and none of its values. */
export function returnedColumns(stored: Capture, table: ActualTable, shape: Shape): string[] {
	const [known, now] = [new Map(stored.definition.marks?.columnIds), new Map(table.columnIds)];
	return shape.columns
		.map(({ name }) => name)
		.filter((name) => known.has(name) && known.get(name) !== now.get(name));
}

/** How rows have left the table or the log without a trigger firing. */
export function lostRows(stored: Capture, table: ActualTable, actual: Actual): string | undefined {
	const { marks } = stored.definition;
	if (!marks) return undefined;
	if ((table.truncatedAt ?? '') > marks.truncatedAt) return 'the table was truncated';
	if ((actual.logTruncatedAt ?? '') > marks.logTruncatedAt) return 'the log table was truncated';
	const addsUp = actual.recount?.addsUp;
	if (addsUp) return undefined;
	if (marks.ranges.some((range) => !table.ranges.includes(range))) return 'a partition was dropped';
	if (addsUp === undefined) return undefined;
	return 'the table was truncated, or rows came or went in another way that fires no trigger';
}

/** HANA may forget a truncation when it restarts, so only a later time counts. */
const later = (known = '', seen = ''): string => (seen > known ? seen : known);

/** The marks to store with `next`, whose incidents account for the difference from its own. */
export function marksOf(next: Capture, table: ActualTable, actual: Actual): Marks {
	const old = next.definition.marks;
	const working = currentTriggers(next, actual).filter(({ valid, enabled }) => valid && enabled);
	const ids = new Map(table.columnIds);
	const logTypes = loggedColumns(shapeOf(next)).map(
		({ name, type }) => `${ids.get(name)}:${logTypeName(type)}`,
	);
	return {
		columnIds: [...new Map([...(old?.columnIds ?? []), ...table.columnIds])],
		triggerIds: working.map(({ name, id }) => [name, id]),
		truncatedAt: later(old?.truncatedAt, table.truncatedAt),
		logTruncatedAt: later(old?.logTruncatedAt, actual.logTruncatedAt),
		ranges: table.ranges,
		logTypes: `|${logTypes.join('|')}|`,
		rowCount: working.length === EVENTS.length ? rowCountOf(old?.rowCount, actual) : undefined,
	};
}

/** A count that holds moves on once an hour: often enough to stay ahead of the purge. */
function rowCountOf(old: RowCount | undefined, { recount }: Actual): RowCount | undefined {
	if (!old || !recount?.addsUp) return recount?.rowCount;
	const { rowCount } = recount;
	return rowCount.batch === old.batch || rowCount.hour === old.hour ? old : rowCount;
}
