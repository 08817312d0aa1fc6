import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { flattenEvents } from '../../core/replicate/flatten';
import { keepAsData } from '../shared/failure';
import { inputEvents } from './events';

export function flatten(context: IExecuteFunctions): INodeExecutionData[][] {
	const events = inputEvents(context);
	const indexes = new Map(events.map((event, index) => [event, index]));
	const { upserts, deletes } = flattenEvents(events);
	return [upserts, deletes].map((rows) => {
		const items = rows.map(({ row, event }) => ({
			json: row,
			pairedItem: { item: indexes.get(event)! },
		}));
		keepAsData(context.getNode(), items);
		return items;
	});
}
