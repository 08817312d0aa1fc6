import { CookieJar } from 'tough-cookie';

import type { SignInGuard } from '../../driver/signInGuard';
import { isLogonRefusal } from './refusal';

/** Sends the request with these headers, and shows the reply's headers to `keep`. */
type SignedRequest = (
	headers: Record<string, string>,
	keep: (headers: Record<string, unknown>) => void,
) => Promise<string>;

/** One security session in SAP. Without its cookie, every request would open another. */
export class Logon {
	private readonly jar = new CookieJar();
	private signedIn = false;

	/** Only a password needs a guard. */
	constructor(private readonly guard?: SignInGuard) {}

	async request(url: string, signal: AbortSignal, send: SignedRequest): Promise<string> {
		const { jar, guard, signedIn } = this;
		let cookie = '';
		const attempt = async (): Promise<string> => {
			cookie = jar.getCookieStringSync(url);
			const text = await send(cookie ? { Cookie: cookie } : {}, (headers) => {
				for (const line of [headers['set-cookie'] ?? []].flat()) {
					jar.setCookieSync(String(line), url, { ignoreError: true });
				}
			}).catch((error: unknown) => {
				if (isLogonRefusal(error)) this.end();
				throw error;
			});
			this.signedIn = true;
			return text;
		};
		const first = signedIn ? guard?.attempt(attempt) : guard?.signIn(attempt, signal);
		return await (first ?? attempt()).catch(async (error: unknown) => {
			if (!cookie || !isLogonRefusal(error)) throw error;
			// It may be only the session that has ended.
			return await (guard?.attempt(attempt, { atOnce: true }) ?? attempt());
		});
	}

	private end(): void {
		this.jar.removeAllCookiesSync();
		this.signedIn = false;
	}
}
