import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import hanaClient from '@sap/hana-client';
import hdb from 'hdb';

import { registerNodeType } from '../fixtures/engine';
import { fullType, nodeTypes } from '../fixtures/engine/registry';
import { DRIVERS, type Hana } from '../fixtures/hana';
import { type Figure, sideBySide } from './measure';
import { onDocuments, query, rate, ROWS, SQL } from './query/documents';

/** The longest stall of each run, until the node returns and after: n8n goes over any node's items in one turn. */
function watchStalls(name: string) {
	const [inNode, inEngine]: number[][] = [[], []];
	const delay = monitorEventLoopDelay({ resolution: 1 });
	// A stall is seen only between two ticks of the monitor, so it needs one on either side.
	async function restart() {
		await sleep(5);
		const longest = delay.max / 1e6;
		delay.reset();
		await sleep(5);
		return longest;
	}
	const { description, execute } = nodeTypes.getByName(fullType('sapHanaQuery'));
	const type = `watched.${name}`;
	registerNodeType(type, {
		description,
		async execute() {
			const output = await execute.call(this);
			inNode.push(await restart());
			return output;
		},
	});
	async function during(run: (type: string) => Promise<number>) {
		delay.enable();
		await restart();
		const figure = await run(type);
		inEngine.push(await restart());
		delay.disable();
		return figure;
	}
	return { inNode, inEngine, during };
}

/** The warm-up stands apart: it loads the driver, and runs the engine's code for the first time. */
const stall = (name: string, [warmUp, ...rounds]: number[]): Figure => ({
	name,
	value: Math.max(...rounds),
	unit: 'ms',
	detail: `worst of ${rounds.map(Math.round).join(', ')}; ${Math.round(warmUp)} in the warm-up`,
});

const call = (target, method: string, ...args) => promisify(target[method]).call(target, ...args);

/** The native driver's fastest way to read a part at a time, which is what Query has to do. */
async function nativeCursor(client) {
	const statement = await call(client, 'prepare', SQL);
	const cursor = await call(statement, 'execQuery', []);
	const rows = [];
	while (cursor.nextCanBlock() ? await call(cursor, 'next') : cursor.next()) {
		rows.push(cursor.getValues());
	}
	await call(cursor, 'close');
	await call(statement, 'drop');
	return rows;
}

async function speed(hana: Hana, driver: (typeof DRIVERS)[number]): Promise<Figure[]> {
	const { host, port, user, password } = hana.credential;
	const address = { host, port, user, password };
	const isHdb = driver === 'hdb';
	const client = isHdb
		? hdb.createClient({ ...address, dataFormatSupport: 9 })
		: hanaClient.createConnection(address);
	await call(client, 'connect');
	const bare = (read: () => Promise<unknown[]>) => () =>
		rate(async () => {
			const { length } = await read();
			if (length !== ROWS) throw new Error(`Got ${length} rows`);
		});
	const watched = watchStalls(driver);
	const rates = await sideBySide(
		{
			exec: bare(() => call(client, 'exec', SQL)),
			node: () => watched.during((type) => rate(() => query(hana, driver, SQL, ROWS, type))),
			...(!isHdb && { cursor: bare(() => nativeCursor(client)) }),
		},
		5,
	).finally(() => client.close());
	const against = (way: 'exec' | 'cursor', atLeast?: number): Figure => ({
		name: `Query on ${driver} against that driver's bare ${way}, rows/s`,
		value: rates.node / rates[way],
		unit: 'x',
		atLeast,
		detail: `${Math.round(rates.node)} against ${Math.round(rates[way])} rows/s; ${ROWS} rows of 12 columns, replayed`,
	});
	return [
		...(isHdb ? [against('exec', 1.5)] : [against('exec', 0.9), against('cursor')]),
		{ ...stall(`Query on ${driver}, longest event-loop stall`, watched.inNode), atMost: 50 },
		stall(`n8n's engine afterwards, going over those items`, watched.inEngine),
	];
}

export default onDocuments(async (hana) => {
	const figures: Figure[] = [];
	for (const driver of DRIVERS) figures.push(...(await speed(hana, driver)));
	return figures;
});
