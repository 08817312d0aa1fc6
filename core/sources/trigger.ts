import type { Database } from '../driver/session';
import { createPipeline } from '../pipeline/pipeline';
import { run } from '../pipeline/run';
import type { Slot } from '../pipeline/slotStore';
import { type Prepared, start, type Stop } from '../pipeline/start';
import { memoryStore } from '../pipeline/store';
import type { Workflow } from '../pipeline/workflow';
import { prepareLogs } from './log/trigger';
import { Connections } from './table/connections';
import { type Reading, readingOf } from './table/reader';
import type { TriggerSettings } from './table/settings';
import { TableSource } from './table/source';

export interface TriggerHost {
	database: Database;
	workflow: Workflow;
	/** Whether n8n is starting by itself, so that nobody would see a failed activation. */
	unattended: boolean;
	/** A place outside HANA for one table's state. Undefined where the workflow has none to spare. */
	slotFor?: (name: string) => Slot;
}

/** Resolves once every change from now on will be delivered, with the function that stops it. */
export async function startTrigger(settings: TriggerSettings, host: TriggerHost): Promise<Stop> {
	const pipeline = createPipeline(settings, host.workflow);
	const connections = new Connections(host.database);
	const reading = readingOf(pipeline, settings, connections);
	const prepare = async (): Promise<Prepared> =>
		await (settings.runMode === 'fullEveryRun'
			? prepareCopies(reading)
			: prepareLogs(reading, host.slotFor));
	const close = async (): Promise<void> => await connections.close();
	return await start(pipeline, { prepare, close, unattended: host.unattended });
}

async function prepareCopies(reading: Reading): Promise<Prepared> {
	const sources = new Map<string, TableSource>();
	for (const table of reading.settings.tables) {
		const source = new TableSource(reading, table);
		await reading.copiers.use(async (session) => await source.check(session));
		sources.set(source.name, source);
	}
	return async (signal) =>
		await Promise.all(
			[...sources.values()].map(async (one) => await run(reading, one, memoryStore(), signal)),
		);
}
