import type { Database, DedicatedSession, SessionOptions } from '../../driver/session';
import type { CaptureSession } from '../../sources/log/capture/model';
import { Scratch } from '../../sources/log/capture/scratch';
import { type Check, type Checks, type Finding, runCheck, Skipped } from '../check';
import { catalogChecks } from './catalog';
import { triggerCost } from './cost';
import { describeError, type Lab } from './lab';
import { statementChecks } from './statements';
import { requireOnSchema, systemChecks, tablePrivileges } from './system';
import { transactionChecks } from './transactions';
import { triggerChecks } from './triggers';
import { upkeepChecks } from './upkeep';
import { valueChecks } from './values';

export const SCRATCH_CHECKS: Checks<Lab> = {
	...valueChecks,
	...statementChecks,
	...transactionChecks,
	...triggerChecks,
	...catalogChecks,
	...upkeepChecks,
	triggerCost,
};

/** No check needs long, so one that HANA leaves waiting fails and the others go on. */
const LIMITS = { timeoutMs: 20_000, lockWaitMs: 5000 };

const leftNothing: Check<number> = {
	feature: 'Check System',
	assumption: 'The scratch objects can be dropped',
	otherwise: 'Objects named N8N_CDC_CHECK$… stay in the capture schema until a later run',
	expected: { left: 0 },
	observe: async (left) => ({ left }),
};

export interface SystemRequest extends CaptureSession {
	database: Database;
	signal?: AbortSignal;
	/** As typed. Only their privileges are looked up. */
	chosen: { schema: string; tables: string[] };
}

export async function checkSystem(request: SystemRequest): Promise<Finding[]> {
	const { schema, tables } = request.chosen;
	const reading = [
		...Object.entries(systemChecks),
		...tables.map((name) => ['tablePrivileges', tablePrivileges(schema, name)] as const),
	];
	const findings: Finding[] = [];
	for (const [name, check] of reading) {
		findings.push(await runCheck(name, check, request, describeError));
	}
	const obstacle = await obstacleTo(request);
	if (!obstacle) return [...findings, ...(await onScratch(request))];
	for (const [name, check] of Object.entries(SCRATCH_CHECKS)) {
		const skipped = { ...check, observe: async () => await Promise.reject(obstacle) };
		findings.push(await runCheck(name, skipped, undefined, describeError));
	}
	return findings;
}

async function obstacleTo(request: SystemRequest): Promise<unknown> {
	if (request.database.settings.readOnly) return new Skipped('The credential is set to Read Only');
	return await requireOnSchema(request, ['CREATE ANY']).catch((error: unknown) => error);
}

async function onScratch({ database, schema, signal }: SystemRequest): Promise<Finding[]> {
	const opened: DedicatedSession[] = [];
	const connect = async (options?: SessionOptions): Promise<DedicatedSession> => {
		const session = await database.openSession({ ...LIMITS, signal, ...options });
		opened.push(session);
		return session;
	};
	const closeFrom = async (index: number): Promise<void> => {
		for (const session of opened.splice(index)) await session.close();
	};
	const findings: Finding[] = [];
	let scratch: Scratch | undefined;
	// On a connection of its own, which works after a stop or a lost connection too.
	const clear = async (): Promise<number> => {
		await closeFrom(0);
		return await database.withSession(async (other) => (await scratch?.clear(other)) ?? 0, LIMITS);
	};
	const runAll = async (): Promise<void> => {
		scratch = await Scratch.open({ session: await connect(), schema });
		for (const [name, check] of Object.entries(SCRATCH_CHECKS)) {
			findings.push(await runCheck(name, check, { scratch, connect }, describeError));
			await closeFrom(1);
		}
	};
	await runAll().catch(async (error: unknown) => {
		// The first error is the one to report, and a later run drops what is left.
		await clear().catch(() => undefined);
		throw error;
	});
	return [...findings, await runCheck('leftNothing', leftNothing, await clear(), describeError)];
}
