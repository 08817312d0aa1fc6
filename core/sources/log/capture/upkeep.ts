import { Failure } from '../../../errors';
import { installJob, type JobStatus, jobStatus } from './job';
import { hasFixedCache, provenSequenceCache } from './privileges';
import { type Operator, reconcile } from './reconcile';
import { readCaptures } from './store';

/**
 * Gives a capture schema what it is better off with: the scheduler job, and a cache for each sequence
 * once HANA is known to have one node. Undefined when the schema has no capture.
 */
export async function tendSchema(operator: Operator): Promise<JobStatus | undefined> {
	const captures = await readCaptures(operator);
	if (captures.length === 0) return undefined;
	if (!operator.runsDdl) return await jobStatus(operator);
	const sequenceCache = await provenSequenceCache(operator.session);
	for (const capture of captures) {
		const { state, definition, tableName } = capture;
		const isDue = sequenceCache !== undefined && sequenceCache !== definition.sequenceCache;
		if (!isDue || state !== 'active' || hasFixedCache(capture)) continue;
		const intent = { action: 'keep', sequenceCache } as const;
		await reconcile({ ...operator, waits: false }, tableName, intent).catch((error: unknown) => {
			// The sequence may be a DBA's, or busy. It works as it is, and the next call tries again.
			if (!(error instanceof Failure)) throw error;
		});
	}
	return await installJob(operator);
}
