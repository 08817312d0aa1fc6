import { columnsOf } from '../../fixtures/changeEvents';
import { registerNodeType } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { until } from '../../fixtures/until';
import { rowRead, THREE_ROWS, useAudit } from './audit';
import { COPY_NEEDED, entries, row, TARGETS, UNDECIDED } from './rig';

const hana = useHana();

const MENDED = [
	[1, 'a', 1],
	[2, 'b', 2],
	[3, 'c', 3],
];

const checkAfter = (last) => ({
	...last,
	op: 'check',
	key: null,
	after: null,
	previous: last.position,
});

describe.each(TARGETS)('Repair of %s', (kind) => {
	const rig = useAudit(hana, kind);
	const rowsOf = (t) => rig.rows(t.name, 'ID, NAME, QTY');

	async function damage(t) {
		await rig.sql(`DELETE FROM ${t.name} WHERE ID = 1`);
		await rig.sql(`UPDATE ${t.name} SET QTY = 0 WHERE ID = 2`);
		await rig.sql(`INSERT INTO ${t.name} (ID) VALUES (4)`);
	}

	test('writes the rows that differ and no others, and the stream goes on', async () => {
		const t = await rig.mirrored(THREE_ROWS);
		await damage(t);
		expect(await rig.repair(t)).toMatchObject({
			...{ equal: true, repairedCount: 3, warnings: [] },
			...{ missing: [{ ID: 1 }], extra: [{ ID: 4 }], different: [{ key: { ID: 2 } }] },
		});
		expect(await rowsOf(t)).toEqual(MENDED);
		expect(await rig.repair(t)).toMatchObject({ equal: true, repairedCount: 0 });
		expect(await rig.apply([t.insert(row(5))])).toMatchObject({ upserted: 1 });
	});

	test("fills a table or column that is gone, with the trigger's rows only", async () => {
		const t = await rig.mirrored(THREE_ROWS, { origin: { condition: '(ID < 3)' } });
		await rig.sql(`DROP TABLE ${t.name}`);
		await expect(rig.compare(t)).rejects.toThrow(COPY_NEEDED);
		expect(await rig.repair(t)).toMatchObject({ equal: true, missingCount: 2, targetRows: 0 });
		await rig.sql(`ALTER TABLE ${t.name} DROP ${kind === 'hana' ? '(QTY)' : 'QTY'}`);
		expect(await rig.repair(t)).toMatchObject({ equal: true, differentCount: 2 });
		expect(await rowsOf(t)).toEqual(MENDED.slice(0, 2));
		expect(await rig.apply([t.delete({ ID: 1 })])).toMatchObject({ deleted: 1 });
	});

	test('a page waits for the rows in hand, and is applied over them', async () => {
		const t = await rig.mirrored(THREE_ROWS);
		await hana.sql(`UPDATE ${t.name} SET QTY = 7 WHERE ID = 2`);
		await rig.metered(async (more, relays) => {
			const repaired = rig.repair(t, {}, more);
			await rowRead(relays.source, 1);
			const applied = rig.apply([t.update(row(2, 'b', 7)), t.update(row(2, 'b', 8))]);
			await until(async () => (await rig.target.waiting()).length > 0);
			relays.source.resume();
			await Promise.all([repaired, applied]);
		});
		expect((await rowsOf(t))[1]).toEqual([2, 'b', 8]);
	});

	test('marks where deletes are marked, and lifts the mark of a row that exists', async () => {
		const t = await rig.mirrored(THREE_ROWS, { parameters: { deletes: 'mark' } });
		await rig.apply([t.delete({ ID: 1 })], { deletes: 'mark' });
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 3`);
		expect(await rig.repair(t)).toMatchObject({ equal: true, repairedCount: 2 });
		expect(await rowsOf(t)).toEqual(MENDED);
		expect(await rig.rows(`${t.name} WHERE DELETED_AT IS NOT NULL`, 'ID')).toEqual([[3]]);
	});

	test('adds History versions only for rows that differ', async () => {
		const t = await rig.mirrored(THREE_ROWS, { parameters: { history: true } });
		await hana.sql(`UPDATE ${t.name} SET QTY = 7 WHERE ID = 2`);
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 3`);
		expect(await rig.repair(t)).toMatchObject({ equal: true, repairedCount: 2 });
		expect(await rig.repair(t)).toMatchObject({ repairedCount: 0, targetRows: 2 });
		const versions = (where) => rig.rows(`${t.name} WHERE VALID_TO ${where}`, 'ID, QTY');
		expect((await versions('IS NULL')).join(' ')).toBe('1,1 2,7');
		expect((await versions('IS NOT NULL')).join(' ')).toBe('2,2 3,3');
	});

	test('keeps rows whose deletes the trigger holds back', async () => {
		const t = await rig.mirrored(THREE_ROWS, { origin: { keepsDeleted: true } });
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 3`);
		await rig.sql(`UPDATE ${t.name} SET QTY = 0 WHERE ID = 2`);
		expect(await rig.repair(t)).toMatchObject({ equal: true, repairedCount: 1, extraCount: 0 });
		expect(await rowsOf(t)).toEqual(MENDED);
	});

	test("removes rows from someone else's table only when told to", async () => {
		const t = await rig.table();
		await hana.sql(`INSERT INTO ${t.name} VALUES (1, 'a', 1)`);
		await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY)`);
		await rig.sql(`INSERT INTO ${t.name} VALUES (4)`);
		expect(await rig.repair(t)).toMatchObject({
			...{ equal: false, repairedCount: 1, extra: [{ ID: 4 }] },
			warnings: [expect.stringMatching(/^Extra rows were kept/)],
		});
		expect(await rig.repair(t, { options: { afterCopy: 'remove' } })).toMatchObject({
			equal: true,
		});
		expect(await rowsOf(t)).toEqual(MENDED.slice(0, 1));
	});

	test('leaves the rows of another source alone', async () => {
		const t = await rig.mirrored(THREE_ROWS);
		const [second, third] = [await rig.table(), await rig.table()];
		const into = ({ name }) => ({
			options: { tableRenames: entries({ table: name, name: t.name }) },
		});
		await rig.applyAll(second.copy([row(9)]), into(second));
		expect(await rig.repair(t)).toMatchObject({ equal: true, repairedCount: 0, targetRows: 3 });
		expect(await rig.repair(third, into(third))).toMatchObject({
			...{ equal: false, repairedCount: 0 },
			warnings: [expect.stringMatching(/another source/)],
		});
		expect(await rig.repair(second)).toMatchObject({ equal: true, extra: [{ ID: 9 }] });
		expect(await rowsOf(t)).toEqual(MENDED);
	});

	test("a filter other than the trigger's removes nothing", async () => {
		const t = await rig.mirrored(THREE_ROWS);
		expect(await rig.repair(t, { options: { where: 'ID = 1' } })).toMatchObject({
			...{ equal: false, extraCount: 2, repairedCount: 0 },
			warnings: [expect.stringMatching(/another filter/)],
		});
	});
});

