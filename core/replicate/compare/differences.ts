import { isDeepStrictEqual } from 'node:util';

import type { SqlRow } from '../../driver/session';
import { quote } from '../../sql/identifier';
import type { Json, JsonRow } from '../../values/json';
import type { TargetField } from '../sql/field';
import { dropsSpaces } from './expected';
import { attempt, type Pair } from './pair';
import type { Suspects } from './suspects';

export type DifferenceKind = 'missing' | 'extra' | 'different';

export interface Difference {
	kind: DifferenceKind;
	key: JsonRow;
	/** The key as a suspect. */
	stored: SqlRow;
	/** What the source has, unless the row is extra. */
	row?: JsonRow;
	/** What the target has outside the key, if the row is different. */
	held?: Json[];
	/** The columns that differ, with both values, shortened. */
	columns?: JsonRow;
}

/** Runs work inside a transaction of the target: a new one, or one that is open. */
export type Within = <T>(work: () => Promise<T>) => Promise<T>;

const SHOWN_LENGTH = 200;

/** A slice would keep the whole LOB alive. */
const shortened = (value: Json): Json =>
	typeof value === 'string' && value.length > SHOWN_LENGTH
		? `${[...value.slice(0, SHOWN_LENGTH)].join('')}…`
		: value;

/** Each source value is compared as the target would store it. */
function differingColumns(fields: TargetField[], row: JsonRow, held: Json[]): JsonRow | undefined {
	const entries = fields.flatMap(({ name, encode, decode }, at) => {
		const expected = attempt(() => decode(encode(row[name])));
		if (expected === held[at] || isDeepStrictEqual(expected, held[at])) return [];
		return [[name, { source: shortened(row[name]), target: shortened(held[at]) }]];
	});
	return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

async function missingAndDifferent(
	pair: Pair,
	keys: SqlRow[],
	within: Within,
): Promise<Difference[]> {
	const { key: keyFields, values } = pair.layout;
	const rows = await pair.source.lookup(keys);
	const targetKeys = rows.map(({ row }) => pair.targetKeyOf(row));
	const sought = targetKeys.filter((key) => key !== undefined);
	const found = await within(async () => await pair.reader(values).lookup(sought));
	let next = 0;
	return rows.flatMap(({ key: stored, row }, index): Difference[] => {
		const other = targetKeys[index] && found[next++];
		const key = pair.keyOf(row);
		if (!other) return [{ kind: 'missing', key, stored, row }];
		const held = values.map(({ decode }, at) => decode(other[keyFields.length + at]));
		const columns = differingColumns(values, row, held);
		return columns ? [{ kind: 'different', key, stored, row, held, columns }] : [];
	});
}

/** A target row is extra when no source row would be written to its key. */
async function extra(pair: Pair, keys: SqlRow[], within: Within): Promise<Difference[]> {
	const found = await within(async () => await pair.reader([]).lookup(keys));
	const candidates = keys
		.filter((_, index) => found[index])
		.map((stored): Difference => ({ kind: 'extra', key: pair.decodeKey(stored), stored }));
	const columns = pair.keyFields.map((field) =>
		dropsSpaces(field) ? `RTRIM(${quote(field.name)})` : quote(field.name),
	);
	const sought = candidates.flatMap(({ key }) => pair.sourceKeys.storedKeys(key));
	const known = new Set<string>();
	for (const { row } of await pair.sourceKeys.lookup(sought, columns)) {
		const key = pair.targetKeyOf(row);
		if (key) known.add(JSON.stringify(pair.decodeKey(key)));
	}
	return candidates.filter(({ key }) => !known.has(JSON.stringify(key)));
}

/** Reads the suspects' rows as they are now. Hashes only point the way: this is the verdict. */
export async function differencesIn(
	pair: Pair,
	{ side, keys }: Suspects,
	within: Within = async (work) => await pair.target.transaction(work),
): Promise<Difference[]> {
	return await (side === 'source' ? missingAndDifferent : extra)(pair, keys, within);
}
