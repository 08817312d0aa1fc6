import type { SqlValue } from '../../driver/session';
import { InputError, messageOf } from '../../errors';
import type { SchemaColumn } from '../../pipeline/schema';
import { ValueError } from '../../values/error';
import { familyOf } from '../../values/family';
import type { Json, JsonRow } from '../../values/json';
import { emptyDateOf } from '../../values/moment';
import { isText } from './capacity';
import type { Codec, Dialect, Losses, TargetColumn } from './target';

/** A source column, the target column that holds it, and the way between their values. */
export interface TargetField extends SchemaColumn, Codec {
	column: TargetColumn;
}

const EMPTY_DATE_AS_TEXT = '0000-00-00';
/** SAP holds a date in eight characters, and a time in six. */
const SAP_DATE_LENGTH = 8;

export function fieldOf(
	dialect: Dialect,
	{ name, type }: SchemaColumn,
	column: TargetColumn,
	{ isKey, losses }: { isKey: boolean; losses: Losses },
): TargetField {
	const { encode, decode } = dialect.codec(column, isKey, losses);
	const field = { name, type, column, encode, decode };
	if (isKey && emptyDateOf(type) !== undefined && isText(column.type.like)) {
		field.encode = (value) => encode(value ?? EMPTY_DATE_AS_TEXT);
		field.decode = (value) => (value === EMPTY_DATE_AS_TEXT ? null : decode(value));
	}
	const isDated = ['date', 'time', 'timestamp'].includes(familyOf(column.type.like));
	if (!isKey && isDated && isText(type) && (type.length ?? Infinity) <= SAP_DATE_LENGTH) {
		// SAP does not check these values, and one 31 February would stop its table for good.
		field.encode = (value) => {
			try {
				return encode(value);
			} catch (error) {
				return nullIfInvalid(error, losses);
			}
		};
	}
	return field;
}

function nullIfInvalid(error: unknown, losses: Losses): null {
	if (!(error instanceof ValueError) || error.reason !== 'notConvertible') throw error;
	losses.invalidDates += 1;
	return null;
}

const misfit = (error: unknown, key: JsonRow, { name, type }: TargetColumn): InputError =>
	new InputError(
		`The row ${JSON.stringify(key)} does not fit column ${name} (${type.sql}) of the target: ${messageOf(error)}`,
		'Nothing of this page was applied. Leave the column out, or take it off Type Overrides and give it a new name under Column Renames: a new copy then fills it.',
	);

/** Encodes one value of the row with that key, which an error then names. */
export function encodeFor(key: JsonRow, { column, encode }: TargetField, value: Json): SqlValue {
	try {
		return encode(value);
	} catch (error) {
		throw misfit(error, key, column);
	}
}

/** A column that is absent from a row was not captured, and keeps its value. */
export const isIn = (row: JsonRow, { name }: TargetField): boolean =>
	Object.hasOwn(row, name) && row[name] !== undefined;
