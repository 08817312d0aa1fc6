import { Failure } from '../../errors';

/** Ends the polling until the workflow is published again, because another try would only do harm. */
export class Halt extends Failure {
	constructor(reason: string, hint: string) {
		super(`${reason}. The trigger has stopped`, {
			hint: `${hint} Then unpublish the workflow and publish it again.`,
		});
	}
}
