import { createRequire } from 'node:module';
import { join } from 'node:path';

import { n8nModules } from '../e2e/n8nModules';
import { columnsOf, eventsOf } from '../fixtures/changeEvents';
import { registerNodeType, runNode } from '../fixtures/engine';
import { createPostgres, openHana } from '../fixtures/hana';
import { peakMegabytes, sideBySide, type Figure } from './measure';

const ROWS = 50_000;
const TRIAL_ROWS = 2000;
const COLUMNS = `ID INTEGER PRIMARY KEY, CUSTOMER NVARCHAR(40), MATERIAL NVARCHAR(18), QUANTITY INTEGER,
	AMOUNT DECIMAL(15,2), DELIVERY DATE, CHANGED_AT TIMESTAMP, BLOCKED BOOLEAN`;
const MODES = ['single', 'transaction', 'independently'];
const POSTGRES_NODE = 'n8n-nodes-base.postgres';

// n8n's node takes a key of 0 for a missing one.
const rows = Array.from({ length: ROWS }, (_, index) => ({
	ID: index + 1,
	CUSTOMER: `Customer ${index % 977}`,
	MATERIAL: String(index).padStart(18, '0'),
	QUANTITY: index % 50,
	AMOUNT: (index % 100_000) / 100,
	DELIVERY: '2026-03-01',
	CHANGED_AT: new Date(1_772_000_000_000 + index * 1001).toISOString(),
	BLOCKED: index % 9 === 0,
}));
const lowerCased = rows.map((row) =>
	Object.fromEntries(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value])),
);

function postgresNode(credential, queryBatching: string) {
	const named = (value: string) => ({ __rl: true, mode: 'name', value });
	const columns = {
		mappingMode: 'autoMapInputData',
		value: {},
		matchingColumns: ['id'],
		schema: [],
	};
	// It always returns columns, and one is the fewest.
	const options = { queryBatching, outputColumns: ['id'] };
	return {
		type: POSTGRES_NODE,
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
	const load = createRequire(join(n8nModules(), 'n8n-nodes-base/package.json'));
	registerNodeType(POSTGRES_NODE, new (load('./dist/nodes/Postgres/Postgres.node.js').Postgres)());
	const [hana, postgres] = [await openHana(), await createPostgres()];
	await hana.sql(`CREATE COLUMN TABLE ORDERS (${COLUMNS})`);
	const orders = eventsOf(hana.schema, 'ORDERS', { columns: columnsOf(COLUMNS) });
	const replicate = {
		type: 'sapHanaReplicate',
		credentials: { sapHanaApi: hana.credential, sapHanaPostgresTargetApi: postgres.credential },
	};
	await runNode({ ...replicate, items: [orders.insert(rows[0])] });

	/** The node's own time, as n8n records it, for filling the emptied table. */
	async function rowsPerSecond(node, items): Promise<number> {
		const { error, executionTime } = await runNode({ ...node, items });
		if (error) throw error;
		const [{ count }] = await postgres.sql('SELECT count(*)::int FROM orders');
		if (count !== items.length)
			throw new Error(`${node.type} wrote ${count} of ${items.length} rows`);
		return (items.length / executionTime) * 1000;
	}

	/** A new generation, since Replicate would notice that the table has been emptied. */
	async function empty() {
		await postgres.sql('TRUNCATE orders');
		orders.reset();
	}

	const inMode = (mode: string, count: number) => async () => {
		await empty();
		return await rowsPerSecond(postgresNode(postgres.credential, mode), lowerCased.slice(0, count));
	};
	const trials = await sideBySide(
		Object.fromEntries(MODES.map((mode) => [mode, inMode(mode, TRIAL_ROWS)])),
		1,
	);
	const [fastest] = MODES.toSorted((a, b) => trials[b] - trials[a]);
	const { theirs, changes, copy } = await sideBySide(
		{
			theirs: inMode(fastest, ROWS),
			async changes() {
				await empty();
				return await rowsPerSecond(replicate, rows.map(orders.insert));
			},
			async copy() {
				await empty();
				await runNode({ ...replicate, items: [orders.copyStart()] });
				return await rowsPerSecond(
					replicate,
					rows.map((row) => orders.snapshot(row)),
				);
			},
		},
		3,
	);
	const stored = rows.map((row) =>
		Object.values({ ...row, CHANGED_AT: row.CHANGED_AT.slice(0, -1) }),
	);
	while (stored.length > 0) {
		await hana.sql('INSERT INTO ORDERS VALUES (?, ?, ?, ?, ?, ?, ?, ?)', stored.splice(0, 5000));
	}
	const megabytes = await peakMegabytes(() => compare(replicate));
	await postgres.close();
	await hana.close();
	const against = (ours: number) =>
		`${Math.round(ours)} against ${Math.round(theirs)} rows/s in its "${fastest}" mode, ${ROWS} rows of 8 columns`;
	return [
		{
			name: "Replicate's changes, against the upsert of n8n's Postgres node",
			value: changes / theirs,
			unit: 'times',
			atLeast: 3,
			detail: against(changes),
		},
		{
			name: "Replicate's full copy, which also notes each key, against the same",
			value: copy / theirs,
			unit: 'times',
			atLeast: 3,
			detail: against(copy),
		},
		{ name: `Compare's memory for ${ROWS} rows`, value: megabytes, unit: 'MB', atMost: 10 },
	];
}
