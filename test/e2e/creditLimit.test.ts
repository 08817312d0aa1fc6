import { createRequire } from 'node:module';
import { join } from 'node:path';

import unhealthy from '../../examples/alert-on-unhealthy.json';
import workflow from '../../examples/credit-limit-alert.json';
import { activate, runWorkflow } from '../fixtures/engine';
import { registerNodeType, START } from '../fixtures/engine/registry';
import { useHana } from '../fixtures/hana';
import { until } from '../fixtures/until';
import { n8nModules } from './n8nModules';

jest.setTimeout(300_000);

const hana = useHana();

beforeAll(() => {
	const fromN8n = createRequire(join(n8nModules(), 'n8n-nodes-base/package.json'));
	for (const name of ['Set', 'Filter']) {
		const NodeType = fromN8n(`./dist/nodes/${name}/${name}.node.js`)[name];
		registerNodeType(`n8n-nodes-base.${name.toLowerCase()}`, new NodeType());
	}
});

async function healthAlerts() {
	const [schedule, ...rest] = unhealthy.nodes;
	const nodes = [{ ...schedule, type: START, typeVersion: 1, parameters: {} }, ...rest];
	const run = await runWorkflow(
		{ ...unhealthy, nodes },
		{ credentials: { sapHanaApi: hana.credential } },
	);
	expect(run.node('Status').items).toHaveLength(1);
	return run.node('Send it by mail or chat').items;
}

test('one example says who changed a credit limit, and another when that is no longer followed', async () => {
	await hana.sql(`CREATE COLUMN TABLE KNKK (MANDT NVARCHAR(3), KUNNR NVARCHAR(10), KKBER NVARCHAR(4),
		KLIMK DECIMAL(15,2), SKFOR DECIMAL(15,2), PRIMARY KEY (MANDT, KUNNR, KKBER))`);
	const active = await activate({ workflow, credentials: { sapHanaApi: hana.credential } });
	try {
		await hana.sql("INSERT INTO KNKK VALUES ('100', '0000004711', '1000', 5000, 0)");
		await hana.sql('UPDATE KNKK SET SKFOR = 120');
		await hana.sql("SET 'APPLICATIONUSER' = 'MEIER'");
		await hana.sql('UPDATE KNKK SET KLIMK = 7500.5');
		await until(() => active.runs.length > 0);
		expect(active.runs.flatMap((run) => run.node('Send it by mail or chat').items)).toEqual([
			{
				text: 'MEIER changed the credit limit of customer 0000004711 in area 1000 from 5000 to 7500.5',
				changedAt: active.events[0].timestamp,
				eventId: active.events[0].id,
			},
		]);
		expect(await healthAlerts()).toEqual([]);
	} finally {
		await active.close();
	}
	expect(await healthAlerts()).toEqual([
		{ text: expect.stringMatching(/KNKK: .*No reader is running/) },
	]);
});
