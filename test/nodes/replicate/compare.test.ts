import { useHana } from '../../fixtures/hana';
import { rowRead, THREE_ROWS, useAudit } from './audit';
import { entries, row, TARGETS } from './rig';

const hana = useHana();

/** Whether rows were fetched to be compared by value. */
const fetchedRows = ({ requests }) =>
	requests.some(({ sql = '' }) => / IN \(\(?\?/.test(sql) && !sql.includes('FROM SYS.'));

/** A type, a value, and a value beside it. */
const TYPES = [
	['BIGINT', '9223372036854775807', '9223372036854775806'],
	['DECIMAL(30,5)', '1234567890123456789012345.12345', '1234567890123456789012345.12346'],
	['DECIMAL(9,2)', '100', '1'],
	['DECIMAL(9,2)', '-0.5', '0'],
	['DECIMAL(9,0)', '100', '10'],
	['DECIMAL', '1200', '12'],
	['REAL', '0.1', '0.10000001'],
	['DOUBLE', '1.7976931348623157e308', '1.7976931348623155e308'],
	['DOUBLE', '-0.1', '-0.10000000000000002'],
	['DOUBLE', '0', 'NULL'],
	['DOUBLE', '8', '4'],
	['BOOLEAN', 'FALSE', 'NULL'],
	['NVARCHAR(3)', "'ä😀'", "'ä😁'"],
	['NVARCHAR(3)', "'a'", "'a '"],
	['NVARCHAR(3)', "''", 'NULL'],
	['NVARCHAR(3)', "'~0'", 'NULL'],
	['NCLOB', `'${'x'.repeat(300)}'`, `'${'x'.repeat(301)}'`],
	['VARBINARY(2)', "X'00FF'", "X'00FE'"],
	['BLOB', "X'00FF'", "X'00'"],
	['DATE', "'0001-03-01'", "'0000-00-00'"],
	['DATE', "'0000-00-00'", "'2026-03-02'"],
	['TIME', "'13:14:15'", "'13:14:16'"],
	['SECONDDATE', "'2026-03-01 13:14:15'", "'2026-03-01 13:14:16'"],
	['TIMESTAMP', "'2026-03-01 13:14:15.1234567'", "'2026-03-01 13:14:15.1234577'"],
];

describe.each(TARGETS)('Compare with %s', (kind) => {
	const rig = useAudit(hana, kind);

	test('lists missing, extra and different rows, whatever the sort order', async () => {
		const t = await rig.mirrored(
			['a', 'B', 'ä', '_', '😀', 'Ａ'].flatMap((K) => [1, 2.5].map((N) => `'${K}', ${N}, 'same'`)),
			{
				columns: 'K NVARCHAR(3), N DECIMAL(5,2), V NVARCHAR(9), PRIMARY KEY (K, N)',
				key: ['K', 'N'],
			},
		);
		expect(await rig.compare(t)).toMatchObject({ equal: true, sourceRows: 12, targetRows: 12 });
		await rig.sql(`DELETE FROM ${t.name} WHERE K = 'B'`);
		await rig.sql(`INSERT INTO ${t.name} VALUES ('b', 1, 'same')`);
		await rig.sql(`UPDATE ${t.name} SET V = NULL WHERE K = 'ä' AND N = 2.5`);
		expect(await rig.compare(t)).toMatchObject({
			...{ equal: false, sourceRows: 12, targetRows: 11 },
			missing: [
				{ K: 'B', N: 1 },
				{ K: 'B', N: 2.5 },
			],
			extra: [{ K: 'b', N: 1 }],
			different: [{ key: { K: 'ä', N: 2.5 }, columns: { V: { source: 'same', target: null } } }],
		});
		const limited = await rig.compare(t, { options: { listLimit: 1 } });
		expect(limited).toMatchObject({ missingCount: 2, extraCount: 1, differentCount: 1 });
		expect(limited.missing).toHaveLength(1);
	});

	test('every type hashes alike on both sides, and the least change to one column shows', async () => {
		const keyOf = (at) => `'2026-03-01 10:00:${10 + at}.${at % 2 ? '1234567' : '12'}'`;
		const t = await rig.mirrored(
			TYPES.map((_, at) => `${keyOf(at)}, ${TYPES.map((it) => it[1])}`),
			{ columns: `ID TIMESTAMP PRIMARY KEY, ${TYPES.map(([type], at) => `C${at} ${type}`)}` },
		);
		const same = await rig.metered((more) => rig.compare(t, {}, more));
		expect([same.result.equal, fetchedRows(same)]).toEqual([true, false]);
		for (const [at, [, , other]] of TYPES.entries()) {
			await hana.sql(`UPDATE ${t.name} SET C${at} = ${other} WHERE ID = ${keyOf(at)}`);
		}
		const changed = await rig.metered((more) => rig.compare(t, {}, more));
		const found = changed.result.different.map(({ columns }) => columns);
		expect(found.map(Object.keys)).toEqual(TYPES.map((_, at) => [`C${at}`]));
		expect(found[16].C16.source).toHaveLength(201);
		expect(fetchedRows(changed)).toBe(true);
	});

	test('text that moves from one column to the next is a difference', async () => {
		const columns = 'ID INTEGER PRIMARY KEY, A NVARCHAR(9), B NVARCHAR(9)';
		const t = await rig.mirrored(["1, 'a|', 'b'", "2, 'a~!', ''"], { columns });
		await hana.sql(`UPDATE ${t.name} SET A = 'a', B = '|b' WHERE ID = 1`);
		await hana.sql(`UPDATE ${t.name} SET A = 'a|' WHERE ID = 2`);
		expect(await rig.compare(t)).toMatchObject({ differentCount: 2 });
	});

	test('a hash that differs is not the verdict: rows are', async () => {
		const columns = 'ID NVARCHAR(3) PRIMARY KEY, N NVARCHAR(5), D NVARCHAR(8), L NCLOB';
		const typeOverrides = entries(
			{ column: 'ID', type: kind === 'hana' ? 'NCHAR(3)' : 'char(3)' },
			{ column: 'N', type: 'integer' },
			{ column: 'D', type: 'date' },
		);
		const t = await rig.mirrored(["'a ', '007', '20260231', RPAD('x', 5000, 'x') || 'a'"], {
			columns,
			parameters: { options: { typeOverrides } },
		});
		expect(await rig.compare(t)).toMatchObject({ equal: true });
		await hana.sql(`UPDATE ${t.name} SET L = RPAD('x', 5000, 'x') || 'b'`);
		expect(await rig.compare(t)).toMatchObject({ differentCount: 1, extraCount: 0 });
	});

	test('finds rows whose key holds the empty date', async () => {
		const t = await rig.mirrored(["'0000-00-00', 1, 'a'", "'0000-00-00', 2, 'b'"], {
			columns: 'D DATE, ID INTEGER, V NVARCHAR(3), PRIMARY KEY (D, ID)',
			key: ['D', 'ID'],
		});
		await hana.sql(`UPDATE ${t.name} SET V = 'c' WHERE ID = 1`);
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		expect(await rig.compare(t)).toMatchObject({
			...{ missing: [], extra: [{ D: null, ID: 2 }] },
			different: [{ key: { D: null, ID: 1 } }],
		});
	});

	test('takes the filter, columns and mapping from what was last applied, and records them', async () => {
		const t = await rig.table();
		const options = {
			tableRenames: entries({ table: t.name, name: 'SOLD' }),
			columnRenames: entries({ column: 'ID', name: 'NR' }),
			leftOutColumns: entries({ column: 'QTY' }),
		};
		await hana.sql(`ALTER TABLE ${t.name} ADD (IBAN NVARCHAR(9))`);
		for (const tuple of THREE_ROWS) await hana.sql(`INSERT INTO ${t.name} VALUES (${tuple}, 'x')`);
		t.alter({ origin: { condition: '(ID < 3)' } });
		const gone = [t.insert(row(1, 'a')), t.insert(row(2, 'b')), t.delete({ ID: 2 })];
		await rig.apply(gone, { deletes: 'mark', options });
		const before = new Date().toISOString();
		const result = await rig.compare(t);
		expect(result).toMatchObject({
			...{ targetTable: 'SOLD', filter: '(ID < 3)', columns: ['ID', 'NAME'], targetRows: 1 },
			...{ subscription: 'subscription', position: gone[2].position },
			...{ missing: [{ ID: 2 }], extra: [], different: [] },
		});
		expect(before <= result.startedAt && result.startedAt <= result.finishedAt).toBe(true);
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		expect(await rig.compare(t)).toMatchObject({ equal: true });
		await rig.sql('ALTER TABLE "SOLD" DROP ' + (kind === 'hana' ? '(NAME)' : 'NAME'));
		expect(await rig.compare(t)).toMatchObject({ equal: false, missingColumns: ['NAME'] });
	});

	test("a table that no trigger feeds is compared under the node's filter and SAP client", async () => {
		const columns = 'RCLNT NVARCHAR(3), ID INTEGER, PRIMARY KEY (RCLNT, ID)';
		const t = await rig.table(columns);
		await rig.sql(
			`CREATE TABLE ${t.name} (${columns.replace('NVAR', 'VAR').replace('RCLNT, ID', 'ID, RCLNT')})`,
		);
		for (const tuple of ["'100', 1", "'100', 2", "'200', 1"]) {
			for (const { sql } of [hana, rig]) await sql(`INSERT INTO ${t.name} VALUES (${tuple})`);
		}
		const filtered = (options) => rig.compare(t, { options }, { source: { sapClient: '100' } });
		expect(await filtered({})).toMatchObject({
			extra: [{ RCLNT: '200', ID: 1 }],
			filter: `"RCLNT" = '100'`,
		});
		expect(await filtered({ sapClient: '*' })).toMatchObject({ equal: true });
		expect(await filtered({ sapClient: '*', where: 'where ID = 1 -- one' })).toMatchObject({
			extra: [{ RCLNT: '100', ID: 2 }],
		});
		await expect(filtered({ where: 'ID = 1) OR (1 = 1' })).rejects.toThrow(/brackets that do not/);
	});

	test('a change on its way does not count, and a lost one does', async () => {
		const t = await rig.mirrored(THREE_ROWS);
		await hana.sql(`UPDATE ${t.name} SET QTY = 9`);
		const { result } = await rig.metered(async (more, relays) => {
			const compared = rig.compare(t, { options: { recheckAfter: 0.01 } }, more);
			await rowRead(relays.source, 2);
			// Row 2 is written, but has moved on in the source by then.
			await rig.apply([t.update(row(1, 'a', 9)), t.update(row(2, 'b', 8))]);
			relays.source.resume();
			return await compared;
		});
		expect(result).toMatchObject({
			inFlightCount: 2,
			differentCount: 1,
			different: [{ key: { ID: 3 } }],
		});
	});

	test('says so when there is nothing to compare with', async () => {
		const t = await rig.table();
		await expect(rig.compare(t)).rejects.toThrow(/target has no table/);
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER)`);
		await expect(rig.compare(t)).rejects.toThrow(/needs a primary key/);
		await expect(rig.apply([{}], { operation: 'compare' })).rejects.toThrow(/No table to compare/);
	});
});
