import { checkSystem } from '../../core/checks/hana/run';
import type { AdminOperation } from './request';

export const check: AdminOperation = async ({ operator, database, signal, schema, tables }) => {
	const findings = await checkSystem({ ...operator, database, signal, chosen: { schema, tables } });
	return findings.map((finding) => async () => finding);
};
