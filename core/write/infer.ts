import type { SqlType } from '../driver/session';
import { familyOf } from '../values/family';
import { valueWriter } from '../values/write';
import type { Kind } from './kind';

export const LONGEST_TEXT = 5000;
/** The comment of a column whose type Write chose, and so may choose again. */
export const INFERRED = 'Type inferred by SAP HANA Write';

/** What the conversion gives, or nothing for a value that it refuses. */
export function unlessRefused<T, Result>(
	convert: (value: T) => Result,
	value: T,
): Result | undefined {
	try {
		return convert(value);
	} catch {
		return undefined;
	}
}

export const asText = valueWriter({ name: 'NCLOB' });

/** What was seen of a column's values. Empty cells have no say. */
export interface Seen {
	kinds: Set<Kind>;
	longest: number;
	/** The type that a Parquet file gives the column. */
	declared?: SqlType;
}

/** The narrowest of the inferred types that holds every value. */
export function inferType({ kinds, longest, declared }: Seen, numbersAsDecimal = false): SqlType {
	const isLong = longest > LONGEST_TEXT;
	if (declared?.name === 'VARBINARY') {
		return isLong ? { name: 'BLOB' } : { name: 'VARBINARY', length: LONGEST_TEXT };
	}
	if (declared && familyOf(declared) !== 'text') {
		const isBinaryNumber = ['integer', 'float'].includes(familyOf(declared));
		return numbersAsDecimal && isBinaryNumber ? { name: 'DECIMAL' } : declared;
	}
	const only = (...allowed: Kind[]): boolean =>
		!declared && kinds.size > 0 && [...kinds].every((kind) => allowed.includes(kind));
	if (only('boolean')) return { name: 'BOOLEAN' };
	if (only('time')) return { name: 'TIME' };
	if (only('date')) return { name: 'DATE' };
	if (only('date', 'timestamp')) return { name: 'TIMESTAMP' };
	if (only('integer', 'float', 'decimal')) {
		if (numbersAsDecimal || kinds.has('decimal')) return { name: 'DECIMAL' };
		return { name: kinds.has('float') ? 'DOUBLE' : 'BIGINT' };
	}
	return isLong ? { name: 'NCLOB' } : { name: 'NVARCHAR', length: LONGEST_TEXT };
}

/**
 * The type that an inferred column needs for these values, if it holds all that the column does.
 * DOUBLE would round the long numbers of a BIGINT, and text is never the answer to a bad cell.
 */
export function widenedType(type: SqlType, { kinds, longest }: Seen): SqlType | undefined {
	switch (type.name) {
		case 'INTEGER':
		case 'BIGINT':
			return kinds.has('float') || kinds.has('decimal') ? { name: 'DECIMAL' } : undefined;
		case 'DATE':
			return kinds.has('timestamp') ? { name: 'TIMESTAMP' } : undefined;
		case 'NVARCHAR':
			return type.length === LONGEST_TEXT && longest > LONGEST_TEXT ? { name: 'NCLOB' } : undefined;
		default:
			return undefined;
	}
}
