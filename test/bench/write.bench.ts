import { promisify } from 'node:util';
import hanaClient from '@sap/hana-client';
import hdb from 'hdb';

import { runNode } from '../fixtures/engine';
import { binaryDataOnDisk } from '../fixtures/engine/binaryData';
import { DRIVERS, openHana } from '../fixtures/hana';
import { startRelay } from '../fixtures/network';
import { liveMegabytes, milliseconds, sideBySide } from './measure';

const COLUMNS = `ID INTEGER, PLANT NVARCHAR(4), MATERIAL NVARCHAR(40), QUANTITY DECIMAL(13,3),
	TEMPERATURE DOUBLE, POSTED DATE, RECORDED TIMESTAMP, APPROVED BOOLEAN`;
const INSERT = 'INSERT INTO EVENTS VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
const COMPARED_ROWS = 20_000;
const DELAYED_ROWS = 5000;
const FILE_ROWS = 100_000;

const events = (count) =>
	Array.from({ length: count }, (_, id) => ({
		id,
		plant: String(1000 + (id % 7)),
		material: `Hex bolt M${id % 24} x ${id % 200}`,
		quantity: (id % 9000) / 8,
		temperature: 20 + (id % 400) / 7,
		posted: `2026-03-${10 + (id % 19)}`,
		recorded: new Date(1_772_000_000_000 + id * 1001).toISOString(),
		approved: id % 3 === 0,
	}));

const perSecond = (rows, ms) => (rows / ms) * 1000;
const shown = (rate) => `${Math.round(rate)} rows/s`;

/** A driver with nothing of this package around it. */
async function bareDriver(driver, { host, port, user, password }) {
	const address = { host, port, user, password };
	const isHdb = driver === 'hdb';
	const client = isHdb
		? hdb.createClient({ ...address, dataFormatSupport: 9 })
		: hanaClient.createConnection();
	const call = (target, method, ...args) => promisify(target[method]).call(target, ...args);
	await (isHdb ? call(client, 'connect') : call(client, 'connect', address));
	const statement = await call(client, 'prepare', INSERT);
	return {
		async inBulk(rows, batchSize) {
			client.setAutoCommit(false);
			for (let at = 0; at < rows.length; at += batchSize) {
				await call(statement, isHdb ? 'exec' : 'execBatch', rows.slice(at, at + batchSize));
				await call(client, 'commit');
			}
		},
		async rowByRow(rows) {
			client.setAutoCommit(true);
			for (const row of rows) await call(statement, 'exec', row);
		},
		close: () => call(client, 'disconnect'),
	};
}

