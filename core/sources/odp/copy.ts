import type { ChangeEvent } from '../../pipeline/event';
import { Failure } from '../../errors';
import { memberPath, option } from './address';
import type { ODataClient } from './client';
import { Events } from './events';
import { deliverAll, Extraction } from './extraction';
import { readPage } from './pages';
import type { Poll, Settings } from './poll';
import type { Selection } from './selection';

const SAMPLE_SIZE = 10;

/** For a test in the editor. The read is untracked, and generation 0 keeps Replicate's ledger where it is. */
export async function sample(
	client: ODataClient,
	selection: Selection,
	source: string,
): Promise<ChangeEvent[]> {
	const path = memberPath(selection.set.service, selection.set.name);
	const query = [...selection.query(), ...option('$top', SAMPLE_SIZE)];
	const { entries } = await readPage(client, path, query, `odata.maxpagesize=${SAMPLE_SIZE}`);
	const events = new Events(source, selection, 0).snapshotMaker()(entries.slice(0, SAMPLE_SIZE));
	if (events.length > 0) return events;
	throw new Failure(`SAP answered, but ${selection.set.name} has no rows to show`, {
		hint: 'Check the filter and the SAP client. The workflow can be published all the same.',
	});
}

export async function* snapshots(
	extraction: Extraction,
	events: Events,
	partition?: number,
): AsyncGenerator<ChangeEvent[]> {
	const make = events.snapshotMaker(partition);
	for await (const entries of extraction.batches()) yield make(entries);
}

/** A full copy that subscribes to nothing, which is why it can be split. */
export async function copyUntracked(poll: Poll, generation: number): Promise<void> {
	const { settings, selection } = poll;
	const events = new Events(settings.source, selection, generation);
	const queue = [...partitionsOf(settings).entries()];
	const failed = new AbortController();
	const shared = { ...poll, signal: AbortSignal.any([poll.signal, failed.signal]) };
	let started: Promise<void> | undefined;
	let rowCount = 0;

	async function work(): Promise<void> {
		for (let next = queue.shift(); next; next = queue.shift()) {
			const [partition, filter] = next;
			const extraction = await Extraction.open(shared, selection.query(filter), 'untracked');
			// Only once SAP has answered, so that an outage starts no runs.
			await (started ??= deliverAll(shared, [[events.marker('copyStart')]]));
			await deliverAll(shared, snapshots(extraction, events, partition));
			rowCount += extraction.rowCount;
		}
	}

	const workers = Array.from({ length: settings.concurrency }, work);
	await Promise.all(workers).finally(() => failed.abort());
	await deliverAll(poll, [[events.marker('copyEnd')]]);
	poll.workflow.log('info', `Copied ${rowCount} row(s) of ${selection.set.name}`);
}

/** Without the remainder, Replicate would remove the rows that no partition holds. */
function partitionsOf({ partitions, readRemainder }: Settings): string[] {
	if (partitions.length === 0) return [''];
	const remainder = `not (${partitions.map((filter) => `(${filter})`).join(' or ')})`;
	return readRemainder ? [...partitions, remainder] : partitions;
}
