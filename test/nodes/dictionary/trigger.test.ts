import { schemaOf } from '../../../core/pipeline/schema';
import { brief, useCdc } from '../cdc/harness';
import { useRig } from '../replicate/rig';
import { addAbapTable, createErp, runAll } from './erp';

const cdc = useCdc();
const { hana, sql } = cdc;
const rig = useRig(hana, 'postgres');
beforeAll(() => createErp(hana));

const options = { sapValues: true, sapClient: '100' };
const copies = (active) => active.events.filter(({ op }) => op === 'copyEnd').length;
const audit = (operation, table) =>
	rig.apply([{ table }], { operation, options: { recheckAfter: 0 } });

test('a mirror with SAP Values has real types and labels, and Compare and Repair agree with it', async () => {
	const rows = [
		['100', '00000000', 'JPY', 1],
		['100', '', 'EUR', 2],
		['100', '20260301', 'KWD', 3],
	];
	await addAbapTable(hana, 'ZRATES', {
		key: 'MANDT BUDAT WAERS',
		fields: 'NETWR>ZRATES.WAERS',
		rows,
	});
	const tables = ['VBAK', 'BSEG', 'ZRATES'];
	const active = await cdc.start(tables, {
		options,
		runMode: 'fullThenChanges',
		then: [rig.node()],
	});
	await active.waitFor(() => copies(active) === tables.length);
	await runAll(hana, [
		"UPDATE VBAK SET NETWR = 20, AEDAT = '20260230' WHERE WAERK = 'JPY'",
		"INSERT INTO BSEG VALUES ('100', '1000', '0100000001', '2026', '002', 0.01, 0)",
		"DELETE FROM ZRATES WHERE WAERS = 'EUR'",
	]);
	for (const event of [
		'update 100/0000004712',
		'insert 100/1000/0100000001/2026/002',
		'delete 100//EUR',
	])
		await active.seen(event);
	expect(active.events.find(({ op }) => op === 'update')).toMatchObject({
		...{ before: { NETWR: 1000 }, after: { NETWR: 2000, AEDAT: null } },
		...{ changed: ['NETWR'], invalidValues: 1 },
	});

	const text = (table, columns) => rig.rows(table, columns.map((name) => `${name}::text`).join());
	const state = async () => [
		await text('VBAK', ['vbeln', 'erzet', 'aedat', 'netwr']),
		await text('BSEG', ['wrbtr', 'dmbtr']),
		await text('ZRATES', ['waers', 'netwr']),
	];
	const expected = [
		[
			['0000004711', '09:15:00', '2026-03-02', '1250.50000'],
			['0000004712', '24:00:00', null, '2000.00000'],
			['0000004713', '00:00:00', null, '12.34500'],
		],
		[
			['1.00000', '0.00000'],
			['100.00000', '16400.00000'],
			['1000.00000', '6.10000'],
		],
		[
			['JPY', '100.00000'],
			['KWD', '0.30000'],
		],
	];
	expect(await state()).toEqual(expected);
	expect(
		await rig.rows('VBAK', 'pg_typeof(erdat)::text AS a, pg_typeof(erzet)::text AS b'),
	).toContainEqual(['date', 'time without time zone']);
	expect(await rig.comments('VBAK')).toContain('Created on');
	for (const table of tables) expect(await audit('compare', table)).toMatchObject({ equal: true });

	await rig.sql("UPDATE vbak SET netwr = 20, erdat = '2020-01-01' WHERE waerk = 'JPY'");
	await rig.sql('UPDATE bseg SET wrbtr = wrbtr / 100');
	await rig.sql('UPDATE zrates SET netwr = 0');
	for (const table of tables) {
		expect(await audit('compare', table)).toMatchObject({ equal: false });
		expect(await audit('repair', table)).toMatchObject({ equal: true });
	}
	expect(await state()).toEqual(expected);
	expect(active.failures).toEqual([]);
});

test.each(['triggers', 'keyTriggers'])(
	'with %s, a currency that is left out of the output still shifts its amount',
	async (detectBy) => {
		const name = `Z${detectBy.toUpperCase()}`;
		await addAbapTable(hana, name, { key: 'VBELN', fields: `NETWR>${name}.WAERS WAERS` });
		const tableSettings = { values: [{ columns: ['NETWR'] }] };
		const parameters = {
			tables: [name],
			detectBy,
			tableSettings,
			options: { ...options, pollInterval: 0.1, checkpointKey: name },
		};
		const active = await cdc.start(name, { parameters });
		await sql(`INSERT INTO ${name} VALUES ('A', 10, 'JPY')`);
		await active.waitFor(() => active.events.length > 0);
		expect(active.events[0].after).toEqual({ VBELN: 'A', NETWR: 1000 });
	},
);

