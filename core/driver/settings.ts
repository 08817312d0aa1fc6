import type { Duplex } from 'node:stream';

import type { Database } from './session';

export interface Address {
	host: string;
	port: number;
}

export function addressText({ host, port }: Address): string {
	return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export interface TlsSettings {
	verify: boolean;
	/** PEM. */
	ca?: string;
	/** Whether the public certificate authorities are trusted as well as `ca`. */
	publicRoots: boolean;
	serverName?: string;
}

export interface TokenProvider {
	url: string;
	clientId: string;
	clientSecret: string;
	secretIn: 'header' | 'body';
	scope?: string;
	/** Makes it the password grant, instead of client credentials. */
	owner?: { user: string; password: string };
	tokenField: 'access_token' | 'id_token';
}

export interface ProxySettings extends Address {
	type: 'http' | 'socks';
	user?: string;
	password?: string;
	/** SAP Cloud Connector: where its proxy's token comes from, and which connector is meant. */
	tokenProvider?: TokenProvider;
	locationId?: string;
}

export type SignIn =
	| { method: 'password'; user: string; password: string }
	| { method: 'jwt'; token: string }
	| { method: 'oauth2'; provider: TokenProvider }
	| { method: 'saml'; assertion: string }
	/** The certificate chain and its unencrypted key. */
	| { method: 'x509'; pem: string }
	/** The native driver takes the principal and the KDC from the process's environment alone. */
	| { method: 'kerberos' };

export interface PoolSettings {
	maxOpen: number;
	maxIdle: number;
	/** 0 is no limit, for both. */
	lifetimeMs: number;
	idleMs: number;
}

/** A credential, checked and complete. */
export interface ConnectionSettings extends Address {
	driver: 'hdb' | 'hanaClient';
	signIn: SignIn;
	tenant?: string;
	/** As typed. */
	schema?: string;
	stayOnHost: boolean;
	tls?: TlsSettings;
	proxy?: ProxySettings;
	connectTimeoutMs: number;
	/** How long a call may go unanswered before HANA is asked whether it is still at work. */
	quietMs: number;
	retry: { retries: number; delayMs: number; multiplier: number };
	pool: PoolSettings;
	variables: [name: string, value: string][];
	session: Database['settings'];
}

/** What the program around us lends for connecting. */
export interface Environment {
	postForm(
		url: string,
		request: { form: Record<string, string>; headers: Record<string, string>; timeoutMs: number },
	): Promise<{ status: number; body: string }>;
	/** Present when HANA is behind a tunnel. */
	openTunnel?(target: Address): Promise<Duplex>;
}
