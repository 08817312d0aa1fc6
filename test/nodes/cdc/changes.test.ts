import { callMethod } from '../../fixtures/engine';
import { DRIVERS } from '../../fixtures/hana';
import { brief, numbered, replay, useCdc } from './harness';

const cdc = useCdc();
const { sql, insert } = cdc;

describe('events', () => {
	test('an insert, an update, a key change and a delete carry full images', async () => {
		const t = await cdc.table();
		const trigger = await cdc.start(t, {
			options: { checkpointKey: '={{ "by" + "Expression" }}' },
		});
		const writer = await cdc.hana.connect();
		await writer.sql(`SET 'APPLICATIONUSER' = 'MUELLER'`);
		await writer.sql(`INSERT INTO ${t} VALUES (1, 'NEW', 5)`);
		await writer.sql(`UPDATE ${t} SET QTY = 6`);
		await writer.sql(`UPDATE ${t} SET ID = 2`);
		await writer.sql(`DELETE FROM ${t}`);

		const stream = ['insert 1', 'update 1', 'delete 1', 'insert 2', 'delete 2'];
		expect(await trigger.seen('delete 2')).toEqual(stream);
		const [inserted, updated, , , deleted] = trigger.events;
		expect(updated).toEqual({
			id: expect.any(String),
			op: 'update',
			schema: cdc.hana.schema,
			table: t,
			key: { ID: 1 },
			before: { ID: 1, STATUS: 'NEW', QTY: 5 },
			after: { ID: 1, STATUS: 'NEW', QTY: 6 },
			changed: ['QTY'],
			timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
			transactionId: expect.stringMatching(/^\d+$/),
			user: cdc.hana.credential.user,
			applicationUser: 'MUELLER',
			source: 'byExpression',
			position: expect.any(String),
			previous: inserted.position,
			description: expect.any(String),
		});
		expect(inserted).toMatchObject({ before: null, changed: null });
		expect(deleted).toMatchObject({ before: { ID: 2, QTY: 6 }, after: null });
		const positions = trigger.events.map(({ position }) => position);
		expect(positions).toEqual([...new Set(positions)].sort());
		expect(new Set(trigger.events.map(({ id }) => id)).size).toBe(5);
		expect(trigger.failures).toEqual([]);
	});

	test.each(DRIVERS)('%s: the copy and the log give the same exact values', async (driver) => {
		const t = await cdc.table(
			`ID BIGINT PRIMARY KEY, BIG DECIMAL(25,5), HUGE DECIMAL(38,2), FLOATING DECIMAL, R REAL, D DATE,
			TS TIMESTAMP, FLAG BOOLEAN, MATNR NVARCHAR(18), RAW VARBINARY(4), NOTE NCLOB, SCAN BLOB, "__proto__" TINYINT`,
		);
		const note = 'a😀ü'.repeat(75_000);
		const scan = Buffer.alloc(70_000, 7);
		const write = (id) =>
			sql(
				`INSERT INTO ${t} VALUES (${id}, 12345678901234567890.12345, 123456789012345678901234567890123456.78, 1200, 0.1,
				'2026-03-01', '2026-03-01 10:00:00.1234567', TRUE, '000042', X'00FF', ?, ?, 0)`,
				[note, scan],
			);
		await write(1);
		const trigger = await cdc.start(t, { runMode: 'fullThenChanges', credential: { driver } });
		await trigger.seen('copyEnd');
		await write('9007199254740993');
		await sql(`UPDATE ${t} SET NOTE = 'short' WHERE ID = 1`);
		await trigger.seen('update 1');

		const values = {
			BIG: '12345678901234567890.12345',
			HUGE: '123456789012345678901234567890123456.78',
			FLOATING: 1200,
			R: 0.1,
			D: '2026-03-01',
			TS: '2026-03-01T10:00:00.1234567Z',
			FLAG: true,
			MATNR: '000042',
			RAW: 'AP8=',
			NOTE: note,
			SCAN: scan.toString('base64'),
			['__proto__']: 0,
		};
		const [, copied, , inserted, updated] = trigger.events;
		expect(copied.after).toEqual({ ID: 1, ...values });
		expect(inserted.after).toEqual({ ID: '9007199254740993', ...values });
		expect(updated.before).toEqual(copied.after);
		expect(updated.changed).toEqual(['NOTE']);
	});

	test('a late commit arrives and a rollback does not', async () => {
		const t = await cdc.table();
		const trigger = await cdc.start(t);
		const slow = await cdc.transaction(`INSERT INTO ${t} (ID) VALUES (10)`);
		const undone = await cdc.transaction(`INSERT INTO ${t} (ID) VALUES (99)`);
		await insert(t, 11);
		expect(await trigger.seen('insert 11')).toEqual(['insert 11']);
		await undone.rollback();
		await slow.commit();
		expect(await trigger.seen('insert 10')).toEqual(['insert 11', 'insert 10']);
	});

	test('a statement that shifts keys replays to the table, across pages', async () => {
		const t = await cdc.table(undefined, numbered(7));
		const trigger = await cdc.start(t, { runMode: 'fullThenChanges', options: { pageSize: 2 } });
		await trigger.seen('copyEnd');
		await sql(`UPDATE ${t} SET ID = ID + 1`);
		await sql(`UPDATE ${t} SET ID = 10 - ID`);
		await insert(t, 100);
		const stream = await trigger.seen('insert 100');
		expect(stream.filter((event) => event.startsWith('delete'))).toEqual(['delete 1']);
		expect(replay(trigger.events)).toEqual(await cdc.rows(t));
	});

	test('keys that were shifted before a schema change replay to the table too', async () => {
		const t = await cdc.table(undefined, numbered(3));
		const first = await cdc.start(t, {
			runMode: 'fullThenChanges',
			options: { onSchemaChange: 'carryOn' },
		});
		await first.seen('copyEnd');
		await first.waitFor(async () => (await cdc.subscriber(t)).state === 'streaming');
		await first.close();
		await sql(`UPDATE ${t} SET ID = ID + 1`);
		await sql(
			`DO BEGIN UPDATE ${t} SET ID = 7 WHERE ID = 4; UPDATE ${t} SET ID = 8 WHERE ID = 7; END`,
		);
		await sql(`ALTER TABLE ${t} ADD (ADDED INTEGER)`);
		await cdc.admin('install', t);
		await sql(`DELETE FROM ${t} WHERE ID < 4`);
		await insert(t, 7);
		await insert(t, 100);
		const second = await cdc.start(t, {
			runMode: 'fullThenChanges',
			options: { onSchemaChange: 'carryOn' },
		});
		const deletes = (await second.seen('insert 100')).filter((event) => event.startsWith('delete'));
		expect(deletes.sort()).toEqual([1, 2, 3, 4, 7].map((id) => `delete ${id}`));
	});

	test('a key that a batch or a block only passes through is deleted', async () => {
		const t = await cdc.table();
		const trigger = await cdc.start(t);
		const move = (from, to) => `UPDATE ${t} SET ID = ${to} WHERE ID = ${from}`;
		await insert(t, 1);
		await sql(move('?', '?'), [
			[2, 1],
			[3, 2],
		]);
		await sql(`DO BEGIN ${move(3, 4)}; ${move(4, 5)}; END`);
		await trigger.seen('insert 5');
		expect(replay(trigger.events)).toEqual(await cdc.rows(t));
	});

	test('shifted compound keys are told apart as a whole, and by value', async () => {
		const t = await cdc.table('A DECIMAL, B INTEGER, PRIMARY KEY (A, B)');
		for (const key of ['1.5, 1', '2, 1', '2, 2']) await sql(`INSERT INTO ${t} VALUES (${key})`);
		const trigger = await cdc.start(t);
		await sql(`UPDATE ${t} SET A = A + 0.5`);
		await trigger.waitFor(() => trigger.events.length > 0);
		const deletes = brief(trigger.events).filter((event) => event.startsWith('delete'));
		expect(deletes.sort()).toEqual(['delete 1.5/1', 'delete 2/2']);
	});

	test('UPSERT and MERGE give what they did to each row', async () => {
		const t = await cdc.table(undefined, numbered(1));
		const trigger = await cdc.start(t);
		for (const id of [1, 2]) await sql(`UPSERT ${t} VALUES (${id}, 'UP', 5) WITH PRIMARY KEY`);
		for (const id of [2, 3]) {
			await sql(`MERGE INTO ${t} USING (SELECT ${id} AS K FROM DUMMY) S ON ID = K
				WHEN MATCHED THEN UPDATE SET QTY = 6 WHEN NOT MATCHED THEN INSERT (ID) VALUES (K)`);
		}
		expect(await trigger.seen('insert 3')).toEqual([
			'update 1',
			'insert 2',
			'update 2',
			'insert 3',
		]);
	});

	test('odd names work, typed in any case, and a table needs no key for changes', async () => {
		await sql(`CREATE COLUMN TABLE "/BIC/a""b'c" ("x ""y" INTEGER)`);
		const trigger = await cdc.start(` /bic/A"B'C `);
		await sql(`INSERT INTO "/BIC/a""b'c" VALUES (1)`);
		await sql(`UPDATE "/BIC/a""b'c" SET "x ""y" = 2`);
		expect(await trigger.seen('update')).toEqual(['insert', 'update']);
		expect(trigger.events[1]).toMatchObject({ table: `/BIC/a"b'c`, after: { 'x "y': 2 } });
	});

	test('a backlog is read without waiting for polls, in pages capped by rows and bytes', async () => {
		const [small, large] = [
			await cdc.table(),
			await cdc.table('ID INTEGER PRIMARY KEY, NOTE NCLOB'),
		];
		await (await cdc.start([small, large])).close();
		await sql(`INSERT INTO ${small} VALUES (?, ?, ?)`, numbered(2500));
		const sizes = [400_000, 400_000, 400_000, 1_500_000, 10];
		for (const [id, size] of sizes.entries()) {
			await sql(`INSERT INTO ${large} VALUES (?, ?)`, [id, 'x'.repeat(size)]);
		}
		const options = { pollInterval: 3600, pageMegabytes: 1 };
		const trigger = await cdc.start([small, large], { options });
		await trigger.waitFor(() => trigger.events.length === 2505);
		const pages = (table) =>
			trigger.runs
				.filter(({ events }) => events[0].table === table)
				.map(({ events }) => events.length);
		expect(pages(small)).toEqual([1000, 1000, 500]);
		expect(pages(large)).toEqual([2, 1, 1, 1]);
	});
});

