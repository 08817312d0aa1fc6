import { CookieJar } from 'tough-cookie';

import type { SignInGuard } from '../../driver/signInGuard';
import { htmlTitle, isLogonRefusal, Refusal } from './refusal';

/** Sends the request with these additions, and shows the reply's headers to `keep`. */
type SignedRequest = (
	additions: { headers: Record<string, string>; withoutPassword: boolean },
	keep: (headers: Record<string, unknown>) => void,
) => Promise<string>;

/** One security session in SAP. Without its cookie, every request would open another. */
export class Logon {
	private readonly jar = new CookieJar();
	/** Lets requests skip the guard's line where SAP gives no session, since a long one would hold it up. */
	private passwordWorked = false;

	/** Only a password needs a guard. */
	constructor(private readonly guard?: SignInGuard) {}

	/** The password may have changed in SAP since the last poll. */
	beginPoll(): void {
		this.passwordWorked = false;
	}

	async request(url: string, signal: AbortSignal, send: SignedRequest): Promise<string> {
		const { jar, guard } = this;
		const attempt = async (withoutPassword: boolean): Promise<string> => {
			const cookie = jar.getCookieStringSync(url);
			return await send(
				{ headers: cookie ? { Cookie: cookie } : {}, withoutPassword },
				(headers) => {
					for (const line of [headers['set-cookie'] ?? []].flat()) {
						jar.setCookieSync(String(line), url, { ignoreError: true });
					}
				},
			);
		};
		if (jar.getCookieStringSync(url).includes('SAP_SESSIONID_')) {
			// Sessions can end together, and SAP would count a changed password once for each request.
			const text = await attempt(true).catch((error: unknown) => {
				if (!isLogonRefusal(error) && !isRedirect(error)) throw error;
			});
			// With single sign-on, an ended session gets a redirect or a sign-in page instead of a 401.
			if (text !== undefined && !htmlTitle(text)) return text;
			this.end();
		}
		const signIn = async (): Promise<string> => {
			const text = await attempt(false).catch((error: unknown) => {
				if (isLogonRefusal(error)) this.end();
				throw error;
			});
			this.passwordWorked = true;
			return text;
		};
		if (!guard) return await signIn();
		return await (this.passwordWorked ? guard.attempt(signIn) : guard.signIn(signIn, signal));
	}

	private end(): void {
		this.jar.removeAllCookiesSync();
		this.passwordWorked = false;
	}
}

const isRedirect = (error: unknown): boolean =>
	error instanceof Refusal && error.status >= 300 && error.status < 400;
