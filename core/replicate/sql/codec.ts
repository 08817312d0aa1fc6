import type { SqlType, SqlValue } from '../../driver/session';
import { notConvertible, shown, ValueError } from '../../values/error';
import { familyOf } from '../../values/family';
import type { Json } from '../../values/json';
import { valueReader } from '../../values/read';
import { valueWriter } from '../../values/write';
import type { Codec, ColumnType, Dialect, Losses, TargetColumn } from './target';
import { escapeKey, replaceUnstorable, unescapeKey } from './text';

/** Where PostgreSQL and MySQL differ in what they store. */
interface Storage {
	/** HANA's empty date is null in items. In a key it needs a value that sorts before every date. */
	emptyDate(type: SqlType): string;
	holdsNul: boolean;
}

interface Use extends Storage {
	isKey: boolean;
	losses: Losses;
}

const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;
/** The length of `2026-03-01 13:14:15.` */
const FRACTION_AT = 20;

const unlessNull =
	<From, To>(convert: (value: From) => To) =>
	(value: From | null): To | null =>
		value === null ? null : convert(value);

export const codecFor =
	(storage: Storage): Dialect['codec'] =>
	(column, isKey, losses) =>
		codec(column, { ...storage, isKey, losses });

/** Both round numbers and times and trim spaces to make them fit, so each is checked here. */
function codec({ type }: TargetColumn, use: Use): Codec {
	const [write, read] = [valueWriter(type.like), valueReader(type.like)];
	const decoding = (convert: (value: SqlValue) => Json, encode: Codec['encode'] = write) => ({
		encode,
		decode: unlessNull(convert),
	});
	switch (familyOf(type.like)) {
		case 'integer':
			return decoding(read);
		case 'decimal':
			// A numeric without precision holds more digits than HANA's floating DECIMAL.
			return decoding(read, (value) =>
				type.like.scale === undefined && isPlainNumber(value) ? String(value) : write(value),
			);
		case 'float':
			return decoding((value) =>
				read(type.like.name === 'REAL' ? Math.fround(Number(value)) : Number(value)),
			);
		case 'boolean':
			return decoding((value) => value === true || value === 't' || value === '1');
		case 'binary':
			return decoding((value) =>
				read(typeof value === 'string' ? Buffer.from(value.slice(2), 'hex') : value),
			);
		case 'time':
			return decoding(read);
		case 'date':
		case 'timestamp':
			return momentCodec(type, use);
		default:
			return textCodec(type, use);
	}
}

const isPlainNumber = (value: Json): boolean =>
	Number.isFinite(value) || (typeof value === 'string' && PLAIN_NUMBER.test(value));

function momentCodec({ sql, like }: ColumnType, { isKey, losses, emptyDate }: Use): Codec {
	const [write, read] = [valueWriter(like), valueReader(like)];
	const empty = emptyDate(like);
	const digits = Math.min(like.scale ?? 0, 6);
	const end = FRACTION_AT + digits;
	return {
		encode(value) {
			const text = write(value) as string | null;
			if (text === null) return isKey ? empty : null;
			if (text.length <= end) return text;
			if (/[1-9]/.test(text.slice(end))) {
				if (isKey || digits < 6) {
					throw new ValueError('precision', `${shown(value)} has more digits than ${sql} holds`);
				}
				losses.timestampsCut += 1;
			}
			return text.slice(0, digits > 0 ? end : end - 1);
		},
		decode(value) {
			if (value === null || (isKey && value === empty)) return null;
			const text = String(value).replace(/\+00$/, '');
			return /^\d{4}-.*\d$/.test(text) ? read(text) : text;
		},
	};
}

function textCodec({ sql, like }: ColumnType, { isKey, losses, holdsNul }: Use): Codec {
	const asText = valueWriter({ name: 'NCLOB' });
	const { length = Infinity } = like;
	const normal = normalForm(sql, like.name);
	const replace = isKey ? escapeKey : (text: string) => replaceUnstorable(text, losses);
	const storable = (text: string): string =>
		holdsNul && text.includes('\0') ? text.split('\0').map(replace).join('\0') : replace(text);
	return {
		encode: unlessNull((value: Json) => {
			const given = typeof value === 'string' ? value : (asText(value) as string);
			const text = storable(like.name === 'NCHAR' ? unpadded(given) : given);
			// Both count code points, of which there are never more than UTF-16 units.
			if (text.length > length && [...text].length > length) {
				throw new ValueError('tooLong', `${shown(value)} has more than ${length} characters`);
			}
			if (sql === 'uuid' && !UUID.test(text)) throw notConvertible(value, 'a UUID');
			return text;
		}),
		decode: unlessNull((value: SqlValue) =>
			normal(isKey ? unescapeKey(String(value)) : String(value)),
		),
	};
}

const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i;

const unpadded = (text: string): string => text.replace(/(?<! ) +$/, '');

/** For the types that do not give text back as they got it. */
function normalForm(sql: string, like: string): (text: string) => Json {
	if (sql === 'uuid') return (text) => text.replaceAll('-', '').toUpperCase();
	if (sql === 'jsonb') return (text) => JSON.parse(text) as Json;
	return like === 'NCHAR' ? unpadded : (text) => text;
}
