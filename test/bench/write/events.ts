import { runNode } from '../../fixtures/engine';
import { milliseconds } from '../measure';

export const COLUMNS = `ID INTEGER, PLANT NVARCHAR(4), MATERIAL NVARCHAR(40), QUANTITY DECIMAL(13,3),
	TEMPERATURE DOUBLE, POSTED DATE, RECORDED TIMESTAMP, APPROVED BOOLEAN`;

export const events = (count) =>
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

/** Ways to fill the table EVENTS. */
export function loads(hana) {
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

	return { timed, write, node };
}
