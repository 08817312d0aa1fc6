import { watchedFactsSql } from '../../sources/log/capture/facts';
import { literal } from '../../sql/identifier';
import type { Checks } from '../check';
import { cells, type Lab, twoRows } from './lab';
import { triggerFacts } from './triggers';

export const upkeepChecks: Checks<Lab> = {
	watchedViews: {
		feature: 'Noticing gaps',
		assumption:
			"The views that a poll reads have the expected columns, and count a row table's rows",
		otherwise: 'Every look at a capture fails, or a truncated row table goes unnoticed',
		expected: ['2'],
		async observe({ scratch }) {
			const table = scratch.name();
			await scratch.run(
				`CREATE ROW TABLE ${table} (ID INTEGER PRIMARY KEY)`,
				...[1, 2].map((id) => `INSERT INTO ${table} VALUES (${id})`),
			);
			const facts = watchedFactsSql(
				(schema, name) =>
					`${schema} = ${literal(table.schema)} AND ${name} = ${literal(table.name)}`,
			);
			return await cells(scratch, `SELECT "NAME" FROM (${facts}) AS F WHERE "KIND" = 'size'`);
		},
	},
	dynamicDdl: {
		feature: 'Installing triggers, and upkeep while n8n is down',
		assumption: 'A block creates a trigger by dynamic SQL, and a procedure drops it and commits',
		otherwise: 'A first installation fails, or the scheduler job cannot unblock writers',
		expected: { created: ['TRUE'], afterCall: [], values: [1, 1] },
		async observe({ scratch, connect }) {
			const [table, trigger, procedure] = [await twoRows(scratch), scratch.name(), scratch.name()];
			const dynamic = (sql: string): string => `EXECUTE IMMEDIATE ${literal(sql)};`;
			const create = `CREATE TRIGGER ${trigger} AFTER INSERT ON ${table} FOR EACH ROW BEGIN DECLARE N INTEGER; END`;
			await scratch.run(
				`DO BEGIN EXEC ${literal(create)}; END`,
				`CREATE OR REPLACE PROCEDURE ${procedure} () LANGUAGE SQLSCRIPT SQL SECURITY DEFINER AS
				BEGIN SEQUENTIAL EXECUTION
					${dynamic('SET TRANSACTION LOCK WAIT TIMEOUT 1000')}
					${dynamic(`DROP TRIGGER ${trigger}`)}
					${dynamic(`DO BEGIN UPDATE ${table} SET V = 1; END`)}
					COMMIT;
				END`,
			);
			const created = await triggerFacts(scratch, 'IS_VALID', table);
			await (await connect()).execute(`CALL ${procedure} ()`);
			const afterCall = await triggerFacts(scratch, 'IS_VALID', table);
			return { created, afterCall, values: await cells(scratch, `SELECT V FROM ${table}`) };
		},
	},
	sequenceGoesOn: {
		feature: 'Sequence Cache',
		assumption: 'A sequence goes on rising after its cache is changed',
		otherwise: "Log rows get a number twice, which fails the table's writes",
		expected: { rises: true },
		async observe({ scratch }) {
			const sequence = scratch.name();
			const next = async (): Promise<number> =>
				Number((await cells(scratch, `SELECT ${sequence}.NEXTVAL FROM SYS.DUMMY`))[0]);
			await scratch.run(`CREATE SEQUENCE ${sequence} START WITH 1 NO CACHE`);
			const before = await next();
			await scratch.run(`ALTER SEQUENCE ${sequence} CACHE 1000`);
			return { rises: (await next()) > before };
		},
	},
	schedulerJob: {
		feature: 'Upkeep while n8n is down',
		assumption: 'The user can schedule a procedure of their own',
		otherwise: 'While n8n is down no log is purged, and a dropped column blocks writes',
		expected: ['TRUE', 'TRUE'],
		async observe({ scratch }) {
			const [procedure, job] = [scratch.name(), scratch.name()];
			await scratch.run(
				`CREATE PROCEDURE ${procedure} AS BEGIN DECLARE N INTEGER; END`,
				`CREATE SCHEDULER JOB ${job} CRON '* 1 1 * 0 0 */15' ENABLE PROCEDURE ${procedure}`,
			);
			return await cells(
				scratch,
				'SELECT IS_ENABLED, IS_VALID FROM SYS.SCHEDULER_JOBS WHERE SCHEMA_NAME = ? AND SCHEDULER_JOB_NAME = ?',
				[job.schema, job.name],
			);
		},
	},
};
