import { TableWrite } from '../../../core/write/write';
import { DRIVERS, useHana } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { until } from '../../fixtures/until';
import { databaseFor } from '../driver/database';
import { numbered, range, writerOn } from './writer';

const hana = useHana();
const onError = 'continueErrorOutput';
const statuses = ({ errorOutput }) =>
	errorOutput.map(({ json, pairedItem }) => [pairedItem.item, json.details.status]);

describe.each(DRIVERS)('on %s', (driver) => {
	const { table, write, ids } = writerOn(hana, driver);
	const keyed = (...rows) => table('ID INTEGER PRIMARY KEY, V NVARCHAR(3)', ...rows);
	let relay;
	let credential;
	beforeEach(async () => {
		relay = await startRelay(hana.credential);
		credential = { host: relay.host, port: relay.port };
	});
	afterEach(() => relay.close());
	const sent = (pattern) =>
		relay.requests.filter(({ message, sql }) => message.startsWith('execute') && pattern.test(sql));

	describe('a row that HANA refuses', () => {
		const refusing = async (options, more) => {
			const t = await keyed("7, 'old'");
			const result = await write(t, numbered(12), {
				options: { batchSize: 3, ...options },
				...more,
			});
			return { ...result, stored: (await ids(t)).filter((id) => id !== 7) };
		};

		test('ends the write at its batch', async () => {
			const { error, stored } = await refusing();
			expect(error.message).toMatch(/^Item 7, column "ID": .*unique.*\(rowsInserted so far: 6\)$/s);
			expect(error.context).toMatchObject({ itemIndex: 7, rowsInserted: 6 });
			expect(error.description).toContain('Skip Duplicates');
			expect(stored).toEqual(range(6));
		});

		test('sends every unwritten item to the error output', async () => {
			const result = await refusing({}, { onError });
			expect(statuses(result)).toEqual(
				[6, 7, 8, 9, 10, 11].map((id) => [id, id === 7 ? 'failed' : 'notAttempted']),
			);
			expect(result.errorItems[1]).toMatchObject({
				id: 7,
				details: { code: 301, columns: ['ID'], rowsInserted: 6 },
			});
			expect(result.output).toMatchObject([
				{ json: { rowsInserted: 6 }, pairedItem: range(6).map((item) => ({ item })) },
			]);
		});

		test('undoes all batches of a single transaction', async () => {
			const { error, stored } = await refusing({ transactions: 'single' });
			expect(error.message).toMatch(/^Item 7, .*so far: 0\)$/s);
			expect(stored).toEqual([]);
		});

		test('can be set aside', async () => {
			const { items, stored, hints } = await refusing({ transactions: 'setAside' });
			expect(items).toMatchObject([
				{ rowsInserted: 11, rowsSetAside: 1, setAside: [{ details: { item: 7, row: { id: 7 } } }] },
			]);
			expect(hints).toMatchObject([{ type: 'warning' }]);
			expect(stored).toEqual(range(12).filter((id) => id !== 7));
		});

		test.each([
			['a foreign key', { id: 1, parent: 5, b: 1 }, 461, 'PARENT'],
			['a CHECK', { id: 1, b: 10 }, 677, 'B'],
			['a unique index', { id: 1, b: 0 }, 301, 'B'],
			['NOT NULL', { id: 1 }, 287, 'B'],
		])('under %s has its column named', async (_, row, code, column) => {
			const t = await table(
				`ID INTEGER PRIMARY KEY, PARENT INTEGER, B INTEGER NOT NULL UNIQUE, CHECK (b < 10),
				FOREIGN KEY (PARENT) REFERENCES ${await keyed()}`,
			);
			const { errorItems } = await write(t, [{ id: 0, b: 0 }, row], {
				operation: 'upsert',
				onError,
			});
			expect(errorItems[1].details).toMatchObject({ status: 'failed', code, columns: [column] });
		});

		test('is set aside together with rows that fail the check', async () => {
			const t = await table('ID INTEGER PRIMARY KEY, V INTEGER, CHECK (V < 10)');
			const rows = [{ id: 0 }, { id: 'x' }, { id: 2, v: 10 }, { id: 0 }, { id: 4 }];
			const result = await write(t, rows, {
				onError,
				options: { transactions: 'setAside', output: 'items' },
			});
			expect(result.output.map(({ pairedItem }) => pairedItem.item)).toEqual([0, 4]);
			expect(statuses(result)).toEqual([1, 2, 3].map((item) => [item, 'failed']));
			expect(await ids(t)).toEqual([0, 4]);
		});
	});

	describe('a lost connection', () => {
		const cutting = async (fault, parameters = {}, ...rows) => {
			const t = await keyed(...rows);
			const struck = relay.dropAt({ skip: 1, ...fault });
			const result = await write(t, numbered(6), {
				credential,
				options: { batchSize: 2 },
				...parameters,
			});
			await struck;
			return { ...result, stored: await ids(t) };
		};

		test.each(['before', 'after'])('%s a batch arrives is retried', async (when) => {
			const { items, stored } = await cutting({ sql: /^INSERT/, when });
			expect([items[0].rowsInserted, stored]).toEqual([6, range(6)]);
		});

		test.each([
			['before', 2],
			['after', 4],
		])('%s COMMIT arrives does not resend an insert', async (when, kept) => {
			const { errorItems, stored } = await cutting({ message: 'commit', when }, { onError });
			expect(stored).toEqual(range(kept));
			expect(sent(/^INSERT/)).toHaveLength(2);
			expect(
				errorItems.map(({ id, details }) => [id, details.status, details.outcomeUnknown]),
			).toEqual([
				[2, 'failed', true],
				[3, 'failed', true],
				[4, 'notAttempted', undefined],
				[5, 'notAttempted', undefined],
			]);
		});

		test('during COMMIT repeats an upsert', async () => {
			const { items, stored } = await cutting({ message: 'commit' }, { operation: 'upsert' });
			expect([items[0].rowsAffected, stored]).toEqual([6, range(6)]);
		});

		test('during COMMIT repeats a delete, and still counts its rows', async () => {
			const rows = range(6).map((id) => `${id}, ''`);
			const { items, stored } = await cutting(
				{ message: 'commit', when: 'after' },
				{ operation: 'delete' },
				...rows,
			);
			expect([items[0].rowsAffected, stored]).toEqual([6, []]);
		});

		test('is retried three times for each batch', async () => {
			const t = await keyed();
			const cut = (skip) => relay.dropAt({ sql: /^INSERT/, skip });
			const writing = write(t, numbered(3), { credential, options: { batchSize: 1 } });
			for (const skip of [0, 0, 0, 1, 0, 0, 0]) await cut(skip);
			expect((await writing).error.message).toMatch(/was lost \(rowsInserted so far: 1\)/);
			expect(await ids(t)).toEqual([0]);
		});

		test('that never comes back gives an error item for each item', async () => {
			relay.refusing = true;
			const result = await write('T', [{ id: 1 }, {}], {
				credential: { ...credential, retries: 0 },
				onError,
			});
			expect([statuses(result), result.items]).toEqual([
				[
					[0, 'failed'],
					[1, 'failed'],
				],
				[],
			]);
		});
	});

	test('a batch that waited too long for a lock is sent again', async () => {
		const t = await keyed("1, 'a'");
		const other = await hana.connect();
		await other.begin();
		await other.sql(`UPDATE ${t} SET V = 'b'`);
		// No field of the node shortens HANA's half hour of waiting, so this one goes to core/write.
		const database = databaseFor({ ...hana.credential, ...credential, driver });
		const writing = new TableWrite(
			{ withSession: (work) => database.withSession(work, { lockWaitMs: 400 }) },
			{
				...{ operation: 'update', schema: '', table: t, batchSize: 100, transactions: 'perBatch' },
				...{
					keyColumns: [],
					padding: [],
					sapDates: [],
					files: [],
					unreadable: [],
					values: {},
					definitions: { columns: [] },
				},
				rows: [{ item: 0, fields: { id: 1, v: 'c' } }],
			},
		);
		await writing.check();
		const applying = writing.apply();
		await until(() => sent(/^UPDATE/).length > 1);
		await other.commit();
		await applying;
		expect(writing.report).toMatchObject({ affected: 1, written: 1 });
		expect(await hana.sql(`SELECT V FROM ${t}`)).toEqual([{ V: 'c' }]);
	});

	test('of two batches in a deadlock, the victim is sent again', async () => {
		const t = await keyed("1, ''", "2, ''", "3, ''", "4, ''");
		const gate = await hana.connect();
		await gate.begin();
		await gate.sql(`UPDATE ${t} SET V = 'g' WHERE ID > 2`);
		// Each takes one row, waits at the gate, and then wants the row of the other.
		const crossing = [
			[1, 3, 2],
			[2, 4, 1],
		].map((order) =>
			write(
				t,
				order.map((id) => ({ id, v: 'w' })),
				{ operation: 'update', credential },
			),
		);
		const waiting = 'SELECT * FROM SYS.M_BLOCKED_TRANSACTIONS WHERE WAITING_SCHEMA_NAME = ?';
		await until(async () => (await hana.admin.sql(waiting, [hana.schema])).length === 2);
		await gate.rollback();
		const counts = (await Promise.all(crossing)).map(({ items }) => items[0].rowsAffected);
		expect(counts).toEqual([3, 3]);
		expect(sent(/^UPDATE/).length).toBeGreaterThan(2);
	});

	test('a blocked batch times out, and is not retried', async () => {
		const t = await keyed("1, 'a'");
		const other = await hana.connect();
		await other.begin();
		await other.sql(`UPDATE ${t} SET V = 'b'`);
		const { error } = await write(t, [{ id: 1, v: 'c' }], {
			operation: 'update',
			credential,
			options: { timeout: 2 },
		});
		await other.rollback();
		expect(error.message).toMatch(/timed out after 2 s \(rowsAffected so far: 0\)/);
		expect(sent(/^UPDATE/)).toHaveLength(1);
	});

	test.each(['insert', 'upsert', 'update'])(
		'a batch of sparse rows takes two round trips in %s',
		async (operation) => {
			const t = await table('ID INTEGER PRIMARY KEY, A INTEGER, B NVARCHAR(9), C DATE');
			const rows = numbered(30, (id) => [{ a: 1 }, { b: 'x' }, { a: 2, c: '2026-03-01' }][id % 3]);
			await write(t, rows, { operation, credential, options: { batchSize: 10 } });
			const messages = relay.requests.map(({ message }) => message);
			expect(
				messages.slice(messages.indexOf('commit') - 1, messages.lastIndexOf('commit') + 1),
			).toEqual(range(3).flatMap(() => ['execute', 'commit']));
		},
	);

	test('10,000 rows of 40 columns go in one batch with one commit', async () => {
		const t = await table(`ID INTEGER, ${range(39).map((at) => `C${at} INTEGER`)}`);
		const cells = Object.fromEntries(range(39).map((at) => [`C${at}`, at]));
		await write(
			t,
			numbered(10_000, () => cells),
			{ credential, options: { batchSize: 10_000 } },
		);
		expect(relay.requests.filter(({ message }) => message === 'commit')).toHaveLength(1);
		expect(await hana.sql(`SELECT COUNT(*) N FROM ${t} WHERE C38 = 38`)).toEqual([{ N: 10_000 }]);
	});
});

