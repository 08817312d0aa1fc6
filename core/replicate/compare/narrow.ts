/** The rows whose key's hash begins with some hex digits. No collation has a say in that. */
export type HashRange = string;

export interface Checksum {
	rows: number;
	sum: string;
}

type Sums = Record<'source' | 'target', Map<HashRange, Checksum>>;

/** The checksums of the ranges of `length` digits that lie within the given ones and hold rows. */
export type Checksums = (within: HashRange[], length: number) => Promise<Sums>;

const DIGITS = 16;
/** With fewer rows to a range, the checksums of equal tables would be too large a share of them. */
const FIRST_ROWS = 1000;
const FIRST_LENGTH = 3;
/** It is cheaper to list this many rows of a range than to read both tables again. */
const LISTED_ROWS = 256;
const MAX_RANGES = 2 ** 16;
/** Rows that share a key stay in one range, however narrow. */
const MAX_LENGTH = 10;
/** Each group reads both tables once, so beyond this a walk by key is the faster way. */
const MAX_GROUPS = 16;

/** How many digits split `rows` into ranges of about `each`, or more. */
const digitsFor = (rows: number, each: number): number =>
	Math.floor(Math.log2(Math.max(rows / each, 1)) / Math.log2(DIGITS));

/** Each range that differs, with its rows on the fuller side. */
function differing({ source, target }: Sums): Map<HashRange, number> {
	const found = new Map<HashRange, number>();
	for (const range of new Set([...source.keys(), ...target.keys()])) {
		const [ours, theirs] = [source.get(range), target.get(range)];
		if (ours?.sum === theirs?.sum && ours?.rows === theirs?.rows) continue;
		found.set(range, Math.max(ours?.rows ?? 0, theirs?.rows ?? 0));
	}
	return found;
}

function grouped(ranges: Map<HashRange, number>, groupRows: number): HashRange[][] {
	const groups: HashRange[][] = [];
	let room = 0;
	for (const [range, rows] of ranges) {
		if (rows > room) {
			groups.push([]);
			room = groupRows;
		}
		groups[groups.length - 1].push(range);
		room -= rows;
	}
	return groups;
}

/**
 * Small ranges that hold every difference between two tables of about `rows` rows, in groups of at
 * most `groupRows` rows. Undefined when the differences are too many for that.
 */
export async function narrow(
	checksums: Checksums,
	rows: number,
	groupRows: number,
): Promise<HashRange[][] | undefined> {
	let within: HashRange[] = [''];
	let length = Math.min(digitsFor(rows, FIRST_ROWS), FIRST_LENGTH);
	for (;;) {
		const found = differing(await checksums(within, length));
		const sizes = [...found.values()];
		const largest = sizes.reduce((most, size) => Math.max(most, size), 0);
		const total = sizes.reduce((sum, size) => sum + size, 0);
		const isNarrow = largest <= (total <= groupRows ? LISTED_ROWS : DIGITS);
		const room = digitsFor(MAX_RANGES, found.size);
		if (isNarrow || room === 0 || length > MAX_LENGTH) {
			const groups = grouped(found, groupRows);
			return groups.length <= MAX_GROUPS && largest <= groupRows ? groups : undefined;
		}
		within = [...found.keys()];
		length += Math.max(1, Math.min(digitsFor(largest, LISTED_ROWS / DIGITS), room, 2));
	}
}
