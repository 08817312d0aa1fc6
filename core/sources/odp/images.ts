import type { Json, JsonRow } from '../../values/json';
import { type ImageCheck, refuseDuplicatesInDelta } from './duplicateKeys';
import { halt } from './halt';
import type { EntitySet } from './metadata';
import type { Entry } from './pages';
import type { EntitySelection } from './selection';

export interface PairedImages {
	op: 'insert' | 'update' | 'delete';
	key: JsonRow;
	before: JsonRow | null;
	after: JsonRow | null;
}

/** BW's record modes, and `plain` for a row of an untracked read. */
export type Image = 'plain' | 'new' | 'after' | 'before' | 'reverse' | 'delete';

/** By change mode and the sign of the counter, which counts rows and is not a sequence. */
const IMAGES = new Map<string, Image>([
	['/0', 'plain'],
	['/1', 'after'],
	['C/0', 'new'],
	['C/1', 'new'],
	['U/1', 'after'],
	['U/-1', 'before'],
	['D/-1', 'reverse'],
	['D/0', 'delete'],
	['D/1', 'delete'],
]);

function imageOf(entry: Entry, { name, modeColumn, counterColumn }: EntitySet): Image {
	const mode = String((modeColumn && entry[modeColumn]) ?? '').trim();
	const counter = String(counterColumn ? (entry[counterColumn] ?? '') : 1).trim();
	const sign = counter.endsWith('-') ? -1 : Math.sign(Number(counter));
	const image = IMAGES.get(`${mode}/${sign}`);
	if (image) return image;
	throw mode === 'U' && sign === 0 && counter !== ''
		? halt(
				`${name} sends additive images, which hold differences and not the state of a row`,
				'Use a provider that sends after images, or the run mode Full Copy on Every Run.',
			)
		: unknownImage(name, `the change mode "${mode}" and the counter "${counter}"`);
}

const unknownImage = (set: string, what: string): Error =>
	halt(
		`${set} sent a row with ${what}, whose meaning is unknown`,
		'Look at the request in ODQMON, or use the run mode Full Copy on Every Run.',
	);

/** False for a row of a full load that only cancels another. */
export const holdsState = (entry: Entry, set: EntitySet): boolean =>
	['plain', 'new', 'after'].includes(imageOf(entry, set));

/** Beyond this, the oldest counts as alone. Its after image, if it comes, still restores the row. */
const MAX_WAITING = 100_000;

/** Turns the rows of one delta into changes, in the order of their arrival. */
export class ImagePairing {
	sawBeforeImage = false;
	/** Before images whose after image has not come yet, by key. */
	private readonly waiting = new Map<string, PairedImages>();
	/** The key of the last row, if that was a before image. */
	private justBefore?: string;
	private readonly checkKey: ImageCheck;

	constructor(private readonly selection: EntitySelection) {
		this.checkKey = refuseDuplicatesInDelta(selection);
	}

	add(entry: Entry): PairedImages[] {
		const { set } = this.selection;
		const image = imageOf(entry, set);
		if (image === 'plain') throw unknownImage(set.name, 'no change mode in a delta');
		const flipped = image === 'before' || image === 'reverse';
		const row = flipped ? this.withTrueSigns(entry) : this.selection.row(entry);
		const key = this.selection.keyOf(row);
		const id = JSON.stringify(key);
		this.checkKey(id, image, row);
		const earlier = this.take(id);
		const { justBefore } = this;
		this.justBefore = image === 'before' ? id : undefined;
		this.sawBeforeImage ||= flipped;

		switch (image) {
			case 'before':
				this.waiting.set(id, { op: 'delete', key, before: row, after: null });
				return this.waiting.size > MAX_WAITING ? this.take(this.waiting.keys().next().value) : [];
			case 'new':
				return [...earlier, { op: 'insert', key, before: null, after: row }];
			case 'after': {
				// A pair of images with different keys is a changed key.
				const oldKey = earlier.length === 0 ? this.take(justBefore) : [];
				const op = oldKey.length > 0 ? 'insert' : 'update';
				return [...oldKey, { op, key, before: earlier[0]?.before ?? null, after: row }];
			}
			default: {
				// A deletion may fill only its key, and the blanks are not what the row held.
				const whole = image === 'reverse' && hasMoreThanKey(row, key);
				const before = earlier[0]?.before ?? (whole ? row : key);
				return [{ op: 'delete', key, before, after: null }];
			}
		}
	}

	/** A before image that stays alone has taken its row away, as when the row leaves the filter. */
	finish(): PairedImages[] {
		return [...this.waiting.values()];
	}

	private take(id = ''): PairedImages[] {
		const change = this.waiting.get(id);
		this.waiting.delete(id);
		return change ? [change] : [];
	}

	private withTrueSigns(entry: Entry): JsonRow {
		const row = this.selection.row(entry);
		for (const name of this.selection.summable) {
			if (Object.hasOwn(row, name)) row[name] = negated(row[name]);
		}
		return row;
	}
}

function negated(value: Json): Json {
	if (typeof value === 'number') return 0 - value;
	if (typeof value !== 'string' || Number(value) === 0) return value;
	return value.startsWith('-') ? value.slice(1) : `-${value}`;
}

/** ABAP's initial values: empty text, zeros as a number, NUMC or time, false, and no date. */
const isInitial = (value: Json): boolean => !value || /^[0:.-]+$/.test(String(value));

const hasMoreThanKey = (row: JsonRow, key: JsonRow): boolean =>
	Object.entries(row).some(([name, value]) => !Object.hasOwn(key, name) && !isInitial(value));
