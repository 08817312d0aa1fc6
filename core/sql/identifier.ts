import { InputError } from '../errors';

export const MAX_NAME_LENGTH = 127;

/** A name as HANA takes it, with its case and every character kept. */
export function quote(name: string): string {
	if (name === '') throw new InputError('A name in the statement is empty');
	if (name.length > MAX_NAME_LENGTH) {
		throw new InputError(
			`The name "${name.slice(0, 40)}…" is longer than the ${MAX_NAME_LENGTH} characters that HANA allows`,
		);
	}
	return enclose(name, '"');
}

export function qualify({ schema, name }: { schema: string; name: string }): string {
	return `${quote(schema)}.${quote(name)}`;
}

export function columnList(
	columns: ReadonlyArray<string | { name: string }>,
	quoteName = quote,
): string {
	return columns.map((it) => quoteName(typeof it === 'string' ? it : it.name)).join(', ');
}

/** Text as a string literal, for the places where HANA takes no bound value. */
export function literal(text: string): string {
	return enclose(text, "'");
}

export function enclose(text: string, mark: string): string {
	// Native code may take a NUL for the end of the statement and drop what follows it.
	if (text.includes('\0')) {
		throw new InputError('A NUL character cannot be part of the text of a statement');
	}
	return mark + text.replaceAll(mark, mark + mark) + mark;
}

/** A typed name without the spaces or double quotes around it. */
export function bareName(typed: string): string {
	return typed.trim().replace(/^"(.+)"$/s, '$1');
}

export const foldName = (name: string): string => name.trim().normalize().toUpperCase();

/** The candidate that a typed name means: the exact one, else the only one that differs in case. */
export function matchName(typed: string, candidates: readonly string[]): string | undefined {
	if (candidates.includes(typed)) return typed;
	const bare = bareName(typed);
	if (candidates.includes(bare)) return bare;
	const folded = foldName(bare);
	const matches = [...new Set(candidates.filter((candidate) => foldName(candidate) === folded))];
	if (matches.length > 1) {
		throw new InputError(
			`The name "${bare}" is ambiguous: it could mean ${matches.map((name) => `"${name}"`).join(' or ')}`,
			'Write it with the exact upper and lower case.',
		);
	}
	return matches[0];
}
