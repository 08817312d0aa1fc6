/** A backlog is read several pages at a time, and still delivered and checkpointed page by page. */
import { until } from '../../fixtures/until';
import { useGroups } from '../group/harness';
import { brief, never, numbered } from './harness';

const cdc = useGroups();
const { sql } = cdc;

const sizes = ({ runs }) => runs.map(({ events }) => events.length);
const ids = (events) => events.map(({ key }) => key.ID);
const upTo = (last, first = 1) => Array.from({ length: last - first + 1 }, (_, at) => first + at);
const reads = ({ requests }) =>
	requests.filter(
		({ message, sql }) => message === 'execute' && /^SELECT "BATCH", "SEQ", "SHAPE"/.test(sql),
	).length;

async function backlogOf(rows, columns?) {
	const t = await cdc.table(columns);
	await (await cdc.start(t)).close();
	await sql(`INSERT INTO ${t} VALUES (?, ?, ?)`, rows);
	return t;
}

test('narrow rows take few reads, and no run is larger than a page', async () => {
	const [t, relay] = [await backlogOf(numbered(85)), await cdc.relay()];
	const active = await cdc.start(t, { options: { pageSize: 5 }, credential: relay.credential });
	await active.seen('insert 85');
	expect(sizes(active)).toEqual(Array(17).fill(5));
	expect(ids(active.events)).toEqual(upTo(85));
	expect(reads(relay)).toBe(3);
});

test('wide rows are read a page at a time', async () => {
	const rows = upTo(12).map((id) => [id, 'x'.repeat(400_000), 0]);
	const t = await backlogOf(rows, 'ID INTEGER PRIMARY KEY, NOTE NCLOB, QTY INTEGER');
	const relay = await cdc.relay();
	const active = await cdc.start(t, { options: { pageSize: 3 }, credential: relay.credential });
	await active.seen('insert 12');
	expect([sizes(active), reads(relay)]).toEqual([[3, 3, 3, 3], 4]);
});

test('the two events of a changed key share a run', async () => {
	const t = await cdc.table(undefined, numbered(9));
	await (await cdc.start(t)).close();
	await sql(`UPDATE ${t} SET ID = ID + 100`);
	const active = await cdc.start(t, { options: { pageSize: 3 } });
	await active.seen('insert 109');
	expect(active.runs.map(({ events }) => brief(events))).toEqual(
		upTo(9).map((id) => [`delete ${id}`, `insert ${id + 100}`]),
	);
});

describe.each(['rows', 'transactions', 'documents'])('as %s', (deliver) => {
	test('a restart in the middle of a read repeats only the run under way', async () => {
		const [a, b] = [await cdc.table(), await cdc.table()];
		const settings = deliver === 'documents' && { table: b, parent: a, linkColumns: 'QTY = ID' };
		const start = (more = {}) =>
			cdc.start([a, b], { deliver, settings, options: { pageSize: 4 }, ...more });
		await (await start()).close();
		for (let id = 1; id < 40; id += 2)
			await cdc.commit(...[id, id + 1].map((one) => `INSERT INTO ${a} VALUES (${one}, 'NEW', 0)`));

		let unfinished;
		const onRun = (events) => ids(events).includes(18) && ((unfinished = events), never);
		const first = await start({ onRun });
		await until(() => unfinished);
		await first.close();
		expect([sizes(first), ids(unfinished)]).toEqual([[4, 4, 4, 4], upTo(20, 17)]);

		const second = await start();
		await second.seen('insert 40');
		expect(ids(second.events)).toEqual(upTo(40, 17));
		expect(second.runs[0].events).toEqual(unfinished);
	});
});
