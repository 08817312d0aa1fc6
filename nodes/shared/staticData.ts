import type { IDataObject, ITriggerFunctions } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import type { Slot } from '../../core/pipeline/slotStore';

/** The running triggers of each workflow. One that n8n restarts alone has a copy of the data to itself. */
const running = new Map<string, Set<StaticData>>();

/**
 * A trigger's part of the workflow's static data. n8n gives a trigger a copy at activation, and stores
 * that whole copy when a run starts, over whatever other nodes have stored since.
 */
export class StaticData {
	private readonly data: IDataObject;
	private readonly node: string;
	private readonly neighbours: Set<StaticData>;

	constructor(
		private readonly context: ITriggerFunctions,
		private readonly prefix: string,
	) {
		// A node's own static data goes by its name, and would be lost when the node is renamed.
		this.data = context.getWorkflowStaticData('global');
		this.node = context.getNode().id;
		const workflow = String(context.getWorkflow().id);
		this.neighbours = running.get(workflow) ?? new Set();
		running.set(workflow, this.neighbours);
	}

	/** The name of a node behind the trigger that keeps static data too. */
	get rival(): string | undefined {
		const { context } = this;
		return context
			.getChildNodes(context.getNode().name, { includeNodeParameters: true })
			.find(
				({ disabled, parameters }) =>
					!disabled && JSON.stringify(parameters).includes('getWorkflowStaticData'),
			)?.name;
	}

	refuseRival(): void {
		const { rival } = this;
		if (rival === undefined) return;
		throw new InputError(
			`The node "${rival}" uses the workflow's static data, where this trigger keeps its checkpoint, and n8n lets each overwrite the other. Move that node into a sub-workflow, or keep its data in a data table`,
		);
	}

	slot(name: string): Slot {
		return {
			get: () => this.data[this.prefix + name],
			set: (value) => this.write(this.prefix + name, { ...value, node: this.node }),
			// With no items, no later node runs.
			flush: () => this.context.emit([[]]),
		};
	}

	/** Drops this node's other values. */
	keepOnly(names: string[]): void {
		for (const [key, value] of Object.entries(this.data)) {
			const isOwn =
				key.startsWith(this.prefix) && (value as IDataObject | undefined)?.node === this.node;
			// Assigned, since n8n does not notice a deletion and would not store it.
			if (isOwn && !names.includes(key.slice(this.prefix.length))) this.write(key, undefined);
		}
	}

	/** Until the returned function is called, the workflow's other triggers write to this copy as well. */
	share(): () => void {
		this.neighbours.add(this);
		return () => void this.neighbours.delete(this);
	}

	private write(key: string, value: IDataObject | undefined): void {
		const others = [...this.neighbours].filter(({ node }) => node !== this.node);
		// n8n wraps what it is given in place, so each gets a copy.
		for (const { data } of [this, ...others])
			data[key] = value && (JSON.parse(JSON.stringify(value)) as IDataObject);
	}
}
