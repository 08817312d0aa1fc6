import { Parser, Reader, type Field, type LobDescriptor } from 'hdb/lib/protocol';
import { decode } from 'hdb/lib/util/convert';

import type { SqlRow } from '../session';
import { fixedText } from './decimal';
import { dateText, timestampText } from './timestamp';

/**
 * CESU-8 differs from UTF-8 only in surrogates, which Node.js turns into U+FFFD. So hdb's decoder,
 * which takes nearly half of its reading time, is needed only when that character shows up.
 */
export function decodeText(bytes: Buffer, start: number, end: number): string {
	const text = bytes.toString('utf8', start, end);
	return text.includes('\ufffd') ? decode(bytes.subarray(start, end), true) : text;
}

/** A LOB of which the row holds only the beginning. */
export class PartialLob {
	constructor(readonly descriptor: LobDescriptor) {}
}

export function lobValue({ defaultType }: LobDescriptor, bytes: Buffer): string | Buffer {
	return defaultType === 1 ? Buffer.from(bytes) : decodeText(bytes, 0, bytes.length);
}

const lobs = {
	createLob: (lob: LobDescriptor): unknown =>
		lob.isLast ? lobValue(lob, lob.chunk) : new PartialLob(lob),
};

/** V8 copies a slice up to this length. A longer one would keep the whole packet alive. */
const SHORT_TEXT = 12;

function isAscii(bytes: Buffer, start: number, end: number): boolean {
	for (let at = start; at < end; at++) if (bytes[at] > 0x7f) return false;
	return true;
}

export class ValueReader extends Reader {
	/** The packet as text. Cutting codes and keys from it is faster than decoding each. */
	private latin1?: string;

	constructor(buffer: Buffer) {
		super(buffer, lobs, { useCesu8: true });
	}

	override readString(): string | null {
		const length = this.readLengthIndicator();
		if (length === null) return null;
		const { buffer, offset } = this;
		this.offset += length;
		if (length > SHORT_TEXT || !isAscii(buffer, offset, this.offset)) {
			return decodeText(buffer, offset, this.offset);
		}
		this.latin1 ??= buffer.toString('latin1');
		return this.latin1.slice(offset, this.offset);
	}

	override readDayDate(): string | null {
		this.offset += 4;
		return dateText(this.buffer.readUInt32LE(this.offset - 4));
	}

	override readFixed8(scale: number): string | null {
		return this.readSmallFixed(8, scale) ?? super.readFixed8(scale);
	}

	override readFixed12(scale: number): string | null {
		return this.readSmallFixed(12, scale) ?? super.readFixed12(scale);
	}

	override readFixed16(scale: number): string | null {
		return this.readSmallFixed(16, scale) ?? super.readFixed16(scale);
	}

	override readLongDate(): string | null {
		const { buffer, offset } = this;
		this.offset += 8;
		return timestampText(buffer.readUInt32LE(offset + 4), buffer.readUInt32LE(offset));
	}

	/** hdb gives 2^53 as a number, and the native driver as digits. */
	override readBigInt(): number | string | null {
		const value = super.readBigInt();
		return typeof value === 'number' && !Number.isSafeInteger(value) ? String(value) : value;
	}

	/** hdb writes a floating 1000 as 1000e+3: it forgets to cut the zeros after a lone digit. */
	override readDecimal(fraction: number): string | null {
		return super.readDecimal(fraction)?.replace(/^(-?\d)0+e/, '$1e') ?? null;
	}

	/** Most decimals have digits that a double holds, and need none of hdb's 128-bit arithmetic. */
	private readSmallFixed(size: number, scale: number): string | undefined {
		const { buffer, offset } = this;
		if (buffer[offset] === 0) return undefined;
		const high = buffer.readInt32LE(offset + 5);
		const units = high * 2 ** 32 + buffer.readUInt32LE(offset + 1);
		if (!Number.isSafeInteger(units)) return undefined;
		for (let at = 8; at < size; at += 4) {
			if (buffer.readInt32LE(offset + 1 + at) !== high >> 31) return undefined;
		}
		this.offset += 1 + size;
		return fixedText(units, scale);
	}
}

/** The row may still hold a PartialLob. */
export function rowParser(fields: Field[]): (reader: ValueReader) => SqlRow {
	const key = fields.map(({ dataType, fraction }) => `${dataType}.${fraction}`).join();
	let parse = parsers.get(key);
	if (!parse) {
		if (parsers.size >= 256) parsers.clear();
		parse = new Parser(fields).createParseFunction();
		parsers.set(key, parse);
	}
	return (reader) => parse.call(reader) as SqlRow;
}

/** hdb compiles a function for each shape of row, which a poll would repeat on every query. */
const parsers = new Map<string, (this: Reader) => unknown[]>();
