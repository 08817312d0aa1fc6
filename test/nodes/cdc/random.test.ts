import fc from 'fast-check';

import { schemaOf } from '../../../core/pipeline/schema';
import { captureId, logTable } from '../../../core/sources/log/capture/names';
import { until } from '../../fixtures/until';
import { numbered, replay, useCdc } from './harness';
import { HOT_KEYS, ROLLED_BACK, startWriters } from './workload';

/** `CDC_SEEDS=50` runs that many in each mode. */
const SEEDS = Array.from({ length: Number(process.env.CDC_SEEDS ?? 2) }, (_, at) => at + 1);
const [SLOW, FAST, LAST] = [901, 902, 1_000_000];
jest.setTimeout(180_000);

const cdc = useCdc();
const { sql, insert } = cdc;

/** Two readers on one key, whose runs fail on request after they have had their effect. */
async function startReaders(t, { options, ...rest }) {
	const relay = await cdc.relay();
	const readers = { relay, received: [], failNext: false, restart };
	const activate = () =>
		cdc.start(t, {
			...rest,
			options: { pageSize: 7, ...options },
			credential: relay.credential,
			onRun(events) {
				readers.received.push(...events);
				if (!readers.failNext) return;
				readers.failNext = false;
				throw new Error('The target is down');
			},
		});
	const pair = [await activate(), await activate()];
	async function restart() {
		await pair.shift().close();
		pair.push(await activate());
	}
	return readers;
}

/** Every trouble once, in a seeded order, while the writers go on. */
async function makeTrouble(t, seed, readers, writers) {
	const cutAt = (statement, when) => () => readers.relay.dropAt({ sql: statement, when });
	const troubles = [
		() => (readers.failNext = true),
		() => readers.relay.cutAll(),
		cutAt(/^DO BEGIN[^]*v_first/, 'after'),
		cutAt(/^UPDATE \S+SUBSCRIPTIONS/, 'before'),
		readers.restart,
		readers.restart,
		() => sql(`ALTER TABLE ${t} ADD (ADDED DATE)`),
		() => sql(`ALTER TABLE ${t} DROP (SPARE)`),
		() => sql(`ALTER TABLE ${t} ALTER (STATUS NVARCHAR(20))`),
	];
	const shuffled = fc.shuffledSubarray(troubles, { minLength: troubles.length });
	for (const trouble of fc.sample(shuffled, { seed, numRuns: 1 })[0]) {
		await trouble();
		const goal = writers.commits + 5;
		await until(() => writers.commits >= goal);
	}
}

/** What the workflow received up to a change made after all others. A reload may copy one instead. */
async function settled(t, { received }) {
	const isLast = ({ op, key }) => op === 'insert' && key.ID >= LAST;
	let id = LAST;
	// It fails until the triggers no longer name a dropped column.
	await until(
		() =>
			insert(t, id++).then(
				() => received.some(isLast),
				() => false,
			),
		90_000,
	);
	return received.slice(0, received.findIndex(isLast));
}

const steady = (row) => row && { ID: row.ID, STATUS: row.STATUS, QTY: row.QTY };

function expectReplay(events, rows) {
	const before = (all) => all.filter(({ ID }) => ID < LAST).map(steady);
	expect(before(replay(events))).toEqual(before(rows));
	expect(events.filter(({ after }) => after?.STATUS === ROLLED_BACK)).toEqual([]);
}

/** A change that is read again after its column was widened is described with the wider type. */
function asWidened(event) {
	const schema = schemaOf(event);
	const columns = schema.columns.map((column) =>
		column.name === 'STATUS' ? { ...column, type: { ...column.type, length: 20 } } : column,
	);
	return { ...event, description: { ...schema, columns } };
}

/** Repeats are exact, and each change begins from what the one before it left. */
function expectHistory(events) {
	const [firsts, rows] = [new Map(), new Map()];
	let last = '';
	for (const event of events) {
		const { id, position, key, before, after } = event;
		if (firsts.has(id)) {
			expect(asWidened(event)).toEqual(asWidened(firsts.get(id)));
			continue;
		}
		expect(position > last).toBe(true);
		if (before) expect({ id, ...steady(before) }).toEqual({ id, ...rows.get(key.ID) });
		firsts.set(id, event);
		rows.set(key.ID, steady(after));
		last = position;
	}
}

/** Follows the log by `SEQ > last`. */
function plainReader(t) {
	const { schema } = cdc.hana;
	const log = logTable(schema, captureId({ schema, name: t }));
	const skipped = [];
	let last = 0;
	return {
		async poll() {
			for (const { SEQ } of await sql(`SELECT SEQ FROM ${log} WHERE SEQ > ${last} ORDER BY SEQ`)) {
				while (++last < SEQ) skipped.push(last);
			}
		},
		wouldDeliver: ({ position }) => !skipped.includes(Number(position.split('.')[3])),
	};
}

const createTable = (rows) =>
	cdc.table('ID INTEGER PRIMARY KEY, STATUS NVARCHAR(10), QTY INTEGER, SPARE INTEGER', rows);

test.each(SEEDS)(
	'seed %i: changes replay to the table, and not if read by SEQ > last',
	async (seed) => {
		const t = await createTable();
		const readers = await startReaders(t, {});
		const plain = plainReader(t);
		await sql(`INSERT INTO ${t} (ID, STATUS, QTY) VALUES (?, ?, ?)`, numbered(HOT_KEYS / 2));
		const writers = await startWriters(cdc.hana, t, seed);
		try {
			const slow = await cdc.transaction(`INSERT INTO ${t} (ID) VALUES (${SLOW})`);
			await insert(t, FAST);
			await until(() => readers.received.some(({ key }) => key.ID === FAST));
			await plain.poll();
			await slow.commit();
			await makeTrouble(t, seed, readers, writers);
		} finally {
			await writers.stop();
		}
		const events = await settled(t, readers);
		const rows = await cdc.rows(t);
		expectHistory(events);
		expectReplay(events, rows);

		await plain.poll();
		expect(() => expectReplay(events.filter(plain.wouldDeliver), rows)).toThrow(String(SLOW));
	},
);

test.each(SEEDS)(
	'seed %i: filtered, partitioned copies and changes replay to the table',
	async (seed) => {
		const t = await createTable(numbered(HOT_KEYS).map((row) => [...row, 0]));
		const filter = `STATUS <> 'DONE'`;
		const split = seed % 2 ? { partitions: `STATUS = 'NEW'\nQTY > 9` } : { keyRanges: 3 };
		const writers = await startWriters(cdc.hana, t, -seed);
		let readers;
		try {
			readers = await startReaders(t, {
				runMode: 'fullThenChanges',
				settings: { filter, ...split },
			});
			await makeTrouble(t, -seed, readers, writers);
		} finally {
			await writers.stop();
		}
		const events = await settled(t, readers);
		expectReplay(events, await sql(`SELECT * FROM ${t} WHERE ${filter} ORDER BY ID`));
	},
);
