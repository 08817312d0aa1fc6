import { currentUser } from '../../catalog/privileges';
import { pause } from '../../retry';
import { createTrigger, dropLog, dropSequence, dropTrigger } from '../../sources/log/capture/ddl';
import { triggerName } from '../../sources/log/capture/names';
import { type Essential, ESSENTIALS, rehearse } from '../../sources/log/capture/rehearsal';
import type { Scratch, ScratchName } from '../../sources/log/capture/scratch';
import type { Json } from '../../values/json';
import type { Check, Checks } from '../check';
import { bulk, cells, IMPATIENT, type Lab, outcome, twoRows, uncommitted } from './lab';

const essential = (one: Essential): Check<Lab> => ({
	feature: 'Change capture',
	assumption: one.assumption,
	otherwise: 'Changes would be lost or altered in silence, so a new capture schema is refused',
	expected: one.expected,
	observe: async ({ scratch }) => await rehearse(scratch, one),
});

export const triggerFacts = async (
	scratch: Scratch,
	column: string,
	{ schema, name }: ScratchName,
): Promise<Json[]> =>
	await cells(
		scratch,
		`SELECT DISTINCT ${column} FROM SYS.TRIGGERS WHERE SUBJECT_TABLE_SCHEMA = ? AND SUBJECT_TABLE_NAME = ? ORDER BY 1`,
		[schema, name],
	);

/** Drops the column V under triggers, and writes. */
async function dropColumn(scratch: Scratch, excluded: string[]): Promise<Json> {
	const table = await twoRows(scratch);
	const { log } = await scratch.capture(table, { excluded });
	await scratch.run(`ALTER TABLE ${table} DROP (V)`);
	const written = (await outcome(scratch.run(`INSERT INTO ${table} VALUES (3)`))) === 'ok';
	const valid = await triggerFacts(scratch, 'IS_VALID', table);
	return { valid, written, logged: await cells(scratch, `SELECT "N1" FROM ${log}`) };
}

