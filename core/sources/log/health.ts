import type { Workflow } from '../../pipeline/feed';
import { Outage } from '../../pipeline/outage';
import { HanaError } from '../../driver/error';
import { Failure, messageOf } from '../../errors';
import { isTemporary } from '../../retry';

export const isOutage = (error: unknown): boolean =>
	error instanceof HanaError && error.kind !== 'sql';

/** The same failure, saying first which work met it. An outage is no one piece of work's. */
export function failedWork(work: string, error: unknown): unknown {
	if (isOutage(error)) return error;
	return new Failure(`${work}: ${messageOf(error)}`, {
		hint: error instanceof Failure ? error.hint : undefined,
		temporary: isTemporary(error),
		cause: error,
	});
}

/**
 * Reports each trouble once. A lost database is one trouble, however many of the trigger's
 * activities meet it; any other belongs to its activity alone.
 */
export class Health {
	private readonly database: Outage;
	private readonly cutOff = new Set<string>();
	private readonly troubles = new Map<string, Outage>();

	constructor(private readonly workflow: Workflow) {
		this.database = new Outage(workflow);
	}

	failed(activity: string, error: unknown): void {
		if (isOutage(error)) {
			if (this.cutOff.size === 0) this.database.failed(error);
			this.cutOff.add(activity);
			return;
		}
		this.connected(activity);
		const trouble = this.troubles.get(activity) ?? new Outage(this.workflow);
		this.troubles.set(activity, trouble);
		trouble.failed(error);
	}

	connected(activity: string): void {
		if (this.cutOff.delete(activity) && this.cutOff.size === 0) this.database.healed();
	}

	succeeded(activity: string): void {
		this.connected(activity);
		this.troubles.get(activity)?.healed();
	}
}
