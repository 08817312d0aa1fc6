import { setImmediate as nextTurn } from 'node:timers/promises';

export type Attributes = Record<string, string | undefined>;

/** Names come without their namespace prefix. `text` is all that stands since the last opening tag. */
export interface Visitor {
	open?(name: string, attributes: () => Attributes): void;
	close?(name: string, text: string): void;
}

const PIECE_BYTES = 2 ** 18;
const ENTITIES: Attributes = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** saxen's own decoding cuts a character outside the basic plane, such as `&#128512;`, in half. */
export const decodeXml = (text: string): string =>
	text
		.replace(/\r\n?/g, '\n')
		.replace(/&(?:#(x?[\da-f]+)|(\w+));/gi, (all, code?: string, name?: string) =>
			code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name as string] ?? all),
		);

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Parses a piece at each step, so that the caller can take what it gave. */
export async function* visitXml(bytes: Uint8Array, visitor: Visitor): AsyncGenerator<void> {
	const { Parser } = await import('saxen');
	const decoder = new TextDecoder('utf-8', { fatal: true });
	let text = '';
	const parser = new Parser()
		.on('openTag', (name, attributes) => {
			text = '';
			visitor.open?.(localName(name), attributes as () => Attributes);
		})
		.on('closeTag', (name) => visitor.close?.(localName(name), text))
		.on('text', (more) => (text += decodeXml(more)))
		.on('cdata', (more) => (text += more));
	for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
		parser.write(decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: true }));
		yield await nextTurn();
	}
	parser.end();
}
