/** Seeded trouble of every kind around one mirror. The tests play it briefly, and a benchmark at length. */
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';

import { activate } from '../../fixtures/engine';
import { createPostgres, type Hana } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { until } from '../../fixtures/until';
import { HOT_KEYS, startWriters } from '../cdc/workload';

const PATIENCE_MS = 60_000;
const TROUBLES_PER_ACT = 3;

/** With `checks`, single rows of the target are damaged too, which only Check Interval can find. */
export async function playModel(hana: Hana, { seed, rounds, checks }) {
	const t = `MODEL_${seed}`;
	await hana.sql(
		`CREATE COLUMN TABLE ${t} (ID INTEGER PRIMARY KEY, STATUS NVARCHAR(10), QTY INTEGER, SPARE INTEGER)`,
	);
	const rows = Array.from({ length: HOT_KEYS * 2 }, (_, at) => [at + 1, 'NEW', at, at]);
	await hana.sql(`INSERT INTO ${t} VALUES (?, ?, ?, ?)`, rows);
	const postgres = await createPostgres();
	const relays = [await startRelay(hana.credential), await startRelay(postgres.credential)];
	const sapHanaApi = { ...hana.credential, port: relays[0].port };
	const sapHanaPostgresTargetApi = { ...postgres.credential, port: relays[1].port };
	const counts = { troubles: 0, commits: 0, events: 0, copies: 0, checks: 0, comparisons: 0 };
	const start = (staticData?) =>
		activate({
			type: 'sapHanaCdcTrigger',
			workflowId: t,
			credentials: { sapHanaApi },
			parameters: {
				...{
					schema: { __rl: true, mode: 'name', value: hana.schema },
					tables: [t],
					runMode: 'fullThenChanges',
				},
				options: { pollInterval: 0.1, pageSize: 25, ...(checks && { checkInterval: 2 }) },
			},
			then: [
				{
					type: 'sapHanaReplicate',
					credentials: { sapHanaPostgresTargetApi, ...(checks && { sapHanaApi }) },
				},
			],
			activation: 'init',
			staticData,
			onRun(events) {
				counts.events += events.length;
				counts.copies += Number(events[0].op === 'copyEnd');
				counts.checks += Number(events[0].op === 'check');
			},
		});
	let trigger = await start();

	let added = 0;
	const alter = (change) => hana.sql(`ALTER TABLE ${t} ${change}`);
	// The target table may be gone, or locked in a deadlock with a page.
	const damage = (statement) => () => postgres.sql(statement).catch(() => undefined);
	const inSource = [
		() => hana.sql(`TRUNCATE TABLE ${t}`),
		() => alter(`ADD (ADDED_${++added} INTEGER DEFAULT ${added})`),
		() => alter(`ALTER (STATUS NVARCHAR(${10 + ++added}))`),
		() => alter('DROP (SPARE)').then(() => alter('ADD (SPARE INTEGER)')),
	];
	const whileDown = (trouble) => async () => {
		await trigger.close();
		await trouble();
		trigger = await start(trigger.staticData);
	};
	const troubles = [
		...inSource,
		...[...inSource, () => undefined].map(whileDown),
		...relays.map((relay) => () => relay.cutAll()),
		...[`DROP TABLE ${t}`, `TRUNCATE ${t}`].map(damage),
		...(checks
			? [`DELETE FROM ${t} WHERE id % 7 = 0`, `UPDATE ${t} SET qty = -1 WHERE id % 9 = 0`].map(
					damage,
				)
			: []),
	];

	const read = async () => {
		const source = await hana.sql(`SELECT * FROM ${t} ORDER BY ID`);
		const columns = Object.keys(source[0]);
		const target = await postgres.sql(`SELECT ${columns} FROM ${t} ORDER BY id`).catch(() => []);
		return { source: source.map(Object.values), target: target.map(Object.values) };
	};
	const isEqual = ({ source, target }) => isDeepStrictEqual(source, target);

	/** Compared after every few troubles, since a later reload would cover up what went wrong. */
	async function act(some) {
		const writers = await startWriters(hana, t, seed + counts.troubles);
		try {
			for (const trouble of some) {
				await trouble();
				counts.troubles++;
				const goal = writers.commits + 3;
				await until(() => writers.commits >= goal, PATIENCE_MS);
			}
		} finally {
			await writers.stop();
		}
		counts.commits += writers.commits;
		// Without checks, damage to the target shows with the next change.
		await hana.sql(`INSERT INTO ${t} (ID) VALUES (-100 - ${counts.comparisons++})`);
		await until(async () => isEqual(await read()), PATIENCE_MS).catch(() => undefined);
		return await read();
	}

	try {
		const shuffled = fc.shuffledSubarray(troubles, { minLength: troubles.length });
		const waiting = fc.sample(shuffled, { seed, numRuns: rounds }).flat();
		let tables = await act([]);
		while (waiting.length > 0 && isEqual(tables))
			tables = await act(waiting.splice(0, TROUBLES_PER_ACT));
		return { ...tables, counts, failures: trigger.failures.map(({ message }) => message) };
	} finally {
		await trigger.close().then(trigger.runsEnded);
		for (const server of [...relays, postgres]) await server.close();
	}
}
