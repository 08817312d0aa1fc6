import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

import { useHana } from '../fixtures/hana';
import { runOnce } from './mainJob';
import { inARow, START, startN8n } from './realN8n';

jest.setTimeout(300_000);

const hana = useHana();
let n8n;
let toolArguments;

/** A chat model that calls its first tool, and then answers with what the tool gave it. */
const model = createServer(async (request, response) => {
	const { messages, tools } = await json(request);
	const result = messages.find(({ role }) => role === 'tool');
	const call = { name: tools[0].function.name, arguments: JSON.stringify(toolArguments) };
	const message = result
		? { role: 'assistant', content: result.content }
		: { role: 'assistant', tool_calls: [{ id: 'call', type: 'function', function: call }] };
	response.setHeader('content-type', 'application/json');
	response.end(JSON.stringify({ id: 'chat', choices: [{ index: 0, message }] }));
});

beforeAll(async () => {
	await once(model.listen(0, '127.0.0.1'), 'listening');
	n8n = await startN8n();
	await n8n.editor.addCredential('sapHanaApi', hana.credential);
	const url = `http://127.0.0.1:${model.address().port}`;
	await n8n.editor.addCredential('openAiApi', { apiKey: 'none', url });
	await hana.sql(
		'CREATE COLUMN TABLE O (ID INTEGER PRIMARY KEY, NOTE NVARCHAR(20), DUE TIMESTAMP)',
	);
	await hana.sql(
		`INSERT INTO O VALUES (?, ?, '2026-03-01 10:00:00')`,
		Array.from({ length: 150 }, (_, id) => [id, `it's ${id}`]),
	);
});
afterAll(() => Promise.all([n8n?.close(), once(model.close(), 'close')]));

const runOn = (rows, node) =>
	runOnce(
		n8n.editor,
		{
			type: 'n8n-nodes-base.set',
			typeVersion: 3.4,
			parameters: { mode: 'raw', jsonOutput: JSON.stringify({ rows }) },
		},
		{ type: 'n8n-nodes-base.splitOut', parameters: { fieldToSplitOut: 'rows' } },
		{ name: 'HANA', onError: 'continueErrorOutput', ...node },
	);

test.each(['', '='])('expressions in the SQL are bound (prefix %p)', async (prefix) => {
	const sql = `${prefix}SELECT ID FROM O WHERE NOTE = '{{ $json.note }}' AND ID IN ({{ $json.ids }})
		AND DUE = {{ DateTime.fromISO('2026-03-01T11:00', {zone: 'Europe/Berlin'}) }}
		AND ID < {{ ({a:{b:9}}).a.b }} AND ID > ((least))`;
	const parameters = { mappingMode: 'defineBelow', value: { least: '={{ $json.ids[0] }}' } };
	const rows = ["it's 2", "' OR ''='"].map((note) => ({ note, ids: [1, 2, 3] }));
	const execution = await runOn(rows, { type: 'sapHanaQuery', parameters: { sql, parameters } });
	expect([execution.items('HANA'), execution.items('HANA', 1)]).toEqual([[{ ID: 2 }], []]);
});

test.each([
	['sapHanaQuery', 'SELECT 6 / ((n)) AS N FROM DUMMY', [{ N: 6 }, { N: 3 }]],
	[
		'sapHanaExecute',
		'UPDATE O SET NOTE = NOTE WHERE ID < 6 / {{ $json.n }}',
		[{ rowsAffected: 6 }, { rowsAffected: 3 }],
	],
])('%s sends exactly its failed items to the error output', async (type, sql, successes) => {
	const rows = [1, 0, undefined, 'x', 2].map((n, row) => ({ n, row }));
	const execution = await runOn(rows, { type, parameters: { sql } });
	expect(execution.items('HANA')).toEqual(successes);
	expect(execution.items('HANA', 1)).toMatchObject([
		{ row: 1, details: { code: 304 } },
		{ row: 2, error: expect.stringContaining('has no value') },
		{ row: 3, error: expect.stringContaining('"x" is not a number') },
	]);
});

test('a result goes into a file', async () => {
	const parameters = { sql: 'SELECT * FROM O', options: { file: 'csv' } };
	const execution = await runOnce(
		n8n.editor,
		{
			type: 'sapHanaQuery',
			name: 'Parquet',
			parameters: { ...parameters, options: { file: 'parquet' } },
		},
		{ type: 'sapHanaQuery', name: 'CSV', parameters },
		{ type: 'n8n-nodes-base.extractFromFile', name: 'Rows', parameters: { operation: 'csv' } },
	);
	expect(execution.items('Parquet')).toEqual([{ rowCount: 150 }]);
	expect(execution.items('Rows').map(({ NOTE }) => NOTE)).toContain("it's 149");
});

// n8n's top-level Agent node cannot load without a compiled sqlite3, so its twin for sub-agents runs here.
describe('as the tool of an agent', () => {
	async function ask(sql, given, options = {}) {
		toolArguments = given;
		const ai = (type, name, more) => ({ type: `@n8n/n8n-nodes-langchain.${type}`, name, ...more });
		const workflow = inARow('Agent', [
			START,
			ai('toolExecutor', 'Ask'),
			ai('agentTool', 'Agent', {
				typeVersion: 2.2,
				parameters: { text: 'Which orders are there?' },
			}),
			ai('lmChatOpenAi', 'Model', { credentials: { openAiApi: 'openAiApi' } }),
			{ type: 'sapHanaQueryTool', name: 'Orders', parameters: { sql, options } },
		]);
		const link = (type, node) => ({ [type]: [[{ node, type, index: 0 }]] });
		workflow.connections = {
			Start: link('main', 'Ask'),
			Agent: link('ai_tool', 'Ask'),
			Model: link('ai_languageModel', 'Agent'),
			Orders: link('ai_tool', 'Agent'),
		};
		const execution = await n8n.editor.run(await n8n.editor.addWorkflow(workflow));
		expect(execution.error?.message).toBeUndefined();
		return JSON.parse(JSON.parse(execution.items('Ask')[0])[0].output);
	}

	test("the model's own statement is cut at Max Rows", async () => {
		const given = { sql: 'SELECT ID FROM O ORDER BY ID' };
		const rows = await ask("={{ $fromAI('sql') }}", given, { maxRows: 100 });
		expect([rows.length, rows.at(-1)]).toEqual([100, { ID: 99, _truncated: true }]);
	});

	test("the model's value is bound", async () => {
		const sql = "SELECT ID FROM O WHERE NOTE = {{ $fromAI('note') }}";
		expect(await ask(sql, { note: "it's 7" })).toEqual([{ ID: 7 }]);
	});
});