describe('Apply Changes', () => {
	const rig = useAudit(hana, 'postgres');
	const withSource = { source: {} };

	/** A mirror that has applied one change since its copy, and a check that follows it. */
	async function running(options?, more?) {
		const t = await rig.mirrored(THREE_ROWS, options);
		const last = t.update(row(1, 'a'));
		await rig.apply([last], {}, more);
		return { t, check: checkAfter(last) };
	}

	/** One of n8n's nodes, as far as Replicate can tell: by its type and parameters. */
	function between(name, value = '') {
		const type = `n8n-nodes-base.${name}`;
		const properties = [{ name: 'value', displayName: 'Value', type: 'string', default: '' }];
		registerNodeType(type, {
			description: {
				name,
				displayName: name,
				version: 1,
				group: [],
				properties,
				inputs: ['main'],
				outputs: ['main'],
			},
			async execute() {
				return [this.getInputData()];
			},
		});
		return { ...withSource, before: [{ type, name, parameters: { value } }] };
	}

	test("a check repairs with the event's selection, and gives a verdict", async () => {
		const { t, check } = await running({ origin: { condition: '(ID < 3)' } });
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		expect(await rig.refuse([check])).toMatch(/^A new full copy is needed .* Source Credential/);
		expect(await rig.apply([check], {}, withSource)).toMatchObject({
			...{ schema: hana.schema, table: t.name, position: check.position, equal: true },
			...{ repairedCount: 1, extra: [{ ID: 2 }], missing: [] },
		});
		await rig.sql(`DROP TABLE ${t.name}`);
		await rig.apply([check], {}, withSource);
		expect(await rig.apply([t.insert(row(0))])).toMatchObject({ upserted: 1 });
		expect(await rig.rows(t.name, 'ID')).toEqual([[0], [1]]);
	});

	test("in someone else's table, a check removes rows if it began empty, and else fails", async () => {
		const [empty, used] = [await rig.table(), await rig.table()];
		for (const t of [empty, used]) await rig.sql(`CREATE TABLE ${t.name} (ID INTEGER PRIMARY KEY)`);
		await rig.sql(`INSERT INTO ${used.name} VALUES (9)`);
		const changes = [empty, used].map((t) => t.insert(row(1)));
		await rig.apply(changes);
		const [first, second] = changes.map(checkAfter);
		expect(await rig.apply([first], {}, withSource)).toMatchObject({ equal: true, extraCount: 1 });
		expect(await rig.refuse([second], {}, withSource)).toMatch(UNDECIDED);
		expect(await rig.rows(used.name, 'ID')).toEqual([[1], [9]]);
	});

	test("Repair only compares with a credential of another system than the trigger's", async () => {
		const { t } = await running();
		t.alter({ system: 'production' });
		await rig.apply([t.update(row(2, 'production'))]);
		expect(await rig.repair(t)).toMatchObject({
			...{ equal: false, differentCount: 1, repairedCount: 0 },
			warnings: [
				expect.stringMatching(/another host/),
				expect.stringMatching(/trigger's credential/),
			],
		});
		expect((await rig.rows(t.name))[1]).toEqual([2, 'production', 2]);
	});

	test('a check under switched SAP Values repairs nothing', async () => {
		const { t, check } = await running();
		t.alter({ origin: { sapValues: true }, columns: columnsOf('ID INTEGER, QTY DECIMAL(28,5)') });
		const { description } = t.insert(row(4));
		expect(await rig.refuse([{ ...check, description }], {}, withSource)).toMatch(
			/^SAP Values is on/,
		);
	});

	test('a hole is mended, also one that only a check shows', async () => {
		const { t } = await running();
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		const [, next, lost] = [t.delete({ ID: 2 }), t.update(row(1, 'a')), t.delete({ ID: 3 })];
		expect(await rig.apply([next], {}, withSource)).toMatchObject({
			position: next.position,
			repairedCount: 1,
			needsRepair: false,
		});
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 3`);
		await rig.apply([checkAfter(lost)], {}, withSource);
		expect(await rig.rows(t.name)).toEqual(MENDED.slice(0, 1));
		expect(await rig.apply([t.update(row(1, 'a'))])).not.toHaveProperty('equal');
	});

	test('a Repair that fails is run again when the page comes again', async () => {
		const { t } = await running();
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		const [, next] = [t.delete({ ID: 2 }), t.update(row(1, 'a'))];
		await hana.sql(`RENAME TABLE ${t.name} TO AWAY`);
		expect(await rig.refuse([next], {}, withSource)).toContain(t.name);
		await hana.sql(`RENAME TABLE AWAY TO ${t.name}`);
		expect(await rig.apply([next], {}, withSource)).toMatchObject({ skipped: 1, repairedCount: 1 });
	});

	test('a hole needs a copy where the credential leads to another system, or rows must stay', async () => {
		const { t } = await running();
		await hana.sql(`DELETE FROM ${t.name} WHERE ID = 2`);
		t.delete({ ID: 2 });
		t.alter({ system: 'production' });
		expect(await rig.refuse([t.update(row(1, 'a'))], {}, withSource)).toMatch(COPY_NEEDED);
		t.alter({ system: undefined });
		const keep = { options: { afterCopy: 'keep' } };
		expect(await rig.refuse([t.update(row(1, 'a'))], keep, withSource)).toMatch(
			/^A new full .* were kept/,
		);
		expect(await rig.rows(t.name)).toEqual(MENDED);
	});

	test.each([
		['set', '', 0],
		['filter', '$json.after.QTY', 0],
		['if', '$json.table', 1],
	])('behind a %s node on "%s", a check mends %i row(s)', async (name, value, repairedCount) => {
		const more = between(name, value);
		const { t, check } = await running({}, more);
		await rig.sql(`UPDATE ${t.name} SET NAME = '***' WHERE ID = 2`);
		const equal = repairedCount > 0;
		expect(await rig.apply([check], {}, more)).toMatchObject({
			equal,
			differentCount: 1,
			repairedCount,
		});
		expect(await rig.repair(t)).toMatchObject({ equal, repairedCount: 0 });
		expect((await rig.rows(t.name))[1]).toEqual([2, equal ? 'b' : '***', 2]);
	});

	test.each([
		['1 = 1) OR (1 = 1', /brackets that do not match/],
		['ID IN (SELECT 1 FROM DUMMY)', /has a subquery/],
	])('refuses the condition %s in an item', async (condition, message) => {
		const t = await rig.table();
		t.alter({ origin: { condition } });
		expect(
			await rig.refuse(
				[checkAfter(t.insert(row(1)))].map((it) => ({ ...it, previous: null })),
				{},
				withSource,
			),
		).toMatch(message);
	});
});
