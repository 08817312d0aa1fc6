import { NodeHelpers } from 'n8n-workflow';

import example from '../../../examples/flatten-to-sql-server.json';
import { columnsOf, eventsOf } from '../../fixtures/changeEvents';
import { activate, registerNodeType, runNode } from '../../fixtures/engine';
import { nodeOf, workflowFrom } from '../../fixtures/engine/host';
import { nodeTypes } from '../../fixtures/engine/registry';
import { until } from '../../fixtures/until';
import { useCdc } from '../cdc/harness';
import { COLUMNS, row } from './rig';

const { hana } = useCdc();

const table = (name = 'T', key = ['ID']) =>
	eventsOf('ERP', name, { columns: columnsOf(COLUMNS), key });
const FLATTEN = { type: 'sapHanaReplicate', parameters: { operation: 'flatten' } };

async function flatten(items, more = {}) {
	const { output, errorOutput: second, error } = await runNode({ ...FLATTEN, items, ...more });
	const [upserts, deletes] = [output, second].map((all) => all.map(({ json }) => json));
	const origins = [...output, ...second].map(({ pairedItem }) => pairedItem.item);
	return { upserts, deletes, origins, error };
}

test('each key comes once, on one output, paired with its last event', async () => {
	const t = table();
	const { upserts, deletes, origins } = await flatten([
		t.insert(row(1)),
		t.insert(row(2)),
		t.delete(row(3)),
		t.update({ ID: 1, NAME: 'new' }),
		t.delete(row(2)),
		t.insert({ ID: 3, NAME: 'back' }),
		t.delete(row(4)),
	]);
	expect(upserts).toEqual([row(1, 'new'), { ID: 3, NAME: 'back' }]);
	expect(deletes).toEqual([{ ID: 2 }, { ID: 4 }]);
	expect(origins).toEqual([3, 5, 4, 6]);
});

test('positions decide the order, tables and compound keys stay apart, and markers give nothing', async () => {
	const [a, b] = [table('A'), table('B', ['ID', 'NAME'])];
	const copy = a.copy([row(1)]).flat();
	const changes = [a.update(row(1, 'last')), b.delete(row(1, 'a')), b.upsert(row(1, 'A'))];
	const check = { ...copy[2], op: 'check' };
	expect(await flatten([...changes, ...copy, check])).toMatchObject({
		upserts: [row(1, 'last'), row(1, 'A')],
		deletes: [{ ID: 1, NAME: 'a' }],
	});
	expect(await flatten([copy[0]])).toEqual({ upserts: [], deletes: [], origins: [] });
});

test('what it cannot net fails the run', async () => {
	const event = table().insert(row(1));
	const cases = [
		[[row(1)], {}, 'not a change event'],
		[[{ ...event, key: null }], {}, 'has no key'],
		[[{ ...event, unordered: true }], {}, 'unordered'],
		[[event], { executeOnce: true }, 'Execute Once'],
	];
	for (const [items, more, message] of cases) {
		expect((await flatten(items, more)).error.message).toContain(message);
	}
});

test.each([
	[{ operation: 'flatten' }, [], ['operation'], 2],
	[{ target: 's3' }, ['sapHanaS3TargetApi'], ['operation', 'target', 'folder', 'options'], 1],
])('the form for %j shows only what has an effect', (parameters, credentials, fields, outputs) => {
	const workflow = workflowFrom({ nodes: [nodeOf({ ...FLATTEN, parameters })], connections: {} });
	const [node] = Object.values(workflow.nodes);
	const { description } = nodeTypes.getByName(node.type);
	const shown = (list) =>
		list
			.filter(({ type }) => type !== 'hidden')
			.filter((it) => NodeHelpers.displayParameter(node.parameters, it, node, description))
			.flatMap(({ name }) => (name === 'credentials' ? [] : name));
	expect(shown(description.credentials)).toEqual(credentials);
	expect(shown(description.properties)).toEqual(fields);
	expect(NodeHelpers.getNodeOutputs(workflow, node, description)).toHaveLength(outputs);
});

test('the example keeps a table through a copy, a changed key and a delete', async () => {
	const orders = new Map();
	const field = (name, type = 'string', value = '') => ({ name, type, default: value });
	// There is no SQL Server in the tests, so this takes what the example's two nodes would send.
	registerNodeType('n8n-nodes-base.microsoftSql', {
		description: {
			version: 1.1,
			group: [],
			inputs: ['main'],
			outputs: ['main'],
			properties: [field('operation'), field('deleteKey'), field('options', 'json')],
		},
		async execute() {
			this.getInputData().forEach(({ json }, at) => {
				const parameter = (name) => this.getNodeParameter(name, at);
				if (parameter('operation') === 'delete') orders.delete(json[parameter('deleteKey')]);
				else orders.set(...parameter('options.queryReplacement'));
			});
			return [[]];
		},
	});
	await hana.sql('CREATE COLUMN TABLE ORDERS (ID INTEGER PRIMARY KEY, AMOUNT DECIMAL(15,2))');
	for (const id of [1, 2, 3]) await hana.sql(`INSERT INTO ORDERS VALUES (${id}, ${id}.5)`);
	const active = await activate({
		workflow: example,
		credentials: { sapHanaApi: hana.credential },
	});
	try {
		await until(() => active.events.some(({ op }) => op === 'copyEnd'));
		await hana.sql('UPDATE ORDERS SET ID = 9 WHERE ID = 1');
		await hana.sql('DELETE FROM ORDERS WHERE ID = 2');
		await until(() => active.events.some(({ op, key }) => op === 'delete' && key.ID === 2));
	} finally {
		await active.close();
	}
	expect(Object.fromEntries(orders)).toEqual({ 3: '3.50', 9: '1.50' });
});
