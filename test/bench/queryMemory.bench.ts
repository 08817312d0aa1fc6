import { DRIVERS, type Hana } from '../fixtures/hana';
import { type Figure, peakMegabytes } from './measure';
import { onDocuments, query } from './query/documents';

const LIMITED = 5000;

async function memory(hana: Hana, driver: string): Promise<Figure> {
	const read = (table: string) => () => query(hana, driver, `SELECT * FROM ${table}`, LIMITED);
	// The first query loads the driver and opens the connection.
	await read('SMALL')();
	const [small, large] = [await peakMegabytes(read('SMALL')), await peakMegabytes(read('LARGE'))];
	return {
		name: `Query on ${driver}, memory for ${LIMITED} rows of a table ten times the size`,
		value: large / small,
		unit: 'x',
		atMost: 1.5,
		detail: `${large.toFixed(1)} against ${small.toFixed(1)} MB of heap and buffers`,
	};
}

export default onDocuments(async (hana) => {
	const figures: Figure[] = [];
	for (const driver of DRIVERS) figures.push(await memory(hana, driver));
	return figures;
});
