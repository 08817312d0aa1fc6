import type { Socket } from 'node:net';

import { retry } from '../retry';
import { settlesWithin } from './waiting';

/** With the time for the second opinion, a silent connection is noticed within a minute. */
export const QUIET_MS = 20_000;

export interface SilenceWatch {
	quietMs: number;
	/** Where the driver has one, bytes that move on it count as a sign of life. */
	socket?: Socket;
	/**
	 * Asks the server on another connection. False if it knows of no work for ours, true if it does
	 * or will not say. Throws if it cannot be reached.
	 */
	isAtWork(signal: AbortSignal): Promise<boolean>;
	giveUp(): void;
}

/**
 * Tells a long statement from a connection that a firewall or a failover has left open and dead,
 * until the returned function is called.
 */
export function watchSilence({ quietMs, socket, isAtWork, giveUp }: SilenceWatch): () => void {
	let watching = true;
	let timer: NodeJS.Timeout | undefined;
	const listen = (): void => {
		if (socket) socket.setTimeout(quietMs).once('timeout', check);
		else timer = setTimeout(check, quietMs).unref();
	};
	const check = (): void => {
		const read = socket?.bytesRead;
		void secondOpinion(isAtWork, quietMs * 1.5, () => watching).then((atWork) => {
			if (!watching) return;
			if (atWork || socket?.bytesRead !== read) listen();
			else giveUp();
		});
	};
	listen();
	return () => {
		watching = false;
		clearTimeout(timer);
		socket?.setTimeout(0).off('timeout', check);
	};
}

/** A server that stays out of reach for the whole time is not at work for us. */
async function secondOpinion(
	isAtWork: SilenceWatch['isAtWork'],
	limitMs: number,
	isWanted: () => boolean,
): Promise<boolean> {
	const signal = AbortSignal.timeout(Math.ceil(limitMs));
	const policy = { retries: 10, delayMs: limitMs / 10, multiplier: 1, when: isWanted, signal };
	const asking = retry(async () => await isAtWork(signal), policy).catch(() => false);
	return (await settlesWithin(asking, limitMs)) && (await asking);
}
