import { useHana } from '../../fixtures/hana';
import { isRowRead, useAudit } from './audit';

const hana = useHana();
const rig = useAudit(hana, 'postgres');

test('equal tables move under 1% of their bytes, and three wrong rows in 20,000 under 5%', async () => {
	const t = await rig.filled(
		20_000,
		'ID INTEGER PRIMARY KEY, NAME NVARCHAR(40), AMOUNT DECIMAL(15,2), DAY DATE',
		"N, LPAD(N, 40, 'Customer '), N / 100, DATE '2026-03-01'",
	);
	// Fewer than the values take, and so than any copy of them.
	const tableBytes = 20_000 * 50;
	const load = await rig.metered((more) => rig.repair(t, {}, more));
	expect(load.result).toMatchObject({ equal: true, repairedCount: 20_000 });
	expect(load.source).toBeGreaterThan(tableBytes);
	expect(load.requests.filter(({ sql }) => sql?.includes('HASH_SHA256'))).toEqual([]);

	const same = await rig.metered((more) => rig.compare(t, {}, more));
	expect(same.result).toMatchObject({ equal: true, targetRows: 20_000 });
	expect(same.source + same.target).toBeLessThan(tableBytes / 100);

	await rig.sql(`DELETE FROM ${t.name} WHERE ID = 7`);
	await rig.sql(`UPDATE ${t.name} SET AMOUNT = 0 WHERE ID = 12345`);
	await rig.sql(`INSERT INTO ${t.name} (ID) VALUES (0)`);
	const mended = await rig.metered((more) => rig.repair(t, {}, more));
	expect(mended.result).toMatchObject({
		missing: [{ ID: 7 }],
		extra: [{ ID: 0 }],
		repairedCount: 3,
	});
	expect(mended.source).toBeLessThan(tableBytes / 20);
});

test('a load goes on past its first transaction, and lists the first rows', async () => {
	const t = await rig.filled(40_002, 'ID INTEGER PRIMARY KEY', 'N');
	const { missing, ...result } = await rig.repair(t, { options: { listLimit: 2 } });
	expect(result).toMatchObject({ equal: true, missingCount: 40_002, repairedCount: 40_002 });
	expect(missing).toEqual([{ ID: 1 }, { ID: 2 }]);
	expect(await rig.rows(t.name, 'COUNT(*)::int')).toEqual([[40_002]]);
});

test('where most rows differ, both sides are walked by key', async () => {
	// So wide a key leaves room for few in memory.
	const key = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H', 'I', 'J', 'K', 'L', 'M', 'N', 'O', 'P'];
	const t = await rig.filled(
		2400,
		`${key.map((name) => `${name} NVARCHAR(5000)`)}, QTY INTEGER, PRIMARY KEY (${key})`,
		`${key.slice(1).map(() => "''")}, CASE MOD(N, 2) WHEN 0 THEN 'a' ELSE 'B' END || N, N`,
	);
	await rig.repair(t);
	await rig.sql(`UPDATE ${t.name} SET QTY = -QTY WHERE QTY > 300`);
	await rig.sql(`UPDATE ${t.name} SET A = 'x' WHERE QTY BETWEEN 1 AND 100`);
	const { result, requests } = await rig.metered((more) => rig.repair(t, {}, more));
	expect(result).toMatchObject({ missingCount: 100, extraCount: 100, differentCount: 2100 });
	expect(requests.some(({ sql }) => sql?.includes('"A" > ?'))).toBe(true);
	expect(await rig.rows(t.name, 'COUNT(*)::int, MIN(QTY), MAX(A)')).toEqual([[2400, 1, '']]);
});

test('rows with long LOBs are fetched a few at a time, on whichever side they are long', async () => {
	const t = await rig.filled(12, 'ID INTEGER PRIMARY KEY, NAME NCLOB', "N, 'short'");
	await rig.repair(t);
	const reads = async () => {
		const { result, requests } = await rig.metered((more) => rig.compare(t, {}, more));
		return [result.differentCount, requests.filter(isRowRead).length];
	};
	await rig.sql(`UPDATE ${t.name} SET NAME = repeat('x', 1000000)`);
	expect(await reads()).toEqual([12, 3]);
	await rig.sql(`UPDATE ${t.name} SET NAME = NULL`);
	await hana.sql(`UPDATE ${t.name} SET NAME = ?`, ['x'.repeat(1_000_000)]);
	expect(await reads()).toEqual([12, 3]);
});

test('History closes the versions of extra rows with long LOBs a few at a time', async () => {
	const t = await rig.filled(13, 'ID INTEGER PRIMARY KEY, NAME NCLOB', "N, 'short'");
	await rig.repair(t, { history: true });
	await rig.sql(`UPDATE ${t.name} SET NAME = repeat('x', 1000000) WHERE ID < 13`);
	await hana.sql(`DELETE FROM ${t.name} WHERE ID < 13`);
	expect(await rig.repair(t, { history: true })).toMatchObject({ equal: true, extraCount: 12 });
	const transactions = 'COUNT(DISTINCT xmin::text)::int';
	expect(await rig.rows(`${t.name} WHERE VALID_TO IS NOT NULL`, transactions)).toEqual([[3]]);
});
