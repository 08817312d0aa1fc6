import type { IExecuteFunctions, INodeExecutionData, IPairedItemData } from 'n8n-workflow';

import { keepAsData } from '../shared/failure';
import { summaryOf } from './summary';
import type { TableResult } from './summary';
import { errorItemsOf } from './unwritten';

const itemOf = ({ pairedItem }: INodeExecutionData): number => (pairedItem as IPairedItemData).item;
const paired = (items: number[]): IPairedItemData[] => items.map((item) => ({ item }));

function succeeded({ input }: TableResult, errors: INodeExecutionData[]): number[] {
	const failed = new Set(errors.map(itemOf));
	return input.items.filter((item) => !failed.has(item));
}

/** In the order of the input: each item as it came, or the errors of its rows. */
export function itemsOutput(
	context: IExecuteFunctions,
	results: TableResult[],
): INodeExecutionData[] {
	const items = context.getInputData();
	return results
		.flatMap((result) => {
			const errors = errorItemsOf(result);
			// Without its `error`, which an earlier node may have left and n8n would route by.
			const written = succeeded(result, errors).map((item) => {
				const { json, binary } = items[item];
				return { json: { ...json }, ...(binary && { binary }), pairedItem: { item } };
			});
			keepAsData(context.getNode(), written);
			return [...written, ...errors];
		})
		.sort((a, b) => itemOf(a) - itemOf(b));
}

/** Where errors have no items of their own to leave by, the summary lists the rows set aside. */
export function summaryOutput(
	context: IExecuteFunctions,
	result: TableResult,
): INodeExecutionData[] {
	const { settings, input, report } = result;
	const json = summaryOf(result);
	const errors = errorItemsOf(result);
	if (!context.continueOnFail() || errors.length === 0) {
		if (settings.transactions === 'setAside') json.setAside = errors.map((error) => error.json);
		return [{ json, pairedItem: paired(input.items) }];
	}
	const isPreview = settings.preview && !report.stop;
	if (report.written === 0 && !isPreview) return errors;
	// An item that gave several rows may have some written and some not.
	const inPart = errors.filter(
		(error) =>
			'position' in (error.json.details as object) && itemOf(error) <= (report.last?.item ?? -1),
	);
	const sources = new Set([...succeeded(result, errors), ...inPart.map(itemOf)]);
	return [{ json, pairedItem: paired([...sources]) }, ...errors];
}
