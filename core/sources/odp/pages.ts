import { Failure } from '../../errors';
import { nameOf, queryOf, tokenOf, type ODataQuery } from './address';
import type { ODataClient } from './client';
import { malformed } from './refusal';

/** An entry as SAP sent it. */
export type Entry = Record<string, unknown>;

export interface EntryPage {
	entries: Entry[];
	next?: ODataQuery;
	/** From the delta link, which SAP sometimes leaves out. */
	token?: string;
}

export async function readPage(
	client: ODataClient,
	path: string,
	query: ODataQuery,
	prefer?: string,
): Promise<EntryPage> {
	const data = await client.json(path, query, prefer);
	const { results, __next: next, __delta: delta } = data as Entry;
	if (!Array.isArray(results) || !results.every(isEntry)) throw malformed('it has no list of rows');
	return { entries: results, ...continuation(linkOf(next), linkOf(delta)) };
}

const isEntry = (value: unknown): value is Entry =>
	typeof value === 'object' && value !== null && !Array.isArray(value);

function linkOf(value: unknown): string {
	if (value === undefined || value === null || typeof value === 'string') return value ?? '';
	throw malformed('a link in it is not text');
}

function continuation(nextLink: string, deltaLink: string): Omit<EntryPage, 'entries'> {
	if (!nextLink) return { token: tokenOf(deltaLink) };
	const next = queryOf(nextLink);
	const paged = next.some((part) => ['$skiptoken', '$skip'].includes(nameOf(part)));
	const token = paged ? undefined : tokenOf(nextLink);
	// Some systems are said to give the delta link as the last page's next link.
	if (token) return { token };
	if (next.length === 0) throw malformed('its link to the next page names no page');
	return { next };
}

/** A filter can leave some pages empty. */
const MAX_EMPTY_PAGES = 200;

/** The first page, then those that SAP links to it. */
export async function* pagesFrom(
	page: EntryPage,
	read: (query: ODataQuery) => Promise<EntryPage>,
): AsyncGenerator<EntryPage> {
	const followed = new Set<string>();
	for (let empty = 0; ;) {
		yield page;
		if (!page.next) return;
		empty = page.entries.length > 0 ? 0 : empty + 1;
		if (empty >= MAX_EMPTY_PAGES) {
			throw new Failure(`SAP sent ${empty} pages in a row that hold no rows and link to another`, {
				hint: 'Look at the request in ODQMON. If the filter leaves out most rows, raise the Page Size.',
			});
		}
		const link = page.next.join('&');
		if (followed.has(link)) {
			throw new Failure('SAP links to a page that it has already sent', {
				hint: 'Check that no proxy caches the replies or drops $skiptoken.',
			});
		}
		followed.add(link);
		page = await read(page.next);
	}
}

/** A whole list that is known to be short, such as the catalogue. */
export async function readAll(client: ODataClient, path: string): Promise<Entry[]> {
	const read = async (query: ODataQuery): Promise<EntryPage> => await readPage(client, path, query);
	const pages: Entry[][] = [];
	for await (const page of pagesFrom(await read([]), read)) pages.push(page.entries);
	return pages.flat();
}
