import { DRIVERS, useHana } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { numbered, range, writerOn } from './writer';

const hana = useHana();
const { table, write, read, ids, name, types } = writerOn(hana);
const create = { options: { createTable: true } };
const rowsOf = (values) => values.map((v, id) => ({ id, v }));

/** Writes the values into a column V, and gives what it then holds or the whole text of the error. */
async function outcome(type, values, options = {}) {
	const t = await table(`ID INTEGER, V ${type}`);
	const { error } = await write(t, rowsOf(values), { options });
	const stored = (await read(t)).map(({ V }) => V);
	return error && stored.length === 0 ? `${error.message} ${error.description}` : stored;
}

describe('a value from a spreadsheet', () => {
	const SAP_DATE = { sapDates: 'v', excelDates: true };

	test.each(
		[
			['DECIMAL(13,3)', ['1.500', '2.250'], [1.5, 2.25]],
			['DECIMAL(13,3)', ['1.500', '12.25'], [1.5, 12.25]],
			['DECIMAL(13,3)', ['1.500', '19,90'], [1500, 19.9]],
			['INTEGER', ['25.000', '1.000.000'], [25_000, 1_000_000]],
			['INTEGER', ['25,000', '1,000,000'], [25_000, 1_000_000]],
			['DOUBLE', ['1.125', '4.00638E+12'], [1.125, 4.00638e12]],
			['BIGINT', ['4.006381333931E+12'], [4006381333931]],
			['DATE', ['03/04/2026', '13/04/2026'], ['2026-04-03', '2026-04-13']],
			['DATE', ['01-Mar-26'], ['2026-03-01'], { dateFormat: 'DMY' }],
			['NVARCHAR(20)', ['SÃO PAULO', 'Größe „Ä“'], ['SÃO PAULO', 'Größe „Ä“']],
			['NVARCHAR(20)', ['M\uFFFDller'], ['M\uFFFDller'], { spreadsheetChecks: false }],
			[
				'NVARCHAR(8)',
				[46082, '1.3.2026', '', null],
				['20260301', '20260301', '00000000', null],
				SAP_DATE,
			],
			['NVARCHAR(6)', [0.75, '24:00'], ['180000', '240000'], SAP_DATE],
		].map(([type, values, stored, options]) => ({ type, values, stored, options })),
	)('is right: $values in $type', async ({ type, values, stored, options }) => {
		expect(await outcome(type, values, options)).toEqual(stored);
	});

	test.each(
		[
			['DECIMAL(13,3)', ['1.500', '12'], /"Decimal Separator"/],
			['DECIMAL(13,3)', ['1.500', '1,5', '2.5'], /"Decimal Separator"/],
			['INTEGER', ['25.000'], /"Decimal Separator"/],
			['DECIMAL(15,2)', ['1.234'], /"Decimal Separator"/],
			['DECIMAL(15,2)', ['Total'], /Item 0, column "V": "Total" is not a number/],
			['DECIMAL(15,2)', ['1.234,50 €'], /"1.234,50 €" is not a number/],
			['DATE', ['#N/A'], /"#N\/A" is not a date/],
			['DATE', ['01-Mar-26'], /"Date Format"/],
			['INTEGER PRIMARY KEY', [1.5], /not a whole number/],
			['NVARCHAR(4)', ['1000 '], /Remove the spaces/],
			['NVARCHAR(4)', ['1000;Bolt;5'], /delimiter/],
			['NVARCHAR(20)', ['M\uFFFDller'], /wrong encoding/],
			['NVARCHAR(20)', ['MÃ¼ller'], /wrong encoding/],
			['BIGINT', ['4.00638E+12'], /lost digits/],
			['NVARCHAR(5000) PRIMARY KEY', ['4,00638E+12'], /lost digits/],
			['NVARCHAR(8)', [46082], /"SAP Date Columns"/, { excelDates: true }],
			['NVARCHAR(8)', ['1.3.2026'], /"SAP Date Columns"/],
			['NVARCHAR(8)', ['2026-03-01'], /"SAP Date Columns"/],
		].map(([type, values, cause, options]) => ({ type, values, cause, options })),
	)(
		'is refused with its cause and no ALTER: $values in $type',
		async ({ type, values, cause, options }) => {
			const refusal = await outcome(type, values, options);
			expect(refusal).toMatch(cause);
			expect(refusal).not.toContain('ALTER');
		},
	);

	test('with too many decimals can be rounded, or get a column that keeps its default', async () => {
		expect(await outcome('DECIMAL(15,2) DEFAULT 0 NOT NULL', [1469.055])).toMatch(
			/"Round to Scale".*\("V" DECIMAL\(16,3\) DEFAULT 0 NOT NULL\)$/,
		);
	});

	test('is settled by the other columns of numbers, and not by those of text', async () => {
		const t = await table('QTY INTEGER, PRICE DECIMAL(9,2), NOTE NVARCHAR(9)');
		expect((await write(t, [{ qty: '1.500', note: '19,90' }])).error.message).toMatch(/ambiguous/);
		await write(t, [{ qty: '1.500', price: '19,90' }]);
		expect(await read(t)).toMatchObject([{ QTY: 1500 }]);
	});

	test.each([
		[{ 'GR\uFFFD\uFFFDE': 1 }, /wrong encoding/],
		[{ 'ID;Name': '1;Ruiz', ' first name;City': ' Ana;Bilbao' }, /delimiter/],
	])('in the header %j becomes no column', async (row, cause) => {
		const t = name();
		const { error } = await write(t, [row], create);
		expect([error.description, await types(t)]).toEqual([expect.stringMatching(cause), {}]);
	});
});

