import { Failure } from '../../errors';
import { run } from '../../pipeline/run';
import type { Slot } from '../../pipeline/slotStore';
import type { ReadyTrigger } from '../../pipeline/start';
import type { Reading } from '../table/reader';
import { Activation, type FollowedTable } from './activation';
import { Lease, LEASE_SECONDS } from './capture/lease';
import { captureId } from './capture/names';
import { openCaptureSchema } from './capture/tables';
import { Cleanup } from './cleanup';
import { withLinks } from './group/documents/tree';
import { groupFollower, type WatchedTable } from './group/follow';
import { startTogether } from './group/start';
import { Poller } from './poller';
import { Repairer } from './repairer';
import { createRuntime, maintenanceLane, type Runtime } from './runtime';
import { LogSource } from './source';
import { LogStore } from './store';
import { holdLease } from './tenure';
import { Watch } from './watch';
import { Witness } from './witness';

/** By then the lease of a reader that crashed has run out. */
const RIVAL_AFTER_MS = (LEASE_SECONDS + 10) * 1000;

/** Installs and subscribes what is new, and gives what follows the tables' logs. */
export async function prepareLogs(
	reading: Reading,
	slotFor?: (name: string) => Slot,
): Promise<ReadyTrigger> {
	const { workflow, connections } = reading;
	const maintenance = maintenanceLane(connections);
	return await maintenance.use(async (session) => {
		const settings = await withLinks(session, reading.settings);
		const db = await openCaptureSchema(session, settings.captureSchema);
		const runtime = createRuntime({ ...reading, settings }, db.schema, maintenance);
		const operator = {
			...db,
			holder: runtime.holder,
			runsDdl: settings.createTriggers,
			waits: true,
		};
		const tables = await new Activation(operator, settings, workflow).run();
		await startTogether(db, settings, tables);
		return async (signal) => await follow(runtime, tables, slotFor, signal);
	});
}

async function follow(
	runtime: Runtime,
	followed: FollowedTable[],
	slotFor: ((name: string) => Slot) | undefined,
	signal: AbortSignal,
): Promise<void> {
	const { settings, housekeeping, connections, health } = runtime;
	const lease = new Lease('reader', settings.subscription, runtime.holder);
	const tables = followed.map(({ tableName, table, demand }) => {
		const watch = new Watch(tableName);
		return { table, demand, watch, witness: new Witness(slotFor?.(watch.id)) };
	});
	const watches = tables.map(({ watch }) => watch);
	const deliver =
		settings.deliver === 'rows' || tables.length === 0
			? rowFollower(runtime, tables)
			: groupFollower(runtime, tables);
	// Each part has its own loop, so a hung run delays neither a repair nor a heartbeat.
	const serve = async (term: AbortSignal): Promise<unknown> =>
		await Promise.all([
			watches.length > 0 && new Poller(runtime, watches).run(term),
			new Cleanup(runtime, [
				...watches.map(({ id }) => id),
				...(settings.spared ?? []).map(captureId),
			]).run(term),
			deliver(term),
			...tables.map(
				async ({ watch, demand }) => await new Repairer(runtime, watch, demand).run(term),
			),
		]);
	const tenure = {
		acquire: async () => await housekeeping.use(async (db) => await lease.acquire(db)),
		renew: async () => await housekeeping.use(async (db) => await lease.renew(db)),
		serve,
		standingBy: standbyReporter(runtime),
		interrupt: () => void connections.interrupt(),
	};
	await holdLease(tenure, health, signal);
	// Lets a successor start at once. If this fails, the lease runs out by itself.
	await housekeeping.use(async (db) => await lease.release(db)).catch(() => undefined);
}

function rowFollower(
	runtime: Runtime,
	tables: WatchedTable[],
): (term: AbortSignal) => Promise<unknown> {
	return async (term) =>
		await Promise.all(
			tables.map(async ({ table, watch, witness }) => {
				const source = new LogSource(runtime, table, watch, witness);
				await run(runtime, source, new LogStore(runtime, watch, witness), term);
			}),
		);
}

/** Sharing a typed key is a way to have a standby. Nobody shares the default key on purpose. */
export function standbyReporter({
	settings,
	workflow,
}: Pick<Runtime, 'settings' | 'workflow'>): (ms: number) => void {
	const news = `Another reader uses the checkpoint key "${settings.subscription}"`;
	let isReported = false;
	return (ms) => {
		if (ms === 0) {
			isReported = false;
			workflow.log('info', `${news}. Standing by.`);
		}
		if (!settings.ownsKey || ms < RIVAL_AFTER_MS || isReported) return;
		isReported = true;
		const hint =
			'That is most likely an n8n that was restored from a backup of this one. Unpublish the workflow there, or give it a Checkpoint Key of its own.';
		workflow.reportFailure(new Failure(`${news}, and is taking this workflow's changes`, { hint }));
	};
}
