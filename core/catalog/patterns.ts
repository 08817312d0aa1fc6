import type { Session } from '../driver/session';
import { InputError } from '../errors';
import { bareName, foldName } from '../sql/identifier';
import { escapeLike } from './list';

/** Names in which only `*` is special. Case does not count. */
export interface Patterns {
	include: string[];
	exclude: string[];
}

/** The tables that change capture and Replicate keep for themselves. */
const OWN = ['N8N_CDC_*', 'N8N_REPLICATE_*'];
const MAX_PATTERNS = 500;

/** `VB*, LIKP, !*_BAK`, with commas, semicolons or lines between them. Undefined for empty text. */
export function parsePatterns(text: string): Patterns | undefined {
	const parts = text.split(/[,;\r\n]/).map((part) => part.trim());
	const include = parts.filter((part) => part !== '' && !part.startsWith('!')).map(bareName);
	const exclude = parts.filter((part) => /^!./.test(part)).map((part) => bareName(part.slice(1)));
	if (include.length + exclude.length > MAX_PATTERNS) {
		throw new InputError(
			`Table Patterns has more than ${MAX_PATTERNS} entries`,
			'Use * to join them.',
		);
	}
	if (include.length > 0) return { include, exclude };
	if (exclude.length === 0) return undefined;
	throw new InputError(
		'Table Patterns only leaves tables out',
		'Say which tables to take first, as in *, !*_BAK.',
	);
}

/** The names of the schema's tables that match, in order, and at most `limit` of them. */
export async function matchingTables(
	session: Session,
	schema: string,
	{ include, exclude }: Patterns,
	limit: number,
): Promise<string[]> {
	const unwanted = [...exclude, ...OWN];
	const anyOf = (patterns: string[]): string =>
		patterns.map(() => `UPPER(TABLE_NAME) LIKE UPPER(?) ESCAPE '!'`).join(' OR ');
	const { rows } = await session.query(
		`SELECT TABLE_NAME FROM SYS.TABLES
		WHERE SCHEMA_NAME = ? AND IS_USER_DEFINED_TYPE = 'FALSE' AND IS_TEMPORARY = 'FALSE'
		AND (${anyOf(include)}) AND NOT (${anyOf(unwanted)}) ORDER BY TABLE_NAME LIMIT ${limit}`,
		[
			schema,
			...[...include, ...unwanted].map((pattern) => escapeLike(pattern).replaceAll('*', '%')),
		],
	);
	return rows.flat() as string[];
}

/** Whether a table of this name would be taken, were it there. */
export function fitsPatterns({ include, exclude }: Patterns, name: string): boolean {
	const fits = (pattern: string): boolean => {
		const parts = foldName(pattern).split('*');
		const [text, last] = [foldName(name), parts.length - 1];
		let at = 0;
		return parts.every((part, index) => {
			const found = index === last ? text.length - part.length : text.indexOf(part, at);
			const isThere = found >= at && text.startsWith(part, found) && (index > 0 || found === 0);
			at = found + part.length;
			return isThere;
		});
	};
	return include.some(fits) && !exclude.some(fits);
}
