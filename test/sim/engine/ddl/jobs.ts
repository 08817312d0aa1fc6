import { denied, fail } from '../errors';
import { parseCron } from '../syntax/cron';
import type { Ddl } from '../syntax/statements';
import type { Change } from './change';

export function createJob(change: Change, ddl: Ddl & { kind: 'createJob' }): void {
	const { cron, enabled } = ddl;
	parseCron(cron);
	const common = change.newObject('job', ddl.name);
	const found = change.scope.resolve(ddl.procedure);
	if (found?.kind !== 'procedure') fail(328, ddl.procedure.name);
	if (!change.scope.rights.onObject('EXECUTE', found)) denied();
	const procedure = { schema: found.schema, name: found.name };
	change.put({ kind: 'job', ...common, cron, enabled, procedure });
}

export function alterJob(change: Change, { name, enabled }: Ddl & { kind: 'alterJob' }): void {
	const job = change.existing('job', name);
	change.scope.require('ALTER', job);
	change.put({ ...job, enabled });
}
