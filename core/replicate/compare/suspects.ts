import type { ResultColumn, SqlRow } from '../../driver/session';
import { bindable, type Digest, type SideName } from './hashed';
import { narrow, type Checksums, type HashRange } from './narrow';
import { onBoth, type Pair } from './pair';

/** Keys of one side, as it stores them, whose rows may have no equal on the other. */
export interface Suspects {
	side: SideName;
	keys: SqlRow[];
}

/** What the keys and hashes that are held at one time may take, on each side. */
const LISTED_BYTES = 2 ** 23;
const DIGEST_BYTES = 160;
const WALKED_ROWS = 1024;
/** What the rows that are compared by value at one time may take. */
const BATCH_BYTES = 2 ** 22;
const BATCH_ROWS = 256;

/** As far as the types tell, which is not far for a LOB. */
const widthOf = (columns: ResultColumn[]): number =>
	columns.reduce((sum, { type }) => sum + (type.length ?? 8), 0);

export const keysInMemory = ({ source }: Pair): number =>
	Math.ceil(LISTED_BYTES / (DIGEST_BYTES + widthOf(source.key)));

function unmatched(digests: Digest[], others: Digest[]): SqlRow[] {
	const known = new Set(others.map(({ hash }) => hash));
	return digests.filter(({ hash }) => !known.has(hash)).map(({ key }) => key);
}

async function* inRanges(pair: Pair, ranges: HashRange[]): AsyncGenerator<Suspects> {
	const { source, target } = await onBoth(
		async (side) => await pair.hashed[side].digestsIn(ranges),
	);
	yield { side: 'target', keys: unmatched(target, source) };
	yield {
		side: 'source',
		keys: unmatched(source, target).map((key) => pair.source.checkedKey(key)),
	};
}

async function* walkTarget(pair: Pair): AsyncGenerator<Suspects> {
	const { target, layout } = pair;
	const columns = layout.key.map(({ column }) => ({ type: column.type.like }));
	let keys: SqlRow[] = [];
	do {
		const scan = async () => await pair.reader([]).scan(keys.at(-1), WALKED_ROWS);
		keys = (await target.transaction(scan)).map((row) => bindable(columns, row));
		yield { side: 'target', keys };
	} while (keys.length === WALKED_ROWS);
}

async function* walkSource(pair: Pair): AsyncGenerator<Suspects> {
	for (let after: SqlRow | undefined; ;) {
		const page = await pair.sourceKeys.page(after, { rows: WALKED_ROWS, bytes: LISTED_BYTES });
		if (page.length === 0) return;
		const keys = await pair.onBothSides(page.map(({ key }) => key));
		const { source, target } = await onBoth(
			async (side) => await pair.hashed[side].digestsOf(keys[side]),
		);
		yield { side: 'source', keys: unmatched(source, target) };
		after = keys.source.at(-1);
	}
}

/**
 * Every key that may differ. A row of the source can be missing or different, and one of the target
 * extra, so no difference is found twice. Where too many differ for ranges to help, each side is
 * walked in its own key order: the two databases do not sort text alike.
 */
export async function* suspectsOf(
	pair: Pair,
	rows: Record<SideName, number>,
): AsyncGenerator<Suspects> {
	const checksums: Checksums = async (within, length) =>
		await onBoth(async (side) => await pair.hashed[side].checksums(within, length));
	const groups = await narrow(checksums, Math.max(rows.source, rows.target), keysInMemory(pair));
	const parts = groups?.map((ranges) => inRanges(pair, ranges)) ?? [
		walkTarget(pair),
		walkSource(pair),
	];
	for (const part of parts) {
		for await (const suspects of part) {
			// A row that the source lacks may be there on purpose.
			if (suspects.side === 'target' && pair.source.schema.origin?.keepsDeleted) continue;
			yield* inBatches(pair, suspects);
		}
	}
}

/** Cuts suspects into batches whose rows fit into memory, on whichever side their LOBs are longer. */
export async function* inBatches(
	pair: Pair,
	{ side, keys }: Suspects,
	size = Math.min(BATCH_ROWS, Math.ceil(BATCH_BYTES / widthOf(pair.source.stored))),
): AsyncGenerator<Suspects> {
	for (let start = 0; start < keys.length; start += size) {
		const batch = { side, keys: keys.slice(start, start + size) };
		const { length } = batch.keys;
		const bytes = length > 1 ? await lobLength(pair, batch) : 0;
		if (bytes <= BATCH_BYTES) yield batch;
		else yield* inBatches(pair, batch, Math.max(1, Math.floor((length * BATCH_BYTES) / bytes)));
	}
}

async function lobLength(pair: Pair, suspects: Suspects): Promise<number> {
	// Of an extra row only the key is read, unless History is to close its version.
	if (suspects.side === 'target') {
		return pair.layout.versions ? await pair.hashed.target.lobLength(suspects.keys) : 0;
	}
	const keys = await pair.onBothSides(suspects.keys);
	const { source, target } = await onBoth(
		async (side) => await pair.hashed[side].lobLength(keys[side]),
	);
	return Math.max(source, target);
}
