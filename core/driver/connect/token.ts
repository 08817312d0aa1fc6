import { messageOf } from '../../errors';
import { HanaError } from '../error';
import { GrantRefusal } from '../refusal';
import type { Environment, TokenProvider } from '../settings';
import { AFTER_REFUSAL } from '../signInGuard';

/** Assumed when the provider does not say. */
const DEFAULT_LIFE_SECONDS = 300;
const RENEW_EARLY_SECONDS = 60;

interface AccessToken {
	value: string;
	renewAt: number;
}

/** Fetches an OAuth2 token, and keeps it until shortly before it expires. */
export class TokenSource {
	private token?: AccessToken;
	private pending?: Promise<AccessToken>;

	constructor(
		private readonly provider: TokenProvider,
		private readonly timeoutMs: number,
	) {}

	async get(environment: Environment): Promise<string> {
		if (!this.token || Date.now() >= this.token.renewAt) {
			this.pending ??= this.fetch(environment).finally(() => (this.pending = undefined));
			this.token = await this.pending;
		}
		return this.token.value;
	}

	forget(): void {
		this.token = undefined;
	}

	private async fetch(environment: Environment): Promise<AccessToken> {
		const { url, tokenField } = this.provider;
		const { status, body } = await environment
			.postForm(url, { ...tokenRequest(this.provider), timeoutMs: this.timeoutMs })
			.catch((error: unknown) => {
				// The HTTP client's error holds the request, and so the secret: it is not kept as a cause.
				throw this.failure(messageOf(error), true);
			});
		const answer = parseAnswer(body);
		const value = answer[tokenField];
		if (status !== 200) {
			const said = [`HTTP ${status}`, answer.error, answer.error_description].filter(Boolean);
			const failure = this.failure(said.join(', ').slice(0, 300), status >= 500 || status === 429);
			if (failure.temporary || !this.provider.owner) throw failure;
			const hint = `Check Provider User and Provider Password. ${failure.hint} ${AFTER_REFUSAL}`;
			throw new GrantRefusal(failure.message, { kind: 'connect', hint });
		}
		if (typeof value !== 'string') throw this.failure(`the answer holds no ${tokenField}`, false);
		const life = Number(answer.expires_in) || DEFAULT_LIFE_SECONDS;
		return { value, renewAt: Date.now() + (life - Math.min(RENEW_EARLY_SECONDS, life / 2)) * 1000 };
	}

	private failure(detail: string, temporary: boolean): HanaError {
		return new HanaError(
			`Could not get a token from ${new URL(this.provider.url).host}: ${detail}`,
			{
				kind: 'connect',
				hint: 'Check the token URL, the client ID and secret and the scope, and that the client may use this grant type.',
				temporary,
			},
		);
	}
}

/** RFC 6749, 2.3.1: the provider decodes both parts of the header. */
const formEncoded = (text: string): string => new URLSearchParams({ '': text }).toString().slice(1);

function tokenRequest({ clientId, clientSecret, secretIn, scope, owner }: TokenProvider): {
	form: Record<string, string>;
	headers: Record<string, string>;
} {
	const basic = Buffer.from(`${formEncoded(clientId)}:${formEncoded(clientSecret)}`).toString(
		'base64',
	);
	return {
		form: {
			grant_type: owner ? 'password' : 'client_credentials',
			...(owner && { username: owner.user, password: owner.password }),
			...(scope && { scope }),
			...(secretIn === 'body' && { client_id: clientId, client_secret: clientSecret }),
		},
		headers: {
			accept: 'application/json',
			...(secretIn === 'header' && { authorization: `Basic ${basic}` }),
		},
	};
}

/** A gateway in front of the provider may answer with a page of HTML. */
function parseAnswer(body: string): Record<string, unknown> {
	try {
		return { ...(JSON.parse(body) as object) };
	} catch {
		return {};
	}
}
