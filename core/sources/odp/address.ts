import { unescape } from 'node:querystring';

import { InputError } from '../../errors';

const GATEWAY = '/sap/opu/odata/';

/** Where every request goes, whatever host SAP's links name. It keeps a reverse proxy's path prefix. */
export function gatewayUrl(baseUrl: string): string {
	const typed = baseUrl.trim();
	const url = /^https?:\/\//i.test(typed) && URL.canParse(typed) ? new URL(typed) : undefined;
	if (!url || url.username || url.password) {
		// The text is not repeated, since it may hold a password.
		throw new InputError(
			'The Base URL must start with https:// or http:// and hold no user or password',
			'Write it like https://erp.example.com:44300.',
		);
	}
	const prefix = url.pathname.replace(/\/sap\/opu\/odata(\/.*)?$/i, '').replace(/\/+$/, '');
	return url.origin + prefix + GATEWAY;
}

/** Answered without a logon. */
export const pingUrl = (gateway: string): string =>
	`${gateway.slice(0, -GATEWAY.length)}/sap/public/ping`;

/** `ZORDERS_SRV`, `/ACME/ORDERS_SRV` or `ZORDERS_SRV;v=2`, from any of those or from a service's URL. */
export function serviceName(typed: string): string {
	const path = typed
		.trim()
		.replace(/^.*\/sap\/opu\/odata\//i, '')
		.replace(/\/?(\$metadata)?(\?.*)?$/, '');
	const match = /^\/?(?:(\w+)\/)?(\w[\w-]*)(?:;v=0*(\d+))?$/i.exec(path);
	if (!match) {
		throw new InputError(
			typed.trim() ? `"${typed}" is not the name of an OData service` : 'No service is chosen',
			'Give its technical name, such as ZORDERS_SRV.',
		);
	}
	const [, namespace = 'SAP', name, version = '1'] = match;
	const qualified = /^sap$/i.test(namespace) ? name : `/${namespace}/${name}`;
	return qualified.toUpperCase() + (version === '1' ? '' : `;v=${version}`);
}

/** The path of a service's member below the gateway. */
export function memberPath(service: string, member: string): string {
	const root = service.startsWith('/') ? service.slice(1) : `sap/${service}`;
	return `${root}/${member === '$metadata' ? member : encodeURIComponent(member)}`;
}

/** A query as its `name=value` parts, still encoded, so that SAP gets its own tokens back unchanged. */
export type ODataQuery = string[];

export const option = (name: string, value: string | number | undefined): ODataQuery =>
	value === undefined || value === '' ? [] : [`${name}=${encodeURIComponent(value)}`];

export const nameOf = (part: string): string => unescape(part.split('=')[0]);

/** All that is used of a link from SAP. Some proxies put a second `?` where `&` belongs. */
export function queryOf(link: string): ODataQuery {
	const start = link.indexOf('?');
	if (start < 0) return [];
	return link
		.slice(start + 1)
		.split(/&|\?(?=[?$!]|%2[14]|sap-)/)
		.filter((part) => part !== '');
}

/** From `Set?!deltatoken='…'` or `DeltaLinksOfSet('…')/ChangesAfter`. */
export function tokenOf(link: string): string | undefined {
	const part = queryOf(link).find((one) => nameOf(one) === '!deltatoken');
	if (part) return unescape(part.slice(part.indexOf('=') + 1)).replace(/^'|'$/g, '') || undefined;
	return /'([^']+)'\)\/ChangesAfter/.exec(unescape(link.split('?')[0]))?.[1];
}
