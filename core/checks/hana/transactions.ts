import type { Session } from '../../driver/session';
import { settlesWithin } from '../../driver/waiting';
import type { Checks } from '../check';
import { cells, IMPATIENT, type Lab, outcome, twoRows, uncommitted } from './lab';

export const transactionChecks: Checks<Lab> = {
	cancelOwnSession: {
		feature: 'Timeout and Stop',
		assumption: 'A user may cancel their own session without SESSION ADMIN',
		otherwise: 'A stopped statement may run on until HANA notices that its connection is gone',
		expected: 'error 139',
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const [holder, waiter] = [await connect(), await connect()];
			const [id] = await cells({ session: waiter }, 'SELECT CURRENT_CONNECTION FROM SYS.DUMMY');
			return await uncommitted(holder, async () => {
				await holder.execute(`UPDATE ${table} SET V = 1`);
				const waiting = outcome(waiter.execute(`UPDATE ${table} SET V = 2`));
				// A cancel that comes before the statement finds nothing to stop.
				while (!(await settlesWithin(waiting, 100))) {
					await scratch.run(`ALTER SYSTEM CANCEL SESSION '${id}'`);
				}
				return await waiting;
			});
		},
	},
	readOnlyLasts: {
		feature: 'Read Only',
		assumption: 'READ ONLY lasts for the session under autocommit, and READ WRITE undoes it',
		otherwise: 'Read Only is not enforced, or a pooled connection refuses writes after a Query',
		expected: { refused: [true, true], afterwards: 'ok' },
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const session = await connect();
			const write = async (): Promise<string> =>
				await outcome(session.execute(`UPDATE ${table} SET V = 1`));
			await session.execute('SET TRANSACTION READ ONLY');
			const refused = [(await write()) !== 'ok', (await write()) !== 'ok'];
			await session.execute('SET TRANSACTION READ WRITE');
			return { refused, afterwards: await write() };
		},
	},
	lockTimeoutRollsBack: {
		feature: 'Retries',
		assumption: 'A lock wait timeout rolls back the whole transaction',
		otherwise: 'A retry could repeat statements that were kept',
		expected: { outcome: 'error 131', earlierUpdate: [0] },
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const session = await connect(IMPATIENT);
			return await uncommitted(scratch.session, async () => {
				await scratch.run(`UPDATE ${table} SET V = 1 WHERE ID = 1`);
				return await uncommitted(session, async () => {
					await session.execute(`UPDATE ${table} SET V = 2 WHERE ID = 2`);
					return {
						outcome: await outcome(session.execute(`UPDATE ${table} SET V = 2 WHERE ID = 1`)),
						earlierUpdate: await cells({ session }, `SELECT V FROM ${table} WHERE ID = 2`),
					};
				});
			});
		},
	},
	deadlockRollsBack: {
		feature: 'Retries',
		assumption: "A deadlock rolls back one side's whole transaction",
		otherwise: 'A retry could repeat statements that were kept',
		expected: ['error 133 with 0 updates kept', 'ok with 2 updates kept'],
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const [one, other] = [await connect(), await connect()];
			const update = async (session: Session, id: number): Promise<string> =>
				await outcome(session.execute(`UPDATE ${table} SET V = 1 WHERE ID = ${id}`));
			const cross = async (session: Session, id: number): Promise<string> => {
				const result = await update(session, id);
				const [kept] = await cells({ session }, `SELECT SUM(V) FROM ${table}`);
				return `${result} with ${kept} updates kept`;
			};
			const both = async (): Promise<string[]> => {
				await Promise.all([update(one, 1), update(other, 2)]);
				return (await Promise.all([cross(one, 2), cross(other, 1)])).sort();
			};
			return await uncommitted(one, async () => await uncommitted(other, both));
		},
	},
	savepointAfterRefusal: {
		feature: 'Write',
		assumption: 'A refused bulk execution leaves the transaction open, and a savepoint undoes it',
		otherwise: 'An error names the batch and not the item, and Set Bad Rows Aside stops early',
		expected: { outcome: 'error 301', rows: [1, 2, 3] },
		async observe({ scratch }) {
			const table = await twoRows(scratch);
			const insert = await scratch.session.prepare(`INSERT INTO ${table} VALUES (?, 0)`);
			return await uncommitted(scratch.session, async () => {
				await insert.execute([3]);
				await scratch.run('SAVEPOINT BEFORE_BULK');
				const refusal = await outcome(insert.executeBatch([[4], [1], [5]]));
				await scratch.run('ROLLBACK TO SAVEPOINT BEFORE_BULK');
				const rows = await cells(scratch, `SELECT ID FROM ${table} ORDER BY ID`);
				return { outcome: refusal, rows };
			});
		},
	},
	readersPassLocks: {
		feature: 'Write',
		assumption: 'Readers see the committed rows of a table that is locked exclusively',
		otherwise: 'Queries wait for a Replace to commit',
		expected: [2],
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const session = await connect(IMPATIENT);
			return await uncommitted(scratch.session, async () => {
				await scratch.run(`LOCK TABLE ${table} IN EXCLUSIVE MODE`, `DELETE FROM ${table}`);
				return await cells({ session }, `SELECT COUNT(*) FROM ${table}`);
			});
		},
	},
};
