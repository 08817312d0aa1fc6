/** The characters that take one or two bytes, which covers the alphabets of Europe. */
const TWO_BYTES = 0x800;
const codesOf = (pattern: RegExp): Uint8Array =>
	Uint8Array.from({ length: TWO_BYTES }, (_, code) => +pattern.test(String.fromCharCode(code)));

/** What text may have in each place, and need neither quotes nor a guard against formulas. */
const FIRST = codesOf(/[\p{L}\d]/u);
const INNER = codesOf(/[^",;|\t\r\n]/);
const LAST = codesOf(/\S/);

/** Collects fields as UTF-8, faster than joining them and encoding the whole. */
export class CsvBytes {
	length = 0;
	private buffer: Buffer;

	constructor(size: number) {
		this.buffer = Buffer.alloc(size);
	}

	add(text: string): void {
		const buffer = this.roomFor(3 * text.length);
		const { length } = this;
		for (let at = 0; at < text.length; at++) {
			const code = text.charCodeAt(at);
			if (code > 0x7f) return void (this.length += buffer.write(text, length));
			buffer[length + at] = code;
		}
		this.length += text.length;
	}

	addAscii(text: string, start: number, end: number): void {
		const buffer = this.roomFor(end - start);
		const shift = this.length - start;
		for (let at = start; at < end; at++) buffer[shift + at] = text.charCodeAt(at);
		this.length += end - start;
	}

	/** One ASCII character. */
	addMark(mark: string): void {
		this.roomFor(1)[this.length++] = mark.charCodeAt(0);
	}

	/** Checks and copies in one pass. False, with nothing added, for text that needs a closer look. */
	addIfPlain(text: string): boolean {
		if (text === '' || !FIRST[text.charCodeAt(0)]) return false;
		const buffer = this.roomFor(2 * text.length);
		let end = this.length;
		let code = 0;
		for (let at = 0; at < text.length; at++) {
			code = text.charCodeAt(at);
			if (!INNER[code]) return false;
			if (code > 0x7f) buffer[end++] = 0xc0 | (code >> 6);
			buffer[end++] = code > 0x7f ? 0x80 | (code & 0x3f) : code;
		}
		if (!LAST[code]) return false;
		this.length = end;
		return true;
	}

	addInteger(value: number): void {
		if (value < 0) this.addMark('-');
		let rest = Math.abs(value);
		let digits = 1;
		for (let power = 10; power <= rest; power *= 10) digits++;
		const buffer = this.roomFor(digits);
		for (let at = this.length + digits - 1; at >= this.length; at--) {
			const above = Math.floor(rest / 10);
			buffer[at] = 0x30 + (rest - above * 10);
			rest = above;
		}
		this.length += digits;
	}

	take(): Buffer {
		const taken = Buffer.from(this.buffer.subarray(0, this.length));
		this.length = 0;
		return taken;
	}

	private roomFor(bytes: number): Buffer {
		const most = this.length + bytes;
		if (most > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * most);
		return this.buffer;
	}
}
