/** hdb decodes rows on the event loop, which n8n shares with all other workflows. */
import { closeAllPools } from '../../../core/driver/database';
import { useHana } from '../../fixtures/hana';
import { databaseFor } from './database';

const hana = useHana();
const ROWS = 5000;

afterAll(closeAllPools);

/** Sets a timer, and holds the thread until it is due. */
function dueTimer() {
	const timer = { hasRun: false };
	setTimeout(() => (timer.hasRun = true), 1);
	Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3);
	return timer;
}

test('a timer that falls due during one chunk of rows runs before the next', async () => {
	const sql = `SELECT GENERATED_PERIOD_START FROM SERIES_GENERATE_INTEGER(1, 0, ${ROWS})`;
	const timersRan = [];
	let rows = 0;
	await databaseFor({ ...hana.credential, driver: 'hdb' }).withSession(async (session) => {
		let timer;
		for await (const chunk of await (await session.prepare(sql)).open([])) {
			if (timer) timersRan.push(timer.hasRun);
			rows += chunk.length;
			timer = dueTimer();
		}
	});
	expect(rows).toBe(ROWS);
	expect(new Set(timersRan)).toEqual(new Set([true]));
});
