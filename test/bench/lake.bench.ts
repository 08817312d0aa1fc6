import { columnsOf, eventsOf } from '../fixtures/changeEvents';
import { runNode } from '../fixtures/engine';
import { createPostgres } from '../fixtures/hana';
import { openLakeReader } from '../fixtures/lakeReader';
import { startS3 } from '../fixtures/s3';
import { peakMegabytes, sideBySide, type Figure } from './measure';
import { ORDER_COLUMNS, orderAt } from './orders';

const PAGES = 8;
const PAGE = 5000;

export default async function (): Promise<Figure[]> {
	const [postgres, s3] = [await createPostgres(), await startS3()];
	const reader = await openLakeReader(s3);
	const credentials = {
		sapHanaPostgresTargetApi: postgres.credential,
		sapHanaS3TargetApi: s3.credential,
	};
	let tables = 0;

	async function run(parameters: object, items: object[]) {
		const result = await runNode({ type: 'sapHanaReplicate', parameters, credentials, items });
		if (result.error) throw result.error;
		return result;
	}

	/** Inserts into a new table, and adds up the node's own time. */
	async function load(target: string, pages: number) {
		const name = `ORDERS${++tables}`;
		const orders = eventsOf('ERP', name, { columns: columnsOf(ORDER_COLUMNS) });
		let milliseconds = 0;
		for (let page = 0; page < pages; page++) {
			const items = Array.from({ length: PAGE }, (_, at) =>
				orders.insert(orderAt(page * PAGE + at)),
			);
			milliseconds += (await run({ target }, items)).executionTime;
		}
		return { name, milliseconds, event: orders.insert(orderAt(0)) };
	}

	async function countInLake(name: string, event: object) {
		const [{ location, sql }] = (await run({ target: 's3', operation: 'preview' }, [event])).items;
		await reader.fetch(location);
		await reader.sql(sql);
		return (await reader.sql(`SELECT count(*) FROM ${name}`))[0][0];
	}

	const changesPerSecond = (target: string) => async () => {
		const { name, milliseconds, event } = await load(target, PAGES);
		const count =
			target === 's3'
				? await countInLake(name, event)
				: (await postgres.sql(`SELECT count(*)::int FROM ${name}`))[0].count;
		if (count !== PAGES * PAGE) throw new Error(`${name} has ${count} rows`);
		return (count / milliseconds) * 1000;
	};

	const { mirror, lake } = await sideBySide({
		mirror: changesPerSecond('postgres'),
		lake: changesPerSecond('s3'),
	});
	const [few, many] = [
		await peakMegabytes(async () => await load('s3', PAGES / 2), 20),
		await peakMegabytes(async () => await load('s3', PAGES * 2), 20),
	];
	reader.close();
	await Promise.all([postgres.close(), s3.close()]);
	return [
		{
			name: "Parquet's rate, against the PostgreSQL mirror's",
			value: lake / mirror,
			unit: 'times',
			atLeast: 1,
			detail: `${Math.round(lake)} against ${Math.round(mirror)} changes/s: ${PAGES} pages of ${PAGE} inserts, to SeaweedFS on loopback`,
		},
		{
			name: 'Peak memory for four times the rows',
			value: many / few,
			unit: 'times',
			atMost: 1.5,
			detail: `${many.toFixed(1)} against ${few.toFixed(1)} MB`,
		},
	];
}
