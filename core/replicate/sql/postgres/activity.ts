import { Client, DatabaseError, type ClientConfig } from 'pg';

/** A standby, or a server that tracks no activity, cannot tell. */
const AT_WORK = `SELECT pg_is_in_recovery() OR current_setting('track_activities') = 'off' OR EXISTS (
	SELECT FROM pg_stat_activity WHERE starts_with(query, $1) AND (
		state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'
		OR state_change > now() - $2 * interval '1 millisecond'))`;

/**
 * Whether the server is running a statement that begins with `tag`, or ran one in the last `recentMs`.
 * A process id would not do: behind PgBouncer it names no process. Throws if the server is out of reach.
 */
export async function isRunning(
	config: ClientConfig,
	{ tag, recentMs }: { tag: string; recentMs: number },
	signal: AbortSignal,
): Promise<boolean> {
	const client = new Client(config).on('error', () => undefined);
	const abandon = (): void => void client.connection.stream.destroy();
	signal.addEventListener('abort', abandon);
	return await client
		.connect()
		.then(
			async () => await client.query({ text: AT_WORK, values: [tag, recentMs], rowMode: 'array' }),
		)
		.then(({ rows }) => rows[0][0] === 't')
		.catch((error: unknown) => {
			// A refusal, such as too many connections, says nothing about ours.
			if (error instanceof DatabaseError) return true;
			throw error;
		})
		.finally(() => {
			signal.removeEventListener('abort', abandon);
			void client.end();
		});
}
