import { runNode } from '../fixtures/engine';
import { createPostgres, openHana } from '../fixtures/hana';
import { peakMegabytes, type Figure } from './measure';
import { againstUpsert, COLUMNS, named, ordersOf } from './upserts';

const ROWS = 50_000;

function postgresNode(credential, queryBatching: string) {
	const columns = {
		mappingMode: 'autoMapInputData',
		value: {},
		matchingColumns: ['id'],
		schema: [],
	};
	// It always returns columns, and one is the fewest.
	const options = { queryBatching, outputColumns: ['id'] };
	return {
		typeVersion: 2.6,
		parameters: {
			operation: 'upsert',
			schema: named('public'),
			table: named('orders'),
			columns,
			options,
		},
		credentials: { postgres: { ...credential, ssl: 'disable', maxConnections: 10 } },
	};
}

async function compare(replicate) {
	const { items, error } = await runNode({
		...replicate,
		parameters: { operation: 'compare' },
		items: [{ table: 'ORDERS' }],
	});
	if (!items[0]?.equal) throw error ?? new Error('The target differs from the source');
}

export default async function (): Promise<Figure[]> {
	const [hana, postgres] = [await openHana(), await createPostgres()];
	await hana.sql(`CREATE COLUMN TABLE ORDERS (${COLUMNS})`);
	const rows = ordersOf(ROWS);
	const replicate = {
		type: 'sapHanaReplicate',
		credentials: { sapHanaApi: hana.credential, sapHanaPostgresTargetApi: postgres.credential },
	};
	const figures = await againstUpsert({
		name: 'Postgres',
		node: (mode) => postgresNode(postgres.credential, mode),
		...{ replicate, schema: hana.schema, rows, sql: postgres.sql, atLeast: 10 },
	});
	const stored = rows.map((row) =>
		Object.values({ ...row, CHANGED_AT: row.CHANGED_AT.slice(0, -1) }),
	);
	while (stored.length > 0) {
		await hana.sql('INSERT INTO ORDERS VALUES (?, ?, ?, ?, ?, ?, ?, ?)', stored.splice(0, 5000));
	}
	const megabytes = await peakMegabytes(() => compare(replicate));
	await postgres.close();
	await hana.close();
	return [
		...figures,
		{ name: `Compare's memory for ${ROWS} rows`, value: megabytes, unit: 'MB', atMost: 10 },
	];
}
