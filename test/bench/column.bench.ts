/** How following a cursor column grows with the table, and with the rows on one cursor value. */
import { activate } from '../fixtures/engine';
import { type Hana, openHana } from '../fixtures/hana';
import { until } from '../fixtures/until';
import { type Figure, liveMegabytes, milliseconds } from './measure';

const USUAL = Number(process.env.COLUMN_ROWS ?? 20_000);
const TIED = Number(process.env.TIED_ROWS ?? 1_000_000);
const PATIENCE_MS = 1_800_000;

/** Delivers rows that arrive in one commit, and then one update among the last of them. */
async function follow(hana: Hana, name: string, rows: number, secondsApart: number) {
	await hana.sql(
		`CREATE COLUMN TABLE ${name} (ID INTEGER PRIMARY KEY, NOTE NVARCHAR(40), STAMP TIMESTAMP)`,
	);
	let [delivered, runs, megabytes, samplingMs] = [0, 0, 0, 0];
	const before = liveMegabytes();
	const trigger = await activate({
		type: 'sapHanaCdcTrigger',
		credentials: { sapHanaApi: { ...hana.credential, readOnly: true } },
		parameters: {
			tables: [name],
			detectBy: 'column',
			tableSettings: { values: [{ cursorColumns: ['STAMP'] }] },
			options: { pollInterval: 0.05 },
		},
		keep: false,
		onRun(events) {
			// In ten of the runs, and without the time that collecting takes.
			if (runs++ % Math.ceil(rows / 10_000) === 0) {
				const start = performance.now();
				megabytes = Math.max(megabytes, liveMegabytes() - before);
				samplingMs += performance.now() - start;
			}
			delivered += events.length;
		},
	});
	async function reach(count: number) {
		samplingMs = 0;
		const ms = await milliseconds(async () => await until(() => delivered >= count, PATIENCE_MS));
		return ms - samplingMs;
	}
	await hana.sql(`INSERT INTO ${name} SELECT N, 'Order ' || N, ADD_SECONDS('2026-03-01 00:00:00', N * ${secondsApart})
		FROM (SELECT GENERATED_PERIOD_START AS N FROM SERIES_GENERATE_INTEGER(1, 0, ${rows}))`);
	const loadMs = await reach(rows);
	await hana.sql(`UPDATE ${name} SET NOTE = 'Changed' WHERE ID = ${rows - 2}`);
	const updateMs = await reach(rows + 1);
	await trigger.close();
	const kilobytes = JSON.stringify(trigger.staticData).length / 1000;
	return { loadMs, updateMs, megabytes, kilobytes, repeated: delivered - rows - 1 };
}

export default async function (): Promise<Figure[]> {
	const hana = await openHana();
	await follow(hana, 'WARM', USUAL, 1);
	const usual = await follow(hana, 'USUAL', USUAL, 1);
	const tenfold = await follow(hana, 'TENFOLD', USUAL * 10, 1);
	const tied = await follow(hana, 'TIED', TIED, 0);
	await hana.close();
	const cases = [
		[`${USUAL * 10} rows`, tenfold, 10],
		[`${TIED} rows on one cursor value`, tied, TIED / USUAL],
	] as const;
	return cases.flatMap(([what, result, times]) => [
		{
			name: `Time per row for ${what}, against ${USUAL} rows`,
			value: result.loadMs / usual.loadMs / times,
			unit: 'times',
			atMost: 2,
			detail: `${Math.round(result.loadMs)} against ${Math.round(usual.loadMs)} ms; one update then took ${Math.round(result.updateMs)} against ${Math.round(usual.updateMs)} ms`,
		},
		{
			name: `Extra memory for ${what}`,
			value: result.megabytes,
			unit: 'MB',
			atMost: 128,
			detail: `${Math.round(usual.megabytes)} MB for ${USUAL} rows`,
		},
		{ name: `Stored state for ${what}`, value: result.kilobytes, unit: 'kB', atMost: 220 },
		{ name: `Rows repeated among ${what}`, value: result.repeated, atMost: 0 },
	]);
}
