import type { Losses } from './target';

/** UTF-8 has no half of a surrogate pair, and PostgreSQL's text no NUL. */
const UNSTORABLE = /[\0\p{Surrogate}]/gu;
/** Much quicker to look for. */
const SUSPECT = /[\0\uD800-\uDFFF]/;

export function replaceUnstorable(text: string, losses: Losses): string {
	if (!SUSPECT.test(text)) return text;
	return text.replace(UNSTORABLE, () => {
		losses.charactersReplaced += 1;
		return '\uFFFD';
	});
}

/*
 * Keys must stay distinct, so there each such character gets a private-use character of its own,
 * and one of those that really occurs is escaped. HANA counts them as two characters and the target
 * as one, so the escaped key still fits a column of the source's length.
 */
const SURROGATES = 0xd800;
const STAND_INS = 0x10f000;
const NUL = '\u{10F800}';
const ESCAPE = '\u{10F801}';
const TO_ESCAPE = /[\0\p{Surrogate}\u{10F000}-\u{10F801}]/gu;
const ESCAPED = /\u{10F801}(.)|[\u{10F000}-\u{10F800}]/gu;

export function escapeKey(text: string): string {
	return text.replace(TO_ESCAPE, (character) => {
		if (character === '\0') return NUL;
		if (character.length === 2) return ESCAPE + character;
		return String.fromCodePoint(character.charCodeAt(0) - SURROGATES + STAND_INS);
	});
}

export function unescapeKey(text: string): string {
	return text.replace(ESCAPED, (character, escaped?: string) => {
		if (escaped) return escaped;
		if (character === NUL) return '\0';
		return String.fromCharCode((character.codePointAt(0) as number) - STAND_INS + SURROGATES);
	});
}
