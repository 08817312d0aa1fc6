import type { ChangeEvent } from '../../pipeline/event';
import { isTemporary, retry } from '../../retry';
import { memberPath, type Query } from './address';
import { pagesFrom, readPage, type Entry, type EntryPage } from './pages';
import type { Poll } from './poll';

/** With the client's own retries, about 20 minutes. */
const PATIENCE = { retries: 20, delayMs: 1000, maxDelayMs: 60_000 };

/** For the middle of a load, where giving up means reading everything again. */
export async function patiently<T>({ outage, signal }: Poll, work: () => Promise<T>): Promise<T> {
	const when = (error: unknown): boolean => {
		if (isTemporary(error)) outage.failed(error);
		return isTemporary(error);
	};
	return await retry(work, { ...PATIENCE, when, signal });
}

/** One load or delta, from its first page to its last. */
export class Extraction {
	rowCount = 0;
	/** Known once all is read, if SAP sent a delta link. */
	token?: string;

	private constructor(
		private readonly pages: AsyncGenerator<EntryPage>,
		private readonly pageSize: number,
	) {}

	/** A tracked read without a delta token subscribes, and voids the user's earlier subscription. */
	static async open(poll: Poll, query: Query, mode: 'tracked' | 'untracked'): Promise<Extraction> {
		const { client, selection, settings } = poll;
		const path = memberPath(selection.set.service, selection.set.name);
		const size = `odata.maxpagesize=${settings.pageSize}`;
		const prefer = mode === 'tracked' ? `odata.track-changes, ${size}` : size;
		const read = async (from: Query): Promise<EntryPage> =>
			await readPage(client, path, from, prefer);
		const pages = pagesFrom(await read(query), (next) => patiently(poll, () => read(next)));
		return new Extraction(pages, settings.pageSize);
	}

	/** Cut to the page size, which is only a preference to SAP. */
	async *batches(): AsyncGenerator<Entry[]> {
		for await (const { entries, token } of this.pages) {
			this.rowCount += entries.length;
			this.token = token;
			for (let start = 0; start < entries.length; start += this.pageSize) {
				yield entries.slice(start, start + this.pageSize);
			}
		}
	}
}

/** Returns only if every run succeeded, so that the caller may move the checkpoint. */
export async function deliverAll(
	{ delivery, signal }: Poll,
	batches: AsyncIterable<ChangeEvent[]> | ChangeEvent[][],
): Promise<void> {
	async function* pages() {
		// SAP can repeat a whole delta but not a page, so no single page moves the checkpoint.
		for await (const events of batches) yield { events, acknowledge: async () => undefined };
	}
	await delivery.deliver(pages(), signal);
	signal.throwIfAborted();
}
