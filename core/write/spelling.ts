import type { SqlType } from '../driver/session';
import { shown, ValueError } from '../values/error';
import { familyOf } from '../values/family';
import { orderShownBy } from '../values/momentText';
import { numberText } from '../values/numberText';

export type Mark = '.' | ',';

/** `1.500` and `1,500`: one and a half, or fifteen hundred. */
const EITHER = /^\D*[1-9]\d{0,2}([.,])\d{3}\D*$/;
const NUMBER = /^[\s(+−-]*[\d.,'’\s]+(?:e[+-]?\d+)?[\s)-]*$/i;
/** `1.000.000`, whose mark cannot stand before decimals. */
const GROUPS = /^\D*\d{1,3}(?:[.,]\d{2,3})+[.,]\d{3}\D*$/;
const LONGEST_WITNESS = 60;
const THREE_DECIMALS = /^-?\d+\.\d{3}$/;
const SHORTEST = /^-?\d+(?:\.\d*[1-9])?$/;

/** The mark of a number in which it could stand before decimals or between thousands. */
export const doubtfulMark = (text: string): Mark | undefined => EITHER.exec(text)?.[1] as Mark;

/** What the texts of one column show about how their writer spells numbers and dates. */
export class Spelling {
	/** The decimal separators that some number leaves no doubt about. */
	readonly marks = new Set<Mark>();
	readonly orders = new Set<string>();
	private allThreeDecimals = true;
	private allShortest = true;

	addNumber(value: unknown): void {
		if (typeof value !== 'string') {
			this.allThreeDecimals = false;
			return;
		}
		this.allThreeDecimals &&= THREE_DECIMALS.test(value);
		this.allShortest &&= SHORTEST.test(value);
		const at = Math.max(value.lastIndexOf('.'), value.lastIndexOf(','));
		if (at < 0 || value.length > LONGEST_WITNESS || !NUMBER.test(value)) return;
		const last = value[at] as Mark;
		if (value.indexOf(last) === at) {
			if (!doubtfulMark(value)) this.marks.add(last);
		} else if (GROUPS.test(value)) {
			this.marks.add(last === '.' ? ',' : '.');
		}
	}

	addDate(value: unknown): void {
		const order = typeof value === 'string' && orderShownBy(value);
		if (order) this.orders.add(order);
	}

	/** Whether every number is written as HANA writes one of that type. */
	isCanonical(type: SqlType): boolean {
		if (familyOf(type) === 'integer') return false;
		return type.scale === undefined ? this.allShortest : type.scale === 3 && this.allThreeDecimals;
	}
}

/** What a column's own values agree on or, where they show nothing, what the other columns do. */
export function agreed<T>(own: Set<T>, all: Array<Set<T>>): { value?: T; disputed: boolean } {
	const shown = own.size > 0 ? own : new Set(all.flatMap((one) => [...one]));
	return { value: shown.size === 1 ? [...shown][0] : undefined, disputed: shown.size > 1 };
}

/** Reads a doubtful number with the separator that was settled, and refuses it where none was. */
export function settled(value: unknown, separator: Mark | undefined): unknown {
	if (typeof value !== 'string') return value;
	const mark = doubtfulMark(value);
	if (!mark) return value;
	if (separator) return numberText(value, separator);
	// Text that is no number with either separator has another fault than this one.
	numberText(value, mark);
	throw new ValueError(
		'ambiguous',
		`${shown(value)} is ambiguous: the ${mark === '.' ? 'point' : 'comma'} could mark decimals or thousands`,
		'Set the option "Decimal Separator".',
	);
}
