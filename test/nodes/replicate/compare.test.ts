import { runNode } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { entries, TARGETS, useRig } from './rig';

const hana = useHana();

describe.each(TARGETS)('Compare with %s', (kind) => {
	const rig = useRig(hana, kind);
	const compare = async (t, parameters = {}, more = {}) =>
		await rig.apply(
			[{}],
			{ operation: 'compare', table: { __rl: true, mode: 'name', value: t.name }, ...parameters },
			more,
		);

	/** Fills the source with SQL, and replicates what Query reads there. */
	async function mirror(t, tuples, parameters?, where = '1 = 1') {
		for (const tuple of tuples) await hana.sql(`INSERT INTO ${t.name} VALUES (${tuple})`);
		const { items } = await runNode({
			type: 'sapHanaQuery',
			parameters: { sql: `SELECT * FROM ${t.name} WHERE ${where}` },
			credentials: { sapHanaApi: hana.credential },
		});
		return await rig.apply(items.map(t.insert), parameters);
	}

	test('lists missing, extra and different rows across chunks, whatever the sort order', async () => {
		const t = await rig.table('K NVARCHAR(3), N DECIMAL(5,2), V NVARCHAR(9), PRIMARY KEY (K, N)', [
			'K',
			'N',
		]);
		await mirror(
			t,
			['a', 'B', 'ä', '_', '😀', 'Ａ'].flatMap((K) => [1, 2.5].map((N) => `'${K}', ${N}, 'same'`)),
		);
		const options = { chunkSize: 3 };
		expect(await compare(t, { options })).toMatchObject({
			equal: true,
			sourceRows: 12,
			targetRows: 12,
		});
		await rig.sql(`DELETE FROM ${t.name} WHERE K = 'B'`);
		await rig.sql(`INSERT INTO ${t.name} VALUES ('b', 1, 'same')`);
		await rig.sql(`UPDATE ${t.name} SET V = NULL WHERE K = 'ä' AND N = 2.5`);
		expect(await compare(t, { options })).toMatchObject({
			...{ equal: false, sourceRows: 12, targetRows: 11 },
			missing: [
				{ K: 'B', N: 1 },
				{ K: 'B', N: 2.5 },
			],
			extra: [{ K: 'b', N: 1 }],
			different: [{ key: { K: 'ä', N: 2.5 }, columns: { V: { source: 'same', target: null } } }],
		});
		const limited = await compare(t, { options: { listLimit: 1 } });
		expect(limited).toMatchObject({ missingCount: 2, extraCount: 1, differentCount: 1 });
		expect(limited.missing).toHaveLength(1);
	});

	test('every type is equal as Replicate stored it, and differs once it is changed', async () => {
		const columns = [
			['BIGINT', '9223372036854775807', '9223372036854775806'],
			['DECIMAL(30,5)', '1234567890123456789012345.12345', '1234567890123456789012345.12346'],
			['DECIMAL', '1200', '1200.5'],
			['REAL', '0.1', '0.2'],
			['DOUBLE', '1e300', '1e299'],
			['BOOLEAN', 'TRUE', 'FALSE'],
			['NVARCHAR(3)', "'a'", "'a '"],
			['NCLOB', `'${'x'.repeat(300)}'`, `'${'x'.repeat(301)}'`],
			['VARBINARY(2)', "X'00FF'", "X'00FE'"],
			['DATE', "'2026-03-01'", "'2026-03-02'"],
			['TIME', "'13:14:15'", "'13:14:16'"],
			['SECONDDATE', "'2026-03-01 13:14:15'", "'2026-03-01 13:14:16'"],
			['TIMESTAMP', "'2026-03-01 13:14:15.1234567'", "'2026-03-01 13:14:15.1234577'"],
		];
		const t = await rig.table(
			`ID TIMESTAMP PRIMARY KEY, ${columns.map(([type], at) => `C${at} ${type}`)}`,
		);
		await mirror(
			t,
			[1, 2].map((digit) => `'2026-03-01 10:00:00.123456${digit}', ${columns.map((it) => it[1])}`),
		);
		expect(await compare(t, { options: { chunkSize: 1 } })).toMatchObject({
			equal: true,
			targetRows: 2,
		});
		await hana.sql(`UPDATE ${t.name} SET ${columns.map((it, at) => `C${at} = ${it[2]}`)}`);
		const [{ columns: found }] = (await compare(t)).different;
		expect(Object.keys(found)).toEqual(columns.map((_, at) => `C${at}`));
		expect(found.C7.source).toHaveLength(201);
	});

	test('follows renames, left-out columns and marked deletes, for the tables its items name', async () => {
		const t = await rig.table();
		const options = {
			tableRenames: entries({ table: t.name, name: `${t.name}_COPY` }),
			columnRenames: entries({ column: 'ID', name: 'NR' }),
		};
		const parameters = {
			deletes: 'mark',
			options: { ...options, leftOutColumns: entries({ column: 'QTY' }) },
		};
		const report = await mirror(t, ["1, 'a', 1", "2, 'b', 2"], parameters);
		await rig.apply([t.delete({ ID: 2 })], parameters);
		const again = async (more) =>
			await rig.apply([report, report], { operation: 'compare', ...parameters, ...more });
		expect(await again({})).toMatchObject({ missing: [{ ID: 2 }], extra: [], targetRows: 1 });
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		expect(await again({})).toMatchObject({ equal: true });
		expect(await again({ options })).toMatchObject({ equal: false, missingColumns: ['QTY'] });
	});

	test("takes the trigger's row filter and SAP client into account", async () => {
		const t = await rig.table('MANDT NVARCHAR(3), ID INTEGER, PRIMARY KEY (MANDT, ID)', [
			'MANDT',
			'ID',
		]);
		await mirror(
			t,
			["'100', 1", "'100', 2", "'100', 3", "'200', 1"],
			{},
			"MANDT = '100' AND ID < 3",
		);
		const source = { sapClient: '100' };
		const filtered = async (options) => await compare(t, { options }, { source });
		expect(await filtered({ where: 'ID = 1 OR ID = 2 -- both' })).toMatchObject({ equal: true });
		expect(await filtered({ where: 'where ID = 1' })).toMatchObject({
			extra: [{ MANDT: '100', ID: 2 }],
		});
		expect(await filtered({ sapClient: '*' })).toMatchObject({ missingCount: 2 });
		await expect(filtered({ where: 'ID = 1) OR (1 = 1' })).rejects.toThrow(
			/brackets that do not match/,
		);
	});

	test('says so when there is nothing to compare with', async () => {
		const t = await rig.table();
		await expect(compare(t)).rejects.toThrow(/target has no table/);
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER)`);
		await expect(compare(t)).rejects.toThrow(/key for the target table/);
		await expect(rig.apply([{}], { operation: 'compare' })).rejects.toThrow(/No table to compare/);
	});
});
