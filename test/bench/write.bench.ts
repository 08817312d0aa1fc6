import { promisify } from 'node:util';
import hanaClient from '@sap/hana-client';
import hdb from 'hdb';

import { DRIVERS, openHana } from '../fixtures/hana';
import { startRelay } from '../fixtures/network';
import { sideBySide } from './measure';
import { COLUMNS, events, loads } from './write/events';

const INSERT = 'INSERT INTO EVENTS VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
const COMPARED_ROWS = 20_000;
const DELAYED_ROWS = 5000;
/** Row by row, each row waits for a round trip of its own, so a few give the rate. */
const SINGLE_ROWS = 250;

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
	const { timed, node } = loads(hana);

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
		const rows = items.slice(0, SINGLE_ROWS).map(Object.values);
		relay.delayMs = 20;
		const bulk = perSecond(DELAYED_ROWS, await node(items, address));
		const single = perSecond(SINGLE_ROWS, await timed(SINGLE_ROWS, () => bare.rowByRow(rows)));
		await bare.close();
		return {
			name: 'Write against row-by-row inserts, 20 ms per round trip',
			value: bulk / single,
			unit: 'x',
			atLeast: 30,
			detail: `${shown(bulk)} over ${DELAYED_ROWS} rows against ${shown(single)} over ${SINGLE_ROWS}`,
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

	return { againstBareDriver, roundTrips, overSlowLink, growth };
}

export default async function run() {
	const hana = await openHana();
	const relay = await startRelay(hana.credential);
	await hana.sql(`CREATE COLUMN TABLE EVENTS (${COLUMNS})`);
	const { againstBareDriver, roundTrips, overSlowLink, growth } = contest(hana);
	const figures = [];
	for (const driver of DRIVERS) {
		figures.push(await againstBareDriver(driver, 100), await againstBareDriver(driver, 1000));
		figures.push(await roundTrips(relay, driver));
	}
	figures.push(await overSlowLink(relay), await growth());
	await relay.close();
	await hana.close();
	return figures;
}
