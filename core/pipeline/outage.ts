import { messageOf } from '../errors';
import type { Workflow } from './feed';

/** Turns a row of failed polls into one failed execution. */
export class Outage {
	private reported = false;

	constructor(private readonly workflow: Workflow) {}

	failed(error: unknown): void {
		if (this.reported) {
			this.workflow.log('warn', `Still failing: ${messageOf(error)}`);
			return;
		}
		this.reported = true;
		this.workflow.reportFailure(error);
	}

	healed(): void {
		if (this.reported) this.workflow.log('info', 'Working again');
		this.reported = false;
	}
}
