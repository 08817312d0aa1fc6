import { TIMESTAMP } from '../types';
import type { Catalog, Job } from './model';
import { Rights } from './privileges';
import { flag, systemView, text, typed } from './systemView';

export function isValidJob(catalog: Catalog, { procedure, owner }: Job): boolean {
	const found = catalog.object('procedure', procedure.schema, procedure.name);
	return found?.kind === 'procedure' && new Rights(catalog, owner).onObject('EXECUTE', found);
}

/** A privilege on its schema does not show a job. */
export const jobs = systemView('SCHEDULER_JOBS', ({ catalog }) =>
	catalog.all('job').map((job) => ({ ...job, valid: isValidJob(catalog, job) })),
)(({ owner, id }) => ({ owner, id }), {
	SCHEMA_NAME: text((job) => job.schema),
	SCHEDULER_JOB_NAME: text((job) => job.name),
	USER_NAME: text((job) => job.owner),
	PROCEDURE_SCHEMA_NAME: text((job) => job.procedure.schema),
	PROCEDURE_NAME: text((job) => job.procedure.name),
	CRON: text((job) => job.cron),
	IS_ENABLED: flag((job) => job.enabled),
	IS_VALID: flag((job) => job.valid),
	CREATE_TIME: typed(TIMESTAMP, (job) => job.created),
});