test('a line waits for its header, but not for one that was deleted with it', async () => {
	const active = await cdc.start('BSEG', { options: { ...options, checkpointKey: 'lines' } });
	await sql("INSERT INTO BSEG VALUES ('100', '1000', 'LATE', '2026', '001', 5, 3)");
	expect((await active.failure()).message).toContain('currency of the amount WRBTR');
	await sql("INSERT INTO BKPF VALUES ('100', '1000', 'LATE', '2026', '20260304', 'JPY')");
	await active.seen('insert 100/1000/LATE/2026/001');
	await runAll(hana, [
		"DELETE FROM BKPF WHERE BELNR = 'LATE'",
		"DELETE FROM BSEG WHERE BELNR = 'LATE'",
	]);
	await active.seen('delete 100/1000/LATE/2026/001');
	expect(active.events).toMatchObject([
		{ after: { WRBTR: 500 } },
		{ before: { WRBTR: null, DMBTR: 3 }, invalidValues: 1 },
	]);
});

test('a field is converted while it is being activated, and left out once it is gone', async () => {
	await addAbapTable(hana, 'ZEDIT', {
		key: 'WAERS',
		fields: 'NETWR>ZEDIT.WAERS WRBTR>ZEDIT.WAERS',
	});
	await sql("UPDATE DD03L SET AS4LOCAL = 'N' WHERE TABNAME = 'ZEDIT' AND FIELDNAME = 'WRBTR'");
	await (await cdc.start('ZEDIT', { options })).close();
	await runAll(hana, [
		"INSERT INTO ZEDIT VALUES ('JPY', 10, 20)",
		'ALTER TABLE ZEDIT DROP (NETWR)',
		"DELETE FROM DD03L WHERE TABNAME = 'ZEDIT' AND FIELDNAME = 'NETWR'",
	]);
	const active = await cdc.start('ZEDIT', { options });
	await active.seen('insert JPY');
	expect(active.events[0].after).toEqual({ WAERS: 'JPY', WRBTR: 2000 });
});

test("samples are converted, and events have labels in the credential's language", async () => {
	const sample = await cdc.start('MBEW', {
		options,
		mode: 'manual',
		credential: { labelLanguage: 'D' },
	});
	await sample.waitFor(() => sample.events.length > 0);
	expect(sample.events.map(({ after }) => after.STPRS).sort()).toEqual([31.5, 5200]);
	const { label, columns } = schemaOf(sample.events[0]);
	expect([label, columns.at(-1).label]).toEqual(['Materialbewertung', 'Standardpreis']);
});

test("an ignored user's deletes are not delivered, and neither a reload nor Repair removes those rows", async () => {
	const t = await cdc.table('ID INTEGER PRIMARY KEY', [[1], [2], [3], [4]]);
	const archiver = await hana.createUser();
	await sql(`GRANT SELECT, DELETE, UPDATE ON ${t} TO ${archiver.user}`);
	const ignoreUsers = `${archiver.user.toLowerCase()}, BATCH_ARC`;
	const active = await cdc.start(t, {
		options: { ignoreUsers },
		runMode: 'fullThenChanges',
		then: [rig.node()],
	});
	await active.seen('copyEnd');
	const [asArchiver, asBatch] = [await hana.connect(archiver), await hana.connect()];
	await asBatch.sql("SET 'APPLICATIONUSER' = 'batch_arc'");
	await asArchiver.sql(`DELETE FROM ${hana.schema}.${t} WHERE ID = 1`);
	await asBatch.sql(`DELETE FROM ${t} WHERE ID = 2`);
	await asArchiver.sql(`UPDATE ${hana.schema}.${t} SET ID = 5 WHERE ID = 3`);
	await sql(`DELETE FROM ${t} WHERE ID = 4`);
	await active.seen('delete 4');
	expect(brief(active.events).slice(-4)).toEqual(['copyEnd', 'delete 3', 'insert 5', 'delete 4']);

	await sql(`TRUNCATE TABLE ${t}`);
	await active.waitFor(() => copies(active) === 2);
	await audit('repair', t);
	expect(await rig.rows(t)).toEqual([[1], [2], [5]]);
});

test.each([{ detectBy: 'keyTriggers' }, { detectBy: 'column' }, { runMode: 'fullEveryRun' }])(
	'Ignore Users is refused, and not dropped, with %j',
	async (mode) => {
		const parameters = { tables: ['VBAK'], ...mode, options: { ignoreUsers: 'A' } };
		await expect(cdc.start('VBAK', { parameters })).rejects.toThrow('Ignore Users works only');
	},
);
