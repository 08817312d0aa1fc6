import { literal } from '../../../sql/identifier';

/** Writers queue behind DDL that waits for its lock, so it waits only this long. */
export const DDL_LOCK_WAIT_MS = 1000;

/** Statements as one text for an SQL console. */
export const scriptOf = (statements: string[]): string =>
	statements.map((sql) => `${sql};`).join('\n\n');

/** Statements as one, for one round trip. */
export const blockOf = (statements: string[]): string =>
	`DO BEGIN\n${statements.map((sql) => `  EXEC ${literal(sql)};\n`).join('')}END`;

/** For someone else to run. A console would otherwise hold writers up for its own, long lock wait. */
export const withBriefLocks = (statements: string[]): string[] =>
	statements.length > 0
		? [`SET TRANSACTION LOCK WAIT TIMEOUT ${DDL_LOCK_WAIT_MS}`, ...statements]
		: [];

export const ddlScript = (statements: string[]): string => scriptOf(withBriefLocks(statements));
