import { requireTable } from '../../catalog/lookup';
import { maskedColumns } from '../../catalog/masks';
import type { Json } from '../../values/json';
import type { Checks } from '../check';
import { catalog, cells, type Lab, twoRows, uncommitted } from './lab';
import { requireCatalogRead } from './system';
import { triggerFacts } from './triggers';

async function changes(read: () => Promise<Json>, change: () => Promise<void>): Promise<Json> {
	const before = JSON.stringify(await read());
	await change();
	return { changed: before !== JSON.stringify(await read()) };
}

export const catalogChecks: Checks<Lab> = {
	truncationTime: {
		feature: 'Noticing gaps',
		assumption: "TRUNCATE shows in a column table's LAST_TRUNCATION_TIME",
		otherwise: 'A replica keeps the rows of a truncated table until Compare finds them',
		expected: { changed: true },
		async observe({ scratch }) {
			const table = await twoRows(scratch);
			return await changes(
				async () => await catalog(scratch, 'MAX(LAST_TRUNCATION_TIME)', 'M_CS_TABLES', table),
				async () => await scratch.run(`TRUNCATE TABLE ${table}`),
			);
		},
	},
	droppedPartition: {
		feature: 'Noticing gaps',
		assumption: "TABLE_PARTITIONS lists a table's ranges, and no longer one that was dropped",
		otherwise: 'A replica keeps the rows of a dropped partition until Compare finds them',
		expected: { before: ['1', '5'], after: ['5'] },
		async observe({ scratch }) {
			const table = await scratch.table(
				'ID INTEGER',
				'PARTITION BY RANGE (ID) (PARTITION 1 <= VALUES < 5, PARTITION 5 <= VALUES < 9)',
			);
			const ranges = async (): Promise<Json> =>
				await catalog(scratch, 'LEVEL_1_RANGE_MIN_VALUE', 'TABLE_PARTITIONS', table);
			const before = await ranges();
			await scratch.run(`ALTER TABLE ${table} DROP PARTITION 1 <= VALUES < 5`);
			return { before, after: await ranges() };
		},
	},
	tableId: {
		feature: 'Noticing gaps',
		assumption: 'A table that is dropped and created again has a new TABLE_OID',
		otherwise: 'A recreated table is not copied again',
		expected: { changed: true },
		async observe({ scratch }) {
			const table = await scratch.table();
			return await changes(
				async () => await catalog(scratch, 'TABLE_OID', 'TABLES', table),
				async () =>
					await scratch.run(`DROP TABLE ${table}`, `CREATE COLUMN TABLE ${table} (V INT)`),
			);
		},
	},
	columnId: {
		feature: 'Noticing gaps',
		assumption: 'A column that is dropped and added again has a new COLUMN_ID',
		otherwise: 'A replica keeps the old values of such a column',
		expected: { changed: true },
		async observe({ scratch }) {
			const table = await scratch.table();
			return await changes(
				async () => await catalog(scratch, 'COLUMN_ID', 'TABLE_COLUMNS', table),
				async () =>
					await scratch.run(
						`ALTER TABLE ${table} DROP (V)`,
						`ALTER TABLE ${table} ADD (V INTEGER)`,
					),
			);
		},
	},
	triggerId: {
		feature: 'Noticing gaps',
		assumption: 'A trigger that is dropped and created again has a new TRIGGER_OID',
		otherwise: 'Changes made while a trigger was gone are missed, with no gap',
		expected: { changed: true },
		async observe({ scratch }) {
			const [table, trigger] = [await scratch.table(), scratch.name()];
			const create = `CREATE TRIGGER ${trigger} AFTER INSERT ON ${table} FOR EACH ROW BEGIN DECLARE N INTEGER; END`;
			await scratch.run(create);
			return await changes(
				async () => await triggerFacts(scratch, 'TRIGGER_OID', table),
				async () => await scratch.run(`DROP TRIGGER ${trigger}`, create),
			);
		},
	},
	masks: {
		feature: 'Masked columns',
		assumption: 'The catalog marks a masked column, and tells whether this user reads the mask',
		otherwise: 'A mask is copied as if it were the value, or a readable column is refused',
		expected: { marked: true, agreesWithRead: true },
		async observe({ scratch }) {
			const name = await scratch.table('V NVARCHAR(5)', "WITH MASK (V USING '***')");
			await scratch.run(`INSERT INTO ${name} VALUES ('plain')`);
			const table = await requireTable(scratch.session, name.schema, name.name);
			const [value] = await cells(scratch, `SELECT V FROM ${name}`);
			const isMasked = (await maskedColumns(scratch.session, table)).length > 0;
			return {
				marked: table.columns[0].masked === true,
				agreesWithRead: isMasked === (value !== 'plain'),
			};
		},
	},
	idsSurviveAlter: {
		feature: 'Noticing gaps',
		assumption: 'Columns and triggers keep their ids when a table is altered',
		otherwise: 'Each change to a table is reported as a gap, and reloads it',
		expected: { changed: false },
		async observe({ scratch }) {
			const table = await scratch.table('ID INTEGER PRIMARY KEY, V NVARCHAR(2)');
			await scratch.capture(table);
			return await changes(
				async () => [
					(await catalog(scratch, 'COLUMN_NAME, COLUMN_ID', 'TABLE_COLUMNS', table)).slice(0, 4),
					await triggerFacts(scratch, 'TRIGGER_OID, CREATE_TIME', table),
				],
				async () =>
					await scratch.run(
						`ALTER TABLE ${table} ADD (W INTEGER)`,
						`ALTER TABLE ${table} ALTER (V NVARCHAR(9))`,
					),
			);
		},
	},
	ownSessions: {
		feature: 'Noticing a silent connection',
		assumption: "M_CONNECTIONS shows a user's own sessions, and which of them is at work",
		otherwise: 'A long statement fails as a lost connection, or only the Timeout notices silence',
		expected: ['IDLE', 'RUNNING'],
		async observe({ scratch, connect }) {
			const idle = { session: await connect() };
			return await cells(
				scratch,
				'SELECT CONNECTION_STATUS FROM SYS.M_CONNECTIONS WHERE CONNECTION_ID IN (?, CURRENT_CONNECTION) ORDER BY 1',
				await cells(idle, 'SELECT CURRENT_CONNECTION FROM SYS.DUMMY'),
			);
		},
	},
	openWriters: {
		feature: 'Changes by a column',
		assumption: 'M_TRANSACTIONS shows a transaction that has written and not committed',
		otherwise: 'Only the overlap guards against late commits',
		expected: [1],
		async observe({ scratch, connect }) {
			await requireCatalogRead(scratch.session);
			const [table, writer] = [await twoRows(scratch), await connect()];
			return await uncommitted(writer, async () => {
				await writer.execute(`UPDATE ${table} SET V = 1`);
				return await cells(
					scratch,
					'SELECT COUNT(*) FROM SYS.M_TRANSACTIONS WHERE UPDATE_TRANSACTION_ID > 0 AND CONNECTION_ID = ?',
					await cells({ session: writer }, 'SELECT CURRENT_CONNECTION FROM SYS.DUMMY'),
				);
			});
		},
	},
};
