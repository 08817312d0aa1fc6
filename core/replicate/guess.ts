import type { ChangeEvent } from '../pipeline/event';
import type { SqlType } from '../driver/session';
import type { Json } from '../values/json';

const DIGITS = /^-?\d+(\.\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3,7}Z$/;
const LONGEST_NVARCHAR = 5000;

/**
 * A type for values in the forms that triggers give. Unlike Write, which sees all its rows, this
 * sees one page of many: whole numbers may be followed by fractions, so every number is a DECIMAL.
 */
export function guessType(column: string, events: ChangeEvent[]): SqlType {
	const values = events
		.flatMap(({ key, after }) => [key, after])
		.flatMap((row): Json[] => (row && Object.hasOwn(row, column) ? [row[column]] : []))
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
