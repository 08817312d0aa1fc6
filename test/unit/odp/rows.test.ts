import { Readable } from 'node:stream';

import { ODataClient } from '../../../core/sources/odp/client';
import { changesIn } from '../../../core/sources/odp/delta';
import {
	refuseDuplicateKeys,
	refuseDuplicatesInDelta,
} from '../../../core/sources/odp/duplicateKeys';
import { snapshotsOf } from '../../../core/sources/odp/extraction';
import { ImagePairing } from '../../../core/sources/odp/images';
import { readEntitySets } from '../../../core/sources/odp/metadata';
import { EntitySelection } from '../../../core/sources/odp/selection';
import { tableOf } from '../../../core/sources/odp/table';
import { metadataOf, SERVICE } from '../../fixtures/odp/metadata';
import { image, order } from '../../fixtures/odp/provider';

async function setsIn(xml) {
	const transport = async () => ({
		status: 200,
		headers: {},
		body: Readable.from([Buffer.from(xml)]),
	});
	const options = { timeoutMs: 60_000, retries: 0 };
	const client = new ODataClient(transport, { baseUrl: 'https://erp.test' }, options);
	return await readEntitySets(client, SERVICE);
}

async function selectionOf(set = {}, request = {}) {
	const empty = { keyColumns: [], columns: [], summableColumns: [], filter: '', values: {} };
	return new EntitySelection((await setsIn(metadataOf(set)))[0], { ...empty, ...request });
}

const withColumn = (facets, name = 'V') => ({
	columns: { ID: 'Type="Edm.String"', [name]: facets },
});
const typed = (type) =>
	type === 'Date' ? 'Type="Edm.DateTime" sap:display-format="Date"' : `Type="Edm.${type}"`;

describe('Edm values', () => {
	test.each([
		['String', '0000001161', '0000001161'],
		['String', '', ''],
		['Time', 'PT24H00M00S', '24:00:00'],
		['Decimal', '12.50', 12.5],
		['Decimal', '0.000', 0],
		['Decimal', ' 0012.50-', -12.5],
		['Decimal', '1.2E+25', 1.2e25],
		['Decimal', '1234567890123456789012345678901.230', '1234567890123456789012345678901.23'],
		['Decimal', '20150107230000.0000000', 20150107230000],
		['Decimal', '', null],
		['Int64', '9007199254740991', 9007199254740991],
		['Int64', '9007199254740993', '9007199254740993'],
		['Int32', -7, -7],
		['Byte', '255', 255],
		['Single', '0.1', 0.1],
		['Double', '1.0000000000000002E+00', 1.0000000000000002],
		['Boolean', false, false],
		['Binary', '/wA=', '/wA='],
		['Date', '/Date(253402214400000)/', '9999-12-31'],
		['Date', '/Date(-86400000)/', '1969-12-31'],
		['Date', null, null],
		['Date', '0000-00-00T00:00:00', null],
		['DateTime', '/Date(1772359200123)/', '2026-03-01T10:00:00.123Z'],
		['DateTimeOffset', '/Date(1772359200000+0000)/', '2026-03-01T10:00:00.000Z'],
		['DateTimeOffset', '/Date(1772359200000+0060)/', '2026-03-01T09:00:00.000Z'],
		['DateTimeOffset', '2026-03-01T00:30:00.1234567+02:00', '2026-02-28T22:30:00.1234567Z'],
		['Time', 'PT23H03M31S', '23:03:31'],
		['Time', 'PT5M', '00:05:00'],
	])('%s %j is %j', async (type, sent, expected) => {
		const selection = await selectionOf(withColumn(typed(type)));
		expect(selection.row({ ID: '1', V: sent }).V).toBe(expected);
	});

	test.each([
		['Decimal', '1,5'],
		['Decimal', JSON.parse('12345678901234567890.12')],
		['Int32', '1.5'],
		['Double', 'INF'],
		['String', { nested: true }],
		['Date', '/Date(1772359200000)/'],
		['DateTime', '2026-02-30T00:00:00'],
		['Time', 'PT1H0.5S'],
	])('%s %j is refused, not altered', async (type, sent) => {
		const selection = await selectionOf(withColumn(typed(type)));
		expect(() => selection.row({ ID: '1', V: sent })).toThrow(
			/for V, which cannot be read exactly/,
		);
	});

	test('a column that was not sent is absent, unless it is the key', async () => {
		const selection = await selectionOf();
		expect(selection.row({ ID: '1', OTHER: 2 })).toEqual({ ID: '1' });
		expect(() => selection.row({ PLANT: '1' })).toThrow('lacks the key column ID');
	});

	test('a column named __proto__ is a column', async () => {
		const selection = await selectionOf(withColumn(typed('String'), '__proto__'));
		const json = '{"ID":"1","__proto__":"x"}';
		expect(JSON.stringify(selection.row(JSON.parse(json)))).toBe(json);
	});

	test('a complex column has to be left out', async () => {
		const set = withColumn('Type="Z.Address"');
		await expect(selectionOf(set)).rejects.toThrow('V has the type Z.Address');
		expect((await selectionOf(set, { columns: ['ID'] })).row({ ID: '1', V: {} })).toEqual({
			ID: '1',
		});
	});
});

