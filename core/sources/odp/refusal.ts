import { XMLParser } from 'fast-xml-parser';

import { AFTER_REFUSAL } from '../../driver/signInGuard';
import { Failure } from '../../errors';

/** A reply that holds no data. Its hint goes by SAP's code, since the text is translated. */
export class Refusal extends Failure {
	constructor(
		readonly status: number,
		body: string,
		/** From Retry-After. */
		readonly waitMs = 0,
	) {
		const { code, text } = explanationIn(body);
		const detail = [code, text].filter(Boolean).join(': ');
		// This word keeps n8n from repeating a failed activation, which would lock the SAP user.
		const lead = status === 401 ? 'Authorization failed: ' : '';
		super(`${lead}SAP answered HTTP ${status}${detail && ` (${detail})`}`, {
			hint: hintFor(status, code),
			temporary: code === STILL_EXTRACTING || [202, 408, 429].includes(status) || status >= 500,
		});
	}
}

export const isLogonRefusal = (error: unknown): boolean =>
	error instanceof Refusal && error.status === 401;

export const malformed = (reason: string): Failure =>
	new Failure(`SAP's reply cannot be read: ${reason}`, {
		hint: 'Check that the Base URL leads to an OData v2 service with no sign-in page before it, and look in /IWFND/ERROR_LOG.',
	});

export const askedWaitMs = (error: unknown): number =>
	error instanceof Refusal ? error.waitMs : 0;

const STILL_EXTRACTING = 'RSODP_ODATA/012';
const MAX_TEXT = 300;

const CODE_HINTS = new Map([
	[STILL_EXTRACTING, 'SAP is still extracting the data. Look at the request in ODQMON.'],
	[
		'RSODP_ODATA/013',
		'Another extraction may be open for this user and service. Look in ODQMON, or end the subscription with the SAP ODP Admin node.',
	],
	['/IWFND/MED/170', 'Check the service name, and that /IWFND/MAINT_SERVICE lists the service.'],
]);

function hintFor(status: number, code = ''): string | undefined {
	if (CODE_HINTS.has(code)) return CODE_HINTS.get(code);
	if (status === 401)
		return `Check the sign-in details and the SAP client in the credential. ${AFTER_REFUSAL}`;
	if (status === 403) return 'The user needs the S_SERVICE authorization for this service.';
	if (status === 404) return 'Check the Base URL, and that the service is active in SICF.';
	if (status >= 500) return 'Look in /IWFND/ERROR_LOG. After an ICM timeout, lower the Page Size.';
	if (status >= 300 && status < 400) {
		return 'Redirects are not followed. Set the Base URL to the final address, with no sign-in page before it.';
	}
	return undefined;
}

/** The title alone: the rest of a sign-in page may hold a session's secrets. */
export function htmlTitle(body: string): string | undefined {
	const start = body.slice(0, 10_000);
	if (!/<(!doctype )?html/i.test(start.slice(0, 500))) return undefined;
	const title = /<title[^<>]*>([^<]*)/i.exec(start)?.[1].trim();
	return title ? `an HTML page titled "${title.slice(0, MAX_TEXT)}"` : 'an HTML page';
}

/** $metadata, and failures before the format is negotiated, are answered in XML. */
function explanationIn(body: string): { code?: string; text?: string } {
	const page = htmlTitle(body);
	if (page) return { text: page };
	try {
		const parser = new XMLParser({ parseTagValue: false, removeNSPrefix: true });
		const { error } = body.trimStart().startsWith('<') ? parser.parse(body) : JSON.parse(body);
		const short = (value: unknown): string | undefined =>
			typeof value === 'string' ? value.slice(0, MAX_TEXT) : undefined;
		return { code: short(error.code), text: short(error.message?.value ?? error.message) };
	} catch {
		return {};
	}
}