function contest(hana) {
	/** The time of `work` on an empty table, which must then hold `count` rows. */
	async function timed(count, work) {
		await hana.sql('TRUNCATE TABLE EVENTS');
		const ms = await milliseconds(work);
		const [{ N }] = await hana.sql('SELECT COUNT(*) AS N FROM EVENTS');
		if (N !== count) throw new Error(`${N} of ${count} rows were written`);
		return ms;
	}

	/** A whole execution in n8n's engine, with the catalog look-up and the check of every value. */
	async function write(parameters, input, credential = {}) {
		const { error } = await runNode({
			type: 'sapHanaWrite',
			parameters: { table: { __rl: true, mode: 'name', value: 'EVENTS' }, ...parameters },
			credentials: { sapHanaApi: { ...hana.credential, ...credential } },
			...input,
		});
		if (error) throw error;
	}

	const node = (items, credential, batchSize = 100) =>
		timed(items.length, () => write({ options: { batchSize } }, { items }, credential));

	async function againstBareDriver(driver, batchSize) {
		const items = events(COMPARED_ROWS);
		const rows = items.map(Object.values);
		const bare = await bareDriver(driver, hana.credential);
		const ms = await sideBySide(
			{
				node: () => node(items, { driver }, batchSize),
				bare: () => timed(rows.length, () => bare.inBulk(rows, batchSize)),
			},
			11,
		);
		await bare.close();
		return {
			name: `Write against bare ${driver}, batches of ${batchSize}`,
			value: ms.bare / ms.node,
			unit: 'x',
			atLeast: 0.8,
			detail: `${shown(perSecond(rows.length, ms.node))} against ${shown(perSecond(rows.length, ms.bare))}`,
		};
	}

	async function roundTrips(relay, driver) {
		const sparse = (count) =>
			events(count).map((row, id) =>
				Object.fromEntries(Object.entries(row).filter((_, at) => at === 0 || (id >> at) % 2 === 0)),
			);
		const count = async (batches) => {
			relay.roundTrips = 0;
			await node(sparse(batches * 100), { driver, host: relay.host, port: relay.port });
			return relay.roundTrips;
		};
		await count(1);
		const value = ((await count(13)) - (await count(3))) / 10;
		return { name: `Round trips per batch of sparse rows, ${driver}`, value, atMost: 2 };
	}

	async function overSlowLink(relay) {
		const address = { host: relay.host, port: relay.port };
		const bare = await bareDriver('hdb', { ...hana.credential, ...address });
		const items = events(DELAYED_ROWS);
		const rows = items.map(Object.values);
		relay.delayMs = 20;
		const bulk = perSecond(DELAYED_ROWS, await node(items, address));
		const single = perSecond(DELAYED_ROWS, await timed(DELAYED_ROWS, () => bare.rowByRow(rows)));
		await bare.close();
		return {
			name: 'Write against row-by-row inserts, 20 ms per round trip',
			value: bulk / single,
			unit: 'x',
			atLeast: 30,
			detail: `${shown(bulk)} against ${shown(single)} over ${DELAYED_ROWS} rows`,
		};
	}

	async function growth() {
		const [few, many] = [events(10_000), events(100_000)];
		const before = await node(few);
		const large = perSecond(many.length, await node(many));
		const small = perSecond(few.length * 2, before + (await node(few)));
		return {
			name: 'Time per row at 100,000 rows against 10,000',
			value: small / large,
			unit: 'x',
			atMost: 1.25,
			detail: `${shown(large)} against ${shown(small)}`,
		};
	}

	/** Loads a file that Query exported, with n8n's binary data on disk. */
	async function fileMemory(file) {
		const credentials = { sapHanaApi: hana.credential };
		const peakOf = async (count) => {
			const sql = `SELECT * FROM EXPORTED WHERE ID < ${count}`;
			const parameters = { sql, options: { file } };
			const { output } = await runNode({ type: 'sapHanaQuery', parameters, credentials });
			const before = liveMegabytes();
			let peak = 0;
			// A collection on every turn of the event loop would take longer than the load.
			const timer = setInterval(() => (peak = Math.max(peak, liveMegabytes() - before)), 200);
			const more = { source: 'file', options: { batchSize: 1000 } };
			await timed(count, () => write(more, { input: output })).finally(() => clearInterval(timer));
			return peak;
		};
		const [few, many] = [await peakOf(FILE_ROWS / 5), await peakOf(FILE_ROWS)];
		return {
			name: `Memory that five times the rows add to a load from ${file}`,
			value: many - few,
			unit: 'MB',
			atMost: 20,
			detail: `${many.toFixed(1)} MB at ${FILE_ROWS} rows against ${few.toFixed(1)} MB`,
		};
	}

	return { againstBareDriver, roundTrips, overSlowLink, growth, fileMemory, node };
}

export default async function run() {
	const hana = await openHana();
	const relay = await startRelay(hana.credential);
	await hana.sql(`CREATE COLUMN TABLE EVENTS (${COLUMNS})`);
	const { againstBareDriver, roundTrips, overSlowLink, growth, fileMemory, node } = contest(hana);
	const figures = [];
	for (const driver of DRIVERS) {
		figures.push(await againstBareDriver(driver, 100), await againstBareDriver(driver, 1000));
		figures.push(await roundTrips(relay, driver));
	}
	figures.push(await overSlowLink(relay), await growth());
	await node(events(FILE_ROWS), {}, 1000);
	await hana.sql(`CREATE COLUMN TABLE EXPORTED (${COLUMNS})`);
	await hana.sql('INSERT INTO EXPORTED SELECT * FROM EVENTS');
	const disk = await binaryDataOnDisk();
	figures.push(await fileMemory('csv'), await fileMemory('parquet'));
	disk.close();
	await relay.close();
	await hana.close();
	return figures;
}