describe('$metadata', () => {
	test.each([
		['Type="Edm.String" MaxLength="18"', { name: 'NVARCHAR', length: 18 }],
		['Type="Edm.String"', { name: 'NCLOB' }],
		['Type="Edm.Binary" MaxLength="16"', { name: 'VARBINARY', length: 16 }],
		['Type="Edm.Decimal" Precision="33" Scale="2"', { name: 'DECIMAL', length: 33, scale: 2 }],
		['Type="Edm.Decimal" Precision="16"', { name: 'DECIMAL' }],
		[typed('Guid'), { name: 'NVARCHAR', length: 36 }],
		[typed('Date'), { name: 'DATE' }],
		[typed('DateTime'), { name: 'TIMESTAMP' }],
		[typed('Int64'), { name: 'BIGINT' }],
	])('gives Replicate %s as %j', async (facets, type) => {
		const [set] = await setsIn(
			metadataOf({ ...withColumn(facets), key: ['ID', 'ODQ_ENTITYCNTR'] }),
		);
		expect(tableOf(set)).toMatchObject({ schema: SERVICE, primaryKey: ['ID'] });
		expect(tableOf(set).columns.map((column) => column.type)).toEqual([
			{ name: 'NVARCHAR', length: 5000 },
			type,
		]);
	});

	test("finds shortened function names, and never another set's", async () => {
		const sets = await setsIn(
			metadataOf(
				{ name: 'EntityOfZA' },
				{ name: 'EntityOf2LIS_11_VAITM_ZA', terminate: 'TDeltFor2LIS_11_VAITM_ZA' },
				{ name: 'AttrOfZC', deltas: false },
			),
		);
		expect(sets.map(({ terminateFunction }) => terminateFunction)).toEqual([
			'TerminateDeltasForEntityOfZA',
			'TDeltFor2LIS_11_VAITM_ZA',
			undefined,
		]);
	});

	test.each([
		[metadataOf().slice(0, -40), 'not well-formed'],
		['<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', 'has a DOCTYPE'],
		['<!DOCTYPE html><html><title>Logon</title>', 'an HTML page titled "Logon"'],
		['<feed/>', 'not an OData service description'],
		['<Edmx Version="4.0"/>', 'OData v4'],
	])('that is no such thing is refused (%#)', async (xml, message) => {
		await expect(setsIn(xml)).rejects.toThrow(message);
	});
});

