import type { Readable } from 'node:stream';
import type { SecureContextOptions } from 'node:tls';
import type {
	ICredentialDataDecryptedObject as Credential,
	ICredentialTestFunctions,
	IExecuteFunctions,
	IHttpRequestOptions,
	ILoadOptionsFunctions,
	ITriggerFunctions,
	NodeApiError,
} from 'n8n-workflow';

import { SignInGuard } from '../../core/driver/signInGuard';
import { Failure, InputError } from '../../core/errors';
import type { HttpRequest, SapSystem, Transport } from '../../core/sources/odp/client';
import { isLogonRefusal, Refusal } from '../../core/sources/odp/refusal';
import type { HttpReply } from '../../core/sources/odp/reply';
import { parseCertificates, parseIdentity } from './connection/pem';

/** Requests go through n8n's helpers, so its proxy settings and egress rules apply. */
export type HttpContext = IExecuteFunctions | ILoadOptionsFunctions | ITriggerFunctions;

const text = (value: unknown): string => String(value ?? '');

export const systemOf = ({ baseUrl, client, language }: Credential): SapSystem => ({
	baseUrl: text(baseUrl),
	client: text(client),
	language: text(language),
});

interface HttpSignIn {
	auth?: { username: string; password: string };
	agentOptions: SecureContextOptions;
}

function authorityOf(credential: Credential): SecureContextOptions['ca'] {
	const authority = text(credential.caCertificate).trim();
	return authority ? parseCertificates(authority, 'CA Certificate') : undefined;
}

function signInOf(credential: Credential): HttpSignIn {
	const ca = authorityOf(credential);
	if (credential.signIn !== 'certificate') {
		const auth = { username: text(credential.user).trim(), password: text(credential.password) };
		return { auth, agentOptions: { ca } };
	}
	if (!/^\s*https:/i.test(text(credential.baseUrl))) {
		throw new InputError('Signing in with a client certificate needs an https:// Base URL');
	}
	const { clientCertificate, privateKey, passphrase } = credential;
	const pem = parseIdentity(text(clientCertificate), text(privateKey), text(passphrase));
	return { agentOptions: { ca, cert: pem, key: pem } };
}

/** Only a password can lock a user. */
export function guardOf(credential: Credential): SignInGuard | undefined {
	const signIn = signInOf(credential);
	return signIn.auth && new SignInGuard([systemOf(credential), signIn], isLogonRefusal);
}

const signInFor = (request: HttpRequest, signIn: HttpSignIn): HttpSignIn =>
	request.withoutPassword ? { agentOptions: signIn.agentOptions } : signIn;

/** A stream, so that an oversized reply is refused before it is all in memory. */
const optionsOf = ({ url, headers, signal, timeoutMs }: HttpRequest): IHttpRequestOptions => ({
	url,
	headers: { ...headers },
	abortSignal: signal,
	// The signal is the limit. This only lifts n8n's own of five minutes.
	timeout: timeoutMs * 2,
	encoding: 'stream',
	returnFullResponse: true,
	disableFollowRedirect: true,
	ignoreHttpStatusErrors: true,
});

type FullResponse = Pick<HttpReply, 'headers'> & { statusCode: number; body: Readable };
const replyOf = ({ statusCode, headers, body }: FullResponse): HttpReply => ({
	status: statusCode,
	headers,
	body,
});

export function directTransport(context: HttpContext, credential: Credential): Transport {
	const signIn = signInOf(credential);
	return async (request) =>
		replyOf(
			await context.helpers.httpRequest({ ...optionsOf(request), ...signInFor(request, signIn) }),
		);
}

export function oAuth2Transport(context: HttpContext, credential: Credential): Transport {
	// n8n applies this field of its own to token requests alone.
	const skipSslCertificateValidation = credential.ignoreSSLIssues === true;
	const agentOptions = { ca: authorityOf(credential) };
	return async (request) => {
		// n8n renews the token only when a 401 is thrown.
		const ignoreHttpStatusErrors = { ignore: true as const, except: [401] };
		const options = {
			...optionsOf(request),
			ignoreHttpStatusErrors,
			skipSslCertificateValidation,
			agentOptions,
		};
		return await context.helpers.httpRequestWithAuthentication
			// With any other token type, n8n would put the token in the URL.
			.call(context, 'sapOdpOAuth2Api', options, { oauth2: { tokenType: 'Bearer' } })
			.then(replyOf, (error: NodeApiError) => {
				throw oAuth2Failure(error);
			});
	};
}

/** A network error has its code in `httpCode`. With none, n8n could get no token, and waiting is no use. */
function oAuth2Failure(error: NodeApiError): Error {
	if (error.httpCode === '401') return new Refusal(401, '');
	if (error.httpCode) return error;
	return new Failure(error.message, { hint: 'Open the OAuth2 credential and connect it again.' });
}

/** A credential test is given only n8n's older helper. */
export function testTransport(
	context: ICredentialTestFunctions,
	credential: Credential,
): Transport {
	const signIn = signInOf(credential);
	return async (request) =>
		replyOf(
			await context.helpers.request({
				uri: request.url,
				headers: request.headers,
				timeout: request.timeoutMs,
				useStream: true,
				resolveWithFullResponse: true,
				followRedirect: false,
				simple: false,
				...signInFor(request, signIn),
			}),
		);
}
