import { createRequire } from 'node:module';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import hdb from 'hdb';

import { closeAllPools } from '../../core/driver/database';
import { n8nModules } from '../e2e/n8nModules';
import { registerNodeType, runNode } from '../fixtures/engine';
import { binaryDataOnDisk } from '../fixtures/engine/binaryData';
import { fullType, nodeTypes } from '../fixtures/engine/registry';
import { DRIVERS, type Hana, openHana } from '../fixtures/hana';
import { REPLAY_MARK } from '../sim/protocol/replay';
import { type Figure, milliseconds, peakMegabytes, sideBySide } from './measure';

const ROWS = 200_000;
const LIMITED = 5000;
const COLUMNS = {
	'ID INTEGER': 'I',
	'DOCUMENT BIGINT': 'I + 4500000000',
	'MATERIAL NVARCHAR(18)': `'MAT-' || TO_NVARCHAR(I)`,
	'PLANT NVARCHAR(4)': `'1000'`,
	'DESCRIPTION NVARCHAR(60)': `'Kugellager für Pumpe ' || TO_NVARCHAR(I)`,
	'AMOUNT DECIMAL(15,2)': 'I * 1.25',
	'QUANTITY DECIMAL(13,3)': 'MOD(I, 977) * 0.125',
	'TEMPERATURE DOUBLE': 'I * 0.001',
	'POSTED DATE': `ADD_DAYS(DATE '2026-01-01', MOD(I, 365))`,
	'CHANGED TIMESTAMP': `ADD_SECONDS(TIMESTAMP '2026-01-01 00:00:00.123', I)`,
	'RELEASED BOOLEAN': 'CASE WHEN MOD(I, 2) = 0 THEN TRUE ELSE FALSE END',
	'NOTE NVARCHAR(20)': `CASE WHEN MOD(I, 3) = 0 THEN 'checked' END`,
};
const SQL = `SELECT ${REPLAY_MARK} * FROM LARGE`;

async function createTables(hana: Hana) {
	await hana.sql('CREATE COLUMN TABLE N (N INTEGER)');
	await hana.sql(
		'INSERT INTO N VALUES (?)',
		Array.from({ length: 1000 }, (_, n) => [n]),
	);
	for (const [name, rows] of [
		['SMALL', ROWS / 10],
		['LARGE', ROWS],
	] as const) {
		await hana.sql(`CREATE COLUMN TABLE ${name} (${Object.keys(COLUMNS).join(', ')})`);
		await hana.sql(`INSERT INTO ${name} SELECT ${Object.values(COLUMNS).join(', ')}
			FROM (SELECT A.N * 1000 + B.N AS I FROM N A, N B WHERE A.N < ${rows / 1000}) NUMBERS`);
	}
}

async function query(
	hana: Hana,
	driver: string,
	sql: string,
	maxRows: number,
	type = 'sapHanaQuery',
) {
	const { output, error } = await runNode({
		type,
		parameters: { sql, options: { maxRows, maxSize: 500 } },
		credentials: { sapHanaApi: { ...hana.credential, driver } },
	});
	if (output.length !== maxRows) throw error ?? new Error(`Got ${output.length} rows`);
	return output;
}

const rate = async (work: () => Promise<unknown>) => (ROWS / (await milliseconds(work))) * 1000;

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

async function speed(hana: Hana): Promise<Figure[]> {
	const { host, port, user, password } = hana.credential;
	const client = hdb.createClient({ host, port, user, password, dataFormatSupport: 9 });
	await promisify(client.connect).call(client);
	const watched = { hdb: watchStalls('hdb'), hanaClient: watchStalls('hanaClient') };
	const node = (driver: (typeof DRIVERS)[number]) => () =>
		watched[driver].during((type) => rate(() => query(hana, driver, SQL, ROWS, type)));
	const rates = await sideBySide(
		{
			bare: () => rate(() => promisify(client.exec).call(client, SQL)),
			hdb: node('hdb'),
			hanaClient: node('hanaClient'),
		},
		5,
	).finally(() => client.close());
	return DRIVERS.flatMap((driver) => [
		{
			name: `Query on ${driver} against bare hdb exec, rows/s`,
			value: rates[driver] / rates.bare,
			unit: 'x',
			atLeast: driver === 'hdb' ? 0.8 : undefined,
			detail: `${Math.round(rates[driver])} against ${Math.round(rates.bare)} rows/s; ${ROWS} rows of 12 columns, replayed`,
		},
		{
			...stall(`Query on ${driver}, longest event-loop stall`, watched[driver].inNode),
			atMost: 50,
		},
		stall(`n8n's engine afterwards, going over those items`, watched[driver].inEngine),
	]);
}

