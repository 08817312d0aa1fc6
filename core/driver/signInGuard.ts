import { credentialDigest } from './digest';
import { FOREVER_MS, settlesWithin } from './waiting';

/** SAP locks a user after five wrong passwords by default, and many systems after three. */
const MAX_REFUSALS = 2;
/** Outlasts n8n's retries of an activation, which leaves the second try for a passing fault. */
const PAUSE_MS = 5 * 60_000;

export const AFTER_REFUSAL =
	'So that the user is not locked, n8n stops sending a refused password. If it is right after all, test the credential or change any field in it.';

/** Both are by the credential's digest, and for the whole process. */
const refusals = new Map<string, { error: unknown; count: number; at: number }>();
const firstInLine = new Map<string, Promise<boolean>>();

/** Keeps a wrong password from being sent so often that it locks the user. */
export class SignInGuard {
	private readonly id: string;

	constructor(
		credential: unknown,
		private readonly countsTowardsLock: (error: unknown) => boolean,
	) {
		this.id = credentialDigest(credential);
	}

	/** Of sign-ins that start together one goes first, and the others follow once it has worked. */
	async signIn<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
		for (let first; (first = firstInLine.get(this.id));) {
			await settlesWithin(first, FOREVER_MS, signal);
			signal.throwIfAborted();
			if (await first) return await this.attempt(work);
		}
		const attempt = this.attempt(work);
		let worked = false;
		const noted = attempt.then(() => (worked = true));
		const over = settlesWithin(noted, FOREVER_MS, signal).then(() => {
			firstInLine.delete(this.id);
			return worked;
		});
		firstInLine.set(this.id, over);
		return await attempt;
	}

	/** Waits for no other. */
	async attempt<T>(work: () => Promise<T>): Promise<T> {
		const last = refusals.get(this.id);
		if (last) {
			const due = Date.now() >= last.at + PAUSE_MS;
			if (!due || last.count >= MAX_REFUSALS) throw last.error;
			// The second try is taken, though its answer is still to come.
			last.at = Date.now();
		}
		const result = await work().catch((error: unknown) => {
			if (this.countsTowardsLock(error)) {
				const count = (refusals.get(this.id)?.count ?? 0) + 1;
				refusals.set(this.id, { error, count, at: Date.now() });
			}
			throw error;
		});
		if (last) this.forgive();
		return result;
	}

	/** For when the password has been seen to work. */
	forgive(): void {
		refusals.delete(this.id);
	}
}
