import { columnsOf, eventsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { addAbapTable, createErp } from '../dictionary/erp';
import { useAudit } from './audit';

const hana = useHana();
const rig = useAudit(hana, 'postgres');

beforeAll(async () => await createErp(hana));

/** Lets a check load a table under a trigger's description, whose types Repair reads afresh. */
async function checked(name, ddl, key, origin) {
	const t = { name, ...eventsOf(hana.schema, name, { columns: columnsOf(ddl), key, origin }) };
	const [start, end] = [t.copyStart(), t.copyEnd()];
	await rig.applyAll([[start], [end]]);
	await rig.apply([{ ...end, op: 'check', previous: end.position }], {}, { source: {} });
	return t;
}

async function differenceCount(t) {
	const { result, requests } = await rig.metered((more) => rig.compare(t, {}, more));
	const isFetched = requests.some(
		({ sql }) => sql?.includes(`"${t.name}" WHERE`) && sql.includes('IN ((?'),
	);
	return [result.missingCount + result.extraCount + result.differentCount, isFetched];
}

const AMOUNT = 'DECIMAL(28,5)';

test('SAP dates, times and amounts are converted, and hash alike', async () => {
	const t = await checked(
		'VBAK',
		`MANDT NVARCHAR(3), VBELN NVARCHAR(10), ERDAT DATE, ERZET TIME, AEDAT DATE, NETWR ${AMOUNT}, UPD_TMSTMP TIMESTAMP`,
		['MANDT', 'VBELN'],
		{ sapValues: true, condition: `"MANDT" = '100'` },
	);
	expect(
		await rig.rows('vbak', 'vbeln, erzet::text, aedat::text, netwr::float8, upd_tmstmp::text'),
	).toEqual([
		['0000004711', '09:15:00', '2026-03-02', 1250.5, '2026-03-02 10:11:12.123456'],
		['0000004712', '24:00:00', null, 1000, null],
		['0000004713', '00:00:00', null, 12.345, null],
	]);
	// 31 February is null in the target, which only its value tells.
	expect(await differenceCount(t)).toEqual([0, true]);
	await hana.sql("UPDATE VBAK SET AEDAT = '' WHERE AEDAT = '20260231'");
	expect(await differenceCount(t)).toEqual([0, false]);
	await rig.sql('UPDATE vbak SET netwr = 10 WHERE netwr = 1000');
	expect((await rig.repair(t)).different).toEqual([
		{
			key: { MANDT: '100', VBELN: '0000004712' },
			columns: { NETWR: { source: 1000, target: 10 } },
		},
	]);
});

test('an amount whose currency lies in another table hashes alike', async () => {
	const key = ['MANDT', 'BUKRS', 'BELNR', 'GJAHR', 'BUZEI'];
	const ddl = `${key.map((name) => `${name} NVARCHAR(10)`)}, WRBTR ${AMOUNT}`;
	const t = await checked('BSEG', ddl, key, { sapValues: true });
	expect(await rig.rows('bseg', 'wrbtr::int')).toEqual([[100], [1000]]);
	expect(await differenceCount(t)).toEqual([0, false]);
});

test('a key that is an SAP date is traced back to its stored digits', async () => {
	const rows = [
		['100', '00000000'],
		['200', ''],
		['100', '20260301'],
		['100', '20260302'],
	];
	await addAbapTable(hana, 'ZDAYS', {
		key: 'MANDT ERDAT',
		fields: 'AEDAT',
		rows: rows.map((it) => [...it, '20260231']),
	});
	const t = await checked(
		'ZDAYS',
		'MANDT NVARCHAR(3), ERDAT DATE, AEDAT DATE',
		['MANDT', 'ERDAT'],
		{ sapValues: true },
	);
	await hana.sql("DELETE FROM ZDAYS WHERE ERDAT = '20260302'");
	expect(await rig.repair(t)).toMatchObject({
		extra: [{ MANDT: '100', ERDAT: '2026-03-02' }],
		repairedCount: 1,
	});
});

test('a calculation view is read with its input parameters', async () => {
	await hana.sql('CREATE VIEW CV (IN P NVARCHAR(5)) AS SELECT 1 AS ID, :P AS V FROM DUMMY');
	const parameters = { P: "a'b" };
	const t = await checked('CV', 'ID INTEGER, V NVARCHAR(5)', ['ID'], { parameters });
	expect(await rig.rows('cv')).toEqual([[1, "a'b"]]);
	await rig.sql("UPDATE cv SET v = 'c'");
	expect(await rig.repair(t)).toMatchObject({ differentCount: 1, equal: true, parameters });
});

test('a mask is never taken for the data', async () => {
	await hana.sql(
		"CREATE TABLE CARDS (ID INTEGER PRIMARY KEY, NR NVARCHAR(9)) WITH MASK (NR USING '***')",
	);
	const source = await hana.createUser();
	await hana.sql(`GRANT SELECT ON CARDS TO ${source.user}`);
	const items = [{ schema: hana.schema, table: 'CARDS' }];
	expect(await rig.refuse(items, { operation: 'repair' }, { source })).toMatch(/NR .* as a mask/);
});
