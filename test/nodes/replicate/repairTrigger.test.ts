import { until } from '../../fixtures/until';
import { numbered, ORDERS, useCdc } from '../cdc/harness';
import { useRig } from './rig';

const cdc = useCdc();
const { hana } = cdc;
const rig = useRig(hana, 'postgres');

test("Check Interval mends a running mirror within the trigger's selection, and records the verdict", async () => {
	const name = await cdc.table(ORDERS, numbered(6));
	const active = await cdc.start(name, {
		runMode: 'fullThenChanges',
		settings: { filter: 'ID < 5', columns: ['QTY'] },
		options: { checkInterval: 0.2 },
		then: [rig.node({}, { source: {} })],
	});
	await active.waitFor(() => active.events.some(({ op }) => op === 'copyEnd'));
	await rig.sql(`UPDATE ${name} SET QTY = -1 WHERE ID = 1; INSERT INTO ${name} VALUES (6, 6)`);
	const expected = (await hana.sql(`SELECT ID, QTY FROM ${name} WHERE ID < 5 ORDER BY ID`)).map(
		Object.values,
	);
	await until(async () => (await rig.rows(name)).join() === expected.join());
	await cdc.insert(name, 0);
	await active.seen('insert 0');
	expect(await rig.rows(name, 'ID')).toEqual([[0], [1], [2], [3], [4]]);
	expect(active.events.filter(({ op }) => op === 'copyEnd')).toHaveLength(1);
	expect(active.runs.flatMap(({ error }) => error?.message ?? [])).toEqual([]);
	await until(async () => (await cdc.subscriber(name)).lastCheck?.equal === true);
});
