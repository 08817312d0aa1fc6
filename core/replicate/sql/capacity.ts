import type { SqlType } from '../../driver/session';

/** What a type can hold. `size` and `fraction` compare only within one kind. */
interface Capacity {
	kind: 'exact' | 'float' | 'text' | 'binary' | 'date' | 'timestamp' | 'other';
	/** Whole digits of an exact number, significant digits of a float, length of text and binary. */
	size: number;
	fraction: number;
}

/** Fractional, because INTEGER holds every number of nine digits and only some of ten. */
const INTEGER_DIGITS = new Map([
	['TINYINT', 2.5],
	['SMALLINT', 4.5],
	['INTEGER', 9.5],
	['BIGINT', 18.5],
]);
const TEXT = /^(N?(VAR)?CHAR|N?CLOB|ALPHANUM|SHORTTEXT)$/;
const BINARY = /^((VAR)?BINARY|BLOB)$/;

function capacityOf({ name, length, scale }: SqlType): Capacity {
	const of = (kind: Capacity['kind'], size = 0, fraction = 0) => ({ kind, size, fraction });
	const size = name.endsWith('LOB') ? Infinity : (length ?? Infinity);
	if (INTEGER_DIGITS.has(name)) return of('exact', INTEGER_DIGITS.get(name));
	if (name === 'DECIMAL' && scale !== undefined) return of('exact', size - scale, scale);
	if (name.endsWith('DECIMAL')) return of('exact', Infinity, Infinity);
	if (name === 'REAL' || name === 'DOUBLE') return of('float', name === 'REAL' ? 6 : 15);
	if (TEXT.test(name)) return of('text', size);
	if (BINARY.test(name)) return of('binary', size);
	if (name === 'TIMESTAMP') return of('timestamp', 0, scale ?? 7);
	if (name === 'SECONDDATE') return of('timestamp');
	return of(name === 'DATE' ? 'date' : 'other');
}

/** False for full-text, spatial, array and vector types, which no trigger captures. */
export function isReplicable(type: SqlType): boolean {
	return capacityOf(type).kind !== 'other' || type.name === 'BOOLEAN' || type.name === 'TIME';
}

export const isText = (type: SqlType): boolean => capacityOf(type).kind === 'text';

/** Whether a column of type `column` is fit for values of type `value`. Each value is checked too. */
export function holds(column: SqlType, value: SqlType): boolean {
	const [has, needs] = [capacityOf(column), capacityOf(value)];
	if (has.kind === needs.kind) {
		if (has.kind === 'other') return column.name === value.name;
		return has.size >= needs.size && has.fraction >= needs.fraction;
	}
	if (has.kind === 'text') return needs.kind !== 'binary';
	if (has.kind === 'timestamp') return needs.kind === 'date';
	if (has.kind === 'exact') return needs.kind === 'float' && has.fraction === Infinity;
	if (has.kind === 'float')
		return needs.kind === 'exact' && needs.size + needs.fraction <= has.size;
	// The target's own types, such as enums and uuid, are given as text and checked by the target.
	return !isReplicable(column) && needs.kind === 'text';
}

/** Whether changing a column's type keeps every value and its meaning. */
export function widens(from: SqlType, to: SqlType): boolean {
	const [old, next] = [capacityOf(from), capacityOf(to)];
	// A fraction or a time would be printed the target's way, which may not be the source's.
	const isPrinted = next.kind === 'text' || old.kind === 'float';
	return holds(to, from) && (old.kind === next.kind || !isPrinted || INTEGER_DIGITS.has(from.name));
}
