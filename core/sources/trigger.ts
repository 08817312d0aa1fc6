import type { Database } from '../driver/session';
import { createPipeline, type Pipeline } from '../pipeline/pipeline';
import { run } from '../pipeline/run';
import { type ReadyTrigger, start, type Startable, type Stop } from '../pipeline/start';
import { memoryStore } from '../pipeline/store';
import type { Workflow } from '../pipeline/workflow';
import { prepareColumns, type Slots } from './column/trigger';
import { prepareLogs } from './log/trigger';
import { PatternFollower } from './patterns/follower';
import { hasPatterns, type PatternSettings } from './patterns/matches';
import { Connections } from './table/connections';
import { type Reading, readingOf } from './table/reader';
import type { TriggerSettings } from './table/settings';
import { TableSource } from './table/source';

const LOOK_TIMEOUT_MS = 60_000;

export interface TriggerHost {
	database: Database;
	workflow: Workflow;
	/** Whether n8n is starting by itself, so that nobody would see a failed activation. */
	unattended: boolean;
	/** Places outside HANA for the tables' state. Undefined where the workflow has none to spare. */
	slots?: Slots;
}

/** Resolves once every change from now on will be delivered, with the function that stops it. */
export async function startTrigger(settings: TriggerSettings, host: TriggerHost): Promise<Stop> {
	return await (hasPatterns(settings)
		? startMatching(settings, host)
		: startListed(settings, host));
}

async function startListed(settings: TriggerSettings, host: TriggerHost): Promise<Stop> {
	const pipeline = createPipeline(settings, host.workflow);
	return await start(pipeline, startable(pipeline, settings, host));
}

function startable(pipeline: Pipeline, settings: TriggerSettings, host: TriggerHost): Startable {
	const connections = new Connections(host.database);
	const reading = readingOf(pipeline, settings, connections);
	const { slots } = host;
	const prepare = async (): Promise<ReadyTrigger> => {
		if (settings.runMode === 'fullEveryRun') return await prepareCopies(reading);
		if (settings.detectBy === 'column') return await prepareColumns(reading, slots!);
		return await prepareLogs(reading, slots?.slot.bind(slots));
	};
	const close = async (): Promise<void> => await connections.close();
	return { prepare, close, unattended: host.unattended };
}

async function startMatching(settings: PatternSettings, host: TriggerHost): Promise<Stop> {
	const pipeline = createPipeline(settings, host.workflow);
	const connections = new Connections(host.database);
	const follower = new PatternFollower(
		settings,
		pipeline,
		connections.lane(1, { timeoutMs: LOOK_TIMEOUT_MS }),
		{
			async prepare(some) {
				const { prepare, close } = startable(pipeline, some, host);
				await prepare().finally(close);
			},
			// Its tables have just been prepared, so what fails now is for it to report and try again.
			start: async (all) => await startListed(all, { ...host, unattended: true }),
		},
	);
	const prepare = async (): Promise<ReadyTrigger> => {
		await follower.begin();
		return async (signal) => await follower.run(signal);
	};
	const close = async (): Promise<void> =>
		void (await Promise.all([follower.close(), connections.close()]));
	return await start(pipeline, { prepare, close, unattended: host.unattended });
}

async function prepareCopies(reading: Reading): Promise<ReadyTrigger> {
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