describe('the check before the first row is sent', () => {
	const { table, write, ids } = writerOn(hana);

	test.each([
		['NVARCHAR(3)', ['four', 'sixsix'], /has 4 characters/, 'NVARCHAR(6)'],
		['NVARCHAR(3)', ['x'.repeat(5001)], /5001 characters/, 'NCLOB'],
		['SMALLINT', [40_000], /outside the range/, 'INTEGER'],
		['INTEGER', [1.25], /not a whole number/, 'DECIMAL(12,2)'],
		['DECIMAL(5,2)', [0.125, 12_345], /more decimal places/, 'DECIMAL(8,3)'],
		['DATE', ['2026-03-01T10:00:00Z'], /time of day/, 'TIMESTAMP'],
	])('gives the ALTER that makes %s take more (%#)', async (type, values, message, wider) => {
		const t = await table(`ID INTEGER, V ${type}`);
		const rows = [null, ...values].map((v, id) => ({ id, v }));
		const { error } = await write(t, rows, { options: { batchSize: 1 } });
		expect(error.message).toMatch(/^Item 1, column "V": /);
		expect(error.message).toMatch(message);
		expect(await ids(t)).toEqual([]);
		const [alter] = /ALTER TABLE .*/.exec(error.description);
		expect(alter).toContain(`("V" ${wider})`);
		await hana.sql(alter);
		expect((await write(t, rows)).items[0].rowsInserted).toBe(rows.length);
	});

	test.each([
		[{ id: 1, day: '03/04/2026' }, /column "DAY": "03\/04\/2026" is ambiguous/],
		[{ id: '1,500' }, /column "ID": "1,500" is ambiguous/],
		[{ id: 1, Id: 2 }, /column "ID": the fields "id" and "Id" both/],
		[{ day: '2026-03-01' }, /column "ID": there is no value/],
		[{ id: null }, /column "ID": there is no value/],
	])('refuses %j', async (row, message) => {
		const t = await table('ID INTEGER NOT NULL, DAY DATE');
		const result = await write(t, [{ id: 0 }, row], { onError });
		expect(statuses(result)).toEqual([
			[0, 'notAttempted'],
			[1, 'failed'],
		]);
		expect(result.errorItems[1].error).toMatch(message);
		expect([result.items, await ids(t)]).toEqual([[], []]);
	});

	test.each([
		[{ options: { batchSize: 10_001 } }, /Batch Size must be a whole number from 1 to 10000/],
		[{ options: { batchSize: 0 } }, /Batch Size/],
		[{ credential: { readOnly: true } }, /Read Only/],
		[{ operation: 'update' }, /None of the fields "id" is a column .* that can be updated/],
	])('refuses the settings %j', async (more, message) => {
		const t = await table('ID INTEGER PRIMARY KEY');
		const { errorItems } = await write(t, numbered(2), { ...more, onError });
		expect(errorItems.map(({ error }) => error)).toEqual([
			expect.stringMatching(message),
			expect.stringMatching(message),
		]);
	});
});
