import type { SqlType } from '../../driver/session';

type Like = (size?: number, scale?: number) => SqlType;

/** A database's type names, without their modifier, and the HANA type that each is like. */
export type Spellings = Array<[RegExp, Like]>;

/** A type that HANA lacks. Its values travel as text, and the target checks them. */
export const OTHER: SqlType = { name: 'OTHER' };

/** Holds `2026-03-01T10:00:00.1234567Z`. As timestamps, two such keys could become one. */
export const TIMESTAMP_KEY = 'varchar(28)';

export const MODIFIER = / ?\( ?(\d+) ?(?:, ?(-?\d+) ?)?\)/;

export const plain =
	(name: string): Like =>
	() => ({ name });

export const normalSpelling = (typed: string): string =>
	typed.trim().toLowerCase().replace(/\s+/g, ' ');

export function likeOf(spellings: Spellings, sql: string): SqlType | undefined {
	const [, size, scale] = MODIFIER.exec(sql) ?? [];
	const name = sql.replace(MODIFIER, '');
	const number = (digits?: string) => (digits === undefined ? undefined : Number(digits));
	return spellings.find(([spelling]) => spelling.test(name))?.[1](number(size), number(scale));
}
