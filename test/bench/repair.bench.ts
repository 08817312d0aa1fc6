import { activate, runNode } from '../fixtures/engine';
import { createPostgres, openHana } from '../fixtures/hana';
import { startRelay } from '../fixtures/network';
import { milliseconds, peakMegabytes, sideBySide, type Figure } from './measure';

const LOADED_ROWS = 30_000;
const MENDED_ROWS = 1_000_000;
const LOB_ROWS = 100;
const LOB_BYTES = 1_000_000;

export default async function (): Promise<Figure[]> {
	const [hana, postgres] = [await openHana(), await createPostgres()];

	async function create(table: string, columns: string, rows: number, values: string) {
		await hana.sql(`CREATE COLUMN TABLE ${table} (ID INTEGER PRIMARY KEY, ${columns})`);
		await hana.sql(`INSERT INTO ${table} SELECT N, ${values}
			FROM (SELECT ELEMENT_NUMBER AS N FROM SERIES_GENERATE_INTEGER(1, 0, ${rows}))`);
	}

	const replicate = (parameters, source = hana.credential) => ({
		type: 'sapHanaReplicate',
		parameters,
		credentials: { sapHanaApi: source, sapHanaPostgresTargetApi: postgres.credential },
	});

	async function run(operation: string, table: string, source?) {
		const { items, error } = await runNode({
			...replicate({ operation }, source),
			items: [{ table }],
		});
		if (!items[0]?.equal) throw error ?? new Error(`The target of ${table} differs`);
		return items[0];
	}

	/** Rows per second into a schema of its own, which has no ledger yet. */
	let schemas = 0;
	async function loadRate(load: (targetSchema: string) => Promise<unknown>) {
		const schema = `load_${++schemas}`;
		const time = await milliseconds(async () => await load(schema));
		const [{ count }] = await postgres.sql(`SELECT count(*)::int FROM ${schema}.orders`);
		if (count !== LOADED_ROWS) throw new Error(`${count} of ${LOADED_ROWS} rows were loaded`);
		return (LOADED_ROWS / time) * 1000;
	}

	async function copyThroughItems(targetSchema: string) {
		let end;
		const ended = new Promise((resolve) => (end = resolve));
		const active = await activate({
			type: 'sapHanaCdcTrigger',
			parameters: { tables: ['ORDERS'], runMode: 'fullEveryRun' },
			credentials: { sapHanaApi: hana.credential },
			then: [replicate({ targetSchema })],
			keep: false,
			onRun: ([{ op }]) => void (op === 'copyEnd' && end()),
		});
		await ended;
		await active.close();
	}

	await create(
		'ORDERS',
		'CUSTOMER NVARCHAR(40), MATERIAL NVARCHAR(18), QUANTITY INTEGER, AMOUNT DECIMAL(15,2), DELIVERY DATE',
		LOADED_ROWS,
		"'Customer ' || MOD(N, 977), LPAD(N, 18, '0'), MOD(N, 50), N / 100, DATE '2026-03-01'",
	);
	const { direct, items } = await sideBySide({
		direct: async () =>
			await loadRate(
				async (targetSchema) =>
					await runNode({
						...replicate({ operation: 'repair', targetSchema }),
						items: [{ table: 'ORDERS' }],
					}),
			),
		items: async () => await loadRate(copyThroughItems),
	});

	const relay = await startRelay(hana.credential);
	async function bytesRead(operation: string) {
		let bytes = 0;
		relay.amend = (reply) => ((bytes += reply.length), reply);
		const { repairedCount } = await run(operation, 'STOCK', {
			...hana.credential,
			host: relay.host,
			port: relay.port,
		});
		return { bytes, repairedCount };
	}
	await create('STOCK', 'QUANTITY INTEGER', MENDED_ROWS, 'MOD(N, 50)');
	const whole = await bytesRead('repair');
	await postgres.sql(`DELETE FROM stock WHERE id = 7; INSERT INTO stock VALUES (0, 0);
		UPDATE stock SET quantity = -1 WHERE id = 99`);
	const three = await bytesRead('repair');
	if (three.repairedCount !== 3) throw new Error(`Repair wrote ${three.repairedCount} rows`);
	const equal = await bytesRead('compare');
	await relay.close();

	await create('NOTES', 'NOTE NCLOB', LOB_ROWS, 'NULL');
	await hana.sql('UPDATE NOTES SET NOTE = ?', ['x'.repeat(LOB_BYTES)]);
	await run('repair', 'NOTES');
	const megabytes = await peakMegabytes(async () => await run('compare', 'NOTES'));
	await postgres.close();
	await hana.close();

	const share = (name: string, { bytes }: { bytes: number }, atMost: number): Figure => ({
		name,
		value: (bytes / whole.bytes) * 100,
		unit: '%',
		atMost,
		detail: `${bytes} of the ${whole.bytes} bytes that loading ${MENDED_ROWS} rows reads`,
	});
	return [
		{
			name: "Repair's load of an empty table, against a full copy through items",
			value: direct / items,
			unit: 'times',
			atLeast: 2,
			detail: `${Math.round(direct)} against ${Math.round(items)} rows/s, ${LOADED_ROWS} rows of 6 columns`,
		},
		share('Read from the source to mend three rows', three, 2),
		share('Read from the source to compare equal tables', equal, 1),
		{
			name: `Compare's memory for ${LOB_ROWS} rows with a 1 MB NCLOB each`,
			value: megabytes,
			unit: 'MB',
			atMost: 40,
		},
	];
}
