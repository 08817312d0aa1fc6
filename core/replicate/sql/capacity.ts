import type { SqlType } from '../../driver/session';
import { familyOf, isLob, type Family } from '../../values/family';

/** What a type can hold. `size` and `fraction` compare only within one kind. */
interface Capacity {
	kind: Exclude<Family, 'integer' | 'decimal' | 'spatial'> | 'exact' | 'other';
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
/** Full-text, array and vector types, and the target's own, such as enums and uuid. */
const UNSIZED = /^(TEXT|BINTEXT|OTHER)$|ARRAY|VECTOR/;
const MAX_PRECISION = 38;
const PRINTED_LENGTHS: Record<string, number> = {
	boolean: 5,
	date: 10,
	time: 8,
	timestamp: 24,
	float: 24,
};

function capacityOf(type: SqlType): Capacity {
	const { name, length, scale } = type;
	const of = (kind: Capacity['kind'], size = 0, fraction = 0) => ({ kind, size, fraction });
	const family = familyOf(type);
	if (family === 'spatial' || UNSIZED.test(name)) return of('other');
	const size = isLob(type) ? Infinity : (length ?? Infinity);
	switch (family) {
		case 'integer':
			return of('exact', INTEGER_DIGITS.get(name));
		case 'decimal':
			return scale === undefined
				? of('exact', Infinity, Infinity)
				: of('exact', size - scale, scale);
		case 'float':
			return of(family, name === 'REAL' ? 6 : 15);
		case 'timestamp':
			return of(family, 0, name === 'TIMESTAMP' ? (scale ?? 7) : 0);
		case 'text':
		case 'binary':
			return of(family, size);
		default:
			return of(family);
	}
}

/** False for the types that no trigger captures. */
export const isReplicable = (type: SqlType): boolean => capacityOf(type).kind !== 'other';

export const isText = (type: SqlType): boolean => capacityOf(type).kind === 'text';

/** The characters that a value takes as text, a number's sign aside. */
function printedLength({ kind, size, fraction }: Capacity): number {
	if (kind === 'exact')
		return Math.min(Math.ceil(size) + (fraction && fraction + 1), MAX_PRECISION);
	return PRINTED_LENGTHS[kind] ?? Infinity;
}

/** Whether a column of type `column` is fit for values of type `value`. Each value is checked too. */
export function holds(column: SqlType, value: SqlType): boolean {
	const [has, needs] = [capacityOf(column), capacityOf(value)];
	if (has.kind === needs.kind) {
		if (has.kind === 'other') return column.name === value.name;
		return has.size >= needs.size && has.fraction >= needs.fraction;
	}
	if (has.kind === 'text') {
		return needs.kind !== 'binary' && has.size >= printedLength(needs);
	}
	if (has.kind === 'timestamp') return needs.kind === 'date';
	if (has.kind === 'exact') return needs.kind === 'float' && has.fraction === Infinity;
	if (has.kind === 'float')
		return needs.kind === 'exact' && needs.size + needs.fraction <= has.size;
	// The target's own types are given as text and checked by the target.
	return has.kind === 'other' && needs.kind === 'text';
}

/** Whether changing a column's type keeps every value and its meaning. */
export function widens(from: SqlType, to: SqlType): boolean {
	const [old, next] = [capacityOf(from), capacityOf(to)];
	// A fraction or a time would be printed the target's way, which may not be the source's.
	const isPrinted = next.kind === 'text' || old.kind === 'float';
	return holds(to, from) && (old.kind === next.kind || !isPrinted || INTEGER_DIGITS.has(from.name));
}

/** The DECIMAL that holds two exact numbers, of which one has more whole digits and one more places. */
export function decimalForBoth(one: SqlType, other: SqlType): SqlType | undefined {
	const both = [capacityOf(one), capacityOf(other)];
	if (both.some(({ kind }) => kind !== 'exact')) return undefined;
	const scale = Math.max(...both.map(({ fraction }) => fraction));
	const length = Math.ceil(Math.max(...both.map(({ size }) => size))) + scale;
	return length <= MAX_PRECISION ? { name: 'DECIMAL', length, scale } : undefined;
}
