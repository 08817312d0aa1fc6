import { createHash, randomBytes } from 'node:crypto';

import type { JsonRow } from '../../values/json';
import { halt } from './halt';
import type { EntitySelection } from './selection';

/**
 * Gives a check for the key of every row of one load. Two rows with one key would end as one row in
 * a replica, and an amount would be lost.
 */
export function refuseDuplicateKeys(selection: EntitySelection): (key: JsonRow) => void {
	if (selection.keyIsUnique) return () => undefined;
	const seen = new Digests();
	return (key) => {
		if (seen.add(JSON.stringify(key))) return;
		throw halt(
			`${selection.set.name} has several rows with the same ${selection.key.slice(0, 20).join(', ')}`,
			'Set Key Columns to columns that tell all rows apart, or sum the rows in the provider.',
		);
	};
}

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
