/** What must not grow with the log or the copied table. */
import { setTimeout as sleep } from 'node:timers/promises';

import { activate } from '../../fixtures/engine';
import { type Hana } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { until } from '../../fixtures/until';
import { type Figure, liveMegabytes, percentile, sideBySide } from '../measure';
import { addOrders, createOrders, PAGE_SIZE, triggerOn } from './orders';

const SMALL = 20_000;
const PATIENCE_MS = 600_000;

/** A trigger behind a relay that notes, at the start of each poll, the time. */
async function watch(hana: Hana, tables: string[], { options = {}, onRun }) {
	const relay = await startRelay(hana.credential);
	const polls: Array<{ at: number }> = [];
	const see = relay.see.bind(relay);
	relay.see = (request) => {
		if (request.message.startsWith('execute') && request.sql?.includes('"STATES"')) {
			polls.push({ at: performance.now() });
		}
		return see(request);
	};
	const trigger = await activate({
		...triggerOn(hana, tables, { options: { checkpointKey: tables.at(-1), ...options } }),
		credentials: { sapHanaApi: { ...hana.credential, port: relay.port } },
		keep: false,
		onRun,
	});
	return { polls, close: () => trigger.close().then(() => relay.close()) };
}

/** Collects the time from run to run, and the most memory that is reachable during one. */
function meter(rows: number) {
	const gaps: number[] = [];
	let last: number | undefined;
	const reading = {
		delivered: 0,
		megabytes: 0,
		msPerPage: () => percentile(gaps, 0.5),
		onRun(events) {
			if (!events[0].after) return;
			if (last) gaps.push(performance.now() - last);
			reading.delivered += events.length;
			if (reading.delivered % (rows / 5) === 0) {
				reading.megabytes = Math.max(reading.megabytes, liveMegabytes());
			}
			last = performance.now();
		},
	};
	return reading;
}

async function read(hana: Hana, table: string, rows: number, parameters) {
	const reading = meter(rows);
	const trigger = await activate({
		...triggerOn(hana, [table], { options: { checkpointKey: table }, ...parameters }),
		credentials: { sapHanaApi: hana.credential },
		keep: false,
		onRun: reading.onRun,
	});
	await until(() => reading.delivered >= rows, PATIENCE_MS);
	await trigger.close();
	return { ms: reading.msPerPage(), megabytes: reading.megabytes };
}

/** From the start of the poll that finds one new change to its run. */
async function msPerPoll(hana: Hana, table: string) {
	const times: number[] = [];
	const onRun = () => void times.push(performance.now() - polls.at(-1)!.at);
	const { polls, close } = await watch(hana, [table], { options: { pollInterval: 0.25 }, onRun });
	await until(() => polls.length > 2);
	for (times.length = 0; times.length < 10; await sleep(300)) {
		await hana.sql(`UPDATE ${table} SET QUANTITY = QUANTITY + 1 WHERE ID = 1`);
	}
	await close();
	return percentile(times, 0.5);
}

const slower = (what: string, small: number, large: number): Figure => ({
	name: `${what} ten times larger`,
	value: large / small,
	unit: 'times',
	atMost: 1.5,
	detail: `${small.toFixed(1)} ms at ${SMALL} rows, ${large.toFixed(1)} ms at ${SMALL * 10}`,
});

const flat = (what: string, [small, large]: Array<{ ms: number; megabytes: number }>): Figure[] => [
	slower(`Time per page of ${PAGE_SIZE} with ${what}`, small.ms, large.ms),
	{
		name: `Extra memory with ${what} ten times larger`,
		value: large.megabytes - small.megabytes,
		unit: 'MB',
		atMost: 5,
		detail: `${small.megabytes.toFixed(1)} MB live at ${SMALL} rows, ${large.megabytes.toFixed(1)} MB at ${SMALL * 10}`,
	},
];

export async function growth(hana: Hana): Promise<Figure[]> {
	const [logs, copies] = [[], []];
	for (const [table, rows] of Object.entries({ WARM_UP: SMALL, SMALL, LARGE: SMALL * 10 })) {
		await createOrders(hana, table);
		await read(hana, table, 0, {});
		await addOrders(hana, table, 1, rows);
		logs.push(await read(hana, table, rows, {}));
		copies.push(await read(hana, table, rows, { runMode: 'fullEveryRun' }));
	}
	const { small, large } = await sideBySide({
		small: async () => await msPerPoll(hana, 'SMALL'),
		large: async () => await msPerPoll(hana, 'LARGE'),
	});
	return [
		slower('Time of a poll that finds one change, with the retained log', small, large),
		...flat('the backlog', logs.slice(1)),
		...flat('the copied table', copies.slice(1)),
	];
}
