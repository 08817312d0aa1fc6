import { shown, ValueError } from '../values/error';
import type { SourceRow } from './row';

/** `19,90`, `0,125`, `1.234,5` and `1.000.000`: numbers that only a writer of decimal commas gives. */
const DECIMAL_COMMA = /,(?:\d{1,2}|\d{4,})\D*$|^\D*0,\d|\.\d{3}[.,]\d/;
const POINT_OR_THOUSANDS = /^\D*[1-9]\d{0,2}\.\d{3}\D*$/;

/**
 * On its own, `1.500` is one and a half. Beside numbers with a decimal comma it is more likely
 * fifteen hundred, and then the check refuses it. The rows are searched when such a value comes up.
 */
export function thousandsCheck(
	rows: SourceRow[],
	numberFields: string[],
): (value: unknown) => unknown {
	let searched: { witness?: string } | undefined;
	return (value) => {
		if (typeof value !== 'string' || !POINT_OR_THOUSANDS.test(value)) return value;
		const { witness } = (searched ??= { witness: firstDecimalComma(rows, numberFields) });
		if (witness === undefined) return value;
		throw new ValueError(
			'ambiguous',
			`${shown(value)} is ambiguous: the input also has ${shown(witness)}, so the point could mark thousands`,
			'Set the option "Decimal Separator".',
		);
	};
}

function firstDecimalComma(rows: SourceRow[], fields: string[]): string | undefined {
	for (const row of rows) {
		for (const field of fields) {
			const value = row.fields[field];
			if (typeof value === 'string' && DECIMAL_COMMA.test(value)) return value;
		}
	}
	return undefined;
}
