import type { IExecuteFunctions } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import type { ChangeEvent } from '../../core/pipeline/event';
import { parseEvent, refuseUnordered } from '../../core/pipeline/parse';

/** The node's input, if it is a whole page whose order can be trusted. */
export function inputEvents(context: IExecuteFunctions): ChangeEvent[] {
	if (context.getNode().executeOnce) {
		throw new InputError(
			'With Execute Once, only the first change of each page would be applied',
			"Turn it off in this node's Settings.",
		);
	}
	const events = context.getInputData().map(({ json }, index) => parseEvent(json, index));
	refuseUnordered(events);
	return events;
}
