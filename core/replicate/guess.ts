import type { ChangeEvent } from '../pipeline/event';
import type { SqlType } from '../driver/session';
import type { SchemaColumn } from '../pipeline/schema';
import type { Json } from '../values/json';
import type { TableChanges } from './sink';

const DIGITS = /^-?\d+(\.\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3,7}Z$/;
const LONGEST_NVARCHAR = 5000;

/** The columns that nodes in between have added to the rows, which no schema describes. */
export function addedColumns({ schema, events }: TableChanges): SchemaColumn[] {
	const names = new Set(schema.columns.map(({ name }) => name));
	for (const { after } of events) for (const name in after) names.add(name);
	return [...names]
		.slice(schema.columns.length)
		.map((name) => ({ name, type: guessType(name, events) }));
}

/**
 * A type for values in the forms that triggers give. Unlike Write, which sees all its rows, this
 * sees one page of many: whole numbers may be followed by fractions, so every number is a DECIMAL.
 */
function guessType(column: string, events: ChangeEvent[]): SqlType {
	const values = events
		.flatMap(({ after }): Json[] => (after && Object.hasOwn(after, column) ? [after[column]] : []))
		.filter((value) => value !== null);
	const texts = values.filter((value) => typeof value === 'string');
	const count = (kind: string) => values.filter((value) => typeof value === kind).length;
	const matching = (pattern: RegExp) => texts.filter((text) => pattern.test(text)).length;
	const all = (number: number) => number > 0 && number === values.length;
	if (all(count('boolean'))) return { name: 'BOOLEAN' };
	// A number with too many digits for JSON comes as text.
	if (count('number') > 0 && all(count('number') + matching(DIGITS))) return { name: 'DECIMAL' };
	if (all(matching(DATE))) return { name: 'DATE' };
	if (all(matching(TIMESTAMP))) return { name: 'TIMESTAMP' };
	return { name: texts.some((text) => text.length > LONGEST_NVARCHAR) ? 'NCLOB' : 'NVARCHAR' };
}
