import type { Hana } from '../fixtures/hana';
import { REPLAY_MARK } from '../sim/protocol/replay';
import { type Figure, peakMegabytes } from './measure';
import { exportFile, onDocuments, ROWS, SQL } from './query/documents';

const TEN_TIMES = `SELECT ${REPLAY_MARK} LARGE.* FROM LARGE, N WHERE N.N < 10`;

async function exportMemory(hana: Hana, file: string): Promise<Figure> {
	// A sheet holds half of the two million rows.
	const times = file === 'xlsx' ? 5 : 10;
	// Each sample costs a full collection, so every size and format gets about as many.
	const pauseMs = file === 'csv' ? 25 : 100;
	const peak = (sql: string, copies: number) =>
		peakMegabytes(() => exportFile(hana, file, sql, ROWS * copies), pauseMs * copies);
	const [small, large] = [await peak(SQL, 1), await peak(TEN_TIMES, times)];
	return {
		name: `Query into ${file}, memory for ${ROWS * times} rows against ${ROWS}`,
		value: large / small,
		unit: 'x',
		atMost: 1.5,
		detail: `${large.toFixed(1)} against ${small.toFixed(1)} MB of heap and buffers, binary data on disk`,
	};
}

export default onDocuments(async (hana) => {
	// The stand-in records its answers now, while nothing is sampled.
	for (const sql of [SQL, TEN_TIMES]) await exportFile(hana, 'csv', sql, 1);
	const figures: Figure[] = [];
	for (const file of ['csv', 'xlsx', 'parquet']) figures.push(await exportMemory(hana, file));
	return figures;
});
