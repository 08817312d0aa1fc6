const MAX_KEYS = 256;

/**
 * Conditions that together find the rows of these keys, each with its values. `columns` are quoted.
 * The lists are padded to a few sizes, so that a few prepared statements serve them all.
 */
export function* keyIn<Value>(
	columns: string[],
	keys: Value[][],
	parameter: (number: number) => string = () => '?',
	perList = MAX_KEYS,
): Generator<{ sql: string; values: Value[] }> {
	const tuple = (items: string[]): string => (items.length > 1 ? `(${items})` : items[0]);
	for (let start = 0; start < keys.length; start += perList) {
		const some = keys.slice(start, start + perList);
		const size = 4 ** Math.ceil(Math.log2(some.length) / 2);
		const padded = Array.from({ length: size }, (_, at) => some[at] ?? some[0]);
		let count = 0;
		const marks = padded.map((key) => tuple(key.map(() => parameter(++count))));
		yield { sql: `${tuple(columns)} IN (${marks})`, values: padded.flat() };
	}
}
