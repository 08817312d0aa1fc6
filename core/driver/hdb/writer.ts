import { common, Writer, type ParameterTypes } from 'hdb/lib/protocol';
import { DAYDATE as dayNumber, isValidDay, isValidTime } from 'hdb/lib/util/calendar';

const { STRING, NSTRING, FIXED8, LONGDATE, SECONDTIME } = common.TypeCode;

/** Without surrogates, CESU-8 is UTF-8. */
const SURROGATE = /[\ud800-\udfff]/;
const PLAIN_DECIMAL = /^(-?)(\d+)(?:\.(\d+))?$/;
const TIMESTAMP = /^(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d)(?:\.(\d{1,7}))?Z?$/;

function shortText(type: number, text: string): Buffer | undefined {
	const length = Buffer.byteLength(text);
	if (length > 245 || SURROGATE.test(text)) return undefined;
	const bytes = Buffer.allocUnsafe(2 + length);
	bytes[0] = type;
	bytes[1] = length;
	bytes.write(text, 2);
	return bytes;
}

function int64(type: number, value: bigint): Buffer {
	const bytes = Buffer.allocUnsafe(9);
	bytes[0] = type;
	bytes.writeBigInt64LE(value, 1);
	return bytes;
}

function fixed8(text: string, scale: number): Buffer | undefined {
	const match = PLAIN_DECIMAL.exec(text);
	if (!match) return undefined;
	const [, sign, whole, fraction = ''] = match;
	if (fraction.length > scale || whole.length + scale > 18) return undefined;
	const value = BigInt(sign + whole + fraction.padEnd(scale, '0'));
	return value === 0n && sign ? undefined : int64(FIXED8, value);
}

function longDate(text: string): Buffer | undefined {
	const match = TIMESTAMP.exec(text);
	if (!match) return undefined;
	const [year, month, day] = [+match[1], +match[2], +match[3]];
	const [hour, minute, second] = [+match[4], +match[5], +match[6]];
	if (!isValidDay(day, month, year) || !isValidTime(second, minute, hour)) return undefined;
	const seconds = (dayNumber(year, month, day) - 1) * 86_400 + hour * 3600 + minute * 60 + second;
	const ticks = Number((match[7] ?? '').padEnd(7, '0'));
	return int64(LONGDATE, BigInt(seconds) * 10_000_000n + BigInt(ticks + 1));
}

function shortcut(type: number, text: string, scale: number): Buffer | undefined {
	if (type === NSTRING || type === STRING) return shortText(type, text);
	if (type === FIXED8) return fixed8(text, scale);
	return type === LONGDATE ? longDate(text) : undefined;
}

/** 24:00:00 is the count 86,401. */
const END_OF_DAY = Buffer.from([SECONDTIME, 0x81, 0x51, 0x01, 0x00]);

// hdb reads this time and refuses to write it. It makes its own writer for rows with LOBs and for
// single statements, so a subclass would not reach them.
const writeTime = Writer.prototype[SECONDTIME];
Writer.prototype[SECONDTIME] = function (value) {
	if (value === '24:00:00') this.push(END_OF_DAY);
	else writeTime.call(this, value);
};

/**
 * Gives the same bytes as hdb. Short texts, decimals and timestamps take most of its encoding time,
 * so their usual forms have a shortcut. All else is left to it, and so is every refusal.
 */
export class ValueWriter extends Writer {
	constructor(types: ParameterTypes) {
		super(types, { useCesu8: true });
	}

	override add(type: number, value: unknown, scale: number, length: number): void {
		const bytes = typeof value === 'string' && shortcut(type, value, scale);
		if (bytes) this.push(bytes);
		else super.add(type, value, scale, length);
	}
}
