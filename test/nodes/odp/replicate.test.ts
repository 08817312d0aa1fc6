import fc from 'fast-check';

import example from '../../../examples/odp-to-postgres.json';
import { createPostgres } from '../../fixtures/hana';
import { order } from '../../fixtures/odp/provider';
import { storedToken, useOdp } from '../../fixtures/odp/trigger';
import { until } from '../../fixtures/until';

const odp = useOdp();
let postgres;
beforeEach(async () => {
	postgres = await createPostgres();
});
afterEach(async () => await postgres.close());

/** The example as it ships, but polling quickly. */
async function startExample(pageSize, more?) {
	const workflow = structuredClone(example);
	workflow.nodes[0].parameters.options = { pollInterval: 0.1, pageSize };
	const credentials = {
		sapOdpApi: odp.sap.credential,
		sapHanaPostgresTargetApi: postgres.credential,
	};
	return await odp.start({}, { workflow, credentials, ...more });
}

const target = async () =>
	await postgres.sql('SELECT id, plant, amount::text FROM public.entityofzorders ORDER BY id');

async function expectEqualTables() {
	// One reading may be a closed trigger's and one a repeat. The fourth begins when the third is done.
	const readings = odp.sap.deltaReads().length + 4;
	await until(() => odp.sap.deltaReads().length >= readings);
	const source = [...odp.sap.rows.values()].sort((one, other) => one.ID.localeCompare(other.ID));
	expect(await target()).toEqual(
		source.map(({ ID, PLANT, AMOUNT }) => ({ id: ID, plant: PLANT, amount: AMOUNT })),
	);
}

test('the target gets the types of $metadata, and every digit', async () => {
	odp.sap.put(order(1, { AMOUNT: '1234567890123456789012345678901.23' }), order(2, { DUE: null }));
	const trigger = await startExample(10);
	await expectEqualTables();
	const columns = await postgres.sql(
		`SELECT attname, format_type(atttypid, atttypmod) AS type FROM pg_attribute
		WHERE attrelid = 'public.entityofzorders'::regclass AND attnum > 0`,
	);
	expect(Object.fromEntries(columns.map(({ attname, type }) => [attname, type]))).toMatchObject({
		id: 'character varying(10)',
		amount: 'numeric(33,2)',
		due: 'date',
	});
	const dates = await postgres.sql('SELECT due::text FROM public.entityofzorders ORDER BY id');
	expect(dates).toEqual([{ due: '2026-03-01' }, { due: null }]);
	expect(trigger.failures).toEqual([]);
});

test('a delta that holds other rows when it is read again is applied, not dropped as old', async () => {
	let applied = 0;
	const onRun = async ([{ op }]) => {
		if (op === 'insert' && ++applied === 3) await new Promise(() => undefined);
	};
	const first = await startExample(1, { onRun });
	await until(() => storedToken(first));
	odp.sap.put(order(1), order(2), order(3));
	await until(() => applied === 3);
	await first.close();

	odp.sap.put(order(4));
	odp.sap.queue.reverse();
	await startExample(2, { staticData: first.staticData });
	await expectEqualTables();
});

const write = fc.record({
	id: fc.integer({ min: 1, max: 12 }),
	amount: fc.option(fc.integer({ min: -999, max: 999 }), { freq: 4 }),
});
const round = fc.record({
	writes: fc.array(write, { minLength: 6, maxLength: 12 }),
	pageSize: fc.integer({ min: 1, max: 5 }),
	runsBeforeCrash: fc.integer({ min: 1, max: 4 }),
});
const MISHAPS = [
	() => undefined,
	() => undefined,
	() => odp.sap.expire(),
	() => undefined,
	() => odp.sap.subscribe(),
	(state) => delete state.staticData,
	() => undefined,
];

function apply(writes) {
	for (const { id, amount } of writes) {
		if (amount === null) odp.sap.remove(id);
		else odp.sap.put(order(id, { AMOUNT: `${amount}.25` }));
	}
}

test.each([
	[1, { beforeImages: true, repeatGrows: true, omitDeltaLink: false }],
	[2, { beforeImages: false, repeatGrows: false, omitDeltaLink: true }],
])('seed %d, %j: the target catches up after every crash and loss', async (seed, behaviour) => {
	Object.assign(odp.sap, behaviour);
	const state = {};
	const rounds = fc.sample(round, { seed, numRuns: MISHAPS.length });
	for (const [index, { writes, pageSize, runsBeforeCrash }] of rounds.entries()) {
		apply(writes.slice(0, -2));
		MISHAPS[index](state);
		// The crash comes after Replicate has committed, and before the trigger hears of it.
		let runs = 0;
		const onRun = async () => {
			if (++runs === runsBeforeCrash) await new Promise(() => undefined);
		};
		const crashing = await startExample(pageSize, { ...state, onRun });
		const deltas = odp.sap.deltaReads().length;
		await until(() => runs === runsBeforeCrash || odp.sap.deltaReads().length > deltas + 1);
		await crashing.close();

		apply(writes.slice(-2));
		const recovering = await startExample(pageSize + 1, { staticData: crashing.staticData });
		await expectEqualTables();
		await recovering.close();
		state.staticData = recovering.staticData;
	}
});
