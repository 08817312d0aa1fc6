import type { StoredKey } from '../table/partitions';

export const DIGEST_BYTES = 6;
/** In base64. */
const DIGEST_LENGTH = 8;
export const SPAN_ROWS = 1000;
const MAX_SPANS = 256;

export interface SpanDigest {
	count: number;
	/** Of the rows' digests, as digits. */
	sum: string;
}

/**
 * Neighbouring rows as they were delivered, in the order of cursor and key. It begins where the span
 * before it ends, and the last one also stands for everything after it.
 */
export interface Span extends SpanDigest {
	upTo: StoredKey;
	/** Without them, a change among these rows delivers all of them again. */
	digests?: string;
}

/** A row as it is in the table. */
export interface Listed {
	/** Its cursor and key. */
	place: StoredKey;
	/** In upper-case hex. */
	digest: string;
}

export const totalOf = (parts: SpanDigest[]): SpanDigest => ({
	count: parts.reduce((all, { count }) => all + count, 0),
	sum: String(parts.reduce((all, { sum }) => all + BigInt(sum), BigInt(0))),
});

export const isSame = (a: SpanDigest, b: SpanDigest): boolean =>
	a.count === b.count && a.sum === b.sum;

export function spansOf(rows: Listed[]): Span[] {
	return Array.from({ length: Math.ceil(rows.length / SPAN_ROWS) }, (_, index) => {
		const some = rows.slice(index * SPAN_ROWS, (index + 1) * SPAN_ROWS);
		return {
			upTo: some[some.length - 1].place,
			count: some.length,
			sum: String(some.reduce((all, { digest }) => all + BigInt(`0x${digest}`), BigInt(0))),
			digests: Buffer.from(some.map(({ digest }) => digest).join(''), 'hex').toString('base64'),
		};
	});
}

export function digestsOf(span: Span | undefined): Set<string> {
	const hex = Buffer.from(span?.digests ?? '', 'base64').toString('hex');
	return new Set(hex.toUpperCase().match(new RegExp(`.{${DIGEST_BYTES * 2}}`, 'g')));
}

const joined = (first: Span, second: Span): Span => ({
	upTo: second.upTo,
	...totalOf([first, second]),
	digests: (first.digests ?? '') + (second.digests ?? '') || undefined,
});

/** Joins small neighbours, and larger ones while there are too many. */
export function compacted(spans: Span[]): Span[] {
	const left = [...spans];
	while (left.length > 1) {
		const sizes = left.slice(1).map(({ count }, index) => count + left[index].count);
		const least = Math.min(...sizes);
		if (least > SPAN_ROWS && left.length <= MAX_SPANS) break;
		const at = sizes.indexOf(least);
		left.splice(at, 2, joined(left[at], left[at + 1]));
	}
	return left;
}

/** Keeps at most so many digests: those of the newest rows, which are the likeliest to change. */
export function bounded(spans: Span[], maxDigests: number): Span[] {
	let room = maxDigests * DIGEST_LENGTH;
	const newestFirst = spans.toReversed().map(({ digests = '', ...span }) => {
		const kept = digests.slice(Math.max(digests.length - room, 0));
		room -= kept.length;
		return kept ? { ...span, digests: kept } : span;
	});
	return newestFirst.reverse();
}