async function memory(hana: Hana, driver: string): Promise<Figure> {
	const read = (table: string) => () =>
		peakMegabytes(() => query(hana, driver, `SELECT * FROM ${table}`, LIMITED));
	const { small, large } = await sideBySide({ small: read('SMALL'), large: read('LARGE') }, 1);
	return {
		name: `Query on ${driver}, memory for ${LIMITED} rows of a table ten times the size`,
		value: large / small,
		unit: 'x',
		atMost: 1.5,
		detail: `${large.toFixed(1)} against ${small.toFixed(1)} MB of heap and buffers`,
	};
}

const queryNode = (hana: Hana, sql: string, options: object) => ({
	type: 'sapHanaQuery',
	parameters: { sql, options },
	credentials: { sapHanaApi: { ...hana.credential, driver: 'hdb' } },
});

async function exportFile(hana: Hana, file: string, sql: string, rows: number) {
	const { items, error } = await runNode(queryNode(hana, sql, { file }));
	if (items[0]?.rowCount !== rows) throw error ?? new Error(`Got ${items[0]?.rowCount} rows`);
}

async function exportSpeed(hana: Hana): Promise<Figure[]> {
	const load = createRequire(join(n8nModules(), 'n8n-nodes-base/package.json'));
	const { ConvertToFile } = load('./dist/nodes/Files/ConvertToFile/ConvertToFile.node.js');
	const type = 'n8n-nodes-base.convertToFile';
	registerNodeType(type, new ConvertToFile());
	async function convert() {
		const before = [queryNode(hana, SQL, { maxRows: ROWS, maxSize: 500 })];
		const { output, error } = await runNode({ type, parameters: { operation: 'csv' }, before });
		if (!output[0]?.binary) throw error ?? new Error('Convert to File gave no file');
	}
	const exporting = (file: string) => () => rate(() => exportFile(hana, file, SQL, ROWS));
	const rates = await sideBySide({
		items: () => rate(() => query(hana, 'hdb', SQL, ROWS)),
		csv: exporting('csv'),
		xlsx: exporting('xlsx'),
		parquet: exporting('parquet'),
		converted: () => rate(convert),
	});
	const ratio = (
		file: 'csv' | 'xlsx' | 'parquet',
		name: string,
		other: number,
		atLeast?: number,
	) => ({
		name: `Query into ${file} against ${name}, rows/s`,
		value: rates[file] / other,
		unit: 'x',
		atLeast,
		detail: `${Math.round(rates[file])} against ${Math.round(other)} rows/s; ${ROWS} rows of 12 columns, replayed`,
	});
	return [
		ratio('csv', 'Query into items', rates.items, 1),
		ratio('csv', "Query and n8n's Convert to File", rates.converted, 3),
		ratio('xlsx', 'Query into items', rates.items),
		ratio('parquet', 'Query into items', rates.items),
	];
}

async function exportMemory(hana: Hana, file: string): Promise<Figure> {
	// A sheet holds half of the two million rows.
	const times = file === 'xlsx' ? 5 : 10;
	const peak = (copies: number) => {
		const sql = `SELECT ${REPLAY_MARK} LARGE.* FROM LARGE, N WHERE N.N < ${copies}`;
		// Both sizes get about as many samples, each of which costs a full collection.
		return peakMegabytes(() => exportFile(hana, file, sql, ROWS * copies), 50 * copies);
	};
	const [small, large] = [await peak(1), await peak(times)];
	return {
		name: `Query into ${file}, memory for ${ROWS * times} rows against ${ROWS}`,
		value: large / small,
		unit: 'x',
		atMost: 1.5,
		detail: `${large.toFixed(1)} against ${small.toFixed(1)} MB of heap and buffers, binary data on disk`,
	};
}

export default async function (): Promise<Figure[]> {
	const [hana, disk] = [await openHana(), await binaryDataOnDisk()];
	try {
		await createTables(hana);
		const figures = await speed(hana);
		for (const driver of DRIVERS) figures.push(await memory(hana, driver));
		for (const file of ['csv', 'xlsx', 'parquet']) figures.push(await exportMemory(hana, file));
		return [...figures, ...(await exportSpeed(hana))];
	} finally {
		disk.close();
		await closeAllPools();
		await hana.close();
	}
}
