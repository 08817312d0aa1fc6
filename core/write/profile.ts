import { isUint8Array } from 'node:util/types';

import type { TableColumn } from '../catalog/table';
import type { SqlType } from '../driver/session';
import { ErrorCell } from '../files/read/table';
import { familyOf, isDated, isNumeric } from '../values/family';
import { asText, INFERRED, unlessRefused } from './infer';
import { kindOfCell, kindOfIso, kindOfMoment, kindOfNumber } from './kind';
import type { Kind } from './kind';
import type { Part } from './parts';
import { doubtfulMark, Spelling } from './spelling';
import type { Mark } from './spelling';

/** A date that comes as midnight fits a DATE. */
const MIDNIGHT = /[T ]0?0:00(?::00(?:\.0+)?)?(?![:.\d])/;

/** A column that exists or is defined. */
export type KnownColumn = Pick<TableColumn, 'name' | 'type' | 'comment'>;

/** One column's values in one part. */
export class Profile extends Spelling {
	readonly kinds = new Set<Kind>();
	/** The marks of numbers that are whole or not, as the separator will be settled. */
	readonly doubts = new Set<Mark>();
	longest = 0;
	declared?: SqlType;
	private hasNumberCell = false;
	private hasNumberText = false;
	private readonly infers: boolean;
	/** Text in items stays text in a new column. In a file, any of it may be a number or a date. */
	private readonly readsNumbers: boolean;
	private readonly readsDates: boolean;

	constructor(
		private readonly part: Part,
		private readonly known: KnownColumn | undefined,
		private readonly separator: Mark | undefined,
	) {
		super();
		this.infers = !known || known.comment === INFERRED;
		this.readsNumbers = known ? isNumeric(known.type) : part.file !== undefined;
		this.readsDates = known ? isDated(known.type) : part.file !== undefined;
	}

	add(value: unknown): void {
		if (value === null || value === undefined || value === '') return;
		if (this.readsNumbers) this.addNumber(value);
		if (this.readsDates) this.addDate(value);
		if (this.infers) this.addKind(value);
	}

	/** A workbook's column of text cells is text, whatever they hold. */
	get isText(): boolean {
		const textCells =
			this.part.file?.format === 'xlsx' && this.hasNumberText && !this.hasNumberCell;
		return this.known ? familyOf(this.known.type) === 'text' : textCells || this.kinds.has('text');
	}

	private addKind(value: unknown): void {
		if (value instanceof ErrorCell) return;
		if (typeof value === 'boolean') this.kinds.add('boolean');
		else if (typeof value === 'bigint') this.kinds.add(kindOfNumber(String(value)) ?? 'text');
		else if (isUint8Array(value)) this.longest = Math.max(this.longest, value.length);
		else if (typeof value !== 'number') this.addText(String(unlessRefused(asText, value)));
		else {
			this.hasNumberCell = true;
			const fraction = this.part.file ? 'decimal' : 'float';
			this.kinds.add(Number.isSafeInteger(value) ? 'integer' : fraction);
		}
	}

	private addText(untrimmed: string): void {
		this.longest = Math.max(this.longest, untrimmed.length);
		const text = untrimmed.trim();
		if (text === '' || (!this.known && this.kinds.has('text'))) return;
		const doubt = this.separator || !this.readsNumbers ? undefined : doubtfulMark(text);
		const kind = this.kindOf(text, doubt ?? this.separator);
		const isNumber = kind === 'integer' || kind === 'decimal';
		this.hasNumberText ||= isNumber;
		if (doubt && kind === 'decimal') this.doubts.add(doubt);
		else if (kind) this.kinds.add(kind);
	}

	private kindOf(text: string, separator?: Mark): Kind | undefined {
		const { known, part } = this;
		if (!known) return part.file ? kindOfCell(text, separator) : kindOfIso(text);
		if (this.readsNumbers) return kindOfNumber(text, separator);
		const hasTime = this.readsDates && text.includes(':') && !MIDNIGHT.test(text);
		return hasTime ? kindOfMoment(text) : undefined;
	}
}
