import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import type { Database, Session, SessionOptions } from '../../../core/driver/session';
import { InputError } from '../../../core/errors';
import { errorItem, toNodeError } from '../failure';

/** What each input item has led to: its output items, or its failure. */
export class Results {
	/** Whether a failure becomes an item instead of stopping the node. */
	readonly continues: boolean;
	hasFailures = false;
	private readonly outputs: INodeExecutionData[][] = [];

	constructor(private readonly context: IExecuteFunctions) {
		this.continues = context.continueOnFail();
	}

	/** The input items that have no result yet. */
	pending(): number[] {
		return [...this.context.getInputData().keys()].filter((index) => !this.has(index));
	}

	has(itemIndex: number): boolean {
		return this.outputs[itemIndex] !== undefined;
	}

	succeed(itemIndex: number, json: IDataObject): void {
		this.record(itemIndex, [{ json, pairedItem: { item: itemIndex } }]);
	}

	/** For items that are paired already. */
	record(itemIndex: number, items: INodeExecutionData[]): void {
		this.outputs[itemIndex] = items;
	}

	/** Throws, unless the node is set to continue. */
	fail(itemIndex: number, error: unknown, details?: IDataObject): void {
		if (!this.continues) throw toNodeError(this.context.getNode(), error, itemIndex);
		this.hasFailures = true;
		this.record(itemIndex, [errorItem(error, itemIndex, details)]);
	}

	failPending(error: unknown): void {
		for (const index of this.pending()) this.fail(index, error);
	}

	/** Makes something of each pending item without the database. Those that throw have failed. */
	plan<Plan>(make: (itemIndex: number) => Plan): Array<Plan & { itemIndex: number }> {
		return this.pending().flatMap((itemIndex) => {
			try {
				return [{ ...make(itemIndex), itemIndex }];
			} catch (error) {
				this.fail(itemIndex, error);
				return [];
			}
		});
	}

	/** In the order of the input. */
	items(): INodeExecutionData[] {
		// Copying one long result would hold up the event loop.
		return this.outputs.length === 1 ? this.outputs[0] : this.outputs.flat();
	}
}

export interface NodeConnection {
	database: Database;
	options: SessionOptions;
}

/**
 * Works through the jobs on one session. A failure may have ended that session, so the jobs after
 * it borrow another. When there is none to be had, they all fail without trying again.
 */
export async function forEachJob<Job>(
	{ database, options }: NodeConnection,
	jobs: Job[],
	work: (session: Session, job: Job) => Promise<void>,
	failed: (job: Job, error: unknown) => void,
): Promise<void> {
	let next = 0;
	while (next < jobs.length) {
		let connected = false;
		const workOn = async (session: Session): Promise<void> => {
			connected = true;
			for (; next < jobs.length; next++) await work(session, jobs[next]);
		};
		await database.withSession(workOn, options).catch((error: unknown) => {
			const end = connected && !options.signal?.aborted ? next + 1 : jobs.length;
			for (const job of jobs.slice(next, end)) failed(job, error);
			next = end;
		});
	}
}

/** The editor offers only known choices, but an expression or an imported workflow may hold another. */
export function choose<T>(choices: Map<string, T>, name: unknown, what: string): T {
	const chosen = choices.get(name as string);
	if (chosen) return chosen;
	throw new InputError(
		`"${String(name)}" is not ${what} of this node`,
		`Use one of ${[...choices.keys()].join(', ')}.`,
	);
}
