import { Failure } from '../../../core/errors';
import { createPipeline } from '../../../core/pipeline/pipeline';
import { run } from '../../../core/pipeline/run';
import { memoryStore } from '../../../core/pipeline/store';
import { errorItem, toNodeError } from '../../../nodes/shared/failure';
import { deliveryOptions } from '../../../nodes/shared/triggerFields';
import { workflowOf } from '../../../nodes/shared/workflow';
import { activate, registerNodeType, runNode } from '../../fixtures/engine';
import { until } from '../../fixtures/until';
import { memorySource, scene } from './memory';

function defineNode(name, methods) {
	const properties = [{ name: 'options', type: 'json', default: {} }];
	const description = {
		name,
		version: 1,
		group: [],
		inputs: ['main'],
		outputs: ['main'],
		properties,
	};
	registerNodeType(`test.${name}`, { description, ...methods });
	return `test.${name}`;
}

describe('the error contract', () => {
	const refusal = new Failure('connect ECONNREFUSED 127.0.0.1:1', { hint: 'Check the port.' });

	test('a failed item leaves by the error output, with its input and details', async () => {
		const type = defineNode('failsSecond', {
			execute: async () => [
				[{ json: { ok: 1 }, pairedItem: { item: 0 } }, errorItem(refusal, 1, { rows: 3 })],
			],
		});
		const { items, errorItems } = await runNode({
			type,
			items: [{ a: 0 }, { a: 1 }],
			onError: 'continueErrorOutput',
		});
		expect(items).toEqual([{ ok: 1 }]);
		expect(errorItems).toEqual([
			{ a: 1, error: refusal.message, details: { hint: 'Check the port.', rows: 3 } },
		]);
	});

	test('a node error keeps its own words and hint', async () => {
		const type = defineNode('fails', {
			async execute() {
				throw toNodeError(this.getNode(), refusal, 0);
			},
		});
		const { error } = await runNode({ type });
		expect(error).toMatchObject({ message: refusal.message, description: 'Check the port.' });
	});
});

describe('a trigger in the engine', () => {
	const type = defineNode('pageTrigger', {
		async trigger() {
			const { pipeline } = scene(undefined, {
				delivery: deliveryOptions(this.getNodeParameter('options')),
			});
			const source = { ...memorySource('T', { log: [1] }), head: async () => 0 };
			const stop = new AbortController();
			const running = run(
				createPipeline(pipeline.settings, workflowOf(this)),
				source,
				memoryStore(),
				stop.signal,
			);
			return { closeFunction: async () => (stop.abort(), await running) };
		},
	});

	test('repeats a failed page unchanged, although the run edited its items', async () => {
		const seen = [];
		const onRun = ([{ after }]) => {
			seen.push(after.ID++);
			if (seen.length === 1) throw new Error('target down');
		};
		const active = await activate({ type, onRun });
		await until(() => active.events.length > 0);
		await active.close();
		expect(seen).toEqual([1, 1]);
		expect(active.logs).toEqual([
			expect.stringMatching(/failed at "[^"]+" and is repeated in 1 s$/),
		]);
	});

	test('keeps a skipped change in the failed execution', async () => {
		const parameters = { options: { skipAfterFailures: '1' } };
		const active = await activate({
			type,
			parameters,
			onRun: () => Promise.reject(new Error('bad row')),
		});
		const failure = await until(() => active.failures[0]);
		expect(failure.message).toBe('Skipped change 1 of S.T after 1 failed run(s): bad row');
		expect(JSON.parse(JSON.stringify(failure)).context.events).toMatchObject([
			{ after: { ID: 1 } },
		]);
		await active.close();
	});

	test('refuses a setting out of range by name', async () => {
		await expect(
			activate({ type, parameters: { options: { skipAfterFailures: -1 } } }),
		).rejects.toThrow('Skip a Change After Failures must be a whole number from 0 to 1000, not -1');
	});
});
