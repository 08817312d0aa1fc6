/** What the triggers cost a writer. The stand-in runs them in PostgreSQL, so HANA's figure will differ. */
import { activate } from '../fixtures/engine';
import { type Hana, openHana } from '../fixtures/hana';
import { addOrders, createOrders, triggerOn } from './cdc/orders';
import { type Figure, milliseconds, sideBySide } from './measure';

const BULK_ROWS = 5000;
const SINGLE_ROWS = 100;
const ROUNDS = 5;
const CAPTURED = { FULL_ROWS: 'triggers', KEYS_ONLY: 'keyTriggers' };

async function writeInBulk(hana: Hana, table: string) {
	await addOrders(hana, table, 0, BULK_ROWS);
	await hana.sql(`UPDATE ${table} SET QUANTITY = QUANTITY + 1`);
	await hana.sql(`DELETE FROM ${table}`);
}

async function writeRowByRow(hana: Hana, table: string) {
	for (let id = 0; id < SINGLE_ROWS; id++) {
		await addOrders(hana, table, id, 1);
		await hana.sql(`UPDATE ${table} SET QUANTITY = QUANTITY + 1 WHERE ID = ${id}`);
		await hana.sql(`DELETE FROM ${table} WHERE ID = ${id}`);
	}
}

export default async (): Promise<Figure[]> => {
	const hana = await openHana();
	await createOrders(hana, 'PLAIN');
	for (const [table, detectBy] of Object.entries(CAPTURED)) {
		await createOrders(hana, table);
		// The triggers outlast the workflow, and no reader then competes with the writer.
		const trigger = await activate({
			...triggerOn(hana, [table], { detectBy }),
			workflowId: table,
			credentials: { sapHanaApi: hana.credential },
		});
		await trigger.close();
	}
	const figures: Figure[] = [];
	const writers = [
		['in bulk', writeInBulk, BULK_ROWS],
		['row by row', writeRowByRow, SINGLE_ROWS],
	] as const;
	for (const [way, write, rows] of writers) {
		const on = (table: string) => () => milliseconds(() => write(hana, table));
		const times = await sideBySide(
			{ PLAIN: on('PLAIN'), FULL_ROWS: on('FULL_ROWS'), KEYS_ONLY: on('KEYS_ONLY') },
			ROUNDS,
		);
		for (const [table, detectBy] of Object.entries(CAPTURED)) {
			figures.push({
				name: `The stand-in's time to write ${way} with detectBy ${detectBy}, against no triggers`,
				value: times[table] / times.PLAIN,
				unit: 'times',
				detail: `${Math.round(times[table])} against ${Math.round(times.PLAIN)} ms to insert, update and delete ${rows} rows of 8 columns`,
			});
		}
	}
	await hana.close();
	return figures;
};
