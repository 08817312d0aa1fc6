import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';

import { until } from '../../fixtures/until';
import { ORDERS } from '../cdc/harness';
import { useRig } from '../replicate/rig';
import { useGroups } from './harness';

/** `CDC_SEEDS=50` runs that many. */
const SEEDS = Array.from({ length: Number(process.env.CDC_SEEDS ?? 1) }, (_, at) => at + 1);
const ACCOUNTS = 8;
const TOTAL = 2 * ACCOUNTS * 100;
jest.setTimeout(180_000);

const cdc = useGroups();
const rig = useRig(cdc.hana, 'postgres');

const account = fc.integer({ min: 1, max: ACCOUNTS });
const transfer = fc.record({
	accounts: fc.tuple(account, account),
	amount: fc.integer({ min: -50, max: 50 }),
	openMs: fc.constantFrom(0, 0, 0, 10, 80),
	rollsBack: fc.nat(9).map((chance) => chance === 0),
});

/** Each transfer adds a row to the second table first, so that the two logs have different orders. */
async function startWriters([a, b], seed) {
	const plans = fc.sample(transfer, { seed, numRuns: 500, unbiased: true });
	const writers = { ended: 0, allowed: 0, stop: async () => ((stopped = true), await writing) };
	let [started, stopped] = [0, false];
	async function write(connection) {
		while (!stopped) {
			if (started >= writers.allowed) {
				await sleep(5);
				continue;
			}
			const number = started++;
			const { accounts, amount, openMs, rollsBack } = plans[number % plans.length];
			await connection.begin();
			await connection.sql(`INSERT INTO ${b} VALUES (${1000 + number}, 'FEE', 1)`);
			await sleep(openMs);
			await connection.sql(`UPDATE ${a} SET QTY = QTY - 1 - (${amount}) WHERE ID = ${accounts[0]}`);
			if (number % 2)
				await connection.sql(`UPDATE ${b} SET QTY = QTY + (${amount}) WHERE ID = ${accounts[1]}`);
			else await connection.sql(`INSERT INTO ${b} VALUES (${-1 - number}, 'PAID', ${amount})`);
			await sleep(openMs);
			await (rollsBack ? connection.rollback() : connection.commit());
			writers.ended++;
		}
		await connection.close();
	}
	const connections = await Promise.all([1, 2, 3, 4].map(() => cdc.hana.connect()));
	const writing = Promise.all(connections.map(write));
	return writers;
}

test.each(SEEDS)('seed %i: the sum in the replica is the same after every run', async (seed) => {
	const rows = Array.from({ length: ACCOUNTS }, (_, at) => [at + 1, 'OPEN', 100]);
	const tables = [await cdc.table(ORDERS, rows), await cdc.table(ORDERS, rows)];
	const sum = async () =>
		(
			await rig.sql(
				`SELECT (${tables.map((one) => `(SELECT sum(qty) FROM ${one})`).join(' + ')})::int AS sum`,
			)
		)[0].sum;
	const relay = await cdc.relay();
	const [sums, received] = [[], []];
	let failNext = false;
	const activate = (pageSize) =>
		cdc.start(tables, {
			deliver: 'transactions',
			runMode: 'fullThenChanges',
			options: { pageSize },
			credential: relay.credential,
			then: [rig.node()],
			async onRun(events) {
				if (events[0].transactionId === null) return;
				received.push(...events);
				sums.push(await sum());
				if (!failNext) return;
				failNext = false;
				throw new Error('A later node has failed');
			},
		});
	let active = await activate(7);
	await active.waitFor(() => active.events.filter(({ op }) => op === 'copyEnd').length === 2);
	const writers = await startWriters(tables, seed);
	/** Returns while the last few are still open. */
	const commits = async (count) => {
		writers.allowed += count;
		await until(() => writers.ended >= writers.allowed - 3);
	};
	/** Leaves a backlog of several windows, which others have stamped in pieces. */
	const restart = (pageSize) => async () => {
		await active.close();
		for (const round of [0, 1, 2, 3]) {
			await commits(3);
			await cdc.stamp(tables[(round + seed) % 2], 3);
		}
		active = await activate(pageSize);
	};
	const troubles = [
		() => (failNext = true),
		() => relay.cutAll(),
		// With the writers at rest, no checkpoint might follow.
		() =>
			Promise.all([relay.dropAt({ sql: /^UPDATE \S+SUBSCRIPTIONS/, when: 'before' }), commits(8)]),
		restart(1),
		restart(7),
		restart(1000),
	];
	try {
		for (const trouble of fc.sample(fc.shuffledSubarray(troubles, { minLength: troubles.length }), {
			seed,
			numRuns: 1,
		})[0]) {
			await trouble();
			const goal = sums.length + 2;
			while (sums.length < goal) {
				const runs = sums.length;
				await commits(8);
				await active.waitFor(() => sums.length > runs);
			}
		}
	} finally {
		await writers.stop();
	}
	await cdc.sql(`INSERT INTO ${tables[0]} VALUES (999, 'LAST', 0)`);
	await active.seen('insert 999');

	expect(new Set(sums)).toEqual(new Set([TOTAL]));
	for (const table of tables)
		expect(await rig.rows(table)).toEqual((await cdc.rows(table)).map(Object.values));
	// A repeat has the position that it had, and each change begins where the one before it ended.
	const [positions, amounts] = [new Map(), new Map()];
	for (const { id, position, table, key, before, after } of received) {
		expect(position).toBe(positions.get(id) ?? position);
		if (positions.has(id)) continue;
		positions.set(id, position);
		if (before) expect(before.QTY).toBe(amounts.get(`${table} ${key.ID}`) ?? 100);
		amounts.set(`${table} ${key.ID}`, after.QTY);
	}
});
