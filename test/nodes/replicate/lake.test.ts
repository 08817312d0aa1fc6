import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';

import { bucketSettings } from '../../../nodes/SapHanaReplicate/s3';
import { columnsOf } from '../../fixtures/changeEvents';
import { testCredential } from '../../fixtures/engine';
import { numbered, ORDERS, useCdc } from '../cdc/harness';
import { COPY_NEEDED, entries, row, useRig } from './rig';

const cdc = useCdc();
const { hana } = cdc;
const rig = useRig(hana, 's3');

const duck = async (sql) => await rig.target.reader.sql(sql);
const ids = async (t) => (await rig.rows(t.name, 'ID')).flat();
const filesOf = async ({ name }) =>
	(await rig.target.s3.keys(`${name.toLowerCase()}/`)).filter((key) => key.endsWith('.parquet'));
const columnsIn = async (view) => (await duck(`DESCRIBE ${view}`)).map((it) => `${it[0]} ${it[1]}`);

/** Stands before the store for one test. `meddle` gives true for a request that it has dealt with. */
const fronts = [];
afterEach(() => fronts.splice(0).forEach((server) => server.close().closeAllConnections()));
async function front(meddle) {
	const { host, port } = rig.target.s3;
	const server = createServer((request, response) => {
		const { method, url: path, headers } = request;
		const pass = (onReply) => request.pipe(forward({ host, port, method, path, headers }, onReply));
		if (meddle(request, response, pass)) return;
		pass((reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
	});
	fronts.push(server);
	await once(server.listen(0, host), 'listening');
	return { endpoint: `http://${host}:${server.address().port}` };
}

describe('behind the CDC Trigger', () => {
	async function follow(name, more = {}) {
		const active = await cdc.start(name, {
			runMode: 'fullThenChanges',
			then: [rig.node()],
			...more,
		});
		const copies = () => active.events.filter(({ op }) => op === 'copyEnd').length;
		return Object.assign(active, {
			copied: async (count = 1) => await active.waitFor(() => copies() >= count),
		});
	}

	test('the view equals the source over a reload, an added column and a retyped one', async () => {
		const { name } = await rig.table(ORDERS);
		await hana.sql(`INSERT INTO ${name} VALUES (?, ?, ?)`, numbered(12));
		const active = await follow(name, { settings: { keyRanges: 3 }, options: { pageSize: 3 } });
		async function expectEqualAfter(copies, change, columns = '*') {
			await active.copied(copies);
			await hana.sql(change);
			await cdc.sql(`INSERT INTO ${name} (ID) VALUES (${100 + copies})`);
			await active.seen(`insert ${100 + copies}`);
			const source = await hana.sql(`SELECT ${columns} FROM ${name} ORDER BY 1`);
			expect(await rig.rows(name, columns)).toEqual(source.map(Object.values));
		}
		await expectEqualAfter(1, `UPDATE ${name} SET ID = -ID WHERE ID < 4`);

		// No trigger sees this, so only the copy that follows the gap can end those rows.
		await hana.sql(`TRUNCATE TABLE ${name}`);
		await expectEqualAfter(2, `INSERT INTO ${name} VALUES (7, 'NEW', 7)`);

		await hana.sql(`ALTER TABLE ${name} ADD (NOTE NVARCHAR(9) DEFAULT 'old')`);
		await expectEqualAfter(3, `UPDATE ${name} SET NOTE = 'new' WHERE ID = 7`);

		await hana.sql(`ALTER TABLE ${name} ALTER (QTY DECIMAL(15,2))`);
		const inCents = 'ID, NOTE, CAST(QTY * 100 AS INTEGER) AS CENTS';
		await expectEqualAfter(4, `UPDATE ${name} SET QTY = 2.25 WHERE ID = 7`, inCents);
		expect(await columnsIn(name)).toContain('qty DECIMAL(38,2)');
		expect(active.runs.filter(({ status }) => status === 'error')).toEqual([]);
	});

	test('a check is a new copy, by which deletes arrive that a change column cannot show', async () => {
		const { name } = await rig.table('ID INTEGER PRIMARY KEY, CHANGED TIMESTAMP');
		for (const id of [1, 2])
			await hana.sql(`INSERT INTO ${name} VALUES (${id}, CURRENT_UTCTIMESTAMP)`);
		const active = await follow(name, {
			detectBy: 'column',
			settings: { table: name, cursorColumns: ['CHANGED'] },
			options: { checkInterval: 1 },
		});
		await active.copied();
		await hana.sql(`DELETE FROM ${name} WHERE ID = 1`);
		await active.waitFor(async () => (await ids({ name })).join() === '2');
	});

	test.each([{}, { numbersAsText: true, datesAsTimestamps: true }])(
		'the edge values of every type are exact, with %j',
		async (options) => {
			const columns = [
				['BIGINT', '-9223372036854775808', '-9223372036854775808', 'BIGINT'],
				['DECIMAL(38,4)', `-${'9'.repeat(34)}.9999`, `-${'9'.repeat(34)}.9999`, 'DECIMAL(38,4)'],
				['DECIMAL(5,2)', '0.1', '0.10', 'DECIMAL(38,2)'],
				['DECIMAL', "'1E-30'", `0.${'0'.repeat(29)}1`, 'VARCHAR'],
				['REAL', '0.1', '0.1', 'FLOAT'],
				['DOUBLE', '1e-300', '1e-300', 'DOUBLE'],
				['BOOLEAN', 'FALSE', 'false', 'BOOLEAN'],
				['NVARCHAR(6)', "' 😀\\ '", ' 😀\\ ', 'VARCHAR'],
				['VARBINARY(4)', "X'00FF'", '\\x00\\xFF', 'BLOB'],
				['DATE', "'0001-01-01'", '0001-01-01', 'DATE'],
				['TIME', "'23:59:59'", '23:59:59', 'TIME'],
				['SECONDDATE', "'2026-03-29 02:30:00'", '2026-03-29 02:30:00', 'TIMESTAMP'],
				['TIMESTAMP', "'9999-12-31 23:59:59.9999997'", '9999-12-31 23:59:59.999999', 'TIMESTAMP'],
			];
			const names = columns.map((_, at) => `c${at}`);
			const { name } = await rig.table(
				`ID INTEGER PRIMARY KEY, ${columns.map(([type], at) => `C${at} ${type}`)}`,
			);
			const insert = (id) =>
				hana.sql(`INSERT INTO ${name} VALUES (${id}, ${columns.map((it) => it[1])})`);
			await insert(1);
			const active = await follow(name, { options });
			await active.copied();
			await insert(2);
			await cdc.sql(`INSERT INTO ${name} (ID) VALUES (3)`);
			await active.seen('insert 3');
			const texts = columns.map((it) => it[2]);
			expect(
				await rig.rows(name, `ID, ${names.map((it) => `${it}::VARCHAR`)}, c12__100ns`),
			).toEqual([
				[1, ...texts, 7],
				[2, ...texts, 7],
				[3, ...texts.map(() => null), null],
			]);
			expect((await columnsIn(name)).slice(1, -1)).toEqual(
				columns.map((it, at) => `c${at} ${it[3]}`),
			);
		},
	);
});

describe('the files', () => {
	test('hold every change with its operation and position, by table and day', async () => {
		const t = rig.events();
		const page = [t.insert(row(1)), { ...t.update(row(1, 'b')), user: 'ANNA' }, t.delete(row(1))];
		const { files } = await rig.apply(page, { folder: ' /sap/erp/ ' });
		expect(files).toEqual([
			expect.stringMatching(/^s3:\/\/lake\/sap\/erp\/t\d+\/load_day=\d{4}-\d\d-\d\d\/.*\.parquet$/),
		]);
		await rig.createView(t.name, { folder: 'sap/erp' });
		expect(await duck(`SELECT _op, _position, _user, id, name FROM '${files[0]}'`)).toEqual([
			['insert', page[0].position, null, 1, 'n1'],
			['update', page[1].position, 'ANNA', 1, 'b'],
			['delete', page[2].position, null, 1, null],
		]);
	});

	test('count a copy only from its end', async () => {
		const t = rig.events();
		await rig.applyAll(t.copy([row(1), row(2)]));
		const [start, rows, end] = t.copy([row(2, 'new'), row(3)]);
		await rig.applyAll([start, rows]);
		expect((await rig.rows(t.name, 'NAME')).flat()).toEqual(['n1', 'n2']);
		await rig.apply(end);
		expect((await rig.rows(t.name, 'NAME')).flat()).toEqual(['n3', 'new']);
	});

	test('take the partitions of a copy side by side', async () => {
		const t = rig.events();
		await rig.apply([t.copyStart()]);
		const parts = [0, 1, 2, 3].map((part) => [0, 4].map((n) => [t.snapshot(row(part + n), part)]));
		await Promise.all(parts.map(async (runs) => await rig.applyAll(runs)));
		await rig.apply([t.copyEnd()]);
		expect(await ids(t)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
	});

	test('keep each column at one type, and a view from before a new type fails', async () => {
		const t = rig.events('ID INTEGER, A NVARCHAR(8), B DECIMAL(5,2)');
		await rig.apply([1, 2].map((ID) => t.insert({ ID, A: '20260301', B: 1.5 })));
		t.alter({ columns: columnsOf('ID BIGINT, A NCLOB, B DECIMAL(23,2)') });
		expect(await rig.apply([t.insert({ ID: 3, A: 'x', B: 1 })])).toMatchObject({ warnings: [] });
		await rig.createView(t.name);

		t.alter({ columns: columnsOf('ID NVARCHAR(9), A DATE, B DECIMAL(9,3)') });
		const retyped = { ID: '1', A: '2026-03-02', B: 0.125 };
		const { warnings } = await rig.apply([t.update(retyped)]);
		expect(warnings).toEqual([expect.stringContaining('Preview again')]);
		await rig.target.reader.fetch(`${t.name.toLowerCase()}/`);
		await expect(duck(`SELECT * FROM ${t.name}`)).rejects.toThrow('Preview again');
		expect(await rig.rows(t.name)).toEqual([
			['1', '2026-03-02', '0.125'],
			['2', '20260301', '1.500'],
			['3', 'x', '1.000'],
		]);

		await rig.applyAll(t.copy([retyped]));
		expect(await rig.rows(t.name)).toEqual([['1', '2026-03-02', '0.125']]);
		expect(await columnsIn(t.name)).toEqual(['id VARCHAR', 'a DATE', 'b DECIMAL(38,3)']);
		const pattern = `s3://lake/${t.name.toLowerCase()}/*/*.parquet`;
		const types = `SELECT DISTINCT name, type, logical_type FROM parquet_schema('${pattern}') WHERE type IS NOT NULL`;
		expect(await duck(`SELECT name FROM (${types}) GROUP BY name HAVING count(*) > 1`)).toEqual([]);
	});

	test('keep names as text, and keys apart', async () => {
		const odd = `a."b'; --`;
		const t = rig.events(`K NVARCHAR(5), "${odd.replace('"', '""')}" INTEGER, LOAD_DAY INTEGER`, [
			'K',
		]);
		const name = `../BIC/it's *"ä?#%`;
		const parameters = { options: { tableRenames: entries({ table: t.name, name }) } };
		const keys = ['a', 'A', 'a ', '\ud83d', '\ud83e'];
		const page = keys.map((K, at) => t.insert({ K, [odd]: at, LOAD_DAY: 7 }));
		const { files, charactersReplaced } = await rig.apply(page, parameters);
		expect([files[0].split('/').length, charactersReplaced]).toEqual([6, 2]);
		await rig.createView(t.name, parameters);
		expect(await duck(`SELECT * FROM "${name.replace('"', '""')}" ORDER BY 2`)).toEqual(
			keys.map((key, at) => [key.toWellFormed(), at, 7]),
		);
		for (const folder of ['a/../b', "a'b", 'a*', 's3://lake/x']) {
			expect(await rig.refuse(page, { folder })).toContain('cannot be the Folder');
		}
	});

	test('know a key again under other value options', async () => {
		const t = rig.events('D DATE, N DECIMAL(5,2)', ['D', 'N']);
		await rig.apply([1.5, 2].map((N) => t.insert({ D: '2026-03-01', N })));
		t.reset();
		await rig.apply([t.delete({ D: '2026-03-01T00:00:00.000Z', N: '1.50' })]);
		expect(await rig.rows(t.name)).toEqual([['2026-03-01', '2.00']]);
	});

	test('follow the mapping, and the columns that nodes in between add', async () => {
		const t = rig.events('ID INTEGER, DAY NVARCHAR(8), SECRET INTEGER, _OP INTEGER');
		const values = { ID: 1, DAY: '20260301', SECRET: 1, _OP: 2, FLAG: true };
		const page = [t.insert(values)];
		expect(await rig.refuse(page)).toContain('two columns named _op');
		const options = {
			columnRenames: entries({ column: '_OP', name: 'op' }),
			typeOverrides: entries({ column: 'DAY', type: 'date' }),
			leftOutColumns: entries({ column: 'SECRET' }),
		};
		await rig.applyAll([page, [t.insert({ ...values, ID: 2, FLAG: null })]], { options });
		expect(await rig.rows(t.name)).toEqual([
			[1, '2026-03-01', 2, true],
			[2, '2026-03-01', 2, null],
		]);
		const bad = [t.insert({ ...values, ID: 3, DAY: '20260231' })];
		expect(await rig.refuse(bad, { options })).toContain('{"ID":3} of');
		const more = { options: { ...options, leftOutColumns: entries() } };
		expect(await rig.refuse(bad, more)).toMatch(/^A new full copy .* column secret/);
	});

	test('never show amounts with and without SAP Values together', async () => {
		const t = rig.events('ID INTEGER, NETWR DECIMAL(15,2)');
		await rig.applyAll(t.copy([{ ID: 1, NETWR: 10 }]));
		t.alter({ columns: columnsOf('ID INTEGER, NETWR DECIMAL(20,5)'), origin: { sapValues: true } });
		expect(await rig.refuse([t.insert({ ID: 2, NETWR: 2000 })])).toMatch(COPY_NEEDED);
		const copy = t.copy([{ ID: 1, NETWR: 1000 }]);
		const keep = { options: { afterCopy: 'keep' } };
		expect(await rig.refuse(copy[0], keep)).toMatch(/^SAP Values .* Table Renames/);
		await rig.applyAll([...copy, [t.insert({ ID: 2, NETWR: 2000 })]]);
		expect((await rig.rows(t.name, 'NETWR')).flat().map(Number)).toEqual([1000, 2000]);
	});

	test('belong to one source, with one key', async () => {
		const t = rig.events();
		const as = (changes, events) => events.flat().map((event) => ({ ...event, ...changes }));
		await rig.applyAll(t.copy([row(1)]));
		const late = t.insert(row(2));
		const other = as({ schema: 'OTHER' }, t.copy([row(5)]));
		expect(await rig.refuse(other)).toContain('Give each source its own Folder');
		await rig.apply(as({ source: 'imported' }, t.copy([row(3)])));
		expect(await rig.refuse([late])).toContain('has taken over');
		await rig.apply(other, { options: { afterCopy: 'remove' } });
		expect(await ids(t)).toEqual([5]);
		t.alter({ key: ['NAME'] });
		t.reset();
		expect(await rig.refuse(as({ schema: 'OTHER' }, [t.insert(row(6))]))).toContain('The key of');
	});

	test('may be deleted up to the last copy, and more than that asks for a copy', async () => {
		const t = rig.events();
		const remove = (keys) =>
			Promise.all(keys.map((key) => rig.target.s3.request('DELETE', `/${key}`)));
		await rig.applyAll(t.copy([row(1)]));
		const old = await filesOf(t);
		await rig.applyAll(t.copy([row(2)]));
		await remove(old);
		await rig.apply([t.insert(row(3))]);
		expect(await ids(t)).toEqual([2, 3]);
		await remove(await filesOf(t));
		expect(await rig.refuse([t.insert(row(5))])).toMatch(/^A new full copy .* have been removed/);
		await rig.applyAll(t.copy([row(4)]));
		expect(await ids(t)).toEqual([4]);
	});

	test('are not made from test events or by Preview, and cannot be compared', async () => {
		const t = await rig.table();
		const event = t.insert(row(1));
		const sample = { ...event, position: event.position.replace('1.', '0.') };
		expect(await rig.apply([sample])).toMatchObject({ skipped: 1, warnings: [expect.any(String)] });
		const table = { __rl: true, mode: 'name', value: t.name };
		const preview = await rig.apply([{}], { operation: 'preview', table });
		expect([preview.exists, await rig.target.s3.keys(`${t.name.toLowerCase()}/`)]).toEqual([
			false,
			[],
		]);
		await rig.apply([event]);
		expect(await rig.createView(t.name)).toEqual({ ...preview, exists: true });
		for (const operation of ['compare', 'repair']) {
			expect(await rig.refuse([{ table: t.name }], { operation })).toContain('need a database');
		}
	});
});

describe('a write that fails', () => {
	const refusing = (status, code) => (_, response) =>
		response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);
	const faults = [
		['a full store', refusing(507, 'XMinioStorageFull'), 'Free some space'],
		['a full disk under SeaweedFS', refusing(500, 'InternalError'), 'may be full'],
		['a denial', refusing(403, 'AccessDenied'), 's3:PutObject'],
		['a cut before it arrives', (request) => request.socket.destroy(), 'No answer'],
		['a lost reply', (request, _, pass) => pass(() => request.socket.destroy()), 'No answer'],
		['a page that is no store', (_, response) => response.end('Sign in'), 'no reply of an S3 API'],
	];

	describe.each(['.parquet', '.json'])('for the %s object', (ending) => {
		test.each(faults)('by %s fails the run and loses nothing', async (fault, strike, message) => {
			const t = rig.events();
			await rig.apply([t.insert(row(1))]);
			const page = [t.insert(row(2)), t.delete(row(1)), t.insert(row(3))];
			const target = await front(
				(request, ...rest) =>
					request.method === 'PUT' && request.url.endsWith(ending) && strike(request, ...rest),
			);
			// Only a reply that is lost after the ledger is stored lets the node's own next try succeed.
			const { error } = await rig.run(page, {}, { target });
			if (fault === 'a lost reply' && ending === '.json') expect(error).toBeUndefined();
			else expect(`${error.message} ${error.description}`).toContain(message);
			await rig.applyAll([page.slice(0, 1), [...page.slice(1), t.update(row(3, 'new'))]]);
			expect(await rig.rows(t.name, 'ID, NAME')).toEqual([
				[2, 'n2'],
				[3, 'new'],
			]);
		});
	});

	test('for a key that may only read, or a silent store, fails the run', async () => {
		const t = rig.events();
		const page = [t.insert(row(1))];
		expect(await rig.refuse(page, {}, { target: rig.target.s3.reader })).toContain('s3:PutObject');
		const target = await front(() => true);
		expect(await rig.refuse(page, { options: { timeout: 1 } }, { target })).toContain('No answer');
		expect(await rig.apply(page)).toMatchObject({ skipped: 0 });
	});
});

describe('the credential', () => {
	const press = async (changes) =>
		await testCredential('sapHanaReplicate', 'sapHanaS3TargetApi', {
			...rig.target.credential,
			...changes,
		});

	test('passes as people paste it, and leaves nothing', async () => {
		const { endpoint } = rig.target.credential;
		for (const typed of [{}, { bucket: ' s3://lake/ ', endpoint: ` ${endpoint}/lake/ ` }]) {
			expect(await press(typed)).toMatchObject({ status: 'OK' });
		}
		expect(await rig.target.s3.keys('_n8n')).toEqual([]);
	});

	test('names what is wrong, and no secret', async () => {
		const { endpoint, secretAccessKey } = rig.target.credential;
		const cases = [
			[{ accessKeyId: 'nobody' }, 'does not know this Access Key ID'],
			[{ secretAccessKey: 'wrong' }, 'Secret Access Key does not belong'],
			[{ secretAccessKey: '' }, 'has no Secret Access Key'],
			[{ bucket: 'absent' }, 'Create the bucket'],
			[{ bucket: 'lake/sap' }, "node's Folder"],
			[{ region: 'EU (Frankfurt)' }, 'unusable Region'],
			[rig.target.s3.reader, 'Could not write'],
			[{ endpoint: endpoint.replace('http://', '') }, 'needs http:// in front'],
			[{ endpoint: endpoint.replace('//', `//me:${secretAccessKey}@`) }, 'unusable Endpoint'],
			[await front((_, response) => response.writeHead(404).end('<html>')), 'no reply of an S3'],
		];
		for (const [changes, expected] of cases) {
			const result = await press(changes);
			expect(result).toEqual({ status: 'Error', message: expect.stringContaining(expected) });
			expect(result.message).not.toContain(secretAccessKey);
		}
	});

	test('follows no redirect', async () => {
		const followed = jest.fn();
		const { endpoint } = await front(followed);
		const target = await front(({ url }, response) =>
			response
				.writeHead(307, { location: endpoint + url, 'x-amz-bucket-region': 'eu-west-1' })
				.end(),
		);
		expect((await press(target)).message).toContain('region eu-west-1');
		const page = [rig.events().insert(row(1))];
		expect(await rig.refuse(page, {}, { target })).toContain('Redirects are not followed');
		expect(followed).not.toHaveBeenCalled();
	});

	test('without an Endpoint means Amazon S3', () => {
		const urlOf = (bucket) =>
			bucketSettings({ ...rig.target.credential, endpoint: '', region: 'eu-west-1', bucket }).url;
		expect(urlOf('lake')).toBe('https://lake.s3.eu-west-1.amazonaws.com');
		expect(urlOf('my.lake')).toBe('https://s3.eu-west-1.amazonaws.com/my.lake');
	});
});
