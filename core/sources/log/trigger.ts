import { setMaxListeners } from 'node:events';

import { openCaptureSchema } from './capture/tables';
import type { Workflow } from '../../pipeline/feed';
import type { Database } from '../../driver/session';
import { pause } from '../../retry';
import { Connections } from './connections';
import { Coordinator } from './coordinator';
import { Enrolment } from './enrolment';
import { RepeatedCopy } from './repeatedCopy';
import { type Context, createContext, createRuntime, maintenanceLane } from './runtime';
import type { Settings } from './settings';

/** How long a deactivation waits for a checkpoint write, and then for the release of the lease. */
const GRACE_MS = 3000;

interface Engine {
	run(signal: AbortSignal): Promise<unknown>;
	resign?(): Promise<void>;
}

/** Resolves once every change from now on will be delivered, with the function that stops it. */
export async function startTrigger(
	database: Database,
	settings: Settings,
	workflow: Workflow,
): Promise<() => Promise<void>> {
	const connections = new Connections(database);
	const context = createContext(connections, settings, workflow);
	const prepare = settings.runMode === 'fullEveryRun' ? prepareCopies : prepareCapture;
	const engine = await prepare(context).catch(async (error: unknown) => {
		await connections.close();
		throw error;
	});
	const stop = new AbortController();
	setMaxListeners(0, stop.signal);
	const running = engine.run(stop.signal).catch((error: unknown) => workflow.reportFailure(error));
	return async () => {
		stop.abort();
		await briefly(running);
		await briefly(engine.resign?.());
		await connections.close();
	};
}

async function briefly(work?: Promise<unknown>): Promise<void> {
	const over = new AbortController();
	await Promise.race([work?.catch(() => undefined), pause(GRACE_MS, over.signal)]);
	over.abort();
}

async function prepareCopies(context: Context): Promise<Engine> {
	const copies = context.settings.tables.map((table) => new RepeatedCopy(context, table));
	for (const copy of copies)
		await context.copiers.use(async (session) => await copy.check(session));
	return {
		run: async (signal) => await Promise.all(copies.map(async (copy) => await copy.run(signal))),
	};
}

async function prepareCapture(context: Context): Promise<Engine> {
	const { settings, workflow, connections } = context;
	const maintenance = maintenanceLane(connections);
	return await maintenance.use(async (session) => {
		const db = await openCaptureSchema(session, settings.captureSchema);
		const runtime = createRuntime(context, db.schema, maintenance);
		const { holder } = runtime;
		const operator = { ...db, holder, runsDdl: settings.createTriggers, waits: true };
		return new Coordinator(runtime, await new Enrolment(operator, settings, workflow).run());
	});
}