describe('images', () => {
	const row = (id, amount, mode, counter) => image(order(id, { AMOUNT: amount }), mode, counter);
	async function changesOf(entries, request?) {
		const pairing = new ImagePairing(await selectionOf({}, request));
		return [...entries.flatMap((entry) => pairing.add(entry)), ...pairing.finish()];
	}
	const lines = (changes) =>
		changes.map(
			({ op, key, before, after }) => `${op} ${+key.ID} ${before?.AMOUNT}>${after?.AMOUNT}`,
		);

	test.each([
		['an after image alone', [[1, '5', 'U', 1]], ['update 1 undefined>5']],
		[
			'a credit',
			[
				[1, '5', 'U', -1],
				[1, '0', 'U', 1],
			],
			['update 1 -5>0'],
		],
		[
			'pairs that overlap',
			[
				[1, '-1', 'U', -1],
				[2, '-2', 'U', -1],
				[1, '3', 'U', 1],
				[2, '4', 'U', 1],
			],
			['update 1 1>3', 'update 2 2>4'],
		],
		[
			'arrival order, whatever the counters',
			[
				[1, '1', 'C', 1],
				[1, '-1', 'D', -1],
				[1, '2', 'C', 1],
			],
			['insert 1 undefined>1', 'delete 1 1>undefined', 'insert 1 undefined>2'],
		],
		[
			'a changed key',
			[
				[1, '-5', 'U', -1],
				[2, '5', 'U', 1],
			],
			['delete 1 5>undefined', 'insert 2 undefined>5'],
		],
		['a before image alone', [[1, '-5', 'U', -1]], ['delete 1 5>undefined']],
		[
			'a before image, then a new row of that key',
			[
				[1, '-5', 'U', -1],
				[1, '6', 'C', 1],
			],
			['delete 1 5>undefined', 'insert 1 undefined>6'],
		],
		[
			'a before image, then a deletion',
			[
				[1, '-5', 'U', -1],
				[1, '0', 'D', 0],
			],
			['delete 1 5>undefined'],
		],
		[
			'an amount beyond a double',
			[[1, '-12345678901234567890.12', 'D', '1-']],
			['delete 1 12345678901234567890.12>undefined'],
		],
	])('%s', async (_, rows, expected) => {
		expect(lines(await changesOf(rows.map((one) => row(...one))))).toEqual(expected);
	});

	test.each([0, -1])('a deletion with blanks and counter %d has only its key', async (counter) => {
		const blank = { ID: '7', PLANT: '', AMOUNT: '0.00', DUE: null };
		expect((await changesOf([image(blank, 'D', counter)]))[0].before).toEqual({ ID: '7' });
	});

	test.each([
		['U', 0, 'additive images'],
		['U', '', 'meaning is unknown'],
		['X', 1, 'meaning is unknown'],
		['', 0, 'no change mode'],
	])('mode %j with counter %j is refused', async (mode, counter, message) => {
		await expect(changesOf([row(1, '1', mode, counter)])).rejects.toThrow(message);
	});

	test('a full load passes on nothing but the state of rows', async () => {
		const selection = await selectionOf();
		const make = (entries) => snapshotsOf(selection, entries);
		const events = make([row(1, '1', '', 0), row(2, '-1', 'D', -1), row(3, '1', 'C', 1)]);
		expect(lines(events)).toEqual(['snapshot 1 undefined>1', 'snapshot 3 undefined>1']);
		expect(() => make([row(1, '1', 'U', 0)])).toThrow('additive images');
	});

	test('another change at the same place of a repeated delta has another id', async () => {
		const poll = { selection: await selectionOf(), settings: {} };
		async function idOf(amount, reading) {
			const delta = { batches: () => [[row(1, amount, 'U', 1)]] };
			return (await changesIn(poll, delta, { generation: 1, token: 'D1', reading }).next()).value[0]
				.id;
		}
		expect(await idOf('1', 2)).toBe(await idOf('1', 1));
		expect(await idOf('2', 2)).not.toBe(await idOf('1', 1));
	});
});

