import { HanaError } from '../driver/error';
import type { HanaErrorKind } from '../driver/error';
import type { Session } from '../driver/session';
import { retry } from '../retry';

/** Lends a session for the length of `work`. The signal is that of the execution. */
export interface SessionLender {
	withSession<T>(work: (session: Session) => Promise<T>): Promise<T>;
	signal?: AbortSignal;
}

export const RECONNECT = { retries: 3, delayMs: 100 };

export const isKind = (error: unknown, kind: HanaErrorKind): boolean =>
	error instanceof HanaError && error.kind === kind;

/** Runs `work` again on a new session when the connection is lost. */
export async function reconnecting<T>(
	connection: SessionLender,
	work: (session: Session) => Promise<T>,
): Promise<T> {
	return await retry(async () => await connection.withSession(work), {
		...RECONNECT,
		when: (error) => isKind(error, 'connectionLost'),
		signal: connection.signal,
	});
}
