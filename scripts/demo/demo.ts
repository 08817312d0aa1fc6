/** `npm start`: a real n8n with this package and the examples, against the stand-in. */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Client } from 'pg';

import { pooledDatabase } from '../../core/driver/database';
import type { Environment } from '../../core/driver/settings';
import type { ChangeEvent } from '../../core/pipeline/event';
import { Form } from '../../nodes/shared/connection/form';
import { parseSettings } from '../../nodes/shared/connection/settings';
import { Editor } from '../n8n/editor';
import type { SavedWorkflow } from '../n8n/editor';
import { Service } from '../n8n/process';
import { N8nServer } from '../n8n/server';
import type { PostgresAddress } from '../n8n/server';
import { progress, ROOT } from '../setup/shell';
import { ERP_STATEMENTS } from './erp';

interface StandIn {
	postgres: PostgresAddress;
}

const PATIENCE_MS = 90_000;

async function importExamples(editor: Editor): Promise<Record<string, string>> {
	const folder = join(ROOT, 'examples');
	const ids: Record<string, string> = {};
	for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
		const saved = JSON.parse(readFileSync(join(folder, file), 'utf8')) as SavedWorkflow;
		ids[basename(file, '.json')] = await editor.addWorkflow(saved);
	}
	return ids;
}

async function runExample(editor: Editor, id: string): Promise<void> {
	const { status, error } = await editor.run(id);
	if (status !== 'success') throw new Error(`An example workflow failed: ${error?.message}`);
}

function describe({ op, table, key, before, after, changed }: ChangeEvent): string {
	const edits = changed?.map((name) => `${name} ${before?.[name]} -> ${after?.[name]}`);
	const detail = edits?.join(', ') ?? JSON.stringify(after ?? before);
	return `  ${op} ${table} ${JSON.stringify(key)}: ${detail}`;
}

/** Gives a function that prints what the workflow has received since, and returns all operations so far. */
function changePrinter(editor: Editor, workflowId: string): () => Promise<string[]> {
	const seen = new Set<string>();
	const operations: string[] = [];
	return async () => {
		for (const execution of await editor.executions(workflowId, seen)) {
			seen.add(execution.id);
			if (execution.error) console.log(`  failed: ${execution.error.message}`);
			for (const event of execution.items('Order changed') as unknown as ChangeEvent[]) {
				if (event.op) console.log(describe(event));
				operations.push(event.op);
			}
		}
		return operations;
	};
}

/** Empty until Replicate has created the table. */
async function mirroredRows(postgres: PostgresAddress, table: string): Promise<object[]> {
	const client = new Client(postgres);
	await client.connect();
	try {
		const { rows } = await client.query('SELECT to_regclass($1) AS found', [table]);
		// As JSON, since the driver would make dates into local midnights.
		const sql = `SELECT to_json(t) AS row FROM ${table} t ORDER BY t`;
		return rows[0].found ? (await client.query(sql)).rows.map(({ row }) => row) : [];
	} finally {
		await client.end();
	}
}

async function createErp(credential: Record<string, unknown>): Promise<void> {
	const settings = parseSettings(new Form(credential));
	const database = pooledDatabase({ id: 'demo', version: credential }, settings, {} as Environment);
	const session = await database.openSession();
	try {
		const statements = ['CREATE SCHEMA SAPHANADB', 'SET SCHEMA SAPHANADB', ...ERP_STATEMENTS];
		for (const statement of statements) await session.execute(statement);
	} finally {
		await session.close();
	}
}

async function play(
	server: N8nServer,
	{ postgres, ...hana }: StandIn,
	once: boolean,
): Promise<void> {
	progress('Importing the credentials and the workflows of examples/');
	const editor = new Editor(server);
	await editor.createOwner();
	await editor.addCredential('sapHanaApi', hana, 'HANA stand-in');
	await editor.addCredential('sapHanaPostgresTargetApi', postgres, 'PostgreSQL mirror');
	const ids = await importExamples(editor);

	progress('Creating ORDERS, and publishing the workflows that watch and mirror it');
	await runExample(editor, ids['create-orders']);
	await editor.publish(ids['watch-orders']);
	await editor.publish(ids['mirror-orders-to-postgres']);

	progress('Inserting, updating and deleting an order. The workflow receives:');
	await runExample(editor, ids['change-orders']);
	const printChanges = changePrinter(editor, ids['watch-orders']);
	const arrived = async (): Promise<boolean> =>
		isDeepStrictEqual(await printChanges(), ['insert', 'update', 'delete']);
	await server.main.until('the three changes', arrived, PATIENCE_MS);

	progress('The mirror in PostgreSQL:');
	const mirrored = async (): Promise<object[] | false> => {
		const rows = (await mirroredRows(postgres, 'orders')) as Array<{ id: number; status: string }>;
		const states = rows.map(({ id, status }) => `${id} ${status}`);
		return isDeepStrictEqual(states, ['1002 OPEN', '1003 OPEN', '1004 SHIPPED']) && rows;
	};
	console.table(await server.main.until('the mirror', mirrored, PATIENCE_MS));

	progress(
		'Mirroring a small ERP with SAP Values. VBAK holds 1,000 yen as 10.00, and dates as text:',
	);
	await createErp(hana);
	await editor.publish(ids['mirror-erp-to-postgres']);
	const converted = async (): Promise<object[] | false> => {
		const rows = (await mirroredRows(postgres, 'vbak')) as Array<{ netwr: number }>;
		return (
			isDeepStrictEqual(
				rows.map(({ netwr }) => netwr),
				[1250.5, 1000, 12.345],
			) && rows
		);
	};
	const shown = ['vbeln', 'erdat', 'erzet', 'aedat', 'netwr', 'waerk'];
	console.table(await server.main.until('the ERP mirror', converted, PATIENCE_MS), shown);
	if (once) return;

	console.log(`
Editor:    ${server.url}
Email:     ${editor.owner.email}
Password:  ${editor.owner.password}

Run "Insert, update and delete an order" there, and its changes appear here.
Ctrl-C stops everything and keeps nothing.`);
	// A poll may fail, for one because the password was changed in the editor; n8n stays up.
	const forever = async (): Promise<false> =>
		await printChanges().then(
			() => false,
			() => false,
		);
	await server.main.until('Ctrl-C', forever, Infinity);
}

export async function demo(once: boolean): Promise<void> {
	const interrupted = new Promise<'interrupted'>((resolve) => {
		for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
			process.on(signal, () => resolve('interrupted'));
	});
	progress('Starting the HANA stand-in (not SAP HANA: see docs/internals/stand-in.md)');
	const sim = new Service('The stand-in', ['node', join(ROOT, 'scripts/run.mjs'), 'sim']);
	let server: N8nServer | undefined;
	const show = async (): Promise<void> => {
		const [line] = await sim.until('it to start', () => /^\{.*\}$/m.exec(sim.log));
		const standIn = JSON.parse(line) as StandIn;
		progress('Starting n8n');
		server = await N8nServer.create({ postgres: standIn.postgres });
		await server.start();
		await play(server, standIn, once);
	};
	const outcome = await Promise.race([show(), interrupted]).finally(async () => {
		progress('Stopping');
		await server?.close();
		await sim.stop();
	});
	process.exit(outcome === 'interrupted' && once ? 130 : 0);
}
