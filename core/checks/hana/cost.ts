import { safeSequenceCache } from '../../sources/log/capture/privileges';
import type { Scratch, ScratchName } from '../../sources/log/capture/scratch';
import type { JsonRow } from '../../values/json';
import type { Check } from '../check';
import { bulk, cells, type Lab } from './lab';

const ROWS = 300;
/** The quickest round counts, since the first compiles the statements and any may be disturbed. */
const ROUNDS = 3;
const CHANGES = 3 * ROWS;
const TEXTS = Array.from({ length: 18 }, (_, at) => `T${at}`);
const COLUMNS = `ID INTEGER PRIMARY KEY, AMOUNT DECIMAL(15,2), ${TEXTS.map((name) => `${name} NVARCHAR(20)`).join(', ')}`;

/** Milliseconds to insert, update and delete all rows. */
async function timeWrites(scratch: Scratch, table: ScratchName): Promise<number> {
	const rows = Array.from({ length: ROWS }, (_, id) => [id, '10.50', ...TEXTS.map((t) => t + id)]);
	const insert = `INSERT INTO ${table} VALUES (${rows[0].map(() => '?').join(', ')})`;
	const started = performance.now();
	await bulk(scratch.session, insert, rows);
	await scratch.run(`UPDATE ${table} SET AMOUNT = AMOUNT + 1`, `DELETE FROM ${table}`);
	return performance.now() - started;
}

const rounded = (value: number): number => Number(value.toFixed(1));

export const triggerCost: Check<Lab> = {
	feature: 'Change capture',
	assumption: `Triggers log every change of a bulk writer. The times are for ${CHANGES} changes to rows of 20 columns`,
	otherwise: 'Changes are missing from the log',
	expected: { logged: CHANGES * ROUNDS },
	accepts: (seen) => (seen as JsonRow).logged === CHANGES * ROUNDS,
	async observe({ scratch }) {
		const [plain, captured] = [await scratch.table(COLUMNS), await scratch.table(COLUMNS)];
		const sequenceCache = await safeSequenceCache(scratch.session);
		const { log } = await scratch.capture(captured, { sequenceCache });
		let [without, withTriggers] = [Infinity, Infinity];
		for (let round = 0; round < ROUNDS; round++) {
			without = Math.min(without, await timeWrites(scratch, plain));
			withTriggers = Math.min(withTriggers, await timeWrites(scratch, captured));
		}
		return {
			logged: (await cells(scratch, `SELECT COUNT(*) FROM ${log}`))[0],
			msWithoutTriggers: rounded(without),
			msWithTriggers: rounded(withTriggers),
			ratio: rounded(withTriggers / without),
			addedMicrosecondsPerChange: Math.round(((withTriggers - without) * 1000) / CHANGES),
			sequenceCache,
		};
	},
};
