import { InputError } from '../errors';

export type TokenKind =
	| 'space'
	| 'comment'
	| 'string'
	/** A name in double quotes. */
	| 'identifier'
	/** A keyword, or a name without quotes. */
	| 'word'
	| 'number'
	| 'parameter'
	/** Any other single character. */
	| 'symbol';

/** The texts of a statement's tokens, joined, are the statement. */
export interface Token {
	kind: TokenKind;
	text: string;
}

/** `((name))`. A name starts like a field's name, so `((1+2))` and `((-1))` stay SQL. */
export const PARAMETER =
	/\(\(([\p{L}_$@/\uE000](?:[\p{L}\p{M}\p{N}_$#@./]|-(?!-)|\[\d+\]){0,500})\)\)/u;

type TokenRule = [TokenKind, RegExp];
const SQL_RULES: TokenRule[] = [
	['space', /\s+/y],
	['comment', /--[^\n]*/y],
	['word', /[\p{L}_#$][\p{L}\p{M}\p{N}_#$]*/uy],
	['number', /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy],
];
const TEMPLATE_RULES: TokenRule[] = [['parameter', new RegExp(PARAMETER, 'uy')], ...SQL_RULES];

/** With `parameters`, a `((name))` outside quotes and comments is one token. */
export function lex(sql: string, { parameters = false } = {}): Token[] {
	const rules = parameters ? TEMPLATE_RULES : SQL_RULES;
	const tokens: Token[] = [];
	for (let at = 0; at < sql.length;) {
		const token = enclosedToken(sql, at) ?? plainToken(sql, at, rules);
		tokens.push(token);
		at += token.text.length;
	}
	return tokens;
}

function plainToken(sql: string, at: number, rules: TokenRule[]): Token {
	for (const [kind, pattern] of rules) {
		pattern.lastIndex = at;
		if (pattern.test(sql)) return { kind, text: sql.slice(at, pattern.lastIndex) };
	}
	return { kind: 'symbol', text: sql[at] };
}

function enclosedToken(sql: string, at: number): Token | undefined {
	if (sql.startsWith('/*', at)) {
		const end = sql.indexOf('*/', at + 2);
		if (end < 0) throw unclosed('comment', sql, at);
		return { kind: 'comment', text: sql.slice(at, end + 2) };
	}
	const mark = sql[at];
	if (mark !== "'" && mark !== '"') return undefined;
	let end = sql.indexOf(mark, at + 1);
	while (end >= 0 && sql[end + 1] === mark) end = sql.indexOf(mark, end + 2);
	if (end < 0) throw unclosed(mark === '"' ? 'double quote' : 'quote', sql, at);
	return { kind: mark === '"' ? 'identifier' : 'string', text: sql.slice(at, end + 1) };
}

function unclosed(what: string, sql: string, at: number): InputError {
	const line = sql.slice(0, at).split('\n').length;
	return new InputError(
		`The SQL has a ${what} on line ${line} that is never closed`,
		'Close it. A quote inside quotes is written twice.',
	);
}

/** False for spaces and comments. */
export const isCode = ({ kind }: Token): boolean => kind !== 'space' && kind !== 'comment';

/** What stands between the quotes of a string or an identifier. */
export function unquote({ text }: Token): string {
	return text.slice(1, -1).replaceAll(text[0] + text[0], text[0]);
}
