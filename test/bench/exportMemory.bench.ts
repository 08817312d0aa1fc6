import type { Hana } from '../fixtures/hana';
import { REPLAY_MARK } from '../sim/protocol/replay';
import { type Figure, peakMegabytes } from './measure';
import { exportFile, onDocuments, ROWS } from './query/documents';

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

export default onDocuments(async (hana) => {
	const figures: Figure[] = [];
	for (const file of ['csv', 'xlsx', 'parquet']) figures.push(await exportMemory(hana, file));
	return figures;
});
