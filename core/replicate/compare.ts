import { isDeepStrictEqual } from 'node:util';

import type { Table } from '../catalog/table';
import type { Session, SqlRow, SqlValue } from '../driver/session';
import { InputError } from '../errors';
import { clientCondition } from '../sql/condition';
import type { Json, JsonRow } from '../values/json';
import { valueWriter } from '../values/write';
import { HanaReader } from './sql/hana/reader';
import type { Mapping } from './mapping';
import { pairUp, type Pair, type Pairing } from './pairing';
import type { KeyedReader, SqlTarget } from './sql/target';

export interface CompareOptions {
	mapping: Mapping;
	/** What the trigger filters on: other source rows do not belong in the target. */
	filter?: string;
	sapClient?: string;
	chunkSize: number;
	/** How many rows of each kind are listed. All are counted. */
	listLimit: number;
}

type Kind = 'missing' | 'extra' | 'different';

/** One output item. docs/replicate.md describes each field. */
export interface Comparison extends Record<`${Kind}Count`, number>, Record<Kind, JsonRow[]> {
	schema: string;
	table: string;
	targetSchema: string;
	targetTable: string;
	equal: boolean;
	sourceRows: number;
	targetRows: number;
	missingColumns: string[];
}

const SHOWN_LENGTH = 200;

/** A slice would keep the whole LOB alive. */
const shortened = (value: Json): Json =>
	typeof value === 'string' && value.length > SHOWN_LENGTH
		? `${[...value.slice(0, SHOWN_LENGTH)].join('')}…`
		: value;

/** A value that cannot be converted has no equal on the other side. */
function attempt<T>(convert: () => T): T | undefined {
	try {
		return convert();
	} catch {
		return undefined;
	}
}

/** For each key, the other side's row. A key that the other side could not hold has none. */
async function counterparts(
	reader: KeyedReader,
	keys: Array<SqlRow | undefined>,
): Promise<Array<SqlRow | undefined>> {
	const found = await reader.lookup(keys.filter((key) => key !== undefined));
	let next = 0;
	return keys.map((key) => key && found[next++]);
}

/**
 * Walks each side in its own key order and looks each chunk up in the other. A merge of two sorted
 * lists would need both databases to sort text alike, and they do not.
 */
class Comparer {
	readonly counts = {
		sourceRows: 0,
		targetRows: 0,
		missingCount: 0,
		extraCount: 0,
		differentCount: 0,
	};
	readonly lists: Record<Kind, JsonRow[]> = { missing: [], extra: [], different: [] };

	constructor(
		private readonly target: SqlTarget,
		private readonly pairing: Pairing,
		private readonly options: CompareOptions,
	) {}

	async findMissingAndDifferent(source: KeyedReader): Promise<void> {
		const { key, values } = this.pairing;
		const target = this.targetReader(values);
		for await (const rows of this.chunks(source)) {
			const keys = rows.map((row) => key.map((pair, at) => pair.read(row[at])));
			const encoded = keys.map((it) => attempt(() => key.map((pair, at) => pair.encode(it[at]))));
			const found = await counterparts(target, encoded);
			this.counts.sourceRows += rows.length;
			rows.forEach((row, index) => {
				const other = found[index];
				if (!other || this.isMarked(other)) return this.note('missing', this.named(keys[index]));
				const columns = this.differences(row.slice(key.length), other.slice(key.length));
				if (columns) this.note('different', { key: this.named(keys[index]), columns });
			});
		}
	}

	async findExtra(source: KeyedReader): Promise<void> {
		const { key } = this.pairing;
		const writers = key.map(({ type }) => valueWriter(type));
		for await (const chunk of this.chunks(this.targetReader([]))) {
			const rows = chunk.filter((row) => !this.isMarked(row));
			this.counts.targetRows += rows.length;
			const keys = rows
				.map((row) => key.map((pair, at) => pair.decode(row[at])))
				// The empty date is null here, and no bound value finds it in the source.
				.filter((values) => !values.includes(null));
			const written = keys.map((it) => attempt(() => writers.map((write, at) => write(it[at]))));
			const found = await counterparts(source, written);
			keys.forEach((values, index) => found[index] ?? this.note('extra', this.named(values)));
		}
	}

	private targetReader(pairs: Pair[]): KeyedReader {
		const { table, deletedAt } = this.pairing;
		const columns = pairs.map(({ column }) => column);
		const reader = this.target.reader(table, deletedAt ? [...columns, deletedAt] : columns);
		// A transaction per chunk carries the settings that fix how values are printed.
		return {
			scan: async (after, limit) =>
				await this.target.transaction(async () => await reader.scan(after, limit)),
			lookup: async (keys) => await this.target.transaction(async () => await reader.lookup(keys)),
		};
	}

	private async *chunks(reader: KeyedReader): AsyncGenerator<SqlRow[]> {
		const { chunkSize } = this.options;
		const { key } = this.pairing;
		let after: SqlRow | undefined;
		do {
			const rows = await reader.scan(after, chunkSize);
			yield rows;
			after = rows[chunkSize - 1]?.slice(0, key.length);
			if (after?.includes(null)) {
				throw new InputError(
					`The source has NULL in the key column ${key[after.indexOf(null)].name}`,
					'Such rows cannot be replicated. Leave them out with the Row Filter option.',
				);
			}
		} while (after);
	}

	/** Each source value is compared as the target would store it. */
	private differences(source: SqlValue[], target: SqlValue[]): JsonRow | undefined {
		const entries = this.pairing.values.flatMap((pair, at) => {
			const [value, stored] = [pair.read(source[at]), pair.decode(target[at])];
			const expected = attempt(() => pair.decode(pair.encode(value)));
			if (expected === stored || isDeepStrictEqual(expected, stored)) return [];
			return [[pair.name, { source: shortened(value), target: shortened(stored) }]];
		});
		return entries.length > 0 ? Object.fromEntries(entries) : undefined;
	}

	private isMarked(row: SqlRow): boolean {
		return this.pairing.deletedAt !== undefined && row.at(-1) !== null;
	}

	private named(key: Json[]): JsonRow {
		return Object.fromEntries(this.pairing.key.map(({ name }, at) => [name, key[at]]));
	}

	private note(kind: Kind, entry: JsonRow): void {
		this.counts[`${kind}Count`] += 1;
		if (this.lists[kind].length < this.options.listLimit) this.lists[kind].push(entry);
	}
}

export async function compareTable(
	session: Session,
	source: Table,
	target: SqlTarget,
	options: CompareOptions,
): Promise<Comparison> {
	const pairing = await pairUp(target, options.mapping, source);
	const { key, values, missingColumns } = pairing;
	const comparer = new Comparer(target, pairing, options);
	const names = source.columns.map(({ name }) => name);
	const conditions = [options.filter, clientCondition(names, options.sapClient)];
	await comparer.findMissingAndDifferent(new HanaReader(session, source, key, values, conditions));
	await comparer.findExtra(new HanaReader(session, source, key, [], conditions));
	const { counts, lists } = comparer;
	const faults = counts.missingCount + counts.extraCount + counts.differentCount;
	return {
		schema: source.schema,
		table: source.name,
		targetSchema: target.schema,
		targetTable: pairing.table.name,
		equal: faults + missingColumns.length === 0,
		...counts,
		missingColumns,
		...lists,
	};
}
