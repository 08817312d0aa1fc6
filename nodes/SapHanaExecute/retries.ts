import type { IDataObject, IExecuteData, IExecuteFunctions } from 'n8n-workflow';

import { HanaError } from '../../core/driver/error';
import { Results } from '../shared/statement/run';

type Settled = Map<number, { json: IDataObject } | { error: unknown }>;

/** n8n gives every try of one run of a node the same IExecuteData. */
const earlierTries = new WeakMap<IExecuteData, Settled>();

/**
 * Retry On Fail runs the node again with all its items. Those that were saved, or may have been,
 * get their earlier result, so that only the others are sent.
 */
export class LastingResults extends Results {
	private readonly settled: Settled;

	constructor(context: IExecuteFunctions) {
		super(context);
		const run = context.getExecuteData();
		this.settled = earlierTries.get(run) ?? new Map();
		// The calls of an agent's tool all get the agent's.
		const isOwn = run.node.name === context.getNode().name;
		if (isOwn && run.node.retryOnFail) earlierTries.set(run, this.settled);
		for (const [itemIndex, result] of this.settled) {
			if ('json' in result) super.succeed(itemIndex, result.json);
			else super.fail(itemIndex, result.error);
		}
	}

	override succeed(itemIndex: number, json: IDataObject): void {
		this.settled.set(itemIndex, { json });
		super.succeed(itemIndex, json);
	}

	override fail(itemIndex: number, error: unknown, details?: IDataObject): void {
		if (error instanceof HanaError && error.kind === 'outcomeUnknown') {
			this.neverRepeat(itemIndex, error);
		}
		super.fail(itemIndex, error, details);
	}

	neverRepeat(itemIndex: number, error: unknown): void {
		this.settled.set(itemIndex, { error });
	}
}