describe('keys', () => {
	const ALL = ['ID', 'PLANT', 'AMOUNT', 'DUE'];
	const unmarked = { ID: 'Type="Edm.String"', N: 'Type="Edm.Int32"', TEXT: 'Type="Edm.String"' };

	test.each([
		[{ key: ALL }, {}, 'every column'],
		[{ key: ['ID', 'AMOUNT'] }, {}, 'the measure AMOUNT'],
		[{}, { keyColumns: ['ID', 'amount'] }, 'the measure AMOUNT'],
		[{ columns: unmarked, key: ['ID', 'N'] }, { summableColumns: ['N'] }, 'the measure N'],
	])(
		'one that changes with its row is refused for a subscription (%#)',
		async (set, request, message) => {
			await expect(selectionOf(set, { ...request, runMode: 'changesOnly' })).rejects.toMatchObject({
				message: expect.stringContaining(message),
				hint: expect.stringContaining('Key Columns'),
			});
			expect((await selectionOf(set, { ...request, runMode: 'fullEveryRun' })).key).toContain('ID');
		},
	);

	test.each([
		[ALL, ['ID']],
		[ALL, ['ID', 'PLANT', 'DUE']],
		[['ID', 'PLANT'], ['ID']],
	])(
		'a duplicate in a load is refused, where SAP gives %j and the user %j',
		async (key, keyColumns) => {
			const check = refuseDuplicateKeys(await selectionOf({ key }, { keyColumns }));
			for (let id = 0; id < 5000; id++) check({ ID: String(id) });
			expect(() => check({ ID: '7' })).toThrow('several rows with the same ID');
		},
	);

	describe('in a delta', () => {
		const MODES = {
			new: ['C', 1],
			after: ['U', 1],
			before: ['U', -1],
			reverse: ['D', -1],
			delete: ['D', 0],
		};
		const pairingOf = async (request = {}, key = ALL) =>
			new ImagePairing(await selectionOf({ key }, { keyColumns: ['ID'], ...request }));
		/** Each image is its kind and its plant, such as `new A`. */
		const add = (pairing, images, id = 1) =>
			images.split(', ').flatMap((one) => {
				const [kind, PLANT = ''] = one.split(' ');
				return pairing.add(image(order(id, { PLANT }), ...MODES[kind]));
			});

		test.each([
			'new A, new B',
			'after A, new B',
			'new A, before A, after B, new C',
			'new A, delete, new B, new C',
		])('%s proves a duplicate', async (images) => {
			const pairing = await pairingOf();
			expect(() => add(pairing, images)).toThrow(
				expect.objectContaining({
					message: expect.stringContaining('several rows with the same ID'),
					hint: expect.stringContaining('Set Key Columns'),
				}),
			);
		});

		test.each([
			'new A, new A, after B',
			'after B, new B',
			'new A, after B',
			'after A, after B',
			'new A, delete, new B',
			'new A, reverse A, new B',
			'new A, before A, new B',
		])('%s can be one row', async (images) => {
			expect(add(await pairingOf(), images).at(-1).after.PLANT).toBe('B');
		});

		test.each([
			['a filter can hide the deletion in between', { filter: "PLANT ne ''" }, ALL],
			['SAP vouches for the key', {}, ['ID']],
		])('two new images pass where %s', async (_, request, key) => {
			expect(add(await pairingOf(request, key), 'new A, new B')).toHaveLength(2);
		});

		test('a long one forgets its early keys, and is still checked', async () => {
			const check = refuseDuplicatesInDelta(
				await selectionOf({ key: ALL }, { keyColumns: ['ID'] }),
			);
			for (let id = 0; id <= 100_000; id++) check(String(id), 'new', { PLANT: 'A' });
			expect(() => check('0', 'new', { PLANT: 'B' })).not.toThrow();
			expect(() => check('100000', 'new', { PLANT: 'B' })).toThrow('several rows');
		});
	});

	test("SAP's own key needs no check", async () => {
		expect((await selectionOf({}, { keyColumns: ['ID', 'PLANT'] })).keyIsUnique).toBe(true);
	});
});