export const triggerChecks: Checks<Lab> = {
	...Object.fromEntries(Object.entries(ESSENTIALS).map(([name, one]) => [name, essential(one)])),
	oldLobs: {
		feature: 'Change capture',
		assumption: 'A trigger sees the whole old value of a LOB',
		otherwise: 'The before image of a LOB is cut or missing',
		expected: { update: true, delete: true },
		async observe({ scratch }) {
			const table = await scratch.table('ID INTEGER PRIMARY KEY, NOTE NCLOB');
			const [first, second] = ['é😀', 'ü漢'].map((text) => text.repeat(20_000));
			await bulk(scratch.session, `INSERT INTO ${table} VALUES (1, ?)`, [[first]]);
			const { log } = await scratch.capture(table);
			await bulk(scratch.session, `UPDATE ${table} SET NOTE = ?`, [[second]]);
			await scratch.run(`DELETE FROM ${table}`);
			const old = await cells(scratch, `SELECT "O2" FROM ${log} ORDER BY "SEQ"`);
			return { update: old[0] === first, delete: old[1] === second };
		},
	},
	writerFacts: {
		feature: 'Change capture',
		assumption: "A trigger sees the writer's user, application user and transaction",
		otherwise: 'Events name the wrong user, and whole transactions are split or merged',
		expected: { user: true, applicationUser: true, rowsPerTransaction: [1, 3] },
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const { log } = await scratch.capture(table);
			const writer = await connect();
			await writer.execute("SET 'APPLICATIONUSER' = 'CLERK'");
			await writer.transaction(async () => {
				await writer.execute(`UPDATE ${table} SET V = 1`);
				await writer.execute(`DELETE FROM ${table} WHERE ID = 1`);
			});
			await writer.execute(`DELETE FROM ${table}`);
			const [user, application] = await cells(scratch, `SELECT "DB_USER", "APP_USER" FROM ${log}`);
			const grouped = `SELECT COUNT(*) FROM ${log} WHERE "TX" > 0 GROUP BY "TX" ORDER BY 1`;
			return {
				user: user === (await currentUser(writer)),
				applicationUser: application === 'CLERK',
				rowsPerTransaction: await cells(scratch, grouped),
			};
		},
	},
	orderPerKey: {
		feature: 'Change capture',
		assumption: "A trigger draws its sequence number only once it holds the row's lock",
		otherwise: 'Changes of one row arrive out of order',
		expected: [1, 2, 3],
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const { log } = await scratch.capture(table);
			const waiter = await connect();
			const set = (value: number): string => `UPDATE ${table} SET V = ${value} WHERE ID = 1`;
			const { waiting } = await scratch.session.transaction(async () => {
				await scratch.run(set(1));
				const started = Promise.allSettled([waiter.execute(set(3))]);
				await pause(100);
				await scratch.run(set(2));
				return { waiting: started };
			});
			await waiting;
			return await cells(scratch, `SELECT "N2" FROM ${log} ORDER BY "SEQ"`);
		},
	},
	logPassesWriters: {
		feature: 'Change capture',
		assumption: 'Stamping and purging a log neither wait for an open writer nor touch its rows',
		otherwise: 'One long transaction holds up all delivery for its table',
		expected: { stamped: 1, purged: 1, left: [2, 0] },
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const { log } = await scratch.capture(table);
			const reader = await connect(IMPATIENT);
			const count = async (sql: string): Promise<number> =>
				(await reader.execute(sql)).rowsAffected;
			await scratch.run(`UPDATE ${table} SET V = 1 WHERE ID = 1`);
			const counts = await scratch.session.transaction(async () => {
				await scratch.run(`UPDATE ${table} SET V = 1 WHERE ID = 2`);
				const stamped = await count(`UPDATE ${log} SET "BATCH" = 1 WHERE "BATCH" = 0`);
				return { stamped, purged: await count(`DELETE FROM ${log} WHERE "BATCH" <= 1`) };
			});
			return { ...counts, left: await cells(scratch, `SELECT "N1", "BATCH" FROM ${log}`) };
		},
	},
	triggerDdlWaits: {
		feature: 'Installing triggers',
		assumption: 'CREATE and DROP TRIGGER wait for open writers, and obey the lock wait timeout',
		otherwise: 'Writers queue behind an installation, or a change made during it is missed',
		expected: { create: 'error 131', drop: 'error 131' },
		async observe({ scratch, connect }) {
			const table = await twoRows(scratch);
			const { capture } = await scratch.capture(table);
			const drop = (event: 'INSERT' | 'DELETE'): string =>
				dropTrigger(scratch.schema, triggerName(capture.id, event, capture.shape));
			await scratch.run(drop('INSERT'));
			const installer = await connect(IMPATIENT);
			return await uncommitted(scratch.session, async () => {
				await scratch.run(`INSERT INTO ${table} VALUES (3, 0)`);
				const create = createTrigger(scratch.schema, capture, 'INSERT');
				return {
					create: await outcome(installer.execute(create)),
					drop: await outcome(installer.execute(drop('DELETE'))),
				};
			});
		},
	},
	restrictKeepsLog: {
		feature: 'Removing a capture',
		assumption: 'DROP with RESTRICT is refused while a trigger uses the table or sequence',
		otherwise: 'An outdated removal script drops the log and makes writes fail',
		expected: { logKept: true, sequenceKept: true },
		async observe({ scratch }) {
			const { id } = (await scratch.capture(await scratch.table())).capture;
			const isRefused = async (sql: string): Promise<boolean> =>
				(await outcome(scratch.run(sql))) !== 'ok';
			return {
				logKept: await isRefused(dropLog(scratch.schema, id)),
				sequenceKept: await isRefused(dropSequence(scratch.schema, id)),
			};
		},
	},
	widenedUnderTriggers: {
		feature: 'Schema changes',
		assumption: 'Triggers go on after a column is added or widened, and log the wider value',
		otherwise: 'Writes fail, or a value is cut with no gap, until the repair',
		expected: ['longer'],
		async observe({ scratch }) {
			const table = await scratch.table('ID INTEGER PRIMARY KEY, V NVARCHAR(2)');
			const { log } = await scratch.capture(table);
			await scratch.run(
				`ALTER TABLE ${table} ADD (MORE INTEGER)`,
				`ALTER TABLE ${table} ALTER (V NVARCHAR(9))`,
				`INSERT INTO ${table} VALUES (1, 'longer', 0)`,
			);
			return await cells(scratch, `SELECT "N2" FROM ${log}`);
		},
	},
	droppedColumn: {
		feature: 'Schema changes',
		assumption: 'A trigger that names a dropped column turns invalid, and is not skipped',
		otherwise: 'Writes made before the repair may go unlogged',
		expected: { valid: ['FALSE'], written: false, logged: [] },
		observe: async ({ scratch }) => await dropColumn(scratch, []),
	},
	keyTriggersSurvive: {
		feature: 'Key triggers',
		assumption: 'A trigger that names only the key goes on after another column is dropped',
		otherwise: 'A dropped column blocks writes under key triggers too, until the repair',
		expected: { valid: ['TRUE'], written: true, logged: [3] },
		observe: async ({ scratch }) => await dropColumn(scratch, ['V']),
	},
};
