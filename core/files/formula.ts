/** The signs with which a spreadsheet starts a formula, also in their full-width forms. */
const SIGN = String.raw`[=+\-@\t\r\n＝＋－＠]`;
/** Text that has apostrophes before its sign gets one more, so that the guard can be undone. */
const NEEDS_GUARD = new RegExp(String.raw`^(?!-\d+(?:[.,]\d+)?$)'*${SIGN}`);
const GUARDED = new RegExp(`^'+${SIGN}`);

/** Text for a CSV field, with an apostrophe in front where a spreadsheet would run it as a formula. */
export const guardFormula = (text: string): string => (NEEDS_GUARD.test(text) ? `'${text}` : text);

export const unguardFormula = (text: string): string => (GUARDED.test(text) ? text.slice(1) : text);