describe('filters', () => {
	test('a row that leaves the WHERE is a delete, and one that enters it an insert', async () => {
		const t = await cdc.table(undefined, [
			[1, 'OPEN', 0],
			[2, 'DONE', 0],
		]);
		const settings = { filter: `where ${t}.status = 'OPEN' -- only these` };
		const trigger = await cdc.start(t, { runMode: 'fullThenChanges', settings });
		await trigger.seen('copyEnd');
		await sql(`UPDATE ${t} SET QTY = 1`);
		await sql(`UPDATE ${t} SET STATUS = NULL WHERE ID = 1`);
		await sql(`UPDATE ${t} SET STATUS = 'OPEN' WHERE ID = 2`);
		// Key 2 is written by the same statement, but with a row outside the filter.
		await sql(`UPDATE ${t} SET ID = ID + 1`);
		const changes = ['update 1', 'delete 1', 'insert 2', 'delete 2', 'insert 3'];
		expect(await trigger.seen('insert 3')).toEqual([
			'copyStart',
			'snapshot 1',
			'copyEnd',
			...changes,
		]);
	});

	test('a filter that fails on a row holds up its table alone, and says which', async () => {
		const [t, other] = [await cdc.table(), await cdc.table()];
		const settings = { table: t, filter: 'TO_INTEGER(STATUS) > 0' };
		const trigger = await cdc.start([t, other], { settings });
		await insert(t, 1, 'text');
		expect((await trigger.failure()).message).toMatch(`${t} could not be delivered`);
		await insert(other, 2);
		expect(await trigger.seen('insert 2')).toEqual(['insert 2']);
		await trigger.close();
		await (await cdc.start([t, other])).seen('insert 1');
	});

	test('operations, watched columns and output columns', async () => {
		const t = await cdc.table();
		const settings = { table: t.toLowerCase(), columns: [' status '], changedColumns: 'qty' };
		const options = { operations: ['update', 'delete'] };
		const trigger = await cdc.start(t, { settings, options });
		await insert(t, 1);
		await sql(`UPDATE ${t} SET STATUS = 'A'`);
		await sql(`UPDATE ${t} SET STATUS = 'B', QTY = 1`);
		await sql(`DELETE FROM ${t}`);
		expect(await trigger.seen('delete 1')).toEqual(['update 1', 'delete 1']);
		expect(trigger.events[0].after).toEqual({ ID: 1, STATUS: 'B' });
		expect(trigger.events[0].changed).toEqual(['STATUS']);
	});

	test("the SAP client is the credential's unless the node has one, and needs a MANDT", async () => {
		const t = await cdc.table('MANDT NVARCHAR(3), ID INTEGER, PRIMARY KEY (MANDT, ID)');
		const plain = await cdc.table();
		const start = (checkpointKey, sapClient) =>
			cdc.start([t, plain], {
				credential: { sapClient: '100' },
				options: { checkpointKey, sapClient },
			});
		const triggers = [await start('a', ''), await start('b', '20'), await start('c', '*')];
		await sql(`INSERT INTO ${t} SELECT '100', 1 FROM DUMMY UNION ALL SELECT '020', 2 FROM DUMMY`);
		await insert(plain, 3);
		const expected = [['insert 100/1'], ['insert 020/2'], ['insert 020/2', 'insert 100/1']];
		for (const [index, trigger] of triggers.entries()) {
			await trigger.waitFor(() => trigger.events.length > expected[index].length);
			expect(brief(trigger.events).sort()).toEqual([...expected[index], 'insert 3'].sort());
		}
	});
});

