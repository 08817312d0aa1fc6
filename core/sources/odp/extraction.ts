import { InputError } from '../../errors';
import type { Change, DescribedTable } from '../../pipeline/source';
import { isTemporary, retry } from '../../retry';
import { memberPath, type ODataQuery } from './address';
import type { ODataClient } from './client';
import { holdsState } from './images';
import { readEntitySet } from './metadata';
import { pagesFrom, readPage, type Entry, type EntryPage } from './pages';
import { EntitySelection } from './selection';
import type { OdpSettings } from './settings';

/** With the client's own retries, about 20 minutes. */
const PATIENCE = { retries: 20, delayMs: 1000, maxDelayMs: 60_000 };

/** What one poll works with. The client and the selection are fresh each time. */
export interface Poll {
	settings: OdpSettings;
	client: ODataClient;
	selection: EntitySelection;
	signal: AbortSignal;
	/** Reports a failure that is being waited out. */
	report(error: unknown): void;
	/** Logs a warning, unless it was logged since the activation. */
	warnOnce(message: string): void;
}

/** Reads $metadata, and refuses settings that the entity set cannot serve. */
export async function selectFrom(
	client: ODataClient,
	settings: OdpSettings,
): Promise<EntitySelection> {
	const set = await readEntitySet(client, settings.service, settings.entitySet);
	if (settings.runMode !== 'fullEveryRun' && !(set.tracksChanges && set.modeColumn)) {
		throw new InputError(
			`${set.name} does not deliver changes`,
			'Use the run mode Full Copy on Every Run, or enable deltas for the provider and generate the service again.',
		);
	}
	return new EntitySelection(set, settings);
}

export const tableOfSelection = ({ set, description }: EntitySelection): DescribedTable => ({
	schema: set.service,
	name: set.name,
	description,
});

export function snapshotsOf(selection: EntitySelection, entries: Entry[]): Change[] {
	const table = tableOfSelection(selection);
	return entries
		.filter((entry) => holdsState(entry, selection.set))
		.map((entry) => {
			const after = selection.row(entry);
			return { table, op: 'snapshot', key: selection.keyOf(after), before: null, after };
		});
}

/** For the middle of a load, where giving up means reading everything again. */
export async function patiently<T>({ report, signal }: Poll, work: () => Promise<T>): Promise<T> {
	const when = (error: unknown): boolean => {
		if (isTemporary(error)) report(error);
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
	static async open(
		poll: Poll,
		query: ODataQuery,
		mode: 'tracked' | 'untracked',
	): Promise<Extraction> {
		const { client, selection, settings } = poll;
		const path = memberPath(selection.set.service, selection.set.name);
		const size = `odata.maxpagesize=${settings.pageSize}`;
		const prefer = mode === 'tracked' ? `odata.track-changes, ${size}` : size;
		const read = async (from: ODataQuery): Promise<EntryPage> =>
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
