import { run } from '../../../pipeline/run';
import type { TableSettings } from '../../table/settings';
import type { Runtime } from '../runtime';
import { LogSource } from '../source';
import { LogStore } from '../store';
import type { Watch } from '../watch';
import type { Witness } from '../witness';
import { DocumentSource } from './documents/source';
import { GroupSource } from './source';
import { GroupStore } from './store';

const SNAPSHOT_TIMEOUT_MS = 30 * 60_000;

export interface WatchedTable {
	table: TableSettings;
	watch: Watch;
	witness: Witness;
}

/** Gives what delivers the tables together, for as long as a lease is held. */
export function groupFollower(
	runtime: Runtime,
	tables: WatchedTable[],
): (term: AbortSignal) => Promise<void> {
	const { settings, connections } = runtime;
	const snapshots =
		settings.deliver === 'documents'
			? connections.lane(settings.copyConcurrency + 1, { timeoutMs: SNAPSHOT_TIMEOUT_MS })
			: undefined;
	// Operations then chooses among documents, and any change to a row can cause one of those.
	const ofRows: Runtime = snapshots
		? { ...runtime, settings: { ...settings, operations: ['insert', 'update', 'delete'] } }
		: runtime;
	return async (term) => {
		const members = tables.map(({ table, watch, witness }) => ({
			source: new LogSource(ofRows, table, watch, witness),
			store: new LogStore(runtime, watch, witness),
			watch,
			witness,
		}));
		const source = snapshots
			? new DocumentSource(
					runtime,
					members,
					tables.map(({ table }) => table),
					snapshots,
				)
			: new GroupSource(runtime, members);
		await run(runtime, source, new GroupStore(runtime, members), term);
	};
}
