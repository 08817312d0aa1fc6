import fc from 'fast-check';

import example from '../../../examples/mirror-business-one-view.json';
import { activate } from '../../fixtures/engine';
import { until } from '../../fixtures/until';
import { addAbapTable, createErp } from '../dictionary/erp';
import { useRig } from '../replicate/rig';
import { STAMPED, useColumns } from './harness';

const cdc = useColumns();
const { hana, sql } = cdc;
const rig = useRig(hana, 'postgres');
const runMode = 'fullThenChanges';
const errorsOf = (active) => [
	...active.failures,
	...active.runs.flatMap(({ error }) => error ?? []),
];
const holds = (name, columns, expected) =>
	until(async () => (await rig.rows(name, columns)).join(' ') === expected);

test('a delete, and changes that leave the cursor alone, reach the replica through Check Interval', async () => {
	const name = await cdc.table(STAMPED, [
		[1, 'old', '2020-01-01 00:00:00'],
		[2, 'old', '2020-01-01 00:00:00'],
		[3, 'old', '2026-03-01 10:00:00'],
	]);
	await sql(`CREATE VIEW CV (IN P INTEGER) AS SELECT * FROM ${name} WHERE ID < :P`);
	const active = await cdc.follow('CV', ['STAMP'], {
		runMode,
		settings: { keyColumns: ['ID'], inputParameters: 'P=9' },
		options: { checkInterval: 0.3 },
		then: [rig.node({}, { source: {} })],
	});
	await active.seen('copyEnd');
	await sql(`UPDATE ${name} SET V = 'silent' WHERE ID = 1`);
	await sql(`DELETE FROM ${name} WHERE ID IN (2, 3)`);
	await sql(
		`INSERT INTO ${name} SELECT 4, 'empty', NULL FROM DUMMY UNION ALL SELECT 9, 'outside', NULL FROM DUMMY`,
	);
	await holds('CV', 'ID, V', '1,silent 4,empty');
	expect(active.upserts()).toEqual([]);
	await sql(`INSERT INTO ${name} VALUES (5, 'new', '2026-03-01 10:00:00')`);
	expect(await active.got(1)).toEqual(['5 new']);
	await holds('CV', 'ID, V', '1,silent 4,empty 5,new');
	expect(errorsOf(active)).toEqual([]);
});

test('the example mirrors a Business One view', async () => {
	await sql(
		`CREATE COLUMN TABLE OINV ("DocEntry" INTEGER PRIMARY KEY, "DocTotal" INTEGER, "UpdateDate" TIMESTAMP, "UpdateTS" INTEGER)`,
	);
	await sql(
		"INSERT INTO OINV SELECT GENERATED_PERIOD_START, 10, '2026-03-01', 93000 FROM SERIES_GENERATE_INTEGER(1, 1, 3)",
	);
	await sql('CREATE VIEW INVOICES AS SELECT * FROM OINV');
	const workflow = structuredClone(example);
	workflow.nodes[0].parameters.options = { pollInterval: 0.05 };
	const active = await activate({
		workflow,
		credentials: rig.node({}, { source: { readOnly: true } }).credentials,
	});
	try {
		await until(() => active.events.some(({ op }) => op === 'copyEnd'));
		await sql('UPDATE OINV SET "DocTotal" = 20, "UpdateTS" = 101500 WHERE "DocEntry" = 2');
		await holds('INVOICES', 'DocEntry, DocTotal', '1,10 2,20');
	} finally {
		await active.close();
	}
	expect(errorsOf(active)).toEqual([]);
});

test("SAP Values converts a client's rows, and the stored values are followed", async () => {
	await createErp(hana);
	await addAbapTable(hana, 'ZRATES', {
		key: 'MANDT WAERS',
		fields: 'AEDAT NETWR>ZRATES.WAERS',
		rows: [],
	});
	const active = await cdc.follow('ZRATES', ['AEDAT'], {
		settings: { columns: ['AEDAT', 'NETWR'] },
		options: { sapValues: true, sapClient: '100' },
	});
	await sql('INSERT INTO ZRATES VALUES (?, ?, ?, ?)', [
		['200', 'JPY', '20260301', 1],
		['100', 'JPY', '20260301', 20],
	]);
	await active.got(1);
	expect(active.events).toMatchObject([
		{ after: { MANDT: '100', AEDAT: '2026-03-01', NETWR: 2000 } },
	]);
});

const step = fc.record({
	kind: fc.constantFrom(
		'write',
		'write',
		'write',
		'open',
		'open',
		'commit',
		'commit',
		'settle',
		'restart',
	),
	id: fc.nat(11),
	rows: fc.nat(4),
	minutes: fc.nat(2),
});

test.each([1, 2])(
	'with late commits and restarts, the replica ends equal without a check (seed %i)',
	async (seed) => {
		const name = await cdc.table(STAMPED);
		const start = (staticData) =>
			cdc.follow(name, ['STAMP'], {
				runMode,
				staticData,
				options: { pageSize: 2, checkInterval: 0 },
				then: [rig.node()],
			});
		const isEqual = async () =>
			(await rig.rows(name, 'ID, V')).join() ===
			(await sql(`SELECT ID, V FROM ${name} ORDER BY ID`)).map(Object.values).join();
		const all = [await start()];
		await all[0].seen('copyEnd');
		const open = [];
		let minute = 0;
		for (const [index, { kind, id, rows, minutes }] of fc
			.sample(step, { seed, numRuns: 40 })
			.entries()) {
			minute += minutes;
			const write = (
				first,
			) => `UPSERT ${name} SELECT GENERATED_PERIOD_START, 'v${index}', ADD_SECONDS('2026-03-01 10:00:00', ${minute * 60})
			FROM SERIES_GENERATE_INTEGER(1, ${first}, ${first + rows + 1})`;
			if (kind === 'write') await sql(write(id));
			else if (kind === 'open') open.push(await cdc.transaction(write(100 + index * 10)));
			else if (kind === 'commit') await open.shift()?.commit();
			else if (kind === 'settle') await until(isEqual);
			else {
				await all.at(-1).close();
				all.push(await start(all.at(-1).staticData));
			}
		}
		for (const transaction of open) await transaction.commit();
		await until(isEqual);
		expect(all.length).toBeGreaterThan(1);
		expect(all.flatMap(errorsOf)).toEqual([]);
	},
);
