import { retry } from '../../retry';
import type { Connection, Proof, Route, SessionCookie } from '../adapter';
import { stopped, type HanaError } from '../error';
import { connectHanaClient } from '../hanaClient/connect';
import { connectHdb, locateTenant } from '../hdb/connect';
import { Line } from '../line';
import { isSignInRefusal } from '../refusal';
import type { Address, ConnectionSettings, Environment } from '../settings';
import { SignInGuard } from '../signInGuard';
import { settlesWithin } from '../waiting';
import { ConnectError } from './failure';
import { enterSchema } from './schema';
import { sideChannel } from './sideChannel';
import { TokenSource } from './token';
import { entranceTo } from './tunnel';

/** One try at connecting. */
interface Attempt {
	environment: Environment;
	signal: AbortSignal;
	/** Where it has got to, for the error if time runs out. */
	address: Address;
}

/** Turns one credential into signed-in connections. */
export class Connector {
	private readonly tokens?: TokenSource;
	private readonly proxyTokens?: TokenSource;
	private readonly guard: SignInGuard;
	private cookie?: SessionCookie;

	constructor(private readonly settings: ConnectionSettings) {
		const { signIn, proxy, connectTimeoutMs } = settings;
		// A refused token locks nobody, and the next one may be good.
		const hasPassword =
			signIn.method === 'password' || (signIn.method === 'oauth2' && !!signIn.provider.owner);
		this.guard = new SignInGuard(settings, (error) => hasPassword && isSignInRefusal(error));
		if (signIn.method === 'oauth2')
			this.tokens = new TokenSource(signIn.provider, connectTimeoutMs);
		if (proxy?.tokenProvider) {
			this.proxyTokens = new TokenSource(proxy.tokenProvider, connectTimeoutMs);
		}
	}

	async open(environment: Environment, signal?: AbortSignal): Promise<Line> {
		const connect = async (): Promise<Connection> => await this.connect(environment, signal);
		return this.lineOn(await retry(connect, { ...this.settings.retry, signal }), environment);
	}

	/** For someone who asks for a test: one attempt, also with a password that was refused before. */
	async openForTest(environment: Environment): Promise<Line> {
		const connection = await this.connect(environment, undefined, 'unguarded');
		this.guard.forgive();
		return this.lineOn(connection, environment);
	}

	private lineOn(connection: Connection, environment: Environment): Line {
		const connect = async (signal?: AbortSignal): Promise<Connection> =>
			await this.connect(environment, signal);
		return new Line(connection, sideChannel(connection.id, connect, this.settings.quietMs));
	}

	private async connect(
		environment: Environment,
		stop?: AbortSignal,
		mode: 'guarded' | 'unguarded' = 'guarded',
	): Promise<Connection> {
		if (stop?.aborted) throw stopped();
		const { host, port, connectTimeoutMs } = this.settings;
		// Not a timeout's signal: that would end the connection later, also if it came about in time.
		const abandon = new AbortController();
		const attempt = { environment, signal: abandon.signal, address: { host, port } };
		const signIn = async (): Promise<Connection> => await this.signIn(attempt);
		const connecting = mode === 'guarded' ? this.guard.signIn(signIn, abandon.signal) : signIn();
		const inTime = await settlesWithin(connecting, connectTimeoutMs, stop);
		const late = (): HanaError =>
			stop?.aborted
				? stopped()
				: new ConnectError('silent', attempt.address, `${connectTimeoutMs / 1000} s`);
		return await (inTime ? connecting : Promise.reject(late())).catch((error: unknown) => {
			abandon.abort();
			this.distrust(error);
			throw error instanceof ConnectError ? error.seenFrom({ host, port }) : error;
		});
	}

	private distrust(error: unknown): void {
		if (error instanceof ConnectError && error.reason === 'proxySignIn') this.proxyTokens?.forget();
		if (!isSignInRefusal(error)) return;
		this.cookie = undefined;
		this.tokens?.forget();
	}

	private async signIn(attempt: Attempt): Promise<Connection> {
		const { driver, tenant, stayOnHost, schema, variables, connectTimeoutMs } = this.settings;
		const { signal } = attempt;
		const proof = await this.proof(attempt.environment);
		if (tenant) {
			// Asked through hdb for both drivers, since neither would let us replace the host it is told.
			const found = await locateTenant(tenant, await this.route(attempt), signal);
			if (found) attempt.address = stayOnHost ? { ...attempt.address, port: found.port } : found;
		}
		const connect = driver === 'hdb' ? connectHdb : connectHanaClient;
		const route = await this.route(attempt);
		const connection = await connect({
			route,
			proof,
			variables,
			signal,
			timeoutMs: connectTimeoutMs,
		});
		// An assertion is good for one sign-in, and a pool makes many.
		if (this.settings.signIn.method === 'saml') this.cookie ??= connection.cookie;
		if (schema) await enterSchema(connection, schema);
		return connection;
	}

	private async proof(environment: Environment): Promise<Proof> {
		const { signIn } = this.settings;
		if (signIn.method !== 'oauth2') return this.cookie ?? signIn;
		return { method: 'jwt', token: await this.tokens!.get(environment) };
	}

	private async route({ environment, address, signal }: Attempt): Promise<Route> {
		const { tls, proxy, stayOnHost } = this.settings;
		const token = await this.proxyTokens?.get(environment);
		signal.throwIfAborted();
		const tunnel = await environment.openTunnel?.(address);
		return {
			address,
			entrance: tunnel && (await entranceTo(tunnel, signal)),
			tls,
			proxy: proxy && { ...proxy, user: token ?? proxy.user },
			followRedirect: !stayOnHost && !tunnel,
		};
	}
}
