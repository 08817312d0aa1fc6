import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { IDataObject, INode, IRunExecutionData, IWorkflowBase } from 'n8n-workflow';

import type { N8nServer } from './server';

export type SavedWorkflow = Pick<IWorkflowBase, 'name' | 'nodes' | 'connections' | 'settings'>;

export interface Execution {
	id: string;
	status: string;
	error?: { message: string; description?: string | null };
	/** The JSON of a node's items. Output 1 is the error output. */
	items(node: string, output?: number): IDataObject[];
}

const UNFINISHED = ['new', 'running'];

/** Does what a user does in the editor, through the editor's own API. */
export class Editor {
	readonly owner = {
		email: 'demo@example.com',
		password: `Demo1-${randomBytes(6).toString('hex')}`,
	};
	private cookie = '';
	private readonly credentials = new Map<string, { id: string; name: string }>();

	constructor(private readonly server: N8nServer) {}

	async call<T>(method: string, path: string, body?: object): Promise<T> {
		const response = await fetch(`${this.server.url}/rest${path}`, {
			method,
			headers: { 'content-type': 'application/json', cookie: this.cookie },
			body: JSON.stringify(body),
		});
		const text = await response.text();
		if (!response.ok)
			throw new Error(`n8n answered ${method} ${path} with ${response.status}: ${text}`);
		this.cookie = response.headers.getSetCookie()[0]?.split(';')[0] ?? this.cookie;
		return (JSON.parse(text) as { data: T }).data;
	}

	async createOwner(): Promise<void> {
		await this.call('POST', '/owner/setup', { ...this.owner, firstName: 'Demo', lastName: 'User' });
	}

	/** Workflows name a credential by its `key`, in place of the id that n8n gives it. */
	async addCredential(type: string, data: object, name = type, key = type): Promise<void> {
		const { id } = await this.call<{ id: string }>('POST', '/credentials', { name, type, data });
		this.credentials.set(key, { id, name });
	}

	async addWorkflow({ name, nodes, connections, settings = {} }: SavedWorkflow): Promise<string> {
		const linked = nodes.map((node) => ({ ...node, credentials: this.credentialsOf(node) }));
		const body = { name, nodes: linked, connections, settings };
		return (await this.call<{ id: string }>('POST', '/workflows', body)).id;
	}

	/** Returns once the workflow's triggers run, and throws their error if they refuse. */
	async publish(id: string): Promise<void> {
		const { versionId } = await this.call<{ versionId: string }>('GET', `/workflows/${id}`);
		await this.call('POST', `/workflows/${id}/activate`, { versionId });
		const outcome = await this.publication(id);
		if (outcome.status !== 'published')
			throw new Error(`Not published: ${JSON.stringify(outcome)}`);
	}

	async unpublish(id: string): Promise<void> {
		await this.call('POST', `/workflows/${id}/deactivate`, {});
		await this.publication(id);
	}

	/** Presses "Execute workflow" and waits for the end. */
	async run(id: string): Promise<Execution> {
		const { nodes } = await this.call<SavedWorkflow>('GET', `/workflows/${id}`);
		const triggerToStartFrom = { name: nodes.find(({ type }) => /trigger$/i.test(type))?.name };
		const { executionId } = await this.call<{ executionId: string }>(
			'POST',
			`/workflows/${id}/run`,
			{ triggerToStartFrom },
		);
		return await this.server.main.until(
			`execution ${executionId}`,
			async () => await this.finished(executionId),
		);
	}

	/** The workflow's latest 100 finished executions, oldest first, less those whose ids are `seen`. */
	async executions(workflowId: string, seen = new Set<string>()): Promise<Execution[]> {
		const query = new URLSearchParams({ filter: JSON.stringify({ workflowId }), limit: '100' });
		const { results } = await this.call<{ results: Execution[] }>('GET', `/executions?${query}`);
		// n8n asks for running and for finished executions apart, so one that just ends is listed twice.
		const ids = [...new Set(results.map(({ id }) => id))]
			.filter((id) => !seen.has(id))
			.sort((a, b) => Number(a) - Number(b));
		const executions = await Promise.all(ids.map(async (id) => await this.finished(id)));
		return executions.filter((execution) => execution !== undefined);
	}

	private async finished(id: string): Promise<Execution | undefined> {
		const { status, data } = await this.call<{ status: string; data: string }>(
			'GET',
			`/executions/${id}`,
		);
		if (UNFINISHED.includes(status)) return undefined;
		// Run data comes in the format of n8n's own copy of `flatted`.
		const flatted = createRequire(join(process.env.N8N_HOST_FOLDER ?? '', 'package.json'))(
			'flatted',
		);
		const { runData, error } = (flatted.parse(data) as IRunExecutionData).resultData;
		const items = (node: string, output = 0): IDataObject[] =>
			(runData[node] ?? [])
				.flatMap((task) => task.data?.main[output] ?? [])
				.map(({ json }) => json);
		return { id, status, error, items };
	}

	private async publication(id: string): Promise<{ status: string }> {
		return await this.server.main.until(`the publication of ${id}`, async () => {
			const outcome = await this.call<{ status: string }>(
				'GET',
				`/workflows/${id}/publication-status`,
			);
			return outcome.status === 'in_progress' ? undefined : outcome;
		});
	}

	private credentialsOf({ credentials = {} }: INode): INode['credentials'] {
		return Object.fromEntries(
			Object.entries(credentials).flatMap(([type, { id }]) => {
				const known = this.credentials.get(id ?? type);
				return known ? [[type, known]] : [];
			}),
		);
	}
}
