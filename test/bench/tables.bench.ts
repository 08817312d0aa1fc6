/** What a trigger with many tables costs: memory, and round trips to start and to idle. */
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'flatted';

import { activate } from '../fixtures/engine';
import { createPostgres, DRIVERS, type Hana, openHana } from '../fixtures/hana';
import { startRelay } from '../fixtures/network';
import { until } from '../fixtures/until';
import { addOrders, createOrders, PAGE_SIZE, triggerOn } from './cdc/orders';
import { type Figure, peakMegabytes } from './measure';

const PATIENCE_MS = 900_000;
const ROWS = Number(process.env.WIDE_ROWS ?? 2000);
const IDLE_SECONDS = 10;

const names = (prefix: string, count: number) =>
	Array.from({ length: count }, (_, at) => `${prefix}_${at}`);

/** Views of one table stand for the 200, which would take 1.6 GB. */
async function memory(hana: Hana): Promise<Figure[]> {
	await hana.sql('CREATE COLUMN TABLE WIDE (ID INTEGER PRIMARY KEY, NOTE NVARCHAR(4000))');
	await hana.sql(`INSERT INTO WIDE SELECT N, RPAD(TO_NVARCHAR(N), 4000, 'x')
		FROM (SELECT GENERATED_PERIOD_START AS N FROM SERIES_GENERATE_INTEGER(1, 0, ${ROWS}))`);
	const views = names('WIDE', 200);
	for (const view of views) await hana.sql(`CREATE VIEW ${view} AS SELECT * FROM WIDE`);
	const figures: Figure[] = [];
	for (const tables of [views.slice(0, 20), views]) {
		const postgres = await createPostgres();
		const tableSettings = { values: tables.map((table) => ({ table, keyColumns: 'ID' })) };
		let copied = 0;
		const value = await peakMegabytes(async () => {
			const trigger = await activate({
				...triggerOn(hana, tables, { runMode: 'fullEveryRun', tableSettings }),
				credentials: { sapHanaApi: hana.credential },
				then: [
					{
						type: 'sapHanaReplicate',
						credentials: { sapHanaPostgresTargetApi: postgres.credential },
					},
				],
				keep: false,
				onRun: ([{ op }]) => void (copied += Number(op === 'copyEnd')),
			});
			await until(() => copied === tables.length, PATIENCE_MS).finally(trigger.close);
		}, 500);
		await postgres.close();
		const name = `Extra memory while ${tables.length} tables of ${ROWS} rows of 4 kB go into Replicate`;
		figures.push({ name, value, unit: 'MB', atMost: 256 });
	}
	return figures;
}

async function roundTrips(hana: Hana): Promise<Figure[]> {
	const all = names('IDLE', 100);
	for (const table of all) await createOrders(hana, table);
	const figures: Figure[] = [];
	for (const tables of [all.slice(0, 20), all]) {
		for (const driver of DRIVERS) {
			const relay = await startRelay(hana.credential);
			const trigger = await activate({
				...triggerOn(hana, tables),
				credentials: { sapHanaApi: { ...hana.credential, port: relay.port, driver } },
			});
			if (figures.length === 0) {
				const name =
					'Round trips to activate, per table, for 20 new tables in a new capture schema';
				figures.push({ name, value: relay.roundTrips / tables.length, atMost: 20 });
			}
			// The start-up is over when only polls and heartbeats have been sent for a while.
			const isRoutine = ({ sql }) => /"STATES"|^UPDATE \S+LEASES/.test(sql);
			await until(() => relay.requests.slice(-4).every(isRoutine), PATIENCE_MS);
			// An installation counts as a change, after which polls are quick for eight intervals.
			await sleep(IDLE_SECONDS * 1000);
			relay.roundTrips = 0;
			await sleep(IDLE_SECONDS * 1000);
			const name = `Round trips of an idle second, ${tables.length} tables, ${driver}`;
			figures.push({ name, value: relay.roundTrips / IDLE_SECONDS, atMost: 1.5 });
			await trigger.close().then(() => relay.close());
		}
	}
	return figures;
}

/** n8n stores a run's data with `flatted`, which keeps equal texts once. */
async function storedRun(hana: Hana): Promise<Figure> {
	await createOrders(hana, 'STORED');
	const trigger = await activate({
		...triggerOn(hana, ['STORED']),
		workflowId: 'stored',
		credentials: { sapHanaApi: hana.credential },
	});
	await addOrders(hana, 'STORED', 1, PAGE_SIZE);
	await until(() => trigger.events.length === PAGE_SIZE).finally(trigger.close);
	const bytes = (edit) =>
		stringify(trigger.events.map((event, item) => ({ json: edit(event), pairedItem: { item } })))
			.length;
	const [whole, bare] = [
		bytes((event) => event),
		bytes((event) => ({ ...event, previous: undefined, description: undefined })),
	];
	return {
		name: 'Size of a stored run, against the same without `previous` and `description`',
		value: whole / bare,
		unit: 'times',
		atMost: 1.15,
		detail: `${whole} against ${bare} bytes for ${PAGE_SIZE} inserts of 8 columns`,
	};
}

export default async (): Promise<Figure[]> => {
	const hana = await openHana();
	try {
		return [...(await roundTrips(hana)), await storedRun(hana), ...(await memory(hana))];
	} finally {
		await hana.close();
	}
};
