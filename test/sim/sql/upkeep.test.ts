import { startSim, useHana } from '../../fixtures/hana';
import { runJobs } from '../../fixtures/jobs';
import { until } from '../../fixtures/until';
import { parseCron } from '../engine/syntax/cron';
import { cells, outcome, runAll } from './outcome';

const hana = useHana();

const TICKS = [
	'CREATE TABLE TICKS (N INTEGER)',
	'CREATE PROCEDURE TICK AS BEGIN INSERT INTO TICKS VALUES (1); END',
];

test('a cron expression names seconds', () => {
	const due = (cron, time) => parseCron(cron)(new Date(`2026-03-02T${time}Z`));
	expect(due('* * * mon,tue 1 23 45', '01:23:45')).toBe(true);
	expect(due('* * * wed 1 23 45', '01:23:45')).toBe(false);
	const seconds = ['00', '19', '20', '40'];
	expect(seconds.filter((at) => due('* * * * * * */20', `09:00:${at}`))).toEqual([
		'00',
		'20',
		'40',
	]);
	expect(() => parseCron('* * * * *')).toThrow(/seven fields/);
	expect(() => parseCron('* * * * * * 60')).toThrow(/cron field/);
});

test('a job is disabled unless it says otherwise, and invalid without its procedure', async () => {
	const create = "CREATE SCHEDULER JOB J CRON '2099 * * * * * 0' PROCEDURE TICK";
	expect(await outcome(hana.sql(create))).toBe(328);
	await runAll(hana, ...TICKS, create);
	expect(await outcome(hana.sql(create))).toBe(4737);
	expect(await runJobs(hana)).toBe(0);
	await hana.sql('ALTER SCHEDULER JOB J ENABLE');
	expect(await runJobs(hana)).toBe(1);
	await hana.sql('DROP PROCEDURE TICK');
	expect(await runJobs(hana)).toBe(0);
	expect(await hana.sql('SELECT N FROM TICKS')).toHaveLength(1);
	await hana.sql('DROP SCHEDULER JOB J');
	expect(await outcome(hana.sql('DROP SCHEDULER JOB J'))).toBe(4736);
});

test('a job runs by the clock', async () => {
	const sim = await startSim({ runsJobs: true });
	try {
		await runAll(
			sim,
			...TICKS,
			"CREATE SCHEDULER JOB J CRON '* * * * * * *' ENABLE PROCEDURE TICK",
		);
		expect(await until(async () => (await sim.sql('SELECT N FROM TICKS'))[0])).toEqual({ N: 1 });
	} finally {
		await sim.close();
	}
});

test('a dropped partition and TRUNCATE take rows without a trigger, and show in the catalog', async () => {
	await runAll(
		hana,
		`CREATE COLUMN TABLE P (A INTEGER) PARTITION BY RANGE (A)
			(PARTITION 1 <= VALUES < 5, PARTITION VALUE = 7, PARTITION OTHERS)`,
		'CREATE TABLE FIRED (A INTEGER)',
		'CREATE TRIGGER G AFTER DELETE ON P FOR EACH ROW BEGIN INSERT INTO FIRED VALUES (1); END',
		...[1, 7, 9].map((value) => `INSERT INTO P VALUES (${value})`),
		'ALTER TABLE P DROP PARTITION 1 <= VALUES < 5',
		'ALTER TABLE P DROP PARTITION OTHERS',
		'ALTER TABLE P ADD PARTITION (A) 10 <= VALUES < 20',
	);
	const about = (columns, view) =>
		cells(hana.sql(`SELECT ${columns} FROM SYS.${view} WHERE TABLE_NAME = 'P' ORDER BY PART_ID`));
	expect(await cells(hana.sql('SELECT A FROM P'))).toEqual([[7]]);
	expect(await about('LEVEL_1_RANGE_MIN_VALUE', 'TABLE_PARTITIONS')).toEqual([['7'], ['10']]);
	expect(await about('LAST_TRUNCATION_TIME', 'M_CS_TABLES')).toEqual([[null]]);
	await hana.sql('TRUNCATE TABLE P');
	expect(await about('LAST_TRUNCATION_TIME', 'M_CS_TABLES')).not.toEqual([[null]]);
	expect(await hana.sql('SELECT A FROM FIRED')).toEqual([]);
});
