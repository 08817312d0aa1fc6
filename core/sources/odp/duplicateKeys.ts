import { createHash, randomBytes } from 'node:crypto';

import type { JsonRow } from '../../values/json';
import { halt } from './halt';
import type { Image } from './images';
import type { EntitySelection } from './selection';

/**
 * Gives a check for the key of every row of one load. Two rows with one key would end as one row in
 * a replica, and an amount would be lost.
 */
export function refuseDuplicateKeys(selection: EntitySelection): (key: JsonRow) => void {
	if (selection.keyIsUnique) return () => undefined;
	const seen = new Digests();
	return (key) => {
		if (!seen.add(JSON.stringify(key))) throw severalRows(selection);
	};
}

/** Past this many keys the check starts afresh, which can miss a duplicate but never invent one. */
const MAX_DELTA_KEYS = 100_000;

export type ImageCheck = (id: string, image: Image, row: JsonRow) => void;

/**
 * Gives a check for every image of one delta. Only a new image proves a second row, and only while
 * its key holds other values: an after image may be a change, and equal values may be a repeat.
 */
export function refuseDuplicatesInDelta(selection: EntitySelection): ImageCheck {
	// A deletion may fill only its key, so a filter can hide the one between two new images.
	if (selection.keyIsUnique || selection.isFiltered) return () => undefined;
	const present = new Map<string, string>();
	return (id, image, row) => {
		if (image !== 'new' && image !== 'after') return void present.delete(id);
		const values = createHash('sha256').update(JSON.stringify(row)).digest('base64');
		if (image === 'new' && (present.get(id) ?? values) !== values) throw severalRows(selection);
		if (present.size >= MAX_DELTA_KEYS) present.clear();
		present.set(id, values);
	};
}

const severalRows = ({ set, key }: EntitySelection): Error =>
	halt(
		`${set.name} has several rows with the same ${key.slice(0, 20).join(', ')}`,
		'Set Key Columns to columns that tell all rows apart, or sum the rows in the provider.',
	);

/** A set of 64-bit digests, since a Set of the texts takes ten times the memory and ends at 16 million. */
class Digests {
	/** So that two keys that happen to share a digest do not share it in the next load too. */
	private readonly salt = randomBytes(8);
	private slots = new BigUint64Array(1024);
	private size = 0;

	/** False if it was there already. */
	add(text: string): boolean {
		if (++this.size > this.slots.length * 0.75) {
			const old = this.slots;
			this.slots = new BigUint64Array(old.length * 2);
			for (const digest of old) if (digest) this.place(digest);
		}
		const hash = createHash('sha256').update(this.salt).update(text).digest();
		return this.place(hash.readBigUInt64BE() || 1n);
	}

	private place(digest: bigint): boolean {
		const { slots } = this;
		let at = Number(digest % BigInt(slots.length));
		for (; slots[at]; at = (at + 1) % slots.length) if (slots[at] === digest) return false;
		slots[at] = digest;
		return true;
	}
}
