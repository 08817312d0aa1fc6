import { runNode } from '../fixtures/engine';
import { binaryDataOnDisk } from '../fixtures/engine/binaryData';
import { openHana } from '../fixtures/hana';
import { peakMegabytes } from './measure';
import { COLUMNS, events, loads } from './write/events';

const FILE_ROWS = 100_000;

/** Loads a file that Query exported, with n8n's binary data on disk. */
async function fileMemory(hana, file) {
	const { timed, write } = loads(hana);
	const credentials = { sapHanaApi: hana.credential };
	const peakOf = async (count) => {
		const sql = `SELECT * FROM EXPORTED WHERE ID < ${count}`;
		const parameters = { sql, options: { file } };
		const { output } = await runNode({ type: 'sapHanaQuery', parameters, credentials });
		const more = { source: 'file', options: { batchSize: 1000 } };
		// Both sizes get about as many samples, each of which costs a full collection.
		return peakMegabytes(() => timed(count, () => write(more, { input: output })), count / 400);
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

export default async function run() {
	const [hana, disk] = [await openHana(), await binaryDataOnDisk()];
	await hana.sql(`CREATE COLUMN TABLE EVENTS (${COLUMNS})`);
	await hana.sql(`CREATE COLUMN TABLE EXPORTED (${COLUMNS})`);
	await loads(hana).node(events(FILE_ROWS), {}, 1000);
	await hana.sql('INSERT INTO EXPORTED SELECT * FROM EVENTS');
	const figures = [await fileMemory(hana, 'csv'), await fileMemory(hana, 'parquet')];
	disk.close();
	await hana.close();
	return figures;
}
