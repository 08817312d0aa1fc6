import type { Connection } from '../adapter';
import { HanaError } from '../error';
import type { SideChannel } from '../line';
import { readAll } from '../statement';
import { settlesWithin } from '../waiting';
import { ConnectError } from './failure';

type Connect = (signal?: AbortSignal) => Promise<Connection>;

const COMMAND_LIMIT_MS = 5000;

/** Acts on the session `id` through connections of its own, each made for one statement. */
export function sideChannel(id: number, connect: Connect, quietMs: number): SideChannel {
	let seenIdle = false;
	// hdb has no cancel, and the native driver's does just this.
	const cancel = async (): Promise<void> => {
		const other = await connect();
		await closeAfter(other, COMMAND_LIMIT_MS, other.command(`ALTER SYSTEM CANCEL SESSION '${id}'`));
	};
	return {
		quietMs,
		cancel,
		async rollBack() {
			// The number of a session that is gone may by now be another's.
			if (seenIdle) await cancel().catch(() => undefined);
		},
		async isAtWork(signal) {
			seenIdle = false;
			const other = await connect(signal).catch((error: unknown) => {
				if (isOutOfReach(error)) throw error;
			});
			const state = other && (await closeAfter(other, quietMs / 2, stateOf(id, other, quietMs)));
			seenIdle = state === 'idle';
			return state !== 'idle' && state !== 'gone';
		},
	};
}

/** Anything else, such as a refused sign-in or too many connections, says nothing about ours. */
const isOutOfReach = (error: unknown): boolean =>
	error instanceof ConnectError
		? error.temporary
		: error instanceof HanaError && error.kind === 'cancelled';

/** Gives nothing if the work fails or takes too long. */
async function closeAfter<T>(
	connection: Connection,
	limitMs: number,
	work: Promise<T>,
): Promise<T | undefined> {
	const result = work.catch(() => undefined);
	const inTime = await settlesWithin(result, limitMs);
	if (inTime && connection.alive) await settlesWithin(connection.disconnect(), limitMs);
	connection.destroy();
	return inTime ? await result : undefined;
}

/** A session between two requests of one call is idle too, but not for long. */
async function stateOf(
	id: number,
	other: Connection,
	quietMs: number,
): Promise<'atWork' | 'idle' | 'gone' | undefined> {
	const statement = await other.prepare(
		`SELECT CONNECTION_ID, CONNECTION_STATUS, IDLE_TIME FROM SYS.M_CONNECTIONS
		WHERE CONNECTION_ID IN (${id}, ${other.id}) AND USER_NAME = CURRENT_USER
		AND CONNECTION_STATUS IN ('RUNNING', 'QUEUEING', 'IDLE')`,
	);
	const [{ rows }] = (await readAll(await statement.execute([]))).resultSets;
	// A view that does not show the session that asks is no evidence.
	if (!rows.some(([found]) => found === other.id)) return undefined;
	const ours = rows.filter(([found]) => found === id);
	if (ours.length === 0 || id === other.id) return 'gone';
	const idle = ours.every(
		([, status, idleMs]) => status === 'IDLE' && Number(idleMs) >= quietMs * 0.9,
	);
	return idle ? 'idle' : 'atWork';
}
