import type { SchemaElement } from 'hyparquet-writer' with { 'resolution-mode': 'import' };

import type { SqlType, SqlValue } from '../../driver/session';
import { familyOf } from '../../values/family';
import { DAY_MS, epochMs, secondsOfDay, ticksOf } from './calendar';
import { textReader } from './text';

export type { SchemaElement };
export type Stored = SqlValue | bigint;

/** One way to store a column. */
export interface ParquetForm {
	element: Omit<SchemaElement, 'name'>;
	/** Undefined for a value that this form does not hold exactly. */
	store(value: NonNullable<SqlValue>): Stored | undefined;
}

const asItIs: ParquetForm['store'] = (value) => value;

/** The ways to store a type, from the most useful to one that holds every value. */
export function parquetForms(type: SqlType): ParquetForm[] {
	const read = textReader(type);
	const byText = (
		element: ParquetForm['element'],
		store: (text: string) => Stored | undefined,
	): ParquetForm => ({
		element,
		store: (value) => {
			const text = read(value);
			return text === null ? null : store(text);
		},
	});
	const text: ParquetForm = {
		element: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
		store: read,
	};
	const { name, length = 38, scale } = type;
	switch (familyOf(type)) {
		case 'integer':
			if (name !== 'BIGINT') return [{ element: { type: 'INT32' }, store: asItIs }];
			return [{ element: { type: 'INT64' }, store: (value) => BigInt(value as string) }];
		case 'decimal':
			if (scale === undefined) return [text];
			return [byText(decimalElement(length, scale), unscaled(length, scale)), text];
		case 'float':
			return [{ element: { type: name === 'REAL' ? 'FLOAT' : 'DOUBLE' }, store: asItIs }];
		case 'boolean':
			return [{ element: { type: 'BOOLEAN' }, store: asItIs }];
		case 'date':
			return [byText({ type: 'INT32', converted_type: 'DATE' }, days), text];
		case 'time':
			return [
				byText(clockElement('TIME', 'MICROS'), (time) => BigInt(secondsOfDay(time) * 1_000_000)),
			];
		case 'timestamp': {
			const units = name === 'TIMESTAMP' ? (['MICROS', 'NANOS'] as const) : (['MILLIS'] as const);
			return [...units.map((unit) => byText(clockElement('TIMESTAMP', unit), count(unit))), text];
		}
		case 'binary':
		case 'spatial':
			return [{ element: { type: 'BYTE_ARRAY' }, store: asItIs }];
		case 'text':
			return [text];
	}
}

const decimalElement = (precision: number, scale: number): ParquetForm['element'] => ({
	...(precision <= 18 ? { type: 'INT64' } : { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 }),
	converted_type: 'DECIMAL',
	logical_type: { type: 'DECIMAL', precision, scale },
	precision,
	scale,
});

function unscaled(precision: number, scale: number): (text: string) => bigint | undefined {
	const bound = 10n ** BigInt(precision);
	return (text) => {
		const [whole, fraction = ''] = text.split('.');
		const digits = BigInt(whole + fraction);
		return fraction.length === scale && digits < bound && digits > -bound ? digits : undefined;
	};
}

function days(date: string): number | undefined {
	const ms = epochMs(date);
	return ms === undefined ? undefined : ms / DAY_MS;
}

const NANOS_IN = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
type Unit = keyof typeof NANOS_IN;

/** HANA stores no zone. */
const clockElement = (type: 'TIME' | 'TIMESTAMP', unit: Unit): ParquetForm['element'] => ({
	type: 'INT64',
	logical_type: { type, unit, isAdjustedToUTC: false },
});

/** Microseconds lack HANA's seventh digit, and nanoseconds reach only from 1677 to 2262. */
function count(unit: Unit): (timestamp: string) => bigint | undefined {
	const size = NANOS_IN[unit];
	return (timestamp) => {
		const ms = epochMs(timestamp);
		if (ms === undefined) return undefined;
		const nanos = BigInt(ms) * NANOS_IN.MILLIS + BigInt(ticksOf(timestamp) * 100);
		const units = nanos / size;
		return nanos % size === 0n && BigInt.asIntN(64, units) === units ? units : undefined;
	};
}
