import { messageOf } from '../../errors';
import { EMPTY_LIST } from '../../sql/compile';
import type { Json } from '../../values/json';
import type { Checks } from '../check';
import { bulk, catalog, cells, type Lab, outcome, twoRows } from './lab';

export const statementChecks: Checks<Lab> = {
	batchCounts: {
		feature: 'Execute',
		assumption: 'A bulk execution reports a count for each of its rows',
		otherwise: 'Items get rowsAffected null',
		expected: [2, 0, 1],
		async observe({ scratch }) {
			const update = `UPDATE ${await twoRows(scratch)} SET V = 1 WHERE ID <= ?`;
			return await bulk(scratch.session, update, [[2], [0], [1]]);
		},
	},
	emptyList: {
		feature: 'Query',
		assumption: 'A subquery with no rows stands for an empty list, against a column of any type',
		otherwise: 'An empty array in IN (…) is an error instead of matching nothing',
		expected: { in: [0], notIn: [1] },
		async observe({ scratch }) {
			const table = await scratch.table('A INTEGER, B NVARCHAR(1), C DATE, D DECIMAL(9,2)');
			await scratch.run(`INSERT INTO ${table} VALUES (1, 'b', '2026-03-01', 1.5)`);
			const count = async (operator: string, joint: string): Promise<Json> => {
				const conditions = [...'ABCD'].map((column) => `${column} ${operator} (${EMPTY_LIST})`);
				return await cells(
					scratch,
					`SELECT COUNT(*) FROM ${table} WHERE ${conditions.join(joint)}`,
				);
			};
			return { in: await count('IN', ' OR '), notIn: await count('NOT IN', ' AND ') };
		},
	},
	parameterTypes: {
		feature: 'Query',
		assumption: "A parameter in a condition has its column's type, and may be longer than it",
		otherwise: 'Values are checked against the wrong type, or LIKE fails on short columns',
		expected: { types: ['DATE', 'NVARCHAR'], matches: [1] },
		async observe({ scratch }) {
			const table = await scratch.table('DUE DATE, PLANT NVARCHAR(4)');
			await scratch.run(`INSERT INTO ${table} VALUES ('2026-03-01', '2000')`);
			const sql = `SELECT COUNT(*) FROM ${table} WHERE DUE = ? AND PLANT LIKE ?`;
			const { parameters } = await scratch.session.prepare(sql);
			const matches = await cells(scratch, sql, ['2026-03-01', '%2000%']);
			return { types: parameters.map(({ type }) => type.name), matches };
		},
	},
	tupleList: {
		feature: 'Compare and Replicate',
		assumption: 'A list of 250 tuples of parameters takes its types from the columns',
		otherwise: 'Compare, and full copies into HANA, fail on compound keys',
		expected: { types: ['INTEGER'], matches: [2] },
		async observe({ scratch }) {
			const keys = Array.from({ length: 250 }, (_, at) => [at + 2, 0]);
			const sql = `SELECT ID FROM ${await twoRows(scratch)} WHERE (ID, V) IN (${keys.map(() => '(?, ?)').join(', ')})`;
			const { parameters } = await scratch.session.prepare(sql);
			const types = [...new Set(parameters.map(({ type }) => type.name))];
			return { types, matches: await cells(scratch, sql, keys.flat()) };
		},
	},
	callByName: {
		feature: 'Execute',
		assumption: 'CALL takes named arguments and a table by its name, and names its OUT values',
		otherwise: 'Call Procedure fails, or its OUT values are named OUT_1 and so on',
		expected: { names: ['TOTAL'], values: [42] },
		async observe({ scratch }) {
			const [table, procedure] = [await twoRows(scratch), scratch.name()];
			await scratch.run(`CREATE PROCEDURE ${procedure}
				(IN N INTEGER, IN ITEMS TABLE (ID INTEGER, V INTEGER), OUT TOTAL INTEGER)
				AS BEGIN SELECT COUNT(*) + :N INTO TOTAL FROM :ITEMS; END`);
			const call = await scratch.session.prepare(
				`CALL ${procedure} ("ITEMS" => ${table}, "N" => ?, "TOTAL" => ?)`,
			);
			const outputs = call.parameters.filter(({ direction }) => direction === 'out');
			const values = (await call.execute([40])).outValues as Json;
			return { names: outputs.map(({ name }) => name ?? null), values };
		},
	},
	refusalsName: {
		feature: 'Write',
		assumption: 'A refusal names the violated index or NOT NULL column',
		otherwise: 'An error lists the columns of all constraints of that kind, or none',
		expected: { index: true, column: true },
		async observe({ scratch }) {
			const table = await scratch.table('ID INTEGER, REQUIRED INTEGER NOT NULL');
			const index = scratch.name();
			await scratch.run(
				`CREATE UNIQUE INDEX ${index} ON ${table} (ID)`,
				`INSERT INTO ${table} VALUES (1, 1)`,
			);
			const names = async (values: string, name: string): Promise<boolean> =>
				await scratch.run(`INSERT INTO ${table} VALUES (${values})`).then(
					() => false,
					(error: unknown) => messageOf(error).includes(name),
				);
			return { index: await names('1, 1', index.name), column: await names('2, NULL', 'REQUIRED') };
		},
	},
	simultaneousDdl: {
		feature: 'Write and Replicate',
		assumption: 'Of two sessions that create one table or column, one gets error 288 or 308',
		otherwise: 'One of several simultaneous first runs fails, and succeeds when run again',
		expected: ['error 288', 'ok', 'error 308', 'ok'],
		async observe({ scratch, connect }) {
			const [table, sessions] = [scratch.name(), [await connect(), await connect()]];
			const race = async (sql: string): Promise<string[]> =>
				(await Promise.all(sessions.map(async (one) => await outcome(one.execute(sql))))).sort();
			return [
				...(await race(`CREATE COLUMN TABLE ${table} (ID INTEGER)`)),
				...(await race(`ALTER TABLE ${table} ADD (V INTEGER)`)),
			];
		},
	},
	widenColumns: {
		feature: 'Write and Replicate',
		assumption:
			'ALTER TABLE widens columns that hold rows, a key among them, and turns them to text',
		otherwise: 'A widened source column stops a HANA target until it is altered by hand',
		expected: ['a', '7', 'c', 'long', 'seven', 'longer'],
		async observe({ scratch }) {
			const table = await scratch.table('ID NVARCHAR(1) PRIMARY KEY, N INTEGER, NOTE NVARCHAR(1)');
			await scratch.run(
				`INSERT INTO ${table} VALUES ('a', 7, 'c')`,
				...['ID NVARCHAR(4)', 'N NVARCHAR(20)', 'NOTE NCLOB'].map(
					(column) => `ALTER TABLE ${table} ALTER (${column})`,
				),
				`INSERT INTO ${table} VALUES ('long', 'seven', 'longer')`,
			);
			return await cells(scratch, `SELECT * FROM ${table} ORDER BY ID`);
		},
	},
	tableComment: {
		feature: 'Write and Replicate',
		assumption: 'A COMMENT in CREATE TABLE shows in the catalog',
		otherwise: 'The nodes do not know their own tables: stale rows stay, and nothing is widened',
		expected: ['Made by n8n'],
		async observe({ scratch }) {
			const table = await scratch.table('ID INTEGER', `COMMENT 'Made by n8n'`);
			return await catalog(scratch, 'COMMENTS', 'TABLES', table);
		},
	},
	resultOrigin: {
		feature: 'SAP Values',
		assumption: 'A result names the table and column that it selects, also under an alias',
		otherwise: "Query cannot convert the SAP values of a user's own SQL",
		expected: { table: true, column: 'V' },
		async observe({ scratch }) {
			const table = await scratch.table();
			const [{ origin }] = (await scratch.session.query(`SELECT V AS W FROM ${table} AS T`))
				.columns;
			return { table: origin?.table.name === table.name, column: origin?.column ?? null };
		},
	},
	ledgerStatements: {
		feature: 'Replicate',
		assumption: 'FOR UPDATE goes with ORDER BY and a LOB, and GREATEST types its parameter',
		otherwise: 'A HANA target cannot lock its ledger, or close a History row after a copy',
		expected: { locked: ['a'], type: 'TIMESTAMP' },
		async observe({ scratch }) {
			const table = await scratch.table('ID INTEGER PRIMARY KEY, NOTE NCLOB, MOMENT TIMESTAMP');
			await scratch.run(`INSERT INTO ${table} VALUES (1, 'a', NULL)`);
			const lock = `SELECT NOTE FROM ${table} ORDER BY ID FOR UPDATE`;
			const locked = await scratch.session.transaction(async () => await cells(scratch, lock));
			const close = await scratch.session.prepare(
				`UPDATE ${table} SET MOMENT = GREATEST(MOMENT, ?)`,
			);
			return { locked, type: close.parameters[0].type.name };
		},
	},
};
