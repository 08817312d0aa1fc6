import { Failure } from '../../errors';
import type { ChangeEvent } from '../../pipeline/event';
import { sampleMaker } from '../../pipeline/eventMaker';
import { memberPath, option } from './address';
import type { ODataClient } from './client';
import { selectFrom, snapshotsOf } from './extraction';
import { readPage } from './pages';
import type { OdpSettings } from './settings';

const SAMPLE_SIZE = 10;

/** For a test in the editor. The read is untracked, so it leaves a subscription alone. */
export async function sample(client: ODataClient, settings: OdpSettings): Promise<ChangeEvent[]> {
	const selection = await selectFrom(client, settings);
	const path = memberPath(selection.set.service, selection.set.name);
	const query = [...selection.query(), ...option('$top', SAMPLE_SIZE)];
	const { entries } = await readPage(client, path, query, `odata.maxpagesize=${SAMPLE_SIZE}`);
	const rows = snapshotsOf(selection, entries.slice(0, SAMPLE_SIZE));
	if (rows.length > 0) return sampleMaker(settings.subscription).snapshots(rows, 0, 0);
	throw new Failure(`SAP answered, but ${selection.set.name} has no rows to show`, {
		hint: 'Check the filter and the SAP client. The workflow can be published all the same.',
	});
}
