import { closeAllPools } from '../../../core/driver/database';
import { runNode } from '../../fixtures/engine';
import { binaryDataOnDisk } from '../../fixtures/engine/binaryData';
import { type Hana, openHana } from '../../fixtures/hana';
import { REPLAY_MARK } from '../../sim/protocol/replay';
import { type Figure, milliseconds } from '../measure';

export const ROWS = 200_000;
export const SQL = `SELECT ${REPLAY_MARK} * FROM LARGE`;

const COLUMNS = {
	'ID INTEGER': 'I',
	'DOCUMENT BIGINT': 'I + 4500000000',
	'MATERIAL NVARCHAR(18)': `'MAT-' || TO_NVARCHAR(I)`,
	'PLANT NVARCHAR(4)': `'1000'`,
	'DESCRIPTION NVARCHAR(60)': `'Kugellager für Pumpe ' || TO_NVARCHAR(I)`,
	'AMOUNT DECIMAL(15,2)': 'I * 1.25',
	'QUANTITY DECIMAL(13,3)': 'MOD(I, 977) * 0.125',
	'TEMPERATURE DOUBLE': 'I * 0.001',
	'POSTED DATE': `ADD_DAYS(DATE '2026-01-01', MOD(I, 365))`,
	'CHANGED TIMESTAMP': `ADD_SECONDS(TIMESTAMP '2026-01-01 00:00:00.123', I)`,
	'RELEASED BOOLEAN': 'CASE WHEN MOD(I, 2) = 0 THEN TRUE ELSE FALSE END',
	'NOTE NVARCHAR(20)': `CASE WHEN MOD(I, 3) = 0 THEN 'checked' END`,
};

/** LARGE has ROWS rows, SMALL a tenth of them, and N the numbers below 1,000. */
async function createTables(hana: Hana) {
	await hana.sql('CREATE COLUMN TABLE N (N INTEGER)');
	await hana.sql(
		'INSERT INTO N VALUES (?)',
		Array.from({ length: 1000 }, (_, n) => [n]),
	);
	for (const [name, rows] of [
		['SMALL', ROWS / 10],
		['LARGE', ROWS],
	] as const) {
		await hana.sql(`CREATE COLUMN TABLE ${name} (${Object.keys(COLUMNS).join(', ')})`);
		await hana.sql(`INSERT INTO ${name} SELECT ${Object.values(COLUMNS).join(', ')}
			FROM (SELECT A.N * 1000 + B.N AS I FROM N A, N B WHERE A.N < ${rows / 1000}) NUMBERS`);
	}
}

/** A benchmark on those tables, with n8n's binary data on disk. */
export const onDocuments = (measure: (hana: Hana) => Promise<Figure[]>) => async () => {
	const [hana, disk] = [await openHana(), await binaryDataOnDisk()];
	try {
		await createTables(hana);
		return await measure(hana);
	} finally {
		disk.close();
		await closeAllPools();
		await hana.close();
	}
};

export const queryNode = (hana: Hana, sql: string, options: object, driver = 'hdb') => ({
	type: 'sapHanaQuery',
	parameters: { sql, options },
	credentials: { sapHanaApi: { ...hana.credential, driver } },
});

export async function query(
	hana: Hana,
	driver: string,
	sql: string,
	maxRows: number,
	type = 'sapHanaQuery',
) {
	const node = queryNode(hana, sql, { maxRows, maxSize: 500 }, driver);
	const { output, error } = await runNode({ ...node, type });
	if (output.length !== maxRows) throw error ?? new Error(`Got ${output.length} rows`);
	return output;
}

export async function exportFile(hana: Hana, file: string, sql: string, rows: number) {
	const { items, error } = await runNode(queryNode(hana, sql, { file, maxRows: rows }));
	if (items[0]?.rowCount !== rows) throw error ?? new Error(`Got ${items[0]?.rowCount} rows`);
}

export const rate = async (work: () => Promise<unknown>) =>
	(ROWS / (await milliseconds(work))) * 1000;