describe('a mistake in the settings', () => {
	let t;
	beforeAll(async () => (t = await cdc.table()));

	test.each([
		[{ settings: { filter: 'ID IN (SELECT 1 FROM DUMMY)' } }, /has a subquery/],
		[{ settings: { filter: 'ID = 1) OR (1 = 1' } }, /brackets that do not match/],
		[{ settings: { filter: 'ID = 1; DROP TABLE X' } }, /";" outside quotes/],
		[{ settings: { filter: 'COLOUR = 1' } }, /does not work on .*COLOUR/],
		[{ settings: { columns: 'ID, COLOUR' } }, /no captured column "COLOUR"/],
		[{ settings: { table: 'OTHER' } }, /not among the node's tables/],
		[{ settings: { partitions: 'ID > 1', keyRanges: 2 } }, /both Partitions and Key Ranges/],
		[{ options: { pageSize: 0 } }, /Page Size must be/],
		[{ options: { sapClient: "1' OR" } }, /not an SAP client/],
		[{ credential: { readOnly: true } }, /Read Only/],
	])('%j is refused before anything is installed', async (setup, message) => {
		await expect(cdc.start(t, setup)).rejects.toThrow(message);
		expect(await cdc.objects(t)).toEqual([]);
	});
});

describe('Test step', () => {
	test('shows real rows at once, and installs and consumes nothing', async () => {
		const t = await cdc.table(undefined, numbered(5));
		const sample = await cdc.start(t, { mode: 'manual', settings: { filter: 'ID > 3' } });
		await sample.waitFor(() => sample.events.length > 0);
		expect(brief(sample.events)).toEqual(['insert 4', 'update 5']);
		expect(sample.events[0]).toMatchObject({ source: 'sample', after: { ID: 4, QTY: 3 } });
		expect(await cdc.objects(t)).toEqual([]);

		await (await cdc.start(t)).close();
		await insert(t, 6);
		await (await cdc.start(t, { mode: 'manual', runMode: 'fullThenChanges' })).seen('snapshot 1');
		expect(await (await cdc.start(t)).seen('insert 6')).toEqual(['insert 6']);
	});

	test('shows the outline of an event for an empty table', async () => {
		const sample = await cdc.start(await cdc.table(), { mode: 'manual' });
		await sample.waitFor(() => sample.events.length > 0);
		expect(sample.events[0].after).toEqual({ ID: null, STATUS: null, QTY: null });
	});
});

test("the pickers offer views only for copies, and a setting's own table and columns", async () => {
	const t = await cdc.table();
	await sql(`CREATE VIEW V_${t} AS SELECT ID FROM ${t}`);
	async function offered(method, runMode = 'changesOnly') {
		const tableSettings = { values: [{ table: t }] };
		const node = {
			type: 'sapHanaCdcTrigger',
			credentials: { sapHanaApi: cdc.hana.credential },
			parameters: { tables: [t], runMode, tableSettings },
			path: 'parameters.tableSettings.values[0].columns',
		};
		return (await callMethod(node, `loadOptions.${method}`)).map(({ value }) => value);
	}
	expect(await offered('getTables')).not.toContain(`V_${t}`);
	expect(await offered('getTables', 'fullEveryRun')).toEqual(expect.arrayContaining([t, `V_${t}`]));
	expect(await offered('getChosenTables')).toEqual([t]);
	expect(await offered('getColumns')).toEqual(['ID', 'STATUS', 'QTY']);
});
