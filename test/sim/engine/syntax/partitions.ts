import type { Expr } from './ast';
import { parseValue } from './expression';
import { parsePrimary } from './primary';
import type { Tokens } from './tokens';

export interface Bound {
	expr: Expr;
	text: string;
}

/** One value has no `max`, and OTHERS has neither. */
export interface Range {
	min?: Bound;
	max?: Bound;
}

/** The first level. All rows stay together, so only a range partitioning has anything to keep. */
export interface Partitioning {
	by?: Expr;
	ranges: Range[];
}

function parseBound(tokens: Tokens): Bound {
	const start = tokens.position;
	const expr = parsePrimary(tokens);
	return { expr, text: tokens.textSince(start).replace(/^'(.*)'$/s, '$1') };
}

export function parseRange(tokens: Tokens): Range {
	if (tokens.accept('OTHERS')) return {};
	if (tokens.acceptAny('VALUE =', 'VALUES =')) return { min: parseBound(tokens) };
	const min = parseBound(tokens);
	tokens.expect('<= VALUES <');
	return { min, max: parseBound(tokens) };
}

const parseRanges = (tokens: Tokens): Range[] =>
	tokens
		.enclosedList(() =>
			tokens.is('(') ? parseRanges(tokens) : [(tokens.expect('PARTITION'), parseRange(tokens))],
		)
		.flat();

export function parsePartitioning(tokens: Tokens): Partitioning {
	const method = tokens.expect('HASH', 'ROUNDROBIN', 'RANGE');
	const [by] = method === 'ROUNDROBIN' ? [] : tokens.enclosedList(parseValue);
	const ranges = method === 'RANGE' ? parseRanges(tokens) : [];
	if (method !== 'RANGE' && tokens.expect('PARTITIONS')) parsePrimary(tokens);
	tokens.after('SUBPARTITION BY', parsePartitioning);
	return { by, ranges };
}