describe.each(DRIVERS)('on %s, what Query read is written back', (driver) => {
	const { table, write, read } = writerOn(hana, driver);
	const copy = async (columns, ...rows) => {
		const [from, to] = [await table(columns, ...rows), await table(columns)];
		const query = {
			type: 'sapHanaQuery',
			parameters: { sql: `SELECT * FROM ${from}` },
			credentials: { sapHanaApi: { ...hana.credential, driver } },
		};
		const node = { before: [query, { type: 'n8n-nodes-base.noOp' }] };
		expect((await write(to, [{}], { operation: 'upsert', node })).error).toBeUndefined();
		expect(await read(to)).toEqual(await read(from));
		return to;
	};

	test('however odd its text looks', async () => {
		await copy(
			'K NVARCHAR(20) PRIMARY KEY, D NVARCHAR(8)',
			"'M\uFFFDller', '1.3.2026'",
			"'4.00638E+12', ''",
		);
	});

	test('with the empty date in a key, and 24:00:00', async () => {
		const t = await copy(
			'D DATE, S TIMESTAMP, T TIME, L NCLOB, PRIMARY KEY (D, S)',
			"'', '', NULL, 'x'",
		);
		await write(t, [{ d: '00000000', s: '0000-00-00', t: '24:00:00', l: 'y' }], {
			operation: 'update',
		});
		expect(await read(t)).toEqual([{ D: null, S: null, T: '24:00:00', L: 'y' }]);
		expect((await write(t, [{ d: '', s: null, l: 'z' }])).error.description).toContain(
			'0000-00-00',
		);
	});
});

describe('a table that Write created', () => {
	const first = { id: 1, p: '9007199254740993', at: '2026-03-01', note: 'a' };
	const later = { id: 2, p: 1.5, at: '2026-03-01T10:00:00Z', note: 'x'.repeat(5001) };

	test('is widened, and keeps its values', async () => {
		const t = name();
		await write(t, [{ ...first, id: 0, p: 1 }], create);
		await write(t, [first], create);
		const { items } = await write(t, [later], create);
		expect(items[0].schemaEvolution.columnsWidened).toEqual(['P', 'AT', 'NOTE']);
		expect(await types(t)).toEqual({ ID: 'BIGINT', P: 'DECIMAL', AT: 'TIMESTAMP', NOTE: 'NCLOB' });
		expect((await read(t)).map(({ P }) => P)).toEqual([1, '9007199254740993', 1.5]);
	});

	test.each([
		['where the user defined the type', { columnDefinitions: '{"p": "BIGINT"}' }, 1.5, {}],
		['for a bad cell', {}, 'Total', {}],
		['with Evolve Schema off', {}, 1.5, { evolveSchema: false }],
	])('is not widened %s', async (_, definitions, p, options) => {
		const t = name();
		await write(t, [{ p: 1 }], { ...create, ...definitions });
		const { error } = await write(t, [{ p }], { options: { createTable: true, ...options } });
		expect([error.message, await types(t)]).toEqual([
			expect.stringMatching(/^Item 0/),
			{ P: 'BIGINT' },
		]);
	});
});

describe('Retry On Fail', () => {
	const node = { retryOnFail: true, maxTries: 3, waitBetweenTries: 1 };
	const options = { batchSize: 1 };
	const logged = () => table('ID INTEGER, CHECK (ID <> 2)');

	test('does not send committed batches again', async () => {
		const t = await logged();
		const { error } = await write(t, numbered(4), { node, options });
		expect([error.message, await ids(t)]).toEqual([
			expect.stringMatching(/^Item 2.*so far: 2/s),
			[0, 1],
		]);
	});

	test('that n8n starts for an error item writes no row twice, and the next run writes again', async () => {
		const t = await logged();
		const more = {
			node,
			onError: 'continueRegularOutput',
			options: { transactions: 'setAside', output: 'items' },
		};
		const input = [{ json: { id: 2 } }, { json: { id: 3 } }];
		const { items } = await write(t, undefined, { ...more, input });
		expect([items, await ids(t)]).toMatchObject([[{ details: { code: 677 } }, { id: 3 }], [3]]);
		await write(t, undefined, { ...more, input });
		expect(await ids(t)).toEqual([3, 3]);
	});

	describe('after a lost connection', () => {
		let relay;
		beforeEach(async () => (relay = await startRelay(hana.credential)));
		afterEach(() => relay.close());
		const writing = (t) =>
			write(t, numbered(3), { node, options, credential: { host: relay.host, port: relay.port } });

		test('goes on where the first try gave up', async () => {
			const t = await table('ID INTEGER');
			const run = writing(t);
			for (const skip of [1, 0, 0, 0]) await relay.dropAt({ sql: /^INSERT/, skip });
			expect([(await run).items[0].rowsInserted, await ids(t)]).toEqual([3, range(3)]);
		});

		test('leaves an insert in doubt alone', async () => {
			const t = await table('ID INTEGER');
			void relay.dropAt({ message: 'commit', when: 'after', skip: 1 });
			expect((await writing(t)).error.message).toMatch(/rows in doubt: 1, from Item 1/);
			expect(await ids(t)).toEqual([0, 1]);
		});
	});
});

test('a written item whose only field is named error leaves by the success output', async () => {
	const t = await table('ERROR NVARCHAR(9)');
	const more = { onError: 'continueErrorOutput', options: { output: 'items' } };
	const { items, errorItems } = await write(t, [{ error: 'E42' }], more);
	expect([JSON.stringify(items), errorItems]).toEqual(['[{"error":"E42"}]', []]);
});
