import { columnsOf, eventsOf } from '../fixtures/changeEvents';
import { runNode } from '../fixtures/engine';
import { createPostgres } from '../fixtures/hana';
import { sideBySide, type Figure } from './measure';
import { ORDER_COLUMNS, orderAt } from './orders';

const ROWS = 20_000;
const PAGE = 5000;

const rowsWith = (quantity: number) =>
	Array.from({ length: ROWS }, (_, index) => orderAt(index, quantity));

export default async function (): Promise<Figure[]> {
	const postgres = await createPostgres();
	const credentials = { sapHanaPostgresTargetApi: postgres.credential };
	let tables = 0;

	/** Inserts each row into a new table and then updates it, by the node's own time. */
	const changesPerSecond = (history: boolean) => async () => {
		const name = `ORDERS${++tables}`;
		const orders = eventsOf('ERP', name, { columns: columnsOf(ORDER_COLUMNS) });
		const events = [...rowsWith(1).map(orders.insert), ...rowsWith(2).map(orders.update)];
		let milliseconds = 0;
		for (let start = 0; start < events.length; start += PAGE) {
			const items = events.slice(start, start + PAGE);
			const run = await runNode({
				type: 'sapHanaReplicate',
				parameters: { history },
				credentials,
				items,
			});
			if (run.error) throw run.error;
			milliseconds += run.executionTime;
		}
		const [{ count }] = await postgres.sql(`SELECT count(*)::int FROM ${name}`);
		if (count !== (history ? 2 : 1) * ROWS) throw new Error(`${name} has ${count} rows`);
		return (events.length / milliseconds) * 1000;
	};

	const { mirror, history } = await sideBySide({
		mirror: changesPerSecond(false),
		history: changesPerSecond(true),
	});
	await postgres.close();
	return [
		{
			name: "History's rate, against the mirror's",
			value: history / mirror,
			unit: 'times',
			atLeast: 0.5,
			detail: `${Math.round(history)} against ${Math.round(mirror)} changes/s on PostgreSQL: ${ROWS} inserts and as many updates, in pages of ${PAGE}`,
		},
	];
}
