/** Replicate against the upsert of one of n8n's own database nodes, into the same table. */
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { n8nModules } from '../e2e/n8nModules';
import { columnsOf, eventsOf } from '../fixtures/changeEvents';
import { registerNodeType, runNode } from '../fixtures/engine';
import { sideBySide, type Figure } from './measure';

const MODES = ['single', 'transaction', 'independently'];
const TRIAL_ROWS = 2000;

export const COLUMNS = `ID INTEGER PRIMARY KEY, CUSTOMER NVARCHAR(40), MATERIAL NVARCHAR(18), QUANTITY INTEGER,
	AMOUNT DECIMAL(15,2), DELIVERY DATE, CHANGED_AT TIMESTAMP, BLOCKED BOOLEAN`;

// n8n's Postgres node takes a key of 0 for a missing one.
export const ordersOf = (length: number) =>
	Array.from({ length }, (_, index) => ({
		ID: index + 1,
		CUSTOMER: `Customer ${index % 977}`,
		MATERIAL: String(index).padStart(18, '0'),
		QUANTITY: index % 50,
		AMOUNT: (index % 100_000) / 100,
		DELIVERY: '2026-03-01',
		CHANGED_AT: new Date(1_772_000_000_000 + index * 1001).toISOString(),
		BLOCKED: index % 9 === 0,
	}));

export const named = (value: string) => ({ __rl: true, mode: 'name', value });

interface Contest {
	/** Of n8n's node, as its class is called. */
	name: string;
	/** That node without its type, in a mode of Query Batching. */
	node(mode: string): object;
	replicate: object;
	/** The source's. */
	schema: string;
	rows: ReturnType<typeof ordersOf>;
	sql(text: string): Promise<Record<string, unknown>[]>;
	atLeast: number;
}

export async function againstUpsert(contest: Contest): Promise<Figure[]> {
	const { name, node, replicate, schema, rows, sql, atLeast } = contest;
	const load = createRequire(join(n8nModules(), 'n8n-nodes-base/package.json'));
	const type = `n8n-nodes-base.${name.toLowerCase()}`;
	registerNodeType(type, new (load(`./dist/nodes/${name}/${name}.node.js`)[name])());
	// MySQL takes no Z.
	const plainRows = rows.map((row) =>
		Object.fromEntries(
			Object.entries({ ...row, CHANGED_AT: row.CHANGED_AT.slice(0, -1) }).map(([column, value]) => [
				column.toLowerCase(),
				value,
			]),
		),
	);
	const orders = eventsOf(schema, 'ORDERS', { columns: columnsOf(COLUMNS) });
	await runNode({ ...replicate, items: [orders.insert(rows[0])] });

	/** The node's own time, as n8n records it, for filling the emptied table. */
	async function rowsPerSecond(writer, items): Promise<number> {
		const { error, executionTime } = await runNode({ ...writer, items });
		if (error) throw error;
		const [{ count }] = await sql('SELECT count(*) AS count FROM orders');
		if (Number(count) !== items.length)
			throw new Error(`${writer.type} wrote ${count} of ${items.length} rows`);
		return (items.length / executionTime) * 1000;
	}

	/** A new generation, since Replicate would notice that the table has been emptied. */
	async function empty() {
		await sql('TRUNCATE orders');
		orders.reset();
	}

	const inMode = (mode: string, count: number) => async () => {
		await empty();
		return await rowsPerSecond({ type, ...node(mode) }, plainRows.slice(0, count));
	};
	const trials = await sideBySide(
		Object.fromEntries(MODES.map((mode) => [mode, inMode(mode, TRIAL_ROWS)])),
		1,
	);
	const [fastest] = MODES.toSorted((a, b) => trials[b] - trials[a]);
	const { theirs, changes, copy } = await sideBySide({
		theirs: inMode(fastest, rows.length),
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
	});
	const figure = (what: string, ours: number): Figure => ({
		name: `Replicate's ${what}, against the upsert of n8n's ${name} node`,
		value: ours / theirs,
		unit: 'times',
		atLeast,
		detail: `${Math.round(ours)} against ${Math.round(theirs)} rows/s in its "${fastest}" mode, ${rows.length} rows of 8 columns`,
	});
	return [figure('changes', changes), figure('full copy', copy)];
}
